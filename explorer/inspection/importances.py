"""Permutation importance, by the table's own columns."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import permutation_importance
from sklearn.metrics import get_scorer

from explorer.utils.progress import Progress, silent

SQUARED_ERROR = "neg_mean_squared_error"
_MOST_ROWS, _FEWEST_ROWS = 2_000, 100
_CELLS_READ = 40_000_000  # in one shuffle of every column, each of which predicts all the rows


def shuffling(X: pd.DataFrame) -> tuple[int, int]:
    """Every how many rows one is used, and how often each column is shuffled."""
    most = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS_READ // X.shape[1] ** 2))
    return -(-len(X) // most), 5 if X.shape[1] <= 100 else 2


def column_importance(
    pipeline: Any,
    X: pd.DataFrame,
    y: Any,
    seed: int,
    progress: Progress = silent,
    scoring: Any = SQUARED_ERROR,
) -> pd.DataFrame:
    """The mean and the deviation of the loss in score when a column is shuffled, largest first.

    ``pipeline`` takes raw rows, so all the 0/1 columns of a category move together.
    """
    (step, repeats), scorer, calls = shuffling(X), get_scorer(scoring), 0

    def score(*arguments: Any) -> float:
        nonlocal calls
        progress(calls / (repeats * X.shape[1] + 1), "Shuffling each column")
        calls += 1
        return scorer(*arguments)

    rows = X.iloc[::step], np.asarray(y)[::step]
    found = permutation_importance(
        pipeline, *rows, scoring=score, n_repeats=repeats, random_state=seed
    )
    columns = {"importance": found.importances_mean, "deviation": found.importances_std}
    table = pd.DataFrame(columns, pd.Index(X.columns, name="column"))
    return table.sort_values("importance", ascending=False, kind="stable")
