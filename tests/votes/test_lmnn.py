import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist

from explorer.votes import LMNN, LMNNClassifier, LMNNPMinCqClassifier, TunedKNeighborsClassifier
from explorer.votes.neighbours import lmnn as lmnn_module
from explorer.votes.neighbours.lmnn import lmnn_loss, target_neighbours
from tests.votes.tables import halves, moons


def hidden_signal(seed):
    rng = np.random.default_rng(seed)
    y = np.arange(80) % 2
    return np.column_stack([y + rng.normal(0, 0.15, 80), rng.normal(0, 4, (80, 4))]), y


@pytest.mark.parametrize("block_cells", [2**20, 200])
def test_loss_follows_its_definition_and_gradient_matches_finite_differences(
    monkeypatch, block_cells
):
    monkeypatch.setattr(lmnn_module, "_BLOCK_CELLS", block_cells)
    rng = np.random.default_rng(0)
    X, codes, L = rng.normal(size=(30, 4)), np.arange(30) % 3, rng.normal(size=(4, 4)) / 2
    targets, d = target_neighbours(X, codes, 2), cdist(X @ L.T, X @ L.T, "sqeuclidean")
    expected = sum(
        0.7 * d[i, j] + 0.3 * np.maximum(0, 1 + d[i, j] - d[i, codes != codes[i]]).sum()
        for i in range(30)
        for j in targets[i]
    )
    loss, gradient = lmnn_loss(L, X, codes, targets, 0.3)
    numeric = approx_fprime(
        L.ravel(), lambda flat: lmnn_loss(flat.reshape(4, 4), X, codes, targets, 0.3)[0]
    )
    assert_array_equal(codes[targets], np.column_stack([codes, codes]))
    assert loss == pytest.approx(expected / 30)
    assert_allclose(gradient.ravel(), numeric, atol=1e-4)


def test_finds_a_signal_that_noise_hides_from_knn():
    train, test = hidden_signal(0), hidden_signal(1)
    assert TunedKNeighborsClassifier().fit(*train).score(*test) < 0.7
    assert LMNNClassifier(cv=3).fit(*train).score(*test) > 0.95


def test_two_thousand_features_are_mapped_to_the_span_of_the_rows():
    X, y, new, _ = halves("colon")
    assert LMNN().fit(X, y).transform(new).shape == (len(new), len(X) - 1)


def test_the_vote_uses_lmnn_only_when_it_validates_better():
    helped = LMNNPMinCqClassifier(cv=3).fit(*hidden_signal(0))
    assert helped.uses_lmnn_
    assert helped.score(*hidden_signal(1)) > 0.9
    X, y = moons(noise=0.02)
    plain = LMNNPMinCqClassifier(cv=3).fit(X, y)
    assert not plain.uses_lmnn_
    assert_array_equal(plain.decision_function(X), plain.euclidean_vote_.decision_function(X))
