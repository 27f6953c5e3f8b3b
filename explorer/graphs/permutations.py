"""Choosing the order of the features."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import betainc

from explorer.base.grouping import correlation_order
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.graphs.scaling import z_scores
from explorer.graphs.tree import Tree, build_tree
from explorer.reading.frames import is_frame, to_pandas
from explorer.utils.progress import Progress, stage

PERMUTATIONS = ("identity", "random", "correlated", "decorrelated", "swaps")
SEARCHES = ("random", "swaps")


@dataclass(frozen=True, eq=False)
class Trial:
    """One order that a search tried. It is `kept` if it was the best so far."""

    order: np.ndarray
    error: float
    kept: bool


def ordered_columns(permutation: Any, X: Any) -> list[Any]:
    """The columns of X that the user's own order lists, and that must therefore stay."""
    if np.ndim(permutation) != 1 or not is_frame(X):
        return []
    if names := [entry for entry in permutation if isinstance(entry, str)]:
        return names
    # Otherwise positions count the encoded features, as `order_` does.
    are_numbers = all(dtype.kind in "biuf" for dtype in to_pandas(X).dtypes)
    return list(permutation) if are_numbers and len(permutation) == X.shape[1] else []


def first_order(
    permutation: Any, X: np.ndarray, group_size: int, encoder: TablePreprocessor | None
) -> np.ndarray:
    """The order that `permutation` names, or from which its search starts."""
    if not isinstance(permutation, str):
        return _explicit_order(permutation, X.shape[1], encoder)
    if permutation not in PERMUTATIONS:
        raise ValueError(
            f"permutation must be one of {', '.join(PERMUTATIONS)}, or an order of the features; "
            f"got {permutation!r}."
        )
    if permutation in ("identity", "random"):
        return np.arange(X.shape[1])
    return correlation_order(X, group_size, decorrelate=permutation == "decorrelated")


def _explicit_order(
    permutation: Any, n_features: int, encoder: TablePreprocessor | None
) -> np.ndarray:
    order = np.asarray(permutation)
    if order.ndim == 1 and order.dtype.kind in "OU":
        known = {} if encoder is None else encoder.outputs_by_name()
        order = np.array([j for entry in order.tolist() for j in known.get(entry, [entry])])
    if order.dtype.kind not in "iu" or order.ndim != 1 or sorted(order) != list(range(n_features)):
        raise ValueError(
            f"An explicit permutation must list each of the {n_features} features once, by "
            f"position from 0 or by column name; got {str(permutation)[:200]}."
        )
    return order.astype(np.intp)


def search(
    strategy: str,
    order: np.ndarray,
    group_size: int,
    n_trials: int,
    score: Callable[[Tree, Progress], float],
    rng: np.random.RandomState,
    progress: Progress,
) -> list[Trial]:
    """Score `order`, then `n_trials` random orders, or swaps between groups of the best so far."""
    shape = build_tree(order, group_size)
    groups = np.arange(len(order)) // group_size
    if groups[-1] == 0:  # with one group, every order gives the same graph
        n_trials = 0
    trials: list[Trial] = []
    best = Trial(order, np.inf, kept=False)
    for index in range(n_trials + 1):
        if index and strategy == "random":
            order = rng.permutation(len(order))
        elif index:
            first = rng.randint(len(order))
            second = rng.choice(np.flatnonzero(groups != groups[first]))
            order = best.order.copy()
            order[[first, second]] = order[[second, first]]
        span = index / (n_trials + 1), (index + 1) / (n_trials + 1)
        error = score(shape.reordered(order), stage(progress, *span, f"Trying order {index + 1}"))
        # The margin keeps rounding from preferring an order that gives the same graph.
        trials.append(Trial(order, error, kept=index == 0 or error < best.error * (1 - 1e-7)))
        if trials[-1].kept:
            best = trials[-1]
    return trials


def adjacent_p_values(X: np.ndarray, order: np.ndarray, group_size: int) -> np.ndarray:
    """Pearson p-values between neighbouring inputs of the same first-layer node."""
    left = np.flatnonzero(np.arange(1, len(order)) % group_size)
    if len(X) < 3:
        return np.ones(len(left))
    scores = z_scores(X)
    r = np.einsum("ij,ij->j", scores[:, order[left]], scores[:, order[left + 1]]) / (len(X) - 1)
    return betainc((len(X) - 2) / 2, 0.5, np.clip(1 - r**2, 0.0, 1.0))
