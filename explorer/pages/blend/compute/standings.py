"""What the Blend page shows while its models are being fitted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.blends.base import Blend
from explorer.blends.scheduling import ModelsSoFar
from explorer.blends.standings import ModelAlone
from explorer.inspection.measures import Measure


@dataclass(frozen=True, eq=False)
class Standings:
    """The finished models' out-of-fold ``scores``, best first, where higher is better."""

    table: str
    notes: tuple[str, ...]  # about the table, such as that a column gives the target away
    waiting: tuple[str, ...]
    failed: tuple[str, ...]
    scores: dict[str, float]
    measure: Measure | None = None
    constant: float = np.nan
    agreement: np.ndarray | None = None  # in the order of ``scores``


class Scorekeeper:
    """Scores each model once. ``make_blend`` takes the classes, and gives an unfitted blend."""

    def __init__(
        self, table: str, notes: tuple[str, ...], make_blend: Callable[[np.ndarray | None], Blend]
    ) -> None:
        self._table = table
        self._notes = notes
        self._make_blend = make_blend
        self._scores: dict[str, float] = {}
        self._models: dict[str, ModelAlone] = {}
        self._constant = np.nan

    def standings(self, so_far: ModelsSoFar) -> Standings:
        for name in so_far.predictions.keys() - self._scores.keys():
            model = ModelAlone.of(self._make_blend(so_far.training.classes), so_far, name)
            if not self._models:
                self._constant = model.constant_score()
            self._models[name] = model
            self._scores[name] = model.score()
        if not so_far.predictions:
            return Standings(self._table, self._notes, so_far.waiting, so_far.failed, {})
        scores = pd.Series({name: self._scores[name] for name in so_far.predictions})
        scores = scores.sort_values(ascending=False, kind="stable")
        models = [self._models[name] for name in scores.index]
        return Standings(
            self._table,
            self._notes,
            so_far.waiting,
            so_far.failed,
            scores.to_dict(),
            Measure.of_metric(models[0].metric),
            self._constant,
            error_correlations(np.array([model.answers for model in models]), models[0].y),
        )


def error_correlations(answers: np.ndarray, y: np.ndarray) -> np.ndarray:
    """``answers`` are numbers (models x rows), or probabilities (models x rows x classes)."""
    truth = y if answers.ndim == 2 else np.eye(answers.shape[2])[y]
    errors = (answers - truth).reshape(len(answers), -1)
    return pd.DataFrame(errors.T).corr().to_numpy()
