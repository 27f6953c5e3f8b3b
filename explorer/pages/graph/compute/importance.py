"""Which of the table's columns a graph relies on."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from explorer.inspection.importances import importance, quick_limits
from explorer.pages.graph.compute.fit import GraphScores, fit_and_score
from explorer.utils.progress import Progress, stage


@dataclass(frozen=True)
class GraphImportance:
    scores: GraphScores
    columns: pd.DataFrame  # as `importance` gives it
    tested: bool  # if not, the training rows were shuffled
    notes: tuple[str, ...]


def run_importance(settings: Any, progress: Progress) -> GraphImportance:
    fitted, scores = fit_and_score(settings, stage(progress, 0, 0.5))
    prepared = fitted.prepared
    tested = not fitted.prepared.no_test_reason
    rows = prepared.test if tested else prepared.train
    X, y = prepared.data.X.iloc[rows], prepared.data.y.iloc[rows]
    max_rows, n_repeats = quick_limits(X.shape[1])
    columns = importance(
        fitted.pipeline(),
        X,
        y,
        n_repeats=n_repeats,
        max_rows=max_rows,
        random_state=settings.seed,
        progress=stage(progress, 0.5, 1),
    )
    return GraphImportance(scores, columns, tested, prepared.notes)
