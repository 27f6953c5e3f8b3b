"""Ensembles read one voter at a time, against what scikit-learn itself predicts and fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble as sk
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explorer import inspection, load_dataset
from explorer.datasets import with_wrong_labels
from explorer.inspection.decomposition import decompose, refits
from explorer.inspection.ensemble_rows import fit_ensemble, learned_from, row_weights
from explorer.inspection.ensembles import read_ensemble

CLASSIFIERS = [
    sk.BaggingClassifier(DecisionTreeClassifier(), max_features=0.6),
    sk.BaggingClassifier(KNeighborsClassifier(3), max_samples=0.3),
    sk.BaggingClassifier(RidgeClassifier()),
    sk.RandomForestClassifier(class_weight="balanced"),
    sk.ExtraTreesClassifier(max_depth=3),
    sk.AdaBoostClassifier(DecisionTreeClassifier(max_depth=1), learning_rate=0.7),
    sk.GradientBoostingClassifier(subsample=0.7),
]
REGRESSORS = [
    sk.BaggingRegressor(),
    sk.RandomForestRegressor(),
    sk.AdaBoostRegressor(loss="square"),
    sk.GradientBoostingRegressor(loss="huber"),
]
EARLY_STOPPING = sk.GradientBoostingClassifier(n_iter_no_change=2, subsample=0.8)
CASES = [(model, name) for model in CLASSIFIERS for name in ("haberman", "wine")]
CASES += [(model, "diabetes") for model in REGRESSORS]


def halves(name):
    data = load_dataset(name)
    return (data.X[::2], data.y[::2]), (data.X[1::2], data.y[1::2])


def sized(model, n_voters, **others):
    return clone(model).set_params(n_estimators=n_voters, random_state=0, **others)


def error(model, X, y):
    predicted = model.predict(X)
    return np.mean(predicted != y if is_classifier(model) else (predicted - y) ** 2)


@pytest.mark.parametrize(("model", "name"), CASES)
@pytest.mark.slow
def test_each_error_is_that_of_an_ensemble_fitted_with_so_many_voters(model, name):
    train, test = halves(name)
    curves = inspection.growth(sized(model, 8).fit(*train), *test, train=train)
    for n_voters in (1, 2, 8):
        smaller = sized(model, n_voters).fit(*train)
        found = curves.loc[n_voters, ["training_error", "test_error"]].tolist()
        assert found == pytest.approx([error(smaller, *train), error(smaller, *test)], rel=1e-12)
    assert "c_bound" not in curves or all(curves.training_error <= curves.c_bound + 1e-12)


@pytest.mark.parametrize(("model", "name"), [*CASES[::2], (EARLY_STOPPING, "heart")])
def test_other_rows_never_pass_for_the_training_rows(model, name):
    train, test = halves(name)
    others = test[0][: len(train[1])], test[1][: len(train[1])]
    fitted = read_ensemble(sized(model, 5).fit(*train))
    assert learned_from(fitted, *train) and not learned_from(fitted, *others)
    if fitted.draws(len(train[1])):
        with pytest.raises(ValueError, match="exactly the rows that it was fitted on"):
            inspection.growth(fitted.model, train=others)


def test_histogram_boosting_pipelines_sparse_rows_and_gaps():
    (X, y), (X_test, y_test) = halves("breast")
    model = sk.HistGradientBoostingClassifier(max_iter=5).fit(X, y)
    staged = [np.mean(each != y_test) for each in model.staged_predict(X_test)]
    assert inspection.growth(model, X_test, y_test).test_error.tolist() == staged
    model = make_pipeline(StandardScaler(), sk.RandomForestClassifier(5)).fit(X, y)
    assert inspection.growth(model, X_test, y_test).test_error[5] == error(model, X_test, y_test)
    X = sparse.csr_array(X.fillna(0))
    model = sk.RandomForestClassifier(5).fit(X, y)
    assert inspection.growth(model, train=(X, y)).training_error[5] == error(model, X, y)
    assert len(inspection.bias_variance(model, X, y, n_refits=2)) == 5


def test_the_out_of_bag_error_is_scikit_learn_s():
    train, _ = halves("wine")
    forest = sk.RandomForestClassifier(30, oob_score=True, random_state=0).fit(*train)
    curves = inspection.growth(forest, train=train)
    assert curves.out_of_bag_error[30] == pytest.approx(1 - forest.oob_score_)
    train, _ = halves("curve")
    bag = sk.BaggingRegressor(n_estimators=30, oob_score=True, random_state=0).fit(*train)
    expected = np.mean((bag.oob_prediction_ - train[1]) ** 2)
    assert inspection.growth(bag, train=train).out_of_bag_error[30] == pytest.approx(expected)


def test_row_weights_and_residuals_are_those_that_the_voters_were_given():
    given = []

    class Spy(DecisionTreeClassifier):
        def fit(self, X, y, sample_weight=None):
            given.append(sample_weight / sample_weight.mean())
            return super().fit(X, y, sample_weight)

    train, _ = halves("wine")
    for kind in (sk.AdaBoostClassifier, sk.BaggingClassifier):
        given.clear()
        model = kind(Spy(max_depth=1), n_estimators=9).fit(*train)
        np.testing.assert_allclose(list(row_weights(read_ensemble(model), *train)), given)
    train, _ = halves("curve")
    model = sk.GradientBoostingRegressor(n_estimators=4, max_depth=2).fit(*train)
    rows = train[0].to_numpy()
    residuals = row_weights(read_ensemble(model), *train)
    for (tree,), seen in zip(model.estimators_, residuals, strict=True):
        again = DecisionTreeRegressor(max_depth=2).fit(rows, seen)
        np.testing.assert_allclose(again.predict(rows), tree.predict(rows), atol=1e-12)


@pytest.mark.parametrize("model", [CLASSIFIERS[at] for at in (0, 4, 5, 6)])
def test_a_fit_with_progress_is_the_plain_fit(model):
    (train, test), reports = halves("moons"), []
    model = sized(model, 45)
    fitted = fit_ensemble(model, *train, lambda fraction, text: reports.append(fraction))
    assert len(reports) > 1 and reports == sorted(reports) and repr(fitted) == repr(model)
    assert np.array_equal(fitted.predict_proba(test[0]), model.fit(*train).predict_proba(test[0]))


@pytest.mark.parametrize(("model", "name"), CASES[1::2])
def test_the_decomposition_adds_up(model, name):
    data = load_dataset(name)
    parts = inspection.bias_variance(sized(model, 4), data.X, data.y, n_refits=3)
    assert parts.index.tolist() == [1, 2, 3, 4] and parts.diversity[1] == 0
    assert np.abs(parts.bias + parts.variance - parts.diversity - parts.error).max() < 1e-9
    is_boosted = "Boost" in type(model).__name__
    assert (parts.diversity[4] == 0) == is_boosted and parts.variance[4] > 0


def test_each_part_is_its_definition():
    train, (X, y) = halves("moons")
    fits = list(refits(sk.RandomForestClassifier(4, max_depth=3), train, 3, None, 0))
    rows, truth = X.to_numpy(), (y == "B").to_numpy()
    f = np.array([[tree.predict_proba(rows)[:, 1] for tree in e.model] for e in fits])
    expected = {
        "error": np.mean([(e.model.predict_proba(X)[:, 1] - truth) ** 2 for e in fits]),
        "bias": np.mean((f.mean(axis=0) - truth) ** 2),
        "variance": f.var(axis=0).mean(),
        "diversity": f.var(axis=1).mean(),
    }
    assert decompose(fits, (X, y)).loc[4].to_dict() == pytest.approx(expected, abs=1e-12)


def test_boosting_that_stops_early_and_a_rare_class_keep_every_round():
    X = pd.DataFrame({"x": np.linspace(0, 1, 40) ** 2})
    y = np.array(["a"] * 20 + ["b"] * 17 + ["c"] * 3)
    model = sk.AdaBoostClassifier(DecisionTreeClassifier(), n_estimators=6)
    parts = inspection.bias_variance(model, X, y, test=(X, y), sample_size=5, n_refits=4)
    assert len(parts) == 6 and parts.error.nunique() == 1


@pytest.mark.parametrize("model", [CLASSIFIERS[at] for at in (0, 3, 5, 6)])
def test_the_voters_under_their_own_weights_are_the_ensemble(model):
    train, (X, _) = halves("haberman")
    outputs, weights = inspection.voters_of(sized(model, 12).fit(*train), X, n_voters=7)
    smaller = sized(model, 7).fit(*train)
    votes = outputs @ weights
    is_positive = smaller.predict(X) == smaller.classes_[1]
    assert np.abs(outputs).max() <= 1 and weights.sum() == pytest.approx(1)
    assert np.array_equal(votes[abs(votes) > 1e-9] > 0, is_positive[abs(votes) > 1e-9])


def test_bad_input_is_named():
    (X, y), _ = halves("moons")
    forest = sk.RandomForestClassifier(2).fit(X, y)
    with pytest.raises(TypeError, match=r"forests, bagging.*got LogisticRegression"):
        inspection.growth(LogisticRegression().fit(X, y), X, y)
    with pytest.raises(TypeError, match="got DummyRegressor"):
        inspection.bias_variance(DummyRegressor(), X, y)
    with pytest.raises(ValueError, match="y holds 0, but the classes are"):
        inspection.growth(forest, X, (y == "B") * 0)
    with pytest.raises(ValueError, match="feature names"):
        inspection.growth(forest, X[["x2", "x1"]], y)
    with pytest.raises(ValueError, match="n_refits must be"):
        inspection.bias_variance(forest, X, y, n_refits=1)


def test_more_wrong_labels_keep_the_earlier_ones():
    y = load_dataset("wine").y.to_numpy()
    few, many = (with_wrong_labels(y, share, task="classification") for share in (0.1, 0.3))
    assert ((few != y).sum(), (many != y).sum()) == (18, 53)
    assert np.array_equal(many[few != y], few[few != y])
