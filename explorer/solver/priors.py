"""Priors over voters, and the median of the harmonic prior."""

import re
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import digamma, softmax

_EXPONENTS = {"uniform": 0.0, "harmonic": 1.0, "1/k": 1.0}
_POWER = re.compile(r"1/k\^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,2})?)")


def make_prior(prior: str | ArrayLike | Callable[[Any], Any], n_voters: int) -> np.ndarray:
    """Normalise a prior: "uniform", "harmonic", "1/k^α", one value per voter, or a function.

    A function gets the positions k = 1 … n as an array or, if it cannot take one, one at a time.

    Examples
    --------
    >>> from explorer.votes import make_prior
    >>> make_prior("harmonic", 3).round(2)
    array([0.55, 0.27, 0.18])
    >>> make_prior(lambda k: k <= 2, 4)
    array([0.5, 0.5, 0. , 0. ])
    """
    if callable(prior):
        prior = _at_positions(prior, n_voters)
    if isinstance(prior, str):
        return softmax(-_exponent(prior) * np.log(np.arange(1, n_voters + 1)))
    try:
        values = np.asarray(prior, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"A custom prior must be a list of numbers; got {prior!r}.") from None
    if values.shape != (n_voters,):
        got = len(values) if values.ndim == 1 else f"shape {values.shape}"
        raise ValueError(f"The prior needs one value for each of the {n_voters} voters; got {got}.")
    return _normalise(values)


def family_prior(
    masses: Mapping[str, float], families: Sequence[str], shape: np.ndarray
) -> np.ndarray:
    """Give each family its mass (1 if not named), spread over its voters as `shape` is."""
    names = list(dict.fromkeys(families))
    unknown = [name for name in masses if name not in names]
    if unknown:
        raise ValueError(f"The prior names {unknown}, but the voters' families are {names}.")
    family = np.array([names.index(name) for name in families])
    totals = make_prior([masses.get(name, 1.0) for name in names], len(names))
    return totals[family] * shape / np.bincount(family, weights=shape)[family]


def learn_prior(outputs: np.ndarray, signs: np.ndarray, row_weights: np.ndarray) -> np.ndarray:
    """A Gibbs prior, P_k ∝ exp(√m·|ρ_k|), from voter k's correlation ρ_k with m held-out labels.

    1 − ρ² is a voter's own C-bound. The factor √m makes one standard error worth a factor of e.
    """
    shares = row_weights / row_weights.sum()
    norms = np.sqrt(shares @ outputs**2)
    correlations = (shares * signs) @ outputs / np.where(norms > 0, norms, 1)
    return softmax(np.abs(correlations) / np.sqrt(shares @ shares))


def align_posterior(posterior: ArrayLike, prior: str | ArrayLike) -> np.ndarray:
    """Proposition 1: the P-aligned posterior with the same vote and C-bound as `posterior`.

    Both posteriors have 2n values: those of the n voters, then those of their opposites. The result
    has Q_k + Q_{k+n} = P_k, and the largest margin of all such posteriors.

    Examples
    --------
    >>> from explorer.votes import align_posterior
    >>> align_posterior([0.8, 0.0, 0.0, 0.2], "uniform")
    array([0.5   , 0.1875, 0.    , 0.3125])
    """
    values = np.asarray(posterior, dtype=float)
    if values.ndim != 1 or len(values) % 2 or not len(values):
        raise ValueError(
            "The posterior needs 2n values: those of the n voters, then those of their "
            f"opposites; got shape {values.shape}."
        )
    voters, opposites = _normalise(values, "posterior").reshape(2, -1)
    weights = voters - opposites
    box = make_prior(prior, len(voters))
    used = weights != 0
    if np.any(box[used] == 0):
        raise ValueError("The posterior gives weight to a voter whose prior is zero.")
    if used.any():
        weights = np.clip(weights / np.max(np.abs(weights[used]) / box[used]), -box, box)
    return np.concatenate([box + weights, box - weights]) / 2


def prior_median(masses: ArrayLike, m: ArrayLike | None = None) -> np.ndarray:
    """The fewest first voters that hold half of a prior's mass.

    With `m`, one number or an array, the prior is cut off after that many voters.

    Examples
    --------
    >>> from explorer.votes import make_prior, prior_median
    >>> prior_median(make_prior("uniform", 100), m=[10, 100]).tolist()
    [5, 50]
    """
    running = np.cumsum(_normalise(np.asarray(masses, dtype=float)))
    sizes = _check_sizes(len(running) if m is None else m).astype(int)
    if np.any(sizes > len(running)):
        raise ValueError(f"m can be at most the prior's {len(running)} voters; got {m!r}.")
    # The slack keeps rounding from missing an exact half, as a uniform prior has.
    return np.searchsorted(running, running[sizes - 1] / 2 * (1 - 1e-9)) + 1


def harmonic_median(m: ArrayLike) -> Any:
    """The smallest M with 1 + ½ + … + 1/M ≥ (1 + ½ + … + 1/m)/2, for one m or an array.

    Examples
    --------
    >>> from explorer.votes import harmonic_median
    >>> harmonic_median([10, 100, 1000]).tolist()
    [2, 8, 24]
    """
    sizes = _check_sizes(m)
    half = _harmonic_number(sizes) / 2
    # H_M is just above ln(M + ½) + γ, so this is the median or one more than it.
    median = np.ceil(np.exp(half - np.euler_gamma) - 0.5)
    median -= _harmonic_number(median - 1) >= half
    return median.astype(np.int64)[()]  # [()] gives a plain number for one m


def median_estimate(m: ArrayLike) -> Any:
    """Equation 12's estimate of the harmonic median, √(m·exp(−γ − 1/4m)).

    Examples
    --------
    >>> from explorer.votes import median_estimate
    >>> median_estimate([10, 100]).round(2).tolist()
    [2.34, 7.48]
    """
    sizes = _check_sizes(m)
    return np.sqrt(sizes * np.exp(-np.euler_gamma - 1 / (4 * sizes)))


def _at_positions(prior: Callable[[Any], Any], n_voters: int) -> Any:
    try:
        values = prior(np.arange(1.0, n_voters + 1))
    except (TypeError, ValueError, IndexError):
        return [prior(k) for k in range(1, n_voters + 1)]
    return np.full(n_voters, values) if isinstance(values, Real) else values


def _harmonic_number(m: np.ndarray) -> np.ndarray:
    return digamma(m + 1) + np.euler_gamma


def _check_sizes(m: ArrayLike) -> np.ndarray:
    sizes = np.asarray(m, dtype=float)
    if not np.all(np.isfinite(sizes) & (sizes >= 1) & (sizes == np.floor(sizes))):
        raise ValueError(f"m must be a whole number of at least 1; got {m!r}.")
    return sizes


def _exponent(name: str) -> float:
    if name in _EXPONENTS:
        return _EXPONENTS[name]
    if match := _POWER.fullmatch(name.replace(" ", "")):
        return float(match[1])
    raise ValueError(
        f"Unknown prior {name!r}. Use 'harmonic', 'uniform', a power such as '1/k^0.5', a function "
        "of k, or one number for each voter; estimators also take 'auto', 'learned' and masses by "
        "family."
    )


def _normalise(values: np.ndarray, what: str = "prior") -> np.ndarray:
    if not np.isfinite(values).all():
        raise ValueError(f"The {what} must hold finite numbers only.")
    if values.min() < 0:
        raise ValueError(f"The {what} must not be negative; got {values.min():g}.")
    if not values.any():
        raise ValueError(f"The {what} is all zero. Give at least one voter a positive value.")
    scaled = values / values.max()
    return scaled / scaled.sum()
