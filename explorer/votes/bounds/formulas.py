"""Formulas that bound the risk of a majority vote. `conditions` says when each applies.

With margins g = y·Hw on m rows, m₁ = mean g and m₂ = mean g². Then the Gibbs risk is
r = (1 − m₁)/2, the disagreement d = (1 − m₂)/2 and the joint error e = r − d/2. K is the divergence
of the posterior from the prior. Each formula takes scalars or arrays, and returns its intermediate
terms by name, with the bound itself, clipped at 1, under "value".
"""

from typing import Any

import numpy as np
from scipy.special import betainccinv, gammaln, rel_entr, xlogy

from explorer.solver.program import c_bound

Terms = dict[str, Any]


def first_order(r: Any, K: Any, m: int, delta: float) -> Terms:
    """Twice the PAC-Bayes-kl bound on the Gibbs risk."""
    log = np.log(xi(m) / delta)
    upper = kl_upper(r, (K + log) / m)
    return {"r": r, "log": log, "r_upper": upper, "value": np.minimum(1, 2 * upper)}


def tandem(e: Any, K: Any, m: int, delta: float) -> Terms:
    """Four times the bound on the joint error (Masegosa et al., 2020)."""
    log = np.log(2 * np.sqrt(m) / delta)
    upper = kl_upper(e, (2 * K + log) / m)
    return {"e": e, "log": log, "e_upper": upper, "value": np.minimum(1, 4 * upper)}


def c_bound_apart(r: Any, d: Any, K: Any, m: int, delta: float) -> Terms:
    """The C-bound with its two moments bounded apart, each at δ/2 (Germain et al., 2015)."""
    confidence = np.log(2 * xi(m) / delta)
    upper, lower = kl_upper(r, (K + confidence) / m), kl_lower(d, (2 * K + confidence) / m)
    value = c_bound(1 - 2 * upper, 1 - 2 * lower)
    return {"r": r, "d": d, "r_upper": upper, "d_lower": lower, "value": value}


def c_bound_aligned(m1: Any, m2: Any, m: int, delta: float, j: int = 0) -> Terms:
    """Theorem 3 for voters that each depend on j < m/2 rows; Theorem 2 at j = 0. Each at δ/2."""
    if not 0 <= 2 * j < m:
        raise ValueError(f"The compression size must be below m/2 = {m / 2:g}; got {j}.")
    confidence = np.log(4 * np.sqrt(m) / delta)
    slack1 = np.sqrt(2 * (j + confidence) / (m - j))
    slack2 = np.sqrt(2 * (2 * j + confidence) / (m - 2 * j))
    value = c_bound(m1 - slack1, np.minimum(1, m2 + slack2))
    return {"m1": m1, "m2": m2, "j": j, "slack1": slack1, "slack2": slack2, "value": value}


def risks(m1: Any, m2: Any) -> tuple[Any, Any, Any]:
    """r, d and e."""
    r = np.clip((1 - m1) / 2, 0, 1)
    d = np.clip((1 - m2) / 2, 0, 0.5)
    return r, d, np.maximum(r - d / 2, 0)


def pac_bayes_bounds(
    m1: Any, m2: Any, K: Any, m: int, delta: float, aligned: tuple[Any, Any] | None = None
) -> dict[str, Terms]:
    """The four bounds for voters that are independent of the m rows, each at confidence 1 − δ.

    Weights outside the prior's box need `aligned`: their two moments once shrunk into it.
    """
    r, d, e = risks(m1, m2)
    return {
        "first_order": first_order(r, K, m, delta),
        "tandem": tandem(e, K, m, delta),
        "c_bound_apart": c_bound_apart(r, d, K, m, delta),
        "theorem_2": c_bound_aligned(*(aligned or (m1, m2)), m, delta),
    }


def best_of_four(
    m1: Any, m2: Any, K: Any, m: int, delta: float, aligned: tuple[Any, Any] | None = None
) -> Terms:
    """The least of `pac_bayes_bounds`, each at δ/4 so that all hold together."""
    four = pac_bayes_bounds(m1, m2, K, m, delta / 4, aligned)
    values = {name: terms["value"] for name, terms in four.items()}
    return {**values, "value": np.min(list(values.values()), axis=0)}


def holdout_bound(errors: Any, rows: int, delta: float = 0.05) -> Any:
    """The exact binomial bound on the risk of one classifier, from rows that it never saw.

    Examples
    --------
    >>> print(f"{holdout_bound(errors=0, rows=100):.1%}")
    3.0%
    """
    check_delta(delta)
    errors = np.asarray(errors)
    if rows < 1 or np.any((errors < 0) | (errors > rows)):
        raise ValueError(f"Need 0 ≤ errors ≤ rows and at least one row; got {errors} of {rows}.")
    return binomial_upper(errors, rows, delta)


def binomial_upper(errors: np.ndarray, rows: int, delta: Any) -> Any:
    """The largest risk at which so few errors still have a chance of δ."""
    quantile = betainccinv(errors + 1, np.maximum(rows - errors, 1), delta)
    return np.where(errors < rows, quantile, 1.0)[()]


def divergence(weights: np.ndarray, prior: np.ndarray) -> Any:
    """K = KL(Q‖P) for weights inside the box. Each of the 2n voters and opposites has P_k/2."""
    halves = [np.maximum(prior + weights, 0) / 2, np.maximum(prior - weights, 0) / 2]
    return np.maximum(sum(rel_entr(half, prior / 2).sum(axis=-1) for half in halves), 0)


def xi(m: int) -> float:
    """ξ(m) = Σ_k C(m, k) (k/m)^k (1 − k/m)^(m−k), which is at most 2√m."""
    k = np.arange(m + 1)
    choices = gammaln(m + 1) - gammaln(k + 1) - gammaln(m - k + 1)
    return float(np.exp(choices + xlogy(k, k / m) + xlogy(m - k, 1 - k / m)).sum())


def kl_upper(a: Any, budget: Any, steps: int = 45) -> Any:
    """The largest p with kl(a‖p) ≤ budget, by bisection, rounded up."""
    low, high = np.asarray(a, dtype=float), np.ones(np.broadcast(a, budget).shape)
    for _ in range(steps):
        middle = (low + high) / 2
        inside = rel_entr(a, middle) + rel_entr(1 - a, 1 - middle) <= budget
        low, high = np.where(inside, middle, low), np.where(inside, high, middle)
    return high[()]


def kl_lower(a: Any, budget: Any) -> Any:
    """The smallest p with kl(a‖p) ≤ budget."""
    return 1 - kl_upper(1 - a, budget)


def check_delta(delta: float) -> None:
    if not 0 < delta < 1:
        raise ValueError(f"δ must lie strictly between 0 and 1; got {delta!r}.")
