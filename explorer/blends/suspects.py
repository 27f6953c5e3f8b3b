"""Warnings about predictions that the blend did not make itself, and so cannot vouch for."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.ensemble import ExtraTreesRegressor

from explorer.base.indexing import take_rows
from explorer.blends.evidence import BlendEvidence
from explorer.blends.rows import BlendRows
from explorer.datasets import make_preprocessor
from explorer.utils.checks import listed

_FEWEST_ROWS = 50
_FOREST_ROWS = 2_000
_FOREST_COLUMNS = 2_000
# On its own training rows, a forest has about a seventh of its error on new ones.
_TOO_GOOD = 0.3


def frozen_notes(
    evidence: BlendEvidence, training: BlendRows, names: list[str], is_frozen: np.ndarray
) -> Iterator[str]:
    """Name frozen models that err far less than the others and a small forest do."""
    if not is_frozen.any() or len(evidence.rows) < _FEWEST_ROWS:
        return
    errors = _relative_errors(evidence)
    suspects = is_frozen & (errors < _TOO_GOOD * errors[~is_frozen].min(initial=1))
    if suspects.any():
        suspects &= errors < _TOO_GOOD * _forest_error(training, evidence.rows)
    if suspects.any():
        yield (
            f"Suspiciously good: {listed(np.array(names)[suspects].tolist())}. A frozen model that "
            "was fitted on these rows gets too much weight, and every score then flatters the "
            "blend. Weigh it on other rows, or pass it unfitted."
        )


def precomputed_notes(evidence: BlendEvidence, names: list[str]) -> Iterator[str]:
    if len(evidence.rows) < _FEWEST_ROWS:
        return
    perfect = _relative_errors(evidence) < 1e-6
    if perfect.any():
        yield (
            f"Suspiciously good: {listed(np.array(names)[perfect].tolist())}, with no error at "
            "all. Give out-of-fold predictions, and keep the target out of them."
        )
    _, covariance = evidence.moments.over(evidence.all_parts)
    spreads = np.sqrt(covariance.diagonal().clip(0))
    level = max(0.2, 5 / np.sqrt(len(evidence.rows)))
    inverted = covariance[-1, :-1] < -level * spreads[-1] * spreads[:-1] - 1e-300
    if inverted.any():
        hint = "Check their sign."
        if evidence.classes is not None:
            hint = "Check the order of their classes."
            if len(evidence.classes) == 2:
                hint = f"A column must hold the probability of {evidence.classes.tolist()[1]!r}."
        yield f"Far worse than chance: {listed(np.array(names)[inverted].tolist())}. {hint}"
    if evidence.classes is None or len(evidence.classes) == 2:
        return
    swapped = _has_swapped_classes(evidence, level) & ~inverted
    if swapped.any():
        yield (
            f"The classes of {listed(np.array(names)[swapped].tolist())} seem to be in another "
            f"order than {listed(evidence.classes.tolist(), 20)}. Put them in that order, or end "
            "each column's name with its class."
        )


def _has_swapped_classes(evidence: BlendEvidence, level: float) -> np.ndarray:
    """Whether a model's columns would correlate far better with the classes in another order."""

    def standardised(columns: np.ndarray) -> np.ndarray:
        return (columns - columns.mean(axis=0)) / np.maximum(columns.std(axis=0), 1e-12)

    truth = standardised(np.eye(evidence.predictions.shape[2])[evidence.y])
    found = []
    for shares in evidence.predictions.transpose(1, 0, 2):
        correlations = standardised(shares).T @ truth / len(truth)
        columns, classes = linear_sum_assignment(correlations, maximize=True)
        gain = correlations[columns, classes].sum() - correlations.trace()
        found.append(gain > level * max(2, np.sum(columns != classes)) / 2)
    return np.array(found)


def _relative_errors(evidence: BlendEvidence) -> np.ndarray:
    """Each model's squared error about its mean, as a share of the target's variance."""
    _, covariance = evidence.moments.over(evidence.all_parts)
    if (variance := covariance[-1, -1]) <= 0:
        return np.ones(len(covariance) - 1)
    return (covariance.diagonal() - 2 * covariance[-1] + variance)[:-1] / variance


def _forest_error(training: BlendRows, rows: np.ndarray) -> float:
    """Out of bag. If X is no table for a forest, only a nearly perfect model stands out."""
    if len(training.X.shape) != 2 or training.X.shape[1] > _FOREST_COLUMNS:
        return 0.05
    rows = rows[:: len(rows) // _FOREST_ROWS + 1]
    table = take_rows(training.features, rows)
    truth = training.truth(rows)
    X = make_preprocessor().fit(table).matrix(table)
    forest = ExtraTreesRegressor(
        50, max_features=0.5, bootstrap=True, oob_score=True, random_state=0
    )
    predicted = forest.fit(X, truth.squeeze()).oob_prediction_.reshape(truth.shape)
    return float(np.mean((predicted - truth) ** 2) / (truth.var(axis=0).mean() or 1.0))
