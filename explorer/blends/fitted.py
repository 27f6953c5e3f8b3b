"""What a blend does once it is fitted: check new rows, and score itself and its rivals."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from explorer.blends.calibration import each_class
from explorer.blends.dropping import losses_if_dropped
from explorer.blends.evidence import BlendEvidence
from explorer.blends.leaderboard import (
    BLEND,
    Contest,
    LeaderboardRow,
    NewRows,
    all_entries,
    ranged_table,
)
from explorer.blends.members import PRECOMPUTED
from explorer.blends.predictors import BlendPredictor
from explorer.blends.program import Box
from explorer.blends.ranges import Answers, Jackknife
from explorer.blends.scoring import Metric, ScoredRows
from explorer.blends.tables import new_features
from explorer.blends.upgrades import with_range_columns
from explorer.blends.weighing import BlendWeighing, nested_answers
from explorer.utils.checks import check_choice
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage


class BlendInUse(BlendPredictor, ListsWhatToKeep):
    """The attributes are set by `Blend.fit`."""

    voter_names_: list[str]
    fit_seconds_: np.ndarray
    _reader: str | None
    _evidence: BlendEvidence
    _box: Box
    _scoring: Any
    _is_tuned: bool
    _fraction: float
    _saved_leaderboard: pd.DataFrame

    def leaderboard(
        self,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        progress: Progress | None = None,
    ) -> pd.DataFrame:
        """The blend, its models, three rivals and a constant, best first, on unseen rows.

        The columns are `kind` ("blend", "model", "rival" or "constant") and `score`, where higher
        is better; its 95% range, `low` and `high`; `tied_with_best` and `tied_with_blend`, which
        are true where chance could explain the difference; and for the models `weight`, `seconds`
        and `loss_if_dropped`. New rows `X` with their targets `y` add the column `test`. The
        columns' own name says what the score is.
        """
        check_is_fitted(self)
        if (X is None) != (y is None):
            raise ValueError("To score new rows too, give both X and y.")
        if X is None and self._lacks("_evidence") and "_saved_leaderboard" in vars(self):
            return with_range_columns(self._saved_leaderboard)
        return self._leaderboard(None if X is None else self._new_rows(X, y), progress)

    def evaluate(self, X: ArrayLike, y: ArrayLike) -> float:
        """The blend's `scoring` on new rows, where higher is better; NaN if it is undefined."""
        table = self._features(X)
        truth = self._read_truth(y)
        check_consistent_length(table, truth)
        return self._metric.score(ScoredRows(truth, table), *self._decided(self._answers(X)))

    def out_of_fold(
        self, *, method: str = "predict_proba", progress: Progress | None = None
    ) -> np.ndarray:
        """Predictions or probabilities of `scored_rows_`, each by a blend that never saw it.

        With `method="predict"`, a classifier gives classes, by thresholds that never saw them.
        """
        check_is_fitted(self)
        check_choice("method", method, ("predict_proba", "predict"))
        answers, predicted = self._nested_answers(progress)
        if predicted is None or method == "predict_proba":
            return answers
        return np.asarray(self._evidence.classes)[predicted]

    def voter_outputs(self, X: ArrayLike) -> np.ndarray:
        """Each model's predictions (rows x models), or probabilities (rows x models x classes)."""
        table = self._read_rows(X)
        outputs = self._models.outputs(table)
        return outputs[..., 0] if self._models.classes is None else each_class(outputs)

    def _outputs_in_use(self, table: Any) -> np.ndarray:
        if self._reader == PRECOMPUTED:
            return self._models.outputs(table)
        return super()._outputs_in_use(table)

    def _features(self, X: Any) -> Any:
        check_is_fitted(self)
        return new_features(self, X, self._reader)

    @property
    def _weighing(self) -> BlendWeighing:
        return BlendWeighing(self._evidence, self._box, self._evidence.all_parts)

    @property
    def _metric(self) -> Metric:
        return Metric(self._scoring, self._models.classes, **self._scoring_terms)

    def _nested_answers(self, progress: Progress | None) -> tuple[np.ndarray, np.ndarray | None]:
        fraction = None if self._is_tuned else self._fraction
        return nested_answers(self._weighing, self._metric, fraction, stage(progress, 0, 1))

    def _leaderboard(self, new: NewRows | None, progress: Progress | None) -> pd.DataFrame:
        metric, evidence, names = self._metric, self._evidence, self.voter_names_
        answers, predicted = self._nested_answers(stage(progress, 0, 0.4))
        test = np.nan if new is None else self._score_on(new)
        score = metric(answers, evidence, predicted=predicted)
        own = LeaderboardRow(BLEND, "blend", score, test, Answers(answers, predicted))
        others = all_entries(Contest(evidence, metric, new), names, stage(progress, 0.4, 0.6))
        table = ranged_table([own, *others], Jackknife(evidence, metric), stage(progress, 0.6, 0.8))
        if new is None:
            del table["test"]
        is_model = table["kind"] == "model"
        table.loc[is_model, "weight"] = self.weights_
        table.loc[is_model, "seconds"] = self.fit_seconds_
        table.loc[is_model, "loss_if_dropped"] = losses_if_dropped(
            self._weighing, metric, self._fraction, names, stage(progress, 0.8, 1)
        )
        table = table.rename_axis(columns=metric.name + metric.of_class)
        return table.sort_values("score", ascending=False, kind="stable")

    def _new_rows(self, X: Any, y: Any) -> NewRows:
        table = self._features(X)
        truth = self._read_truth(y)
        check_consistent_length(table, truth)
        return NewRows(ScoredRows(truth, table), self._models.outputs(table))

    def _score_on(self, new: NewRows) -> float:
        answers = self._combined(new.outputs, new.rows.X)
        return self._metric.score(new.rows, *self._decided(answers))

    def _read_truth(self, y: Any) -> np.ndarray:
        """The targets of new rows: numbers, or positions in `classes_`."""
        raise NotImplementedError
