"""Kernel SVR by sequential minimal optimisation, warm-started along a grid of C.

    minimise ½ βᵀKβ − yᵀβ + ε‖β‖₁   subject to   Σβ = 0,  |βᵢ| ≤ C

The choice of pair and the stopping rule are libsvm's (Fan, Chen and Lin's second-order rule).
Tuning is many times faster than with libsvm because a kernel matrix serves every fold and C,
and each C starts from the solution before it. K must have a unit diagonal.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from explorer.graphs.newton import compiled, inner
from explorer.utils.progress import Progress, silent

TOLERANCE = 1e-3
_BLOCKED = 1e30
_MAX_ITERATIONS = 2_000_000
_STEPS_BETWEEN_REPORTS = 10**8  # iterations x rows
_INDEX_BITS = 0xFFFF


@inner
def _best(scores: np.ndarray) -> int:
    """The position of the largest score, or -1 if none is positive."""
    # Positive floats order as their bits do. With the position in the lowest bits, an argmax
    # becomes an integer maximum, which vectorises.
    bits = scores.view(np.int64)
    largest = 0
    for i in range(len(bits)):
        largest = max(largest, (bits[i] & ~_INDEX_BITS) | i)
    return largest & _INDEX_BITS if largest > _INDEX_BITS else -1


@inner
def _slopes(beta: float, C: float, epsilon: float) -> tuple[float, float]:
    """The slope of ε|β| when β rises, and when it falls; prohibitive at a bound."""
    rising = _BLOCKED if beta >= C else epsilon if beta >= 0 else -epsilon
    falling = -_BLOCKED if beta <= -C else epsilon if beta > 0 else -epsilon
    return rising, falling


def solve_kernel_svr(
    K: np.ndarray,
    beta: np.ndarray,
    gradient: np.ndarray,
    C: float,
    epsilon: float,
    progress: Progress = silent,
) -> float:
    """Improve a feasible `beta` and its `gradient` (Kβ − y) in place; return the intercept."""
    stretch = _STEPS_BETWEEN_REPORTS // len(beta)
    for done in range(0, _MAX_ITERATIONS, stretch):
        progress(done / _MAX_ITERATIONS, "Fitting the RBF SVR")
        iterations = min(stretch, _MAX_ITERATIONS - done)
        intercept, solved = _improve(K, beta, gradient, C, epsilon, iterations)
        if solved:
            return intercept
    warnings.warn(
        f"The RBF SVR did not converge in {_MAX_ITERATIONS:,} iterations at C = {C:g}, so its fit "
        "is approximate. Choose a smaller C or a larger epsilon.",
        ConvergenceWarning,
        stacklevel=2,
    )
    return intercept


@compiled
def _improve(
    K: np.ndarray, beta: np.ndarray, gradient: np.ndarray, C: float, epsilon: float, iterations: int
) -> tuple[float, bool]:
    n = len(beta)
    rising, falling, scores = np.empty(n), np.empty(n), np.empty(n)
    for k in range(n):
        rising[k], falling[k] = _slopes(beta[k], C, epsilon)
    lowest, solved = 0.0, True
    for _ in range(iterations):
        for k in range(n):
            scores[k] = 1e4 - gradient[k] - rising[k]
        i = _best(scores)
        if i < 0:
            break
        lowest, row_i = gradient[i] + rising[i], K[i]
        violations = 0
        for k in range(n):
            excess = gradient[k] + falling[k] - lowest
            violations += excess > TOLERANCE
            scores[k] = excess * abs(excess) / (1.0000001 - row_i[k])
        if violations == 0:
            break
        j = _best(scores)
        row_j = K[j]
        # Stop at a bound, or at zero, where the slope of ε|β| changes.
        room_i = -beta[i] if beta[i] < 0 else C - beta[i]
        room_j = beta[j] if beta[j] > 0 else C + beta[j]
        ideal = (gradient[j] + falling[j] - lowest) / (2.0000002 - 2 * row_i[j])
        step = min(ideal, room_i, room_j)
        beta[i] = C if step == room_i and beta[i] >= 0 else beta[i] + step
        beta[j] = -C if step == room_j and beta[j] <= 0 else beta[j] - step
        rising[i], falling[i] = _slopes(beta[i], C, epsilon)
        rising[j], falling[j] = _slopes(beta[j], C, epsilon)
        for k in range(n):
            gradient[k] += step * (np.float64(row_i[k]) - np.float64(row_j[k]))
    else:
        solved = False

    highest = -_BLOCKED
    for k in range(n):
        highest = max(highest, gradient[k] + falling[k])
    return -(lowest + highest) / 2, solved
