import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from explorer.solver.priors import (
    family_prior,
    harmonic_median,
    make_prior,
    median_estimate,
    prior_median,
)
from explorer.votes import align_posterior
from tests.votes.tables import noisy_votes


def test_reference_medians():
    m = [10, 100, 1_000, 10_000, 100_000]
    assert_array_equal(harmonic_median(m), [2, 8, 24, 75, 237])
    assert_allclose(median_estimate(m), [2.34, 7.48, 23.69, 74.93, 236.95], atol=0.005)


def test_median_equals_its_definition_up_to_a_million():
    m = np.arange(1, 10**6 + 1)
    sums = np.cumsum(1 / m)
    assert_array_equal(harmonic_median(m), np.searchsorted(sums, sums / 2) + 1)


@pytest.mark.parametrize(
    ("prior", "expected"),
    [
        ("harmonic", [6, 3, 2]),
        ("uniform", [1, 1, 1]),
        ("1/k^2", [36, 9, 4]),
        ("1/k^-1", [1, 2, 3]),
        ([1e308, 0, 1e308], [1, 0, 1]),
    ],
)
def test_priors_are_normalised(prior, expected):
    assert_allclose(make_prior(prior, 3), np.divide(expected, sum(expected)))


@pytest.mark.parametrize(
    ("prior", "message"),
    [
        ([1, -1, 1], "negative"),
        ([0, 0, 0], "all zero"),
        ([1, 1], "each of the 3 voters; got 2"),
        ([1, np.nan, 1], "finite"),
        (["a", "b", "c"], "numbers"),
        ("1/k^x", "Unknown prior"),
    ],
)
def test_bad_priors_are_explained(prior, message):
    with pytest.raises(ValueError, match=message):
        make_prior(prior, 3)


def test_family_masses_are_spread_by_the_shape():
    prior = family_prior({"a": 3}, ["a", "a", "b"], np.array([2.0, 1.0, 5.0]))
    assert_allclose(prior, [0.5, 0.25, 0.25])
    with pytest.raises(ValueError, match="families are"):
        family_prior({"c": 1}, ["a", "b"], np.ones(2))


@pytest.mark.parametrize("seed", range(5))
def test_proposition_1_keeps_the_vote_and_the_c_bound(seed):
    H, y = noisy_votes(seed=seed)
    posterior = np.random.default_rng(seed).dirichlet(np.ones(24))
    aligned = align_posterior(posterior, "harmonic")
    before, after = (y * (np.hstack([H, -H]) @ Q) for Q in (posterior, aligned))
    assert aligned.min() >= 0
    assert_allclose(aligned[:12] + aligned[12:], make_prior("harmonic", 12))
    assert_array_equal(np.sign(before), np.sign(after))
    assert before.mean() ** 2 / np.mean(before**2) == pytest.approx(
        after.mean() ** 2 / np.mean(after**2)
    )


def test_proposition_1_needs_a_prior_on_every_voter_used():
    with pytest.raises(ValueError, match="prior is zero"):
        align_posterior([0.5, 0.5, 0, 0], [1, 0])


def test_any_priors_median_agrees_with_the_closed_form_and_finds_an_exact_half():
    sizes = np.arange(1, 500)
    assert np.array_equal(prior_median(make_prior("harmonic", 500), sizes), harmonic_median(sizes))
    assert [prior_median(np.full(m, 0.1)) for m in (10, 11, 1000)] == [5, 6, 500]
    with pytest.raises(ValueError, match="at most the prior's 3 voters"):
        prior_median([3, 2, 1], m=4)
