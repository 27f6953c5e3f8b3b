"""Rivals of the P-MinCq program. Each is a function of (H, y, prior), as a user's `solver` is.

The two minimisers search all distributions Q over the voters and their opposites. Their bounds rise
with kl⁺(loss, budget), which is the least over λ > 0 of (1 − exp(−λ·loss − budget))/(1 − exp(−λ)).
At a fixed λ the problem is convex in Q, so only λ has to be searched for.

A weight may thus be negative, whereas Masegosa et al. use the voters alone. The bounds that are
minimised are "first_order" and "tandem", and not their out-of-bag forms.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.sparse.linalg import LinearOperator, gmres

from explorer.solver.path import check_labelled_votes
from explorer.solver.priors import make_prior
from explorer.utils.checks import check_sample_weight
from explorer.votes.bounds.formulas import check_delta, xi

Solver = Callable[[np.ndarray, np.ndarray, np.ndarray], ArrayLike]

_LOG_LAMBDAS = np.log(np.geomspace(2.0**-8, 2.0**5, 14))
_NEWTON_STEPS = 100
_MANY_VOTERS = 300


class _Posterior(NamedTuple):
    """Q ∝ P·exp(θ) on the voters, and P·exp(−θ) on their opposites."""

    weights: np.ndarray
    #: The mass of each voter together with its opposite.
    masses: np.ndarray
    log_total: float
    divergence: float


def prior_weights(
    H: ArrayLike, y: ArrayLike, prior: str | ArrayLike, *, sample_weight: ArrayLike | None = None
) -> np.ndarray:
    """The plain vote, `solver="prior"`: each voter weighs its prior, whatever the rows say.

    Examples
    --------
    >>> prior_weights([[1, -1], [-1, -1]], [1, -1], [3, 1])
    array([0.75, 0.25])
    """
    return make_prior(prior, np.shape(H)[1])


def first_order_weights(
    H: ArrayLike,
    y: ArrayLike,
    prior: str | ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    delta: float = 0.05,
) -> np.ndarray:
    """The signed weights with the least first-order bound, `solver="first_order"`.

    They go almost wholly to the few best voters, since disagreement earns nothing in this bound.

    Examples
    --------
    >>> first_order_weights([[1, 1], [-1, 1]] * 50, [1, -1] * 50, "uniform").round(2) + 0
    array([1., 0.])
    """
    check_delta(delta)
    votes, signs, shares, masses = _checked(H, y, prior, sample_weight)
    m = len(signs)
    margins = (shares * signs) @ votes
    confidence = np.log(xi(m) / delta)

    def best_at(lam: float) -> tuple[np.ndarray, float]:
        posterior = _tilted(masses, lam * m * margins / 2)
        gibbs_risk = (1 - margins @ posterior.weights) / 2
        return posterior.weights, lam * gibbs_risk + (posterior.divergence + confidence) / m

    return _search_lambda(best_at)


def tandem_weights(
    H: ArrayLike,
    y: ArrayLike,
    prior: str | ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    delta: float = 0.05,
) -> np.ndarray:
    """The signed weights with the least tandem bound (Masegosa et al., 2020), `solver="tandem"`.

    Examples
    --------
    >>> H = [[1, 1, -1], [1, -1, 1], [-1, 1, 1]] * 100
    >>> weights = tandem_weights(H, [1] * 300, "uniform")
    >>> (weights / weights.sum()).round(2)
    array([0.33, 0.33, 0.33])
    """
    check_delta(delta)
    votes, signs, shares, masses = _checked(H, y, prior, sample_weight)
    m = len(signs)
    margins = (shares * signs) @ votes
    gram = (votes.T * shares) @ votes
    confidence = np.log(2 * np.sqrt(m) / delta)
    start = np.zeros(len(masses))

    def best_at(lam: float) -> tuple[np.ndarray, float]:
        nonlocal start
        posterior = _tandem_posterior(gram, margins, masses, lam * m / 4, start)
        start = weights = posterior.weights
        joint_error = (1 - 2 * margins @ weights + weights @ gram @ weights) / 4
        return weights, lam * joint_error + (2 * posterior.divergence + confidence) / m

    return _search_lambda(best_at)


#: By the name that `solver` takes.
RIVALS: dict[str, Solver] = {
    "prior": prior_weights,
    "first_order": first_order_weights,
    "tandem": tandem_weights,
}
PROGRAM_SOLVERS = ("path", "cvxpy")


def weighing_function(solver: str | Solver) -> Solver | None:
    """The function that a vote's `solver` stands for; None for the P-MinCq program."""
    if callable(solver):
        return solver
    if not (isinstance(solver, str) and solver in (*PROGRAM_SOLVERS, *RIVALS)):
        raise ValueError(
            f"solver must be one of {[*PROGRAM_SOLVERS, *RIVALS]}, or a function of (H, y, prior); "
            f"got {solver!r}."
        )
    return RIVALS.get(solver)


def solver_name(solver: str | Solver) -> str:
    return solver if isinstance(solver, str) else getattr(solver, "__name__", type(solver).__name__)


def _checked(
    H: ArrayLike, y: ArrayLike, prior: str | ArrayLike, sample_weight: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The votes, the labels, each row's share and the prior."""
    votes, signs = check_labelled_votes(H, y)
    shares = np.ones(len(signs))
    if sample_weight is not None:
        shares = check_sample_weight(sample_weight, len(signs))
    return votes, signs, shares / shares.sum(), make_prior(prior, votes.shape[1])


def _search_lambda(best_at: Callable[[float], tuple[np.ndarray, float]]) -> np.ndarray:
    """`best_at(λ)` gives the weights with the least λ·loss + budget, and that value.

    There may be several dips, so a grid comes first.
    """

    def limit(log_lambda: float) -> float:
        lam = np.exp(log_lambda)
        return np.expm1(-best_at(lam)[1]) / np.expm1(-lam)

    limits = []
    for log_lambda in _LOG_LAMBDAS:
        limits.append(limit(log_lambda))
        # The limit's numerator rises with λ, and its denominator stays below 1. So no larger λ can
        # do better than this numerator, and those are by far the slowest to solve.
        if limits[-1] * -np.expm1(-np.exp(log_lambda)) >= min(limits):
            break
    best = _LOG_LAMBDAS[np.argmin(limits)]
    step = _LOG_LAMBDAS[1] - _LOG_LAMBDAS[0]
    found = minimize_scalar(limit, bounds=(best - step, best + step), options={"xatol": 1e-3})
    return best_at(np.exp(found.x))[0]


def _tilted(prior: np.ndarray, theta: np.ndarray) -> _Posterior:
    theta = np.where(prior > 0, theta, 0)
    largest = np.abs(theta).max()
    voters = prior * np.exp(theta - largest)
    opposites = prior * np.exp(-theta - largest)
    total = voters.sum() + opposites.sum()
    weights = (voters - opposites) / total
    log_total = largest + np.log(total / 2)
    return _Posterior(weights, (voters + opposites) / total, log_total, weights @ theta - log_total)


def _tandem_posterior(
    gram: np.ndarray, margins: np.ndarray, prior: np.ndarray, beta: float, start: np.ndarray
) -> _Posterior:
    """Minimise ½wᵀMw − bᵀw + KL(Q‖P)/β, by Newton's method on its dual.

    The dual minimises ½vᵀMv + ln Σ P·cosh(θ)/β with θ = β(b − Mv). At its solution, w = v.
    """

    def dual(v: np.ndarray) -> tuple[float, _Posterior]:
        pull = gram @ v
        posterior = _tilted(prior, beta * (margins - pull))
        return v @ pull / 2 + posterior.log_total / beta, posterior

    v = start
    value, posterior = dual(v)
    for _ in range(_NEWTON_STEPS):
        w = posterior.weights
        step = _newton_step(gram, posterior, beta, w - v)
        promised = (w - v) @ gram @ step
        if promised < 1e-14:
            break
        length = 1.0
        while dual(v + length * step)[0] > value - length * promised / 4 and length > 1e-9:
            length /= 2
        v = v + length * step
        value, posterior = dual(v)
    return posterior


def _newton_step(
    gram: np.ndarray, posterior: _Posterior, beta: float, gap: np.ndarray
) -> np.ndarray:
    """Solve (I + β(diag(masses) − wwᵀ)M)·step = gap."""
    w, masses = posterior.weights, posterior.masses
    if len(w) < _MANY_VOTERS:
        curvature = beta * (masses[:, None] * gram - np.outer(w, w @ gram))
        return np.linalg.solve(np.eye(len(w)) + curvature, gap)

    def times(step: np.ndarray) -> np.ndarray:
        pull = gram @ step
        return step + beta * (masses * pull - w * (w @ pull))

    # The masses add up to 1, so few eigenvalues are far from 1, and a few dozen products suffice.
    system = LinearOperator(gram.shape, times, dtype=float)
    return gmres(system, gap, rtol=1e-6, restart=_MANY_VOTERS)[0]
