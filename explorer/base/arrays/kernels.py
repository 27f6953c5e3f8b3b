"""Kernels between rows and centres, as functions of their squared distances."""

from collections.abc import Callable, Iterator
from math import factorial

import numpy as np

from explorer.utils.compiling import kernel

Kernel = Callable[[np.ndarray], np.ndarray]

_CACHED_CELLS = 2**17  # a block of this many stays in the processor's cache
_FEWEST_BLOCK_ROWS = 128  # With fewer, a product spends its time on reading the centres.
_FURTHEST = 64.0  # exp(−64) is 10⁻²⁸
_HALVINGS = 8
_TAYLOR = tuple(1 / factorial(power) for power in reversed(range(12)))


def rbf(squared_distances: np.ndarray) -> np.ndarray:
    """exp(−d²). It overwrites the distances."""
    values = squared_distances.reshape(-1)
    _rbf_in_place(values)
    return values.reshape(squared_distances.shape)


def matern(squared_distances: np.ndarray) -> np.ndarray:
    """(1 + d)·exp(−d), likewise. It is rougher than the RBF, so it follows kinks better."""
    values = squared_distances.reshape(-1)
    _matern_in_place(values)
    return values.reshape(squared_distances.shape)


def squared_distances(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Shape (rows, centres). Rounding may leave some a little below 0."""
    return _extended_rows(rows) @ extended_centres(centres)


def distance_blocks(rows: np.ndarray, extended: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
    """`squared_distances` to the `extended_centres`, for some of the rows at a time."""
    step = max(_FEWEST_BLOCK_ROWS, _CACHED_CELLS // extended.shape[1])
    for start in range(0, max(len(rows), 1), step):
        some = slice(start, start + step)
        yield some, _extended_rows(rows[some]) @ extended


def rbf_blocks(X: np.ndarray, centres: np.ndarray, gamma: float) -> Iterator[np.ndarray]:
    """exp(−γ‖x − centre‖²), of shape (rows, centres), for some of the rows at a time."""
    # ‖a‖² + ‖b‖² − 2a·b loses the digits that a and b share, unless their mean is taken off first.
    origin = centres.mean(axis=0)
    stretch = np.sqrt(gamma)
    extended = extended_centres((centres - origin) * stretch)
    for _, squares in distance_blocks((X - origin) * stretch, extended):
        yield rbf(squares)


# With two more columns on each side, one product gives all of ‖a‖² + ‖b‖² − 2a·b.
def _extended_rows(rows: np.ndarray) -> np.ndarray:
    extended = np.empty((len(rows), rows.shape[1] + 2))
    np.multiply(rows, -2, out=extended[:, :-2])
    extended[:, -2] = np.einsum("rf,rf->r", rows, rows)
    extended[:, -1] = 1
    return extended


def extended_centres(centres: np.ndarray) -> np.ndarray:
    squares = np.einsum("cf,cf->c", centres, centres)
    return np.column_stack([centres, np.ones(len(centres)), squares]).T


@kernel(inner=True, fastmath={"contract"})
def _decay(x: float) -> float:
    """exp(−x) to 13 digits, as exp(−x/256)²⁵⁶. Unlike a call of exp, it runs on many x at once."""
    small = x * (-1 / 2**_HALVINGS)
    value = 0.0
    for coefficient in _TAYLOR:
        value = value * small + coefficient
    for _ in range(_HALVINGS):
        value *= value
    return value


@kernel(inner=True)
def _between_zero_and(limit: float, x: float) -> float:
    """NaN stays NaN."""
    x = 0.0 if x < 0 else x
    return limit if x > limit else x


@kernel(interpretable=True)
def _rbf_in_place(squares: np.ndarray) -> None:
    for i in range(len(squares)):
        squares[i] = _decay(_between_zero_and(_FURTHEST, squares[i]))


@kernel(interpretable=True)
def _matern_in_place(squares: np.ndarray) -> None:
    for i in range(len(squares)):
        distance = np.sqrt(_between_zero_and(_FURTHEST**2, squares[i]))
        squares[i] = (1 + distance) * _decay(distance)
