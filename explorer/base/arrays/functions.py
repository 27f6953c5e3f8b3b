"""Fitted functions from rows (rows x features) to scores (rows x outputs)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.base.arrays.kernels import rbf_blocks
from explorer.base.arrays.trees import TreeArrays
from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import kernel, kernel_input

Function = Callable[[np.ndarray], np.ndarray]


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
        columns = np.require(self.columns, np.int64, ["C", "W"])
        # The kernel trusts every index, and these arrays may come from a file.
        n_curves, n_knots = self.knots.shape
        pieces = n_curves, self.polynomials.shape[1], n_knots + 2, scores.shape[1]
        are_columns = columns.shape == (n_curves,) and np.all(
            (columns >= 0) & (columns < X.shape[1])
        )
        if not (are_columns and n_knots and self.polynomials.shape == pieces):
            raise DamagedArrays("its curves do not fit together")
        X, knots, polynomials = map(kernel_input, (X, self.knots, self.polynomials))
        _add_curves(X, columns, knots, polynomials, scores)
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


@kernel(interpretable=True)
def _add_curves(
    X: np.ndarray,
    columns: np.ndarray,
    knots: np.ndarray,
    polynomials: np.ndarray,
    scores: np.ndarray,
) -> None:
    n_curves, n_powers, _, n_outputs = polynomials.shape
    for row in range(len(X)):
        for curve in range(n_curves):
            x = X[row, columns[curve]]
            passed = 0
            for knot in range(knots.shape[1]):
                passed += x >= knots[curve, knot]
            piece = passed + (x > knots[curve, -1])
            offset = x - knots[curve, max(passed - 1, 0)]
            for output in range(n_outputs):
                value = 0.0
                for power in range(n_powers):
                    value = value * offset + polynomials[curve, power, piece, output]
                scores[row, output] += value
