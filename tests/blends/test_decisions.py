import holoviews as hv
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn import metrics
from sklearn.metrics import make_scorer
from sklearn.model_selection import KFold
from sklearn.naive_bayes import GaussianNB

from explorer import BlendClassifier, load_model, plotting, save_model
from explorer.blends import evidence
from explorer.votes import risk_bounds
from tests.blends.tables import loans, noisy_probabilities

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


def classes(**params):
    return BlendClassifier("precomputed", **params)


def cost(y, predicted):
    return np.mean(20 * ((y == "bad") & (predicted != y)) + ((y != "bad") & (predicted != y)))


COST = make_scorer(cost, greater_is_better=False)


def f1_of_bad(y, predicted):
    return metrics.f1_score(y == "bad", predicted == "bad")


@pytest.mark.parametrize(
    ("labels", "expected"),
    [(("bad", "good"), "bad"), (("z", "a"), "z"), ((0, 1), 1), ((False, True), True), ((2, 1), 1)],
)
def test_the_positive_class_is_1_or_true_and_else_the_rarer(labels, expected):
    P, y = loans(400)
    P, y = (P if labels[0] < labels[1] else 1 - P), np.array(labels)[1 * (y == "good")]
    assert classes().fit(P, y).pos_label_ == expected


@pytest.mark.parametrize("scoring", ["f1", make_scorer(metrics.f1_score)])
@pytest.mark.slow
def test_f1_is_that_of_the_rare_class_at_a_threshold_tuned_for_it(scoring):
    (P, y), (new, truth) = loans(), loans(20_000, seed=1)
    blend = classes(scoring=scoring, cv=3).fit(P, y)
    chances = blend.predict_proba(new)[:, 0]
    assert_array_equal(blend.predict(new) == "bad", chances >= blend.threshold_)
    precision, recall, _ = metrics.precision_recall_curve(truth == "bad", chances)
    best = np.max(2 * precision * recall / (precision + recall + 1e-12))
    found = f1_of_bad(truth, blend.predict(new))
    assert found == pytest.approx(blend.evaluate(new, truth)) and found > best - 0.015
    assert found > f1_of_bad(truth, blend.reweigh(threshold=None).predict(new)) + 0.1
    board = blend.leaderboard()
    assert board.columns.name.endswith(" of 'bad'")
    assert board.score["Blend"] == pytest.approx(f1_of_bad(y, blend.out_of_fold(method="predict")))
    assert board.score["Constant"] == pytest.approx(f1_of_bad(y, np.full(len(y), "bad")))


@pytest.mark.parametrize("label", ["bad", "good"])
def test_pos_label_governs_a_score_of_probabilities(label):
    P, y = loans(500)
    blend = classes(scoring="average_precision", pos_label=label, cv=3).fit(P, y)
    chances = blend.predict_proba(P)[:, list(blend.classes_).index(label)]
    expected = metrics.average_precision_score(y == label, chances)
    assert blend.evaluate(P, y) == pytest.approx(expected) and blend.threshold_ == 0.5


@pytest.mark.parametrize("scoring", [COST, lambda model, X, y: -cost(y, model.predict(X))])
def test_costs_set_the_threshold_where_a_find_pays_for_its_false_alarms(scoring):
    assert classes(scoring=scoring).fit(*loans()).threshold_ == pytest.approx(1 / 21)


def test_a_scorer_is_called_a_few_times_for_each_mu():
    calls = []
    scorer = make_scorer(lambda y, predicted: calls.append(1) or -cost(y, predicted))
    blend = classes(scoring=scorer).fit(*loans(1000))
    assert len(calls) < 4 * len(blend.mu_grid_)


@pytest.mark.parametrize("kind", ["matthews", "amounts", "least precision"])
def test_a_metric_with_no_simple_formula_is_searched(kind):
    def of_flags(P, is_bad, is_flagged):
        if kind == "matthews":
            return np.nan_to_num(np.corrcoef(is_bad, is_flagged)[0, 1])
        if kind == "amounts":
            return -np.mean((is_bad != is_flagged) * np.where(is_bad, 10 * P[:, 0], 1))
        found = np.sum(is_bad & is_flagged)
        return found / is_bad.sum() if found >= 0.3 * is_flagged.sum() else 0.0

    P, y = loans()
    blend = classes(scoring=lambda m, X, y: of_flags(X, y == "bad", m.predict(X) == "bad"))
    chances = blend.fit(P, y).out_of_fold_path(blend.mu_)[0, :, 0]
    best = max(of_flags(P, y == "bad", chances >= t) for t in np.arange(0.01, 0.6, 0.01))
    assert of_flags(P, y == "bad", chances >= blend.threshold_) > best - 0.02


def test_accuracy_keeps_the_most_probable_class():
    for seed in range(10):
        P, y = noisy_probabilities(150, n_classes=2 + seed % 2, seed=seed)
        blend = classes(scoring="accuracy", cv=3).fit(P, y)
        assert_array_equal(blend.predict(P), blend.predict_proba(P).argmax(axis=1))


def test_precision_still_flags_rows_and_recall_warns():
    (P, y), (new, truth) = loans(), loans(seed=1)
    blend = classes(scoring="precision", cv=3).fit(P, y)
    assert np.mean(blend.predict(new[truth == "bad"]) == "bad") > 0.03
    with pytest.warns(UserWarning, match="recall of 'bad' does not count false alarms"):
        greedy = blend.reweigh(scoring="recall")
    assert greedy.reweigh(threshold=0.2).notes_ == []


def test_a_rows_label_never_reaches_the_threshold_that_decides_it():
    P, y = loans(600)
    folds = list(KFold(3).split(y))
    held, changed = folds[0][1], y.copy()
    changed[held] = np.where(P[held, 0] < 0.97, "bad", "good")
    first, second = (classes(scoring="f1", cv=folds).fit(P, labels) for labels in (y, changed))
    assert abs(first.threshold_ - second.threshold_) > 0.01
    assert_array_equal(*(b.out_of_fold(method="predict")[held] for b in (first, second)))


@pytest.mark.slow
def test_a_model_on_another_scale_gets_a_threshold_of_its_own():
    P, y = loans()
    P = np.column_stack([P[:, 0], 1 - (1 - P[:, 0]) / 10, 1 - (1 - P[:, 0]) ** 0.4])
    score = classes(scoring="f1", cv=3).fit(P, y).leaderboard().score.drop("Constant")
    assert score.min() > 0.3 and np.ptp(score) < 0.04


def test_copies_equal_a_fresh_fit_and_files_keep_the_threshold(tmp_path):
    P, y = loans(800)
    blend = classes(cv=3).fit(P, y)
    tuned = blend.reweigh(scoring="f1").with_mu(blend.mu_max_)
    assert tuned.threshold_ == classes(scoring="f1", mu=blend.mu_max_, cv=3).fit(P, y).threshold_
    fixed = blend.reweigh(threshold=0.9, pos_label="good")
    assert_array_equal(fixed.predict(P) == "good", blend.predict_proba(P)[:, 1] >= 0.9)
    save_model(costly := blend.reweigh(scoring=COST), tmp_path / "m")
    assert_array_equal(load_model(tmp_path / "m").predict(P), costly.predict(P))
    assert blend.threshold_ == 0.5 and (costly.predict(P) != blend.predict(P)).any()


def test_the_plot_of_margins_counts_the_errors_at_the_threshold():
    P, y = loans(300)
    blend = classes(threshold=0.05, cv=3).fit(P, y)
    title = hv.render(plotting.plot_margins(blend, P, y)).title.text
    assert title.endswith(f"{np.mean(blend.predict(P) != y):.1%} wrong")


def test_a_certificate_counts_the_errors_at_the_threshold():
    P, y = loans(1000)
    blend = BlendClassifier([GaussianNB()], scoring=COST, certified="holdout").fit(P, y)
    held = blend.held_out_rows_
    errors = risk_bounds(blend)["holdout"].terms["errors"]
    assert errors == np.sum(blend.predict(P[held]) != y[held])
    assert errors > risk_bounds(blend.reweigh(threshold=None))["holdout"].terms["errors"]


def test_a_scorer_without_weights_sees_a_sampled_table_in_its_true_shares(monkeypatch):
    rng = np.random.default_rng(0)
    chance = expit(1.5 * rng.normal(size=40_000) - 5.5)
    y = np.where(rng.random(len(chance)) < chance, "bad", "good")
    monkeypatch.setattr(evidence, "_MOST_ROWS", 5000)
    blend = classes(scoring=COST, cv=3).fit(1 - np.column_stack([chance, chance**0.8]), y)
    assert blend.threshold_ == pytest.approx(1 / 21)
    assert blend.leaderboard().score["Constant"] == pytest.approx(-20 * np.mean(y == "bad"), 0.05)


def test_of_many_classes_the_one_that_costs_least_is_predicted():
    P, y = noisy_probabilities(600)
    costs = np.array([[0, 1, 1], [9, 0, 2], [1, 4, 0]])
    blend = classes(scoring=make_scorer(lambda y, predicted: -costs[y, predicted].mean())).fit(P, y)
    assert_array_equal(blend.predict(P), (blend.predict_proba(P) @ costs).argmin(axis=1))
    assert blend.threshold_ is None and blend.pos_label_ is None


def test_of_many_classes_f1_is_their_mean_unless_one_is_named():
    P, y = noisy_probabilities()
    blend = classes(scoring="f1", cv=3).fit(P, y)
    assert blend.scoring_ == "f1_macro"
    assert blend.evaluate(P, y) == pytest.approx(
        metrics.f1_score(y, blend.predict(P), average="macro")
    )
    one = blend.reweigh(pos_label=2)
    assert_array_equal(one.predict(P) == 2, one.predict_proba(P)[:, 2] >= one.threshold_)
    assert one.evaluate(P, y) == pytest.approx(metrics.f1_score(y == 2, one.predict(P) == 2))
    with pytest.raises(ValueError, match="Name it with pos_label"):
        blend.reweigh(threshold=0.2)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"pos_label": "Bad"}, "one of 'bad', 'good'"),
        ({"threshold": 5}, "from 0 to 1"),
        (
            {"pos_label": "bad", "scoring": make_scorer(metrics.f1_score, pos_label="good")},
            "the scorer's is 'good'",
        ),
    ],
)
def test_bad_decisions_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        classes(**params).fit(*loans(200))


def test_an_assigned_threshold_is_refused_and_not_ignored():
    X = np.arange(40.0)[:, None] / 40
    blend = BlendClassifier("precomputed").fit(X, np.arange(40) % 7 < 7 * X[:, 0])
    blend.threshold_ = 0.01
    with pytest.raises(ValueError, match=r"reweigh\(threshold=0.01\)"):
        blend.predict(X)


@pytest.mark.slow
def test_the_range_of_a_rare_class_reaches_above_an_unlucky_score():
    def draw(rng, n_rows):
        X = rng.normal(size=(n_rows, 4))
        return X, 1 * (X[:, 0] + X[:, 1] ** 2 / 2 + rng.normal(size=n_rows) > 3.2)

    covered = 0
    for seed in range(12):
        rng = np.random.default_rng(seed)
        blend = BlendClassifier([GaussianNB()], scoring="average_precision").fit(*draw(rng, 250))
        row = blend.leaderboard().loc["Blend"]
        covered += row.low <= blend.evaluate(*draw(rng, 4000)) <= row.high
    assert covered >= 11
