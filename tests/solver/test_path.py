import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from explorer.solver import homotopy
from explorer.solver import path as path_module
from explorer.solver.knots import Knots
from explorer.solver.path import MarginPath, solve
from explorer.votes import PMinCqClassifier, margin_path
from tests.votes.tables import halves, noisy_votes


# From CVXPY with Clarabel at a tolerance of 1e-11.
@pytest.mark.parametrize(
    ("name", "output", "prior", "mu_max", "c_bounds"),
    [
        ("sonar", "sign", "harmonic", 0.466895, [0.083654, 0.154973, 0.355836]),
        ("sonar", "sign", "uniform", 0.307879, [0.083654, 0.111401, 0.425578]),
        ("sonar", "mean", "harmonic", 0.335149, [0.016223, 0.351165, 0.456835]),
        ("wdbc", "sign", "harmonic", 0.858982, [0.051906, 0.051906, 0.064101]),
        ("wdbc", "sign", "uniform", 0.631208, [0.051906, 0.060786, 0.092430]),
        ("wdbc", "mean", "harmonic", 0.785157, [0.003458, 0.057232, 0.078167]),
    ],
)
def test_reference_c_bounds(name, output, prior, mu_max, c_bounds):
    X, y, _, _ = halves(name)
    vote = PMinCqClassifier(prior=prior, mu=0.1, n_voters="all", output=output, cv=None).fit(X, y)
    assert vote.mu_max_ == pytest.approx(mu_max, abs=1e-6)
    assert_allclose(vote.problems_[0].path.c_bound([1e-4, 0.01, 0.1]), c_bounds, rtol=0, atol=1e-6)
    assert vote.c_bound_ == pytest.approx(c_bounds[2], abs=1e-6)


@st.composite
def programs(draw):
    """Few rows and coarse votes give ties, zero margins, dependent voters and n > m."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    m, n = draw(st.integers(2, 24)), draw(st.integers(1, 24))
    levels = draw(st.sampled_from([[-1, 1], [-1, 0, 1], np.linspace(-1, 1, 1001)]))
    H, y = rng.choice(levels, (m, n)).astype(float), rng.choice([-1, 1], m)
    if draw(st.booleans()):
        H = np.column_stack([H, H[:, 0], -H[:, -1], np.zeros(m), (H[:, 0] + H[:, -1]) / 2])
    n = H.shape[1]
    prior = draw(
        st.sampled_from([np.ones(n), 1 / np.arange(1, n + 1), rng.integers(0, 3, n), rng.random(n)])
    )
    assume(prior @ np.abs(y @ H) > 1e-6)
    return H, y, prior


@settings(max_examples=120, derandomize=True, deadline=None)
@given(programs(), st.sampled_from([1e-3, 0.05, 0.3, 0.7, 0.99]))
def test_path_matches_cvxpy(program, fraction):
    H, y, prior = program
    path = margin_path(H, y, prior)
    assert isinstance(path, MarginPath)
    mu = fraction * path.mu_max
    weights, check = path.weights(mu), path.with_cvxpy()
    assert np.all(np.abs(weights) <= path.prior)
    assert np.mean(y * (H @ weights)) == pytest.approx(mu, rel=1e-7)
    assert path.c_bound(mu) == pytest.approx(check.c_bound(mu), abs=1e-6)
    assert_allclose(H @ weights / mu, H @ check.weights(mu) / mu, atol=2e-3)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(programs(), st.sampled_from([1e-3, 0.05, 0.3, 0.7, 0.99]))
def test_positive_path_matches_cvxpy(program, fraction):
    H, y, prior = program
    assume(prior @ np.maximum(y @ H, 0) > 1e-6)
    path = path_module.solve(H.T @ H / len(y), y @ H / len(y), prior / prior.sum(), positive=True)
    assert isinstance(path, MarginPath)
    mu = fraction * path.mu_max
    weights = path.weights(mu)
    assert np.all((weights >= 0) & (weights <= path.prior))
    assert np.mean(y * (H @ weights)) == pytest.approx(mu, rel=1e-7)
    assert path.c_bound(mu) == pytest.approx(path.with_cvxpy().c_bound(mu), abs=1e-6)


@settings(max_examples=120, derandomize=True, deadline=None)
@given(programs(), st.booleans())
def test_looking_ahead_changes_nothing(program, positive):
    H, y, prior = program
    assume(not positive or prior @ (y @ H).clip(0) > 1e-6)
    assert_same_with_lookahead(H, y, prior / prior.sum(), positive)


def test_a_long_singular_path_is_the_same_in_blocks_and_looking_ahead():
    H, y = neighbour_like_votes(150, 301, 0.02)
    assert len(assert_same_with_lookahead(H, y, np.full(301, 1 / 301), False).knots) > 300


@pytest.mark.slow
def test_rounding_does_not_build_up_along_thousands_of_knots():
    (H, y), prior = neighbour_like_votes(400, 801, 0.05), 1 / np.arange(1, 802)
    gram, margins = H.T @ H / 400 + 1e-10 * np.eye(801), y @ H / 400
    knots = Knots(homotopy.trace_path(gram, margins, prior, np.zeros(801)), margins)
    weights = knots.weights(np.arange(len(knots.lambdas)))
    gradient = weights @ gram - knots.lambdas[:, None] * margins
    pull = np.where(np.abs(weights) < prior * (1 - 1e-9), np.abs(gradient), gradient * weights)
    assert len(weights) > 5000
    assert knots.lambdas[-1] == 0
    assert pull.max() < 1e-11
    assert_allclose(knots.mus, weights @ margins, atol=1e-12)


def test_a_long_positive_path_ends_at_zero_and_passes_its_check():
    (H, y), prior = neighbour_like_votes(800, 801, 0.05), 1 / np.arange(1, 802)
    program = H.T @ H / 800, y @ H / 800, prior / prior.sum()
    assert MarginPath(*program, ridge=1e-10, positive=True).is_optimal


def neighbour_like_votes(n_rows, n_voters, lean):
    rng = np.random.default_rng(0)
    y = rng.choice([-1.0, 1.0], n_rows)
    return np.sign(np.cumsum(lean * y[:, None] + rng.normal(size=(n_rows, n_voters)), axis=1)), y


def assert_same_with_lookahead(H, y, prior, positive):
    program = H.T @ H / len(H), y @ H / len(H), prior, "path", positive
    plain = solve(*program)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(homotopy, "LOOKAHEAD_FROM", 0)
        patch.setattr(homotopy, "_BLOCK_WEIGHTS", 0)
        ahead = solve(*program)
    assert isinstance(ahead, MarginPath)
    mus = np.geomspace(1e-3, 1, 20) * plain.mu_max
    assert_allclose(*(path.weights(mus) @ H.T / mus[:, None] for path in (ahead, plain)), atol=1e-5)
    return ahead


def test_voter_with_no_margin_cancels_noise_at_mu_max():
    y, noise = np.array([1, 1, -1, -1]), np.array([1, -1, 1, -1])
    path = margin_path(np.column_stack([(y + noise) / 2, noise]), y, [1, 1])
    assert_allclose(path.weights(path.mu_max), [0.5, -0.25], atol=1e-8)
    assert path.c_bound(path.mu_max) == pytest.approx(0, abs=1e-9)


def test_equal_and_opposite_voters_share_in_proportion_to_their_priors():
    H, y = noisy_votes(n_voters=3)
    weights = margin_path(np.column_stack([H, H[:, 0], -H[:, 0]]), y, [1, 1, 1, 2, 3]).weights(0.01)
    assert_allclose(weights[[3, 4]] / weights[0], [2, -3])


def test_weights_are_linear_between_knots():
    path = margin_path(*noisy_votes(), "harmonic")
    knots, check = path.knots, path.with_cvxpy()
    middle = len(knots) // 2
    ends = knots[middle : middle + 2]
    assert knots[-1] == pytest.approx(path.mu_max)
    assert_allclose(check.weights(ends.mean()), path.weights(ends).mean(axis=0), atol=1e-6)


def test_sample_weights_equal_repeated_rows():
    H, y = noisy_votes()
    counts = np.arange(len(y)) % 3
    repeated = margin_path(H.repeat(counts, axis=0), y.repeat(counts))
    assert_allclose(margin_path(H, y, sample_weight=counts).weights(0.1), repeated.weights(0.1))


def test_failed_optimality_check_falls_back_on_cvxpy(monkeypatch):
    H, y = noisy_votes()
    expected, trace = margin_path(H, y).c_bound(0.1), path_module.trace_path

    def shrunken(*program):
        for lambdas, (resting, columns, moving) in trace(*program):
            yield lambdas, (resting, columns, 0.999 * moving)

    monkeypatch.setattr(path_module, "trace_path", shrunken)
    with pytest.warns(RuntimeWarning, match="CVXPY"):
        assert margin_path(H, y).c_bound(0.1) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("mu", [0, -1, np.nan, 0.9, [0.01, 0.9]])
def test_unreachable_margin_states_mu_max(mu):
    path = margin_path(*noisy_votes())
    with pytest.raises(ValueError, match=f"μ_max = {path.mu_max:.6g}"):
        path.weights(mu)


@pytest.mark.parametrize(
    ("H", "y", "message"),
    [
        ([[2.0], [1.0]], [1, -1], r"\[-1, 1\]"),
        ([[np.nan], [1.0]], [1, -1], "no gaps"),
        ([1.0, -1.0], [1, -1], "matrix"),
        ([[1.0], [-1.0]], [1, 0], r"-1 or \+1"),
        ([[1.0], [-1.0]], [1], "one label for each"),
        ([[1.0], [1.0]], [1, -1], "beats chance"),
    ],
)
def test_bad_programs_are_explained(H, y, message):
    with pytest.raises(ValueError, match=message):
        margin_path(H, y)
