"""Fits the calibration of `explorer.blends.calibration`, by penalised log loss.

A leaderboard calibrates hundreds of nearly equal blends, so a fit can start from another's.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explorer.blends.calibration import BlendCalibration, soft_logs
from explorer.utils.compiling import kernel

_FLOOR_ROWS = 6  # A probability below this many in all the rows is hard to tell from 0.
_FLOOR_STEP = 4
_HIGHEST_FLOOR = 2.0
_LEAST_GAIN = 2.0  # the log likelihood by which a higher floor must beat the lowest
_PENALTY = 1.0  # in rows, towards a = 1 and no offsets
_NEWTON_STEPS = 30
_TOLERANCE = 1e-5  # of the log likelihood of all the rows


class _AtFloor(NamedTuple):
    theta: np.ndarray  # the slope, then the offsets
    loss: float


@dataclass(frozen=True, eq=False)
class CalibrationFit:
    calibration: BlendCalibration
    #: The best fit at each floor that was tried, by the floor's position.
    tried: dict[int, _AtFloor]
    #: The position at which the loss stopped falling.
    top: int


class Calibrator:
    """For rows of the classes `codes`, each of which counts as `weights` rows."""

    def __init__(self, codes: np.ndarray, weights: np.ndarray, n_classes: int) -> None:
        self._weights = np.ascontiguousarray(weights, float)
        self._totals = np.bincount(codes, weights, n_classes)
        self._true_cells = codes * len(codes) + np.arange(len(codes))  # in classes x rows
        self._plain = np.append(1.0, np.zeros(n_classes))
        self._floors = [_FLOOR_ROWS / max(weights.sum(), 20 * _FLOOR_ROWS)]
        while self._floors[-1] * _FLOOR_STEP <= _HIGHEST_FLOOR:
            self._floors.append(self._floors[-1] * _FLOOR_STEP)

    def fit(self, blended: np.ndarray, near: CalibrationFit | None = None) -> CalibrationFit:
        """Raise the floor for as long as the loss falls.

        The search starts at the lowest floor, or where that of a `near` blend ended.
        """
        guesses = {} if near is None else near.tried
        tried: dict[int, _AtFloor] = {}

        def at(level: int) -> _AtFloor:
            if level not in tried:
                guess = guesses.get(level) or tried.get(level - 1)
                theta = self._plain if guess is None else guess.theta
                tried[level] = self._newton(soft_logs(blended, self._floors[level]), theta)
            return tried[level]

        def improves(level: int) -> bool:
            below, own = at(level - 1), at(level)
            return own.loss < below.loss and below.theta[0] > 0 and own.theta[0] > 0

        top = 0 if near is None else min(near.top, len(self._floors) - 1)
        while top > 0 and not improves(top):
            top -= 1
        while top + 1 < len(self._floors) and improves(top + 1):
            top += 1
        pays = any(at(top).loss < at(level).loss - _LEAST_GAIN for level in reversed(range(top)))
        chosen = top if pays else 0
        theta = at(chosen).theta
        if theta[0] <= 0:  # Cross-validated noise leans the wrong way, and new rows will not.
            theta = self._plain
        calibration = BlendCalibration(self._floors[chosen], float(theta[0]), theta[1:])
        return CalibrationFit(calibration, tried, top)

    def log_likelihood(self, probabilities: np.ndarray) -> float:
        return self._weights @ np.log(probabilities.T.take(self._true_cells).clip(1e-15))

    def _newton(self, logs: np.ndarray, theta: np.ndarray) -> _AtFloor:
        """The best slope and offsets for these logs (classes x rows), starting from `theta`."""
        if logs.shape != (len(theta) - 1, len(self._weights)):  # The kernel checks no index.
            raise ValueError("The probabilities are not of these rows and classes.")
        logs -= logs.max(axis=0)  # This changes no probability, and keeps exp from overflowing.
        observed = np.concatenate([[self._weights @ logs.take(self._true_cells)], self._totals])
        widest = -logs.min()
        loss, gradient, curvature = self._evaluate(logs, observed, theta)
        for _ in range(_NEWTON_STEPS):
            step = np.linalg.solve(curvature, gradient)
            gain = gradient @ step / 2
            # A step that moves no score by more than `shift` leaves about gain · shift² to gain.
            shift = abs(step[0]) * widest + 2 * np.abs(step[1:]).max()
            if gain * shift**2 < _TOLERANCE:
                return _AtFloor(theta - step, loss - gain)
            new_loss, gradient, curvature = self._evaluate(logs, observed, theta - step)
            while new_loss > loss and np.abs(step).max() > 1e-9:
                step /= 2
                new_loss, gradient, curvature = self._evaluate(logs, observed, theta - step)
            theta = theta - step
            loss = new_loss
        return _AtFloor(theta, loss)

    def _evaluate(
        self, logs: np.ndarray, observed: np.ndarray, theta: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The penalised loss, its gradient and its curvature."""
        expected = np.zeros(len(theta))
        curvature = _PENALTY * np.eye(len(theta))
        by_row = np.zeros((3, logs.shape[1]))
        apart = theta - self._plain
        with np.errstate(all="ignore"):  # A step that went much too far has no finite loss.
            odds = theta[0] * logs
            np.exp(odds, out=odds)
            _add_moments(logs, odds, np.exp(theta[1:]), self._weights, by_row, expected, curvature)
            loss = self._weights @ np.log(by_row[0]) - observed @ theta
        loss = loss + _PENALTY / 2 * apart @ apart if np.isfinite(loss) else np.inf
        return loss, expected - observed + _PENALTY * apart, curvature


@kernel(fastmath={"reassoc", "contract"}, error_model="numpy")
def _add_moments(
    logs: np.ndarray,
    odds: np.ndarray,
    factors: np.ndarray,
    weights: np.ndarray,
    by_row: np.ndarray,
    means: np.ndarray,
    covariance: np.ndarray,
) -> None:
    """Add up, over the rows, the mean and covariance of (log, class indicators).

    A class's probability is in proportion to its `odds` times its factor, and replaces those odds.
    The first row of `by_row`, which starts as zeros, gets their totals.
    """
    n_classes, n_rows = logs.shape
    totals, inverses, mean_logs = by_row[0], by_row[1], by_row[2]
    for c in range(n_classes):
        factor = factors[c]
        for row in range(n_rows):
            totals[row] += factor * odds[c, row]
    for row in range(n_rows):
        inverses[row] = 1 / totals[row]
    for c in range(n_classes):
        factor = factors[c]
        for row in range(n_rows):
            odds[c, row] *= factor * inverses[row]
            mean_logs[row] += odds[c, row] * logs[c, row]
    for c in range(n_classes):
        mass = first = second = of_logs = 0.0
        for row in range(n_rows):
            weighted = weights[row] * odds[c, row]
            apart = logs[c, row] - mean_logs[row]
            mass += weighted
            of_logs += weighted * logs[c, row]
            first += weighted * apart
            second += weighted * apart * apart
        means[0] += of_logs
        means[c + 1] += mass
        covariance[0, 0] += second
        covariance[0, c + 1] += first
        covariance[c + 1, 0] += first
        for other in range(c):
            both = 0.0
            for row in range(n_rows):
                both += weights[row] * odds[c, row] * odds[other, row]
            # A row's probabilities add up to 1, so p(1 − p) is p times the sum of the others.
            covariance[c + 1, other + 1] -= both
            covariance[other + 1, c + 1] -= both
            covariance[c + 1, c + 1] += both
            covariance[other + 1, other + 1] += both
