"""Weights that do not come from the P-MinCq program: the user's own, or those of a function."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.solver.program import NO_MARGIN, Program

# Beyond these sizes, the square of a margin overflows or vanishes.
_SMALLEST = 1e-100
_LARGEST = 1e100


class FixedWeights(Program):
    """Stands where a path would, and gives the same weights at every μ.

    `mu_max` is the size of their mean margin, so that plots have a unit to measure margins in.
    """

    def __init__(
        self, gram: np.ndarray, voter_margins: np.ndarray, prior: np.ndarray, weights: np.ndarray
    ) -> None:
        self.gram = gram
        self.voter_margins = voter_margins
        self.prior = prior
        self.positive = False
        self._weights = weights
        self.mu_max = float(max(abs(voter_margins @ weights), NO_MARGIN * np.abs(weights).sum()))

    def label_scale(self, weights: np.ndarray) -> np.ndarray:
        """Always positive: a vote that is mostly wrong must not be turned round."""
        second = self.moments(weights)[1]
        return (self.mu_max / np.where(second > 0, second, 1))[..., None]

    def _solve(self, mus: np.ndarray) -> np.ndarray:
        return np.tile(self._weights, (len(mus), 1))


def in_voters_order(weights: ArrayLike, names: list[str]) -> ArrayLike:
    """Weights that are labelled with the voters' names may have been sorted."""
    if isinstance(weights, pd.Series | pd.DataFrame):
        labels = weights.axes[-1]
        if labels.is_unique and len(labels) == len(names) and set(labels) == set(names):
            return weights[names]
    return weights


def check_weights(
    weights: ArrayLike, shape: tuple[int, ...], what: str = "The weights", may_abstain: bool = False
) -> np.ndarray:
    """A copy of `weights` as floats. With `may_abstain`, they can all be zero."""
    try:
        is_real = not np.iscomplexobj(weights)
        values = np.array(weights if is_real else None, dtype=float)
    except (TypeError, ValueError):
        raise ValueError(f"{what} must be numbers; got a {type(weights).__name__}.") from None
    if values.shape != shape:
        need = f"one real number for each of the {shape[-1]} voters"
        if len(shape) == 2:
            need += f", in a row for each of the {shape[0]} classes"
        raise ValueError(f"{what} must be {need}; got shape {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError(f"{what} must be finite; got {values[~np.isfinite(values)][0]}.")
    sizes = np.atleast_1d(np.abs(values).max(axis=-1))
    if not may_abstain and not sizes.all():
        raise ValueError(f"{what} are all zero, so every vote would be a tie.")
    if np.any((sizes > _LARGEST) | ((sizes > 0) & (sizes < _SMALLEST))):
        raise ValueError(f"{what} are too large or too small. Divide them by the largest.")
    return values
