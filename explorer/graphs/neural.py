"""Neural nodes for FGA-NN: one hidden layer of tanh units, and a linear output.

The graph starts as ridge regression, since only a model without hidden units divides among the
groups. Each node imitates its part of that model in the range where tanh is the identity.
"""

from dataclasses import dataclass

import numpy as np

from explorer.graphs.graph import Affine
from explorer.graphs.scaling import location_and_scale, target_scale

HIDDEN_UNITS = 5
_WEIGHT_DECAY = 0.1
_MAX_ITERATIONS = 30
_MAX_ROWS = 5_000
# tanh(z) differs from z by under 4e-7 of itself up to here.
_LINEAR_RANGE = 1e-3


@dataclass(frozen=True, eq=False)
class Network:
    mean: np.ndarray
    hidden_weights: np.ndarray  # inputs x units, on centred inputs
    hidden_intercepts: np.ndarray
    output: Affine

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        activation = (inputs - self.mean) @ self.hidden_weights + self.hidden_intercepts
        return self.output(np.tanh(activation))


def imitate(function: Affine, inputs: np.ndarray) -> Network:
    """A network that acts as `function`, by keeping its one unit where tanh is the identity."""
    mean = inputs.mean(axis=0)
    reach = np.abs((inputs - mean) @ function.weights).max()
    gain = _LINEAR_RANGE / reach if reach > 0 else 1.0
    output = Affine(np.array([1 / gain]), float(function(mean)))
    return Network(mean, gain * function.weights[:, None], np.zeros(1), output)


def fit_network(seed: int, inputs: np.ndarray, y: np.ndarray) -> Network:
    """Least squares with weight decay on standardised values, by Levenberg-Marquardt."""
    rng = np.random.default_rng(seed)
    if len(y) > _MAX_ROWS:
        rows = rng.choice(len(y), _MAX_ROWS, replace=False)
        inputs = inputs[rows]
        y = y[rows]
    mean, scale = location_and_scale(inputs)
    design = np.column_stack([(inputs - mean) / scale, np.ones(len(y))])
    target = (y - y.mean()) / target_scale(y)
    n_hidden = design.shape[1] * HIDDEN_UNITS

    def evaluate(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
        units = np.tanh(design @ weights[:n_hidden].reshape(-1, HIDDEN_UNITS))
        residual = target - units @ weights[n_hidden:-1] - weights[-1]
        return units, residual, residual @ residual + _WEIGHT_DECAY * weights @ weights

    weights = np.zeros(n_hidden + HIDDEN_UNITS + 1)
    weights[:n_hidden] = rng.normal(size=n_hidden) / np.sqrt(design.shape[1])
    units, residual, loss = evaluate(weights)
    damping = 1.0
    for _ in range(_MAX_ITERATIONS):
        slopes = (1 - units**2) * weights[n_hidden:-1]
        by_hidden = (design[:, :, None] * slopes[:, None, :]).reshape(len(y), -1)
        jacobian = np.column_stack([by_hidden, units, design[:, -1]])
        curvature = jacobian.T @ jacobian + (_WEIGHT_DECAY + damping) * np.eye(len(weights))
        trial = weights + np.linalg.solve(curvature, residual @ jacobian - _WEIGHT_DECAY * weights)
        trial_units, trial_residual, trial_loss = evaluate(trial)
        if trial_loss >= loss:
            damping *= 5
            continue
        settled = loss - trial_loss < 1e-5 * loss
        weights = trial
        units = trial_units
        residual = trial_residual
        loss = trial_loss
        damping /= 3
        if settled:
            break

    hidden = weights[:n_hidden].reshape(-1, HIDDEN_UNITS)
    unit = target_scale(y)
    output = Affine(unit * weights[n_hidden:-1], float(y.mean() + unit * weights[-1]))
    return Network(mean, hidden[:-1] / scale[:, None], hidden[-1], output)
