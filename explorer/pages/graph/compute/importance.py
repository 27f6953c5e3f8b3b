"""Which of the table's columns a graph relies on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.inspection.importances import column_importance
from explorer.pages.graph.compute.fit import GraphScores, fit_and_score
from explorer.utils.progress import Progress, stage


@dataclass(frozen=True)
class ImportanceResult:
    scores: GraphScores
    columns: pd.DataFrame  # as `column_importance` gives it
    tested: bool  # if not, the training rows were shuffled
    notes: tuple[str, ...]


def run_importance(settings: Any, progress: Progress) -> ImportanceResult:
    fitted, scores = fit_and_score(settings, stage(progress, 0, 0.5))
    prepared, tested = fitted.prepared, not fitted.prepared.no_test_reason
    rows = prepared.test if tested else prepared.train
    X, y = prepared.data.X.iloc[rows], prepared.data.y.iloc[rows]
    columns = column_importance(fitted.pipeline(), X, y, settings.seed, stage(progress, 0.5, 1))
    return ImportanceResult(scores, columns, tested, prepared.notes)
