"""The homotopy's partial Cholesky factor, kept current as voters enter and leave the free set.

Voters have places, of which the first `n_free` are the free set F. The first `n_free` rows of
`factor` are R, over all places, so that RᵀR agrees with M on F's rows.
"""

import numpy as np

from explorer.solver.lanes import LANES, load, prefetch, spread, store
from explorer.utils.compiling import kernel

# Sums may be reordered, so that they vectorise; infinities keep their meaning.
inner = kernel(inner=True, fastmath={"reassoc", "contract"}, error_model="numpy")
outer = kernel(fastmath={"reassoc", "contract"}, error_model="numpy")


@inner
def back_substitute(factor: np.ndarray, z: np.ndarray, n_free: int, out: np.ndarray) -> None:
    """out = R_FF⁻¹ z, two rows at a time."""
    for i in range(n_free - 1, -1, -2):
        j, known = max(i - 1, 0), out[i + 1 : n_free]
        lower, upper = factor[i, i + 1 : n_free], factor[j, i + 1 : n_free]
        first, second = z[i], z[j]
        for k in range(len(known)):
            first, second = first - lower[k] * known[k], second - upper[k] * known[k]
        first /= factor[i, i]
        out[j] = (second - factor[j, i] * first) / factor[j, j]
        out[i] = first  # last, as j is i in an odd first row


@inner
def eliminate(factor: np.ndarray, n_free: int, row: np.ndarray) -> None:
    """Subtract from `row` what the free set explains, four rows of the factor to a pass."""
    whole = n_free - n_free % 4
    for i in range(0, whole, 4):
        p, q = factor[i, n_free:], factor[i + 1, n_free:]
        r, s = factor[i + 2, n_free:], factor[i + 3, n_free:]
        p0, q0, r0, s0 = p[0], q[0], r[0], s[0]
        for k in range(len(row)):
            row[k] -= p0 * p[k] + q0 * q[k] + r0 * r[k] + s0 * s[k]
    for i in range(whole, n_free):
        add(row, -factor[i, n_free], factor[i, n_free:])


@inner
def swap_places(rows: np.ndarray, first: int, second: int) -> None:
    for i in range(len(rows)):
        rows[i, first], rows[i, second] = rows[i, second], rows[i, first]


@inner
def move_place(rows: np.ndarray, place: int, end: int) -> None:
    """Move column `place` to `end`, and those between one to the left."""
    for i in range(len(rows)):
        moved = rows[i, place]
        _shift_left(rows[i, place : end + 1])
        rows[i, end] = moved


@inner
def move_in_factor(factor: np.ndarray, z: np.ndarray, place: int, end: int) -> None:
    """`move_place` for R, with the rotations of R and z that make R triangular again."""
    move_place(factor[: place + 1], place, end)
    edge = end - end % LANES
    for i in range(place, end):
        upper, lower = factor[i], factor[i + 1]
        radius = np.sqrt(upper[i] ** 2 + lower[i + 1] ** 2)
        cos, sin = upper[i] / radius, lower[i + 1] / radius
        _rotate(upper, lower, cos, sin, i - i % LANES, edge, 1)
        _shift_left(lower[edge : end + 1])
        lower[end] = 0.0
        _rotate(upper, lower, cos, sin, edge, len(upper), 0)
        z[i], z[i + 1] = cos * z[i] + sin * z[i + 1], cos * z[i + 1] - sin * z[i]


@inner
def _rotate(
    upper: np.ndarray, lower: np.ndarray, cos: float, sin: float, start: int, stop: int, shift: int
) -> None:
    """Rotate two rows between whole lanes, moving `lower` left by `shift` on the way."""
    for k in range(start, stop, LANES):
        prefetch(lower, len(lower) + k)
        above, below = load(upper, k), load(lower, k + shift)
        store(upper, k, spread(cos) * above + spread(sin) * below)
        store(lower, k, spread(cos) * below - spread(sin) * above)


@inner
def add(target: np.ndarray, scale: float, values: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += scale * values[k]


@inner
def _shift_left(values: np.ndarray) -> None:
    for k in range(len(values) - 1):
        values[k] = values[k + 1]
