"""A blend's important columns when no test rows were kept.

On its training rows, a forest's memory of them would count as importance. So each fold's rows go
to the copies of the models that did not learn from them.
"""

import copy
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.blends.base import Blend
from explorer.blends.fitted_models import FittedModels
from explorer.inspection.importances import UndefinedScore, importance, shuffled_together
from explorer.utils.progress import Progress, stage

MOST_COLUMNS = 300
_REPEATS = 3
_CELLS = 30_000
_FEWEST_ROWS = 200
_MOST_ROWS = 2_000

Rows = tuple[pd.DataFrame, np.ndarray]


class Importance(NamedTuple):
    columns: pd.DataFrame  # as `importance` gives it
    #: The rows that were shuffled, to follow "on".
    rows: str


def blend_importance(
    blend: Blend, training: Rows, test: Rows | None, progress: Progress
) -> Importance | None:
    """None if there are too many columns to shuffle, or the score is undefined on these rows."""
    X, y = training
    if len(shuffled_together(blend, X)[0]) > MOST_COLUMNS:
        return None
    if test is not None:
        trials = [(blend, *test)]
        rows = "the test rows"
    elif (by_fold := _folds_copies(blend)) is not None:
        held = [blend.scored_rows_[blend._evidence.parts == part] for part in range(len(by_fold))]
        trials = [(own, X.iloc[some], y[some]) for own, some in zip(by_fold, held, strict=True)]
        rows = "rows that the models did not see"
    else:
        trials = [(blend, X.iloc[blend.scored_rows_], y[blend.scored_rows_])]
        rows = "the training rows, where what the models learned by heart counts too"
    max_rows = int(np.clip(_CELLS // X.shape[1], _FEWEST_ROWS, _MOST_ROWS)) // len(trials)
    found = []
    for number, trial in enumerate(trials):
        step = stage(progress, number / len(trials), (number + 1) / len(trials))
        with suppress(UndefinedScore):
            found.append(importance(*trial, n_repeats=_REPEATS, max_rows=max_rows, progress=step))
    if not found:
        return None
    means = pd.concat(found).groupby(level=0, sort=False).mean()
    means["deviation"] /= np.sqrt(len(found))
    return Importance(means.sort_values("importance", ascending=False, kind="stable"), rows)


def _folds_copies(blend: Blend) -> list[Blend] | None:
    """For each fold, the blend of its own copies. None if those were not kept."""
    models = blend._models
    n_folds = len(blend._evidence.all_parts)
    if not isinstance(models, FittedModels):  # Predictions made elsewhere are out of fold already.
        return [blend] * n_folds
    models = models.of_folds or models
    if any(len(copies) != n_folds for copies in models.copies):
        return None
    blends = [copy.copy(blend) for _ in range(n_folds)]
    for fold, own in enumerate(blends):
        copies = [[copies[fold]] for copies in models.copies]
        own._models = replace(models, copies=copies, encoders=models.encoders[fold : fold + 1])
    return blends
