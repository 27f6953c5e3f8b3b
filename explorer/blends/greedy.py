"""Caruana and others (2004): add the model that helps most, again and again, and keep the best."""

import numpy as np

from explorer.blends.evidence import BlendEvidence
from explorer.utils.compiling import kernel

_ROUNDS = 100
_LEAST_PROBABILITY = 1e-15
_FACTORS = 16  # The product of this many least probabilities still fits in a float.


def greedy_weights(evidence: BlendEvidence, rows: np.ndarray) -> np.ndarray:
    """Each model's share of the picks that give these rows the least log loss or squared error."""
    loss = _SquaredError(evidence, rows) if evidence.classes is None else _LogLoss(evidence, rows)
    picks = []
    losses = []
    for size in range(1, _ROUNDS + 1):
        tried = loss.with_each(size)
        picks.append(int(tried.argmin()))
        losses.append(tried.min())
        loss.add(picks[-1])
    kept = picks[: np.argmin(losses) + 1]
    return np.bincount(kept, minlength=evidence.predictions.shape[1]) / len(kept)


class _SquaredError:
    """The products of each pair of models' errors are all that it needs of the rows."""

    def __init__(self, evidence: BlendEvidence, rows: np.ndarray) -> None:
        errors = evidence.predictions[rows, :, 0] - evidence.y[rows, None]
        errors *= np.sqrt(evidence.counts(rows))[:, None]
        self._products = errors.T @ errors
        self._with_picks = np.zeros(len(self._products))
        self._of_picks = 0.0

    def with_each(self, size: int) -> np.ndarray:
        """The loss of the mean of `size` picks, if each model in turn is the last."""
        return (self._of_picks + 2 * self._with_picks + self._products.diagonal()) / size**2

    def add(self, model: int) -> None:
        self._of_picks += 2 * self._with_picks[model] + self._products[model, model]
        self._with_picks += self._products[model]


class _LogLoss:
    """Logarithms are slow, so a run of rows of equal weight shares one: that of their product."""

    def __init__(self, evidence: BlendEvidence, rows: np.ndarray) -> None:
        counts = evidence.counts(rows)
        order = np.argsort(counts, kind="stable")
        rows = rows[order]
        counts = counts[order]
        y = evidence.y[rows]
        if evidence.predictions.shape[2] > 1:
            right = evidence.predictions[rows, :, y]
        else:
            right = np.abs(evidence.predictions[rows, :, 0] - (y == 0)[:, None])
        self._right = np.ascontiguousarray(right + _LEAST_PROBABILITY, float)  # rows x models
        self._total = np.zeros(len(rows))
        self._mass = counts.sum()
        starts_run = np.arange(len(rows)) % _FACTORS == 0
        starts_run[1:] |= counts[1:] != counts[:-1]
        self._runs = starts_run.cumsum() - 1
        self._counts = counts[starts_run]

    def with_each(self, size: int) -> np.ndarray:
        products = np.ones((len(self._counts), self._right.shape[1]))
        _multiply(self._right, self._total, self._runs, products)
        return self._mass * np.log(size) - self._counts @ np.log(products, out=products)

    def add(self, model: int) -> None:
        self._total += self._right[:, model]


@kernel()
def _multiply(right: np.ndarray, total: np.ndarray, runs: np.ndarray, products: np.ndarray) -> None:
    """Multiply each run's `products` by `total` + `right` of each of its rows."""
    for row in range(len(right)):
        own, product, before = right[row], products[runs[row]], total[row]
        for model in range(len(own)):
            product[model] *= before + own[model]
