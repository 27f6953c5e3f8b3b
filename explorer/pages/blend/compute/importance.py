"""Which of the table's columns a blend relies on."""

from dataclasses import dataclass

import pandas as pd

from explorer.inspection.importances import importance, shuffled_together
from explorer.pages.blend.compute.fit import fit_blend, training_rows
from explorer.pages.blend.compute.scores import BlendScores, score_blends, tuned_leaderboard
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

REPEATS = 3
MOST_ROWS = 600
MOST_COLUMNS = 300


@dataclass(frozen=True)
class ImportanceResult:
    scores: BlendScores
    columns: pd.DataFrame  # as `importance` gives it
    tested: bool  # if not, the training rows were shuffled
    notes: tuple[str, ...]


def run_importance(settings: BlendSettings, progress: Progress) -> ImportanceResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.4))
    blend = fitted.model
    tested = not fitted.test.missing
    if tested:
        X = fitted.test.X
        y = fitted.test.y if settings.is_numeric else blend.classes_[fitted.test.y]
    else:
        X, y = training_rows(fitted.prepared)
        X, y = X.iloc[blend.scored_rows_], y[blend.scored_rows_]
    names, _ = shuffled_together(blend, X)
    if len(names) > MOST_COLUMNS:
        raise ValueError(
            f"The page shuffles up to {MOST_COLUMNS} columns, and this table has {len(names):,}. "
            "Export the model, and pass it to explorer.inspection.importance."
        )
    columns = importance(
        blend,
        X,
        y,
        n_repeats=REPEATS,
        max_rows=MOST_ROWS,
        random_state=settings.seed,
        progress=stage(progress, 0.4, 0.9),
    )
    board = tuned_leaderboard(settings, fitted, stage(progress, 0.9, 1))
    return ImportanceResult(score_blends(fitted, [blend], board), columns, tested, fitted.notes)
