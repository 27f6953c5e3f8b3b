"""The weights at a path's knots, in little memory."""

from collections.abc import Iterable

import numpy as np

Block = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Consecutive knots, at which most weights rest: `resting`, `columns` and `moving`.

Voter j has the weight resting[j] + moving[knot, columns[j]]. Column 0 holds zeros.
"""


def block_weights(block: Block, knots: np.ndarray | slice) -> np.ndarray:
    resting, columns, moving = block
    weights = moving[knots].take(columns, axis=1)
    weights += resting
    return weights


class Knots:
    """`lambdas` and `mus` hold one value for each knot, from the largest margin down."""

    def __init__(self, blocks: Iterable[tuple[np.ndarray, Block]], margins: np.ndarray) -> None:
        lambdas = [np.empty(0)]
        mus = [np.empty(0)]
        self._packed: list[Block] = []
        for levels, block in blocks:
            resting, columns, moving = block
            lambdas.append(levels)
            mus.append(moving @ np.bincount(columns, margins, moving.shape[1]) + resting @ margins)
            self._packed.append(block)
        self._starts = np.cumsum([len(levels) for levels in lambdas])
        self.lambdas = np.concatenate(lambdas)
        self.mus = np.concatenate(mus)

    def weights(self, knots: np.ndarray) -> np.ndarray:
        """The weights (knots x voters) at these positions."""
        if len(self._packed) == 1:
            return block_weights(self._packed[0], knots)
        weights = np.empty((len(knots), len(self._packed[0][0])))
        owners = np.searchsorted(self._starts, knots, side="right") - 1
        for owner in set(owners.tolist()):
            rows = owners == owner
            weights[rows] = block_weights(self._packed[owner], knots[rows] - self._starts[owner])
        return weights
