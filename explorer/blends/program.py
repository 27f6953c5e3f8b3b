"""The P-MinCq program on centred predictions, with its solution at the least-squares scale.

H holds each model's predictions less their mean, and y the target less its own, both divided by the
target's deviation. The exact path gives w for each μ, and the blend is ȳ + Hw·(bᵀw)/(wᵀMw).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import softmax

from explorer.blends.moments import Moments
from explorer.solver.path import solve
from explorer.solver.program import largest_margin

#: The shares of μ_max among which μ is chosen.
FRACTIONS = np.concatenate([np.geomspace(0.002, 0.02, 4)[:-1], np.geomspace(0.02, 0.4, 12)])
FRACTIONS = np.concatenate([FRACTIONS, np.linspace(0.5, 1, 6)])

_PRIOR_POWER = 5
_LEAST_PRIOR = 1e-3
_WIDEST = 3.0  # times the target's deviation


@dataclass(frozen=True, eq=False)
class Box:
    """Where the weights may lie. With no `prior`, it is learned from the rows that set them."""

    prior: np.ndarray | None
    positive: bool
    dropped: int | None = None

    def without(self, model: int) -> Self:
        return replace(self, dropped=model)


@dataclass(frozen=True, eq=False)
class Lines:
    """The blends at several μ, each a weighted sum of predictions plus an intercept."""

    weights: np.ndarray  # (mus, models)
    intercepts: np.ndarray  # (mus, outputs)
    scales: np.ndarray  # (mus,): the weights lie within ± scale · prior
    prior: np.ndarray
    mu_max: float

    def __call__(self, predictions: np.ndarray) -> np.ndarray:
        """Shape (mus, rows, outputs)."""
        return np.tensordot(self.weights, predictions, axes=(1, 1)) + self.intercepts[:, None]


def solve_lines(moments: Moments, parts: np.ndarray, box: Box, fractions: np.ndarray) -> Lines:
    """The blends that the rows of `parts` give, at these fractions of their μ_max."""
    means, covariance = moments.over(parts)
    variance = covariance[-1, -1]
    spreads = np.sqrt(covariance.diagonal().clip(0))
    varies = spreads > 1e-12 * np.abs(means).max(axis=1)
    # As votes lie in [-1, 1], no model may dwarf the target: it would drown the others in rounding.
    units = np.zeros(len(means) - 1)
    if varies[-1]:
        units = varies[:-1] * spreads[-1] / np.maximum(spreads[:-1] / _WIDEST, spreads[-1])
        covariance = covariance / variance
    gram = covariance[:-1, :-1] * np.outer(units, units)
    margins = covariance[-1, :-1] * units

    prior = _learned_prior(gram, margins) if box.prior is None else box.prior.copy()
    prior /= prior.sum()
    mus = fractions * largest_margin(margins, prior, box.positive)
    if box.dropped is not None:
        prior[box.dropped] = 0
    weights = np.zeros((len(fractions), len(prior)))
    scales = np.ones(len(fractions))
    if mu_max := largest_margin(margins, prior, box.positive):
        path = solve(gram, margins, prior, positive=box.positive)
        weights = path.weights(np.minimum(mus, mu_max))
        scales = np.divide(*path.moments(weights))
        weights = weights * scales[:, None] * units
    return Lines(weights, means[-1] - weights @ means[:-1], scales, prior, mu_max)


def _learned_prior(gram: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """A model with 15% less squared error than another gets twice its prior."""
    errors = np.maximum(1 - 2 * np.abs(margins) + gram.diagonal(), 1e-12)
    return softmax(-_PRIOR_POWER * np.log(errors)) + _LEAST_PRIOR
