"""Passes over the homotopy's factor that serve several voters at once, one to a row of `given`.

All arrays come from `aligned_zeros`, so the last lanes of a row may run into its padding.
"""

import numpy as np

from explorer.solver.factor import inner
from explorer.solver.lanes import LANES, load, prefetch, spread, store, total

_PANEL = 32  # rows of R that are read side by side
_AHEAD = 32  # places


@inner
def back_substitute_many(
    factor: np.ndarray, n_free: int, given: np.ndarray, out: np.ndarray
) -> None:
    """`back_substitute` for each row of `given`, two of them and four rows of R at a time."""
    whole = n_free - n_free % 4
    for j in range(len(out)):
        for k in range(0, n_free, LANES):
            store(out[j], k, spread(0.0))
        for i in range(n_free - 1, whole - 1, -1):
            rest = given[j, i]
            for k in range(i + 1, n_free):
                rest -= factor[i, k] * out[j, k]
            out[j, i] = rest / factor[i, i]
    for i in range(whole - 4, -1, -4):
        p, q, r, s = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        for j in range(0, len(out), 2):
            x, y = out[j], out[j + 1]
            xp = xq = xr = xs = yp = yq = yr = ys = spread(0.0)
            # Unsolved entries are zero, so whole lanes can be summed.
            for k in range((i + 4) // LANES * LANES, n_free, LANES):
                prefetch(p, k - (1 + j // 2) * len(p))
                xk, yk = load(x, k), load(y, k)
                pk, qk, rk, sk = load(p, k), load(q, k), load(r, k), load(s, k)
                xp, xq, xr, xs = xp + xk * pk, xq + xk * qk, xr + xk * rk, xs + xk * sk
                yp, yq, yr, ys = yp + yk * pk, yq + yk * qk, yr + yk * rk, ys + yk * sk
            _solve_four(factor, i, given[j], (total(xp), total(xq), total(xr), total(xs)), x)
            _solve_four(factor, i, given[j + 1], (total(yp), total(yq), total(yr), total(ys)), y)


@inner
def _solve_four(
    factor: np.ndarray, first: int, given: np.ndarray, sums: tuple, out: np.ndarray
) -> None:
    p, q, r, s = np.uintp(first), np.uintp(first + 1), np.uintp(first + 2), np.uintp(first + 3)
    d = (given[s] - sums[3]) / factor[s, s]
    c = (given[r] - sums[2] - factor[r, s] * d) / factor[r, r]
    b = (given[q] - sums[1] - factor[q, s] * d - factor[q, r] * c) / factor[q, q]
    a = given[p] - sums[0] - factor[p, s] * d - factor[p, r] * c - factor[p, q] * b
    out[p], out[q], out[r], out[s] = a / factor[p, p], b, c, d


@inner
def explain_many(factor: np.ndarray, n_free: int, given: np.ndarray, out: np.ndarray) -> None:
    """out = `given` @ R at the bound places, four rows of it and two lanes of places at a time."""
    start, stop = n_free - n_free % (2 * LANES), factor.shape[1]
    for j in range(len(out)):
        for k in range(start, stop, LANES):
            store(out[j], k, spread(0.0))
    for top in range(0, n_free, _PANEL):
        panel = factor[top : min(top + _PANEL, n_free)]
        for k in range(start, stop, 2 * LANES):
            h = k + LANES
            for j in range(0, len(out), 4):
                p, q, r, s = out[j], out[j + 1], out[j + 2], out[j + 3]
                pk, qk, rk, sk = load(p, k), load(q, k), load(r, k), load(s, k)
                ph, qh, rh, sh = load(p, h), load(q, h), load(r, h), load(s, h)
                for i in range(len(panel)):
                    row, at = panel[i], np.uintp(top + i)
                    prefetch(row, k + _AHEAD + 2 * j)
                    x, y = load(row, k), load(row, h)
                    a, b = spread(given[j, at]), spread(given[j + 1, at])
                    c, d = spread(given[j + 2, at]), spread(given[j + 3, at])
                    pk, qk, rk, sk = pk + a * x, qk + b * x, rk + c * x, sk + d * x
                    ph, qh, rh, sh = ph + a * y, qh + b * y, rh + c * y, sh + d * y
                store(p, k, pk), store(q, k, qk), store(r, k, rk), store(s, k, sk)
                store(p, h, ph), store(q, h, qh), store(r, h, rh), store(s, h, sh)
