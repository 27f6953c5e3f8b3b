"""Fitted functions from rows (rows x features) to scores (rows x outputs)."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from explorer.base.arrays.trees import TreeArrays

Function = Callable[[np.ndarray], np.ndarray]

_BLOCK_CELLS = 2**17


@dataclass(frozen=True, eq=False)
class Line:
    weights: np.ndarray  # (features, outputs)
    intercepts: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights + self.intercepts


@dataclass(frozen=True, eq=False)
class TreeSum:
    """A forest's mean, or what boosting adds to its first guess."""

    trees: TreeArrays
    divisor: int
    intercepts: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.trees(X) / self.divisor + self.intercepts

    def rounded(self) -> "TreeSum":
        """With leaves of 24 bits around their mean, which take half the room in a file."""
        centre = self.trees.values.mean()
        digits, powers = np.frexp(self.trees.values - centre)
        values = np.ldexp(digits.astype(np.float32).astype(float), powers)
        trees = TreeArrays(**self.trees.__getstate__() | {"values": values})
        shift = centre * len(trees.sizes) / (trees.n_groups * self.divisor)
        return TreeSum(trees, self.divisor, self.intercepts + shift)


@dataclass(frozen=True, eq=False)
class Splines:
    """A line, plus a curve of each of `columns` that is a polynomial between its knots.

    A curve's pieces are: below the first knot, from each knot on, and above the last.
    """

    line: Line
    columns: np.ndarray
    knots: np.ndarray  # (columns, knots)
    polynomials: np.ndarray  # (columns, powers, knots + 2, outputs), highest power first

    def __call__(self, X: np.ndarray) -> np.ndarray:
        scores = self.line(X)
        for column, knots, powers in zip(self.columns, self.knots, self.polynomials, strict=True):
            x = np.ascontiguousarray(X[:, column])
            passed = np.searchsorted(knots, x, side="right")
            pieces = passed + (x > knots[-1])
            offsets = (x - knots[np.maximum(passed - 1, 0)])[:, None]
            curve = powers[0].take(pieces, axis=0)
            for coefficients in powers[1:]:
                curve = curve * offsets + coefficients.take(pieces, axis=0)
            scores += curve
        return scores


@dataclass(frozen=True, eq=False)
class Landmarks:
    """A line in the RBF kernel between asinh(x) and each landmark."""

    landmarks: np.ndarray
    gamma: float
    line: Line
    #: Whether the landmarks are training rows, as they are in files of version 1.
    are_rows: bool

    def __call__(self, X: np.ndarray) -> np.ndarray:
        blocks = rbf_blocks(np.arcsinh(X), self.landmarks, self.gamma)
        return np.concatenate([self.line(block) for block in blocks])


def rbf_blocks(X: np.ndarray, centres: np.ndarray, gamma: float) -> Iterator[np.ndarray]:
    """exp(−γ‖x − centre‖²), of shape (rows, centres), for some of the rows at a time."""
    # ‖a‖² + ‖b‖² − 2a·b loses the digits that a and b share, unless their mean is taken off first.
    origin = centres.mean(axis=0)
    centres = centres - origin
    centre_squares = np.square(centres).sum(axis=1)
    step = max(16, _BLOCK_CELLS // len(centres))
    for start in range(0, max(len(X), 1), step):
        rows = X[start : start + step] - origin
        squares = (-2 * rows) @ centres.T
        squares += centre_squares
        squares += np.square(rows).sum(axis=1)[:, None]
        squares *= -gamma
        yield np.exp(np.minimum(squares, 0, out=squares), out=squares)
