"""Linear support vector regression, solved by Mehrotra's interior-point method.

    minimise ½‖w‖² + C Σ ξᵢ   subject to   ξᵢ ≥ rᵢ − ε,  ξᵢ ≥ −rᵢ − ε,  ξᵢ ≥ 0

with r = y − Xw − b. Each row has three slacks and three multipliers that add up to C, stored as
three runs of n values. Tables come transposed (`columns`: features x rows), so that every inner
loop runs along contiguous rows.
"""

import numpy as np

from explorer.graphs.newton import combine, compiled, dot, factorise, inner, newton_step

_RELATIVE_GAP = 1e-11
_MAX_ITERATIONS = 100
# From this many features per row, the n² system is the cheaper one.
_WIDE_FROM = 0.75


@inner
def _linearise(
    ratio: np.ndarray, stiffness: np.ndarray, tilt: np.ndarray, softness: np.ndarray
) -> None:
    """Eliminate each row's ξ, given multiplier / slack for its three constraints."""
    n = len(stiffness)
    above = ratio[:n]
    below = ratio[n : 2 * n]
    inside = ratio[2 * n :]
    for i in range(n):
        softness[i] = 1.0 / (above[i] + below[i] + inside[i])
    for i in range(n):
        tilt[i] = (above[i] - below[i]) * softness[i]
    for i in range(n):
        stiffness[i] = (4 * above[i] * below[i] + inside[i] * (above[i] + below[i])) * softness[i]


@inner
def _pull(aim: np.ndarray, tilt: np.ndarray, C: float, pull: np.ndarray) -> None:
    """Each row's dual coefficient after a step that left the fit unchanged."""
    n = len(pull)
    above = aim[:n]
    below = aim[n : 2 * n]
    inside = aim[2 * n :]
    for i in range(n):
        pull[i] = above[i] - below[i] - tilt[i] * (above[i] + below[i] + inside[i] - C)


@inner
def _slack_step(
    aim: np.ndarray,
    tilt: np.ndarray,
    softness: np.ndarray,
    C: float,
    fit_step: np.ndarray,
    step: np.ndarray,
) -> None:
    n = len(tilt)
    above = aim[:n]
    below = aim[n : 2 * n]
    inside = aim[2 * n :]
    step_above = step[:n]
    step_below = step[n : 2 * n]
    step_loss = step[2 * n :]
    for i in range(n):
        step_loss[i] = (above[i] + below[i] + inside[i] - C) * softness[i] - tilt[i] * fit_step[i]
    for i in range(n):
        step_above[i] = step_loss[i] + fit_step[i]
        step_below[i] = step_loss[i] - fit_step[i]


@inner
def _steepest_fall(step: np.ndarray, inverse: np.ndarray, scratch: np.ndarray) -> float:
    """max(−step / value, 0): the reciprocal of the longest step that keeps values positive."""
    for i in range(len(step)):
        scratch[i] = -step[i] * inverse[i]
    # Positive floats order as their bits do, and an integer maximum vectorises.
    bits = scratch.view(np.int64)
    largest = 0
    for i in range(len(bits)):
        largest = max(largest, bits[i])
    bits[0] = largest
    return scratch[0]


@inner
def _interior_point(
    basis: np.ndarray, y: np.ndarray, C: float, epsilon: float, wide: bool
) -> np.ndarray:
    n = len(y)
    unknowns = np.zeros(len(basis))
    per_constraint = np.empty((9, 3 * n))
    per_row = np.zeros((6, n))
    slack = per_constraint[0]
    multiplier = per_constraint[1]
    ratio = per_constraint[2]
    slack_step = per_constraint[3]
    multiplier_step = per_constraint[4]
    aim = per_constraint[5]
    per_slack = per_constraint[6]
    per_multiplier = per_constraint[7]
    scratch = per_constraint[8]
    stiffness = per_row[0]
    tilt = per_row[1]
    softness = per_row[2]
    pull = per_row[3]
    fit_step = per_row[4]
    fit = per_row[5]

    # w = 0 with equal multipliers is strictly feasible, and every step stays so.
    multiplier[:] = C / 3
    for i in range(n):
        loss = abs(y[i]) + 0.5
        slack[i], slack[n + i], slack[2 * n + i] = (
            loss + epsilon - y[i],
            loss + epsilon + y[i],
            loss,
        )

    for _ in range(_MAX_ITERATIONS):
        gap = dot(slack, multiplier)
        norm = dot(unknowns[:-1], fit if wide else unknowns[:-1])
        objective = 0.5 * norm + C * dot(slack[2 * n :], basis[-1])
        if gap <= _RELATIVE_GAP * max(objective, 1e-6 * min(C, 1.0)):
            break
        for k in range(3 * n):
            per_slack[k] = 1.0 / slack[k]
            per_multiplier[k] = 1.0 / multiplier[k]
        for k in range(3 * n):
            ratio[k] = multiplier[k] * per_slack[k]
        _linearise(ratio, stiffness, tilt, softness)
        factor = factorise(basis, stiffness, wide)

        aim[:] = 0.0
        for corrector in (False, True):
            _pull(aim, tilt, C, pull)
            step = newton_step(basis, factor, stiffness, pull, unknowns, wide)
            combine(basis, step, fit_step)
            _slack_step(aim, tilt, softness, C, fit_step, slack_step)
            for k in range(3 * n):
                multiplier_step[k] = aim[k] - multiplier[k] - ratio[k] * slack_step[k]
            fall = max(
                _steepest_fall(slack_step, per_slack, scratch),
                _steepest_fall(multiplier_step, per_multiplier, scratch),
            )
            if corrector:
                break
            reach = 1.0 / max(fall, 1.0)
            predicted_gap = (1 - reach) * gap + reach**2 * dot(slack_step, multiplier_step)
            centre = min(max(predicted_gap / gap, 1e-3), 1.0) ** 3 * gap / (3 * n)
            for k in range(3 * n):
                aim[k] = (centre - reach * slack_step[k] * multiplier_step[k]) * per_slack[k]

        length = 1.0 / max(fall / 0.995, 1.0)
        for k in range(3 * n):
            slack[k] += length * slack_step[k]
            multiplier[k] += length * multiplier_step[k]
        for j in range(len(unknowns)):
            unknowns[j] += length * step[j]
        for i in range(n):
            fit[i] += length * fit_step[i]
    return unknowns


@inner
def _intercept(residual: np.ndarray, epsilon: float) -> float:
    """The middle of the optimal intercepts, which is libsvm's choice when there are many."""
    n = len(residual)
    knots = np.empty(2 * n)
    for i in range(n):
        knots[i], knots[n + i] = residual[i] - epsilon, residual[i] + epsilon
    return np.median(knots)


@compiled
def solve_svr(
    columns: np.ndarray, y: np.ndarray, C: float, epsilon: float
) -> tuple[np.ndarray, float]:
    """Weights and intercept of the linear SVR on `columns` (features x rows), as they come."""
    n_features, n_rows = columns.shape
    wide = n_features >= _WIDE_FROM * n_rows
    source = columns.T @ columns if wide else columns
    basis = np.ones((len(source) + 1, n_rows))
    for j in range(len(source)):
        for i in range(n_rows):
            basis[j, i] = source[j, i]
    unknowns = _interior_point(basis, y, C, epsilon, wide)
    weights = np.empty(n_features)
    for j in range(n_features):
        weights[j] = dot(columns[j], unknowns[:-1]) if wide else unknowns[j]
    residual = np.empty(n_rows)
    combine(columns, weights, residual)
    for i in range(n_rows):
        residual[i] = y[i] - residual[i]
    return weights, _intercept(residual, epsilon)


@inner
def standardise(values: np.ndarray, floor: float, out: np.ndarray) -> tuple[float, float]:
    """Write z-scores (ddof 1) to `out`; return mean and deviation, which is 0 for a constant."""
    n = len(values)
    total = 0.0
    for i in range(n):
        total += values[i] - values[0]
    mean = values[0] + total / n
    for i in range(n):
        out[i] = values[i] - mean
    deviation = np.sqrt(dot(out, out) / max(n - 1, 1))
    if deviation <= max(floor, 1e-14 * abs(mean)):
        out[:] = 0.0
        return mean, 0.0
    for i in range(n):
        out[i] /= deviation
    return mean, deviation


@compiled
def fit_svr(
    columns: np.ndarray, y: np.ndarray, C: float, epsilon: float, floor: float
) -> tuple[np.ndarray, float]:
    """The SVR as R's e1071 fits it: on standardised inputs and target, reported in raw units.

    An input whose deviation is `floor` or less counts as constant, and gets weight 0.
    """
    n_features, n_rows = columns.shape
    scaled, target = np.empty((n_features, n_rows)), np.empty(n_rows)
    means, deviations = np.empty(n_features), np.empty(n_features)
    for j in range(n_features):
        means[j], deviations[j] = standardise(columns[j], floor, scaled[j])
    y_mean, y_deviation = standardise(y, 0.0, target)
    if y_deviation == 0.0:
        return np.zeros(n_features), y_mean
    weights, intercept = solve_svr(scaled, target, C, epsilon)
    for j in range(n_features):
        weights[j] = weights[j] * y_deviation / deviations[j] if deviations[j] > 0 else 0.0
    return weights, y_mean + y_deviation * intercept - dot(weights, means)
