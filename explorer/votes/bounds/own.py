"""A user's own bound: a function of a `WeighedVote` and δ."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Real

import numpy as np

from explorer.votes.bounds.case import Case
from explorer.votes.bounds.catalogue import BOUNDS


@dataclass(frozen=True, eq=False)
class WeighedVote:
    """What a bound of your own is given: one binary problem, under one weighting.

    Attributes
    ----------
    H, y : ndarray of shape (m, n_voters), and of shape (m,)
        The votes on the weighing rows, and their labels ±1.
    weights, prior : ndarray of shape (n_voters,)
        The posterior's signed weights Q⁺ − Q⁻, whose sizes sum to at most 1, and P.
    m : int
    kl : float
        KL(Q‖P) over the voters and their opposites.
    gibbs_risk, disagreement, joint_error : float

    Examples
    --------
    >>> from explorer.votes import vote_bounds
    >>> def pinsker(vote, delta):
    ...     return 2 * vote.gibbs_risk + np.sqrt(2 * (vote.kl + np.log(vote.m / delta)) / vote.m)
    >>> bound = vote_bounds([[1], [-1]] * 500, [1, -1] * 500, [1], own=pinsker)["pinsker"]
    >>> f"{bound.value:.3f}", bound.holds
    ('0.146', None)
    """

    H: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    prior: np.ndarray
    m: int
    kl: float
    gibbs_risk: float
    disagreement: float
    joint_error: float


OwnBound = Callable[[WeighedVote, float], float]
OwnBounds = OwnBound | Iterable[OwnBound] | Mapping[str, OwnBound] | None


def named_bounds(own: OwnBounds) -> dict[str, OwnBound]:
    """One function, a list or a dict of them, by the key that each will have."""
    if own is None:
        return {}
    if isinstance(own, Mapping):
        pairs = [(str(name), function) for name, function in own.items()]
    else:
        functions = list(own) if isinstance(own, Iterable) else [own]
        pairs = [(getattr(one, "__name__", "own").strip("<>"), one) for one in functions]
    named: dict[str, OwnBound] = {}
    for name, function in pairs:
        if not callable(function):
            raise ValueError(f"own takes functions of (vote, delta); got {function!r}.")
        if name in (*BOUNDS, "tightest", *named):
            raise ValueError(
                f"There is already a bound called {name!r}. Name yours with own={{name: function}}."
            )
        named[name] = function
    return named


def own_values(name: str, function: OwnBound, case: Case, delta: float) -> np.ndarray:
    """Its value under each weighting, clipped at 1."""
    H, y, prior = map(_read_only, (case.outputs, case.signs, case.prior))
    values = []
    for weights, *figures in zip(case.weights, case.divergence, *case.risks, strict=True):
        value = function(WeighedVote(H, y, weights.copy(), prior, case.m, *figures), delta)
        if not isinstance(np.asarray(value)[()], Real):
            raise ValueError(f"The bound {name} must return one number; got {repr(value)[:60]}.")
        values.append(float(value))
    return np.minimum(values, 1)


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.asarray(array, dtype=float).view()
    view.flags.writeable = False
    return view
