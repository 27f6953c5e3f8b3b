import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from explorer.votes import PMinCqClassifier, SymmetricNeighborsClassifier, TunedKNeighborsClassifier
from explorer.votes.neighbours import counting as neighbours
from explorer.votes.neighbours.counting import neighbour_votes
from explorer.votes.neighbours.distances import Reference, nearest
from tests.votes.tables import halves, moons


def votes(X, signs, queries, max_k, **options):
    reference = Reference(np.array(X, float), np.arange(len(X)), "euclidean")
    return neighbour_votes(reference, np.array([signs]), np.array(queries, float), max_k, **options)


@pytest.mark.parametrize("signs", [[-1, 1], [1, -1]])
def test_tied_neighbours_abstain(signs):
    assert_array_equal(votes([[0], [2]], signs, [[1]], 2).ravel(), [0, 0])


def test_a_row_is_left_out_by_position_not_by_distance():
    X = [[0], [0], [1]]
    assert_array_equal(votes(X, [-1, 1, 1], X, 1, own_rows=np.arange(3)).ravel(), [1, -1, 0])


@pytest.mark.parametrize("levels", [2, 5, 1000])
def test_votes_equal_their_definition_in_every_fold(levels):
    rng = np.random.default_rng(levels)
    X, signs = rng.integers(levels, size=(200, 2)), rng.choice([-1, 1], 200)
    # The last fold keeps one side only, so its neighbours lie deep in the sorted list.
    keep = np.array([np.ones(200, bool), rng.random(200) < 0.8, X[:, 0] >= levels / 2])
    found = votes(X, signs, X, 6, mean=True, keep=keep, own_rows=np.arange(200))
    for fold, kept in enumerate(keep):
        for i in range(0, 200, 7):
            others = kept & (np.arange(200) != i)
            distances, labels = np.sum((X[others] - X[i]) ** 2, axis=1), signs[others]
            places = [labels[distances == d].mean() for d in np.sort(distances)[:6]]
            assert_allclose(found[fold, 0, i], np.cumsum(places) / np.arange(1, 7), atol=1e-12)


@pytest.mark.parametrize("misleading", [False, True])
def test_long_rows_give_their_exact_nearest(misleading):
    distances = 1 + np.random.default_rng(0).random((5, 4000))
    distances[:, ::16] -= misleading  # The sampled columns then look much nearer than the rest.
    columns, _ = nearest(distances, 40)
    assert_array_equal(columns[:, :40], np.argsort(distances)[:, :40])


def test_histogram_distances_follow_their_formulas():
    P = np.array([[0.5, 0.5, 0.0], [0.25, 0.25, 0.5]])
    chi2, intersection = (
        Reference(P, np.arange(2), metric).distances(P)[0, 1] for metric in ("chi2", "intersection")
    )
    assert chi2 == pytest.approx(2 * 0.25**2 / 0.75 + 0.5)
    assert intersection == pytest.approx(1 - 0.5)
    with pytest.raises(ValueError, match="histograms"):
        PMinCqClassifier(metric="chi2").fit(*moons())


@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "cosine"])
def test_precomputed_distances_give_the_same_vote(metric):
    X, y = moons()
    new, _ = moons(seed=1)
    direct = PMinCqClassifier(metric=metric).fit(X, y)
    ready = PMinCqClassifier(metric="precomputed").fit(cdist(X, X, metric), y)
    assert_allclose(ready.decision_function(cdist(new, X, metric)), direct.decision_function(new))


def test_precomputed_distances_can_be_cross_validated():
    X, y = moons()
    scores = cross_val_score(PMinCqClassifier(metric="precomputed"), cdist(X, X), y, cv=3)
    assert_allclose(scores, cross_val_score(PMinCqClassifier(), X, y, cv=3))


@pytest.mark.parametrize("name", ["sonar", "wine"])
def test_tuned_knn_equals_a_grid_search(name):
    X, y, new, _ = halves(name)
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 11)}, cv=folds).fit(X, y)
    tuned = TunedKNeighborsClassifier(cv=4).fit(X, y)
    assert_allclose(1 - tuned.cv_errors_, search.cv_results_["mean_test_score"])
    assert_array_equal(tuned.predict(new), search.predict(new))


def test_symmetric_nn_equals_its_definition():
    (X, y), (new, _) = moons(), moons(seed=1)
    model = SymmetricNeighborsClassifier().fit(X, y)
    radii, distances = np.sort(cdist(X, X))[:, model.k_], cdist(new, X)
    voting = (distances <= np.sort(distances)[:, [model.k_ - 1]]) | (distances <= radii)
    assert voting.sum(axis=1).max() > model.k_
    assert_array_equal(model.predict(new), voting @ (2 * y - 1) > 0)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev"])
@pytest.mark.parametrize("decimals", [8, 1, 0])
def test_the_tree_index_shares_ties_as_comparing_all_rows_does(metric, decimals, monkeypatch):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(2400, 2)).round(decimals), rng.choice([-1.0, 1.0], (1, 2400))
    reference, own = Reference(X, np.arange(200, 2400), metric), np.arange(100, 400)
    options = {"mean": True, "keep": rng.random((2, 2200)) < 0.9, "own_rows": own}
    assert neighbours.index_pays(reference, len(own), 30)
    indexed = neighbour_votes(reference, signs[:, 200:], X[own], 12, **options)
    monkeypatch.setattr(neighbours, "index_pays", lambda *_: False)
    compared = neighbour_votes(reference, signs[:, 200:], X[own], 12, **options)
    np.testing.assert_array_equal(indexed, compared)
