"""Which of the table's columns a blend relies on.

A blend has dozens of fitted models, and each call costs a tenth of a second however few the rows.
So the shuffles, which are those of scikit-learn's `permutation_importance`, are predicted together.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from explorer.blends.leaderboard import NewRows
from explorer.blends.path import model_outputs
from explorer.blends.scoring import ScoredRows
from explorer.pages.blend.compute.fit import fit_blend, training_rows
from explorer.pages.blend.compute.scores import BlendScores, score_blends
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

REPEATS, MOST_ROWS, MOST_COLUMNS = 3, 600, 300
_BATCH_ROWS = 6_000


@dataclass(frozen=True)
class ImportanceResult:
    scores: BlendScores
    columns: pd.DataFrame  # importance and deviation by column, the largest first
    tested: bool  # if not, the training rows were shuffled
    notes: tuple[str, ...]


def run_importance(settings: BlendSettings, progress: Progress) -> ImportanceResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.4))
    model, (X, y) = fitted.model, (fitted.test.X, fitted.test.y)
    if fitted.test.missing:
        X, y = training_rows(fitted.prepared)[0].iloc[model.scored_rows_], model._evidence.y
    step = -(-len(y) // MOST_ROWS)
    columns = _importance(model, X.iloc[::step], y[::step], settings.seed, stage(progress, 0.4, 1))
    scores = score_blends(fitted, [model])
    return ImportanceResult(scores, columns, not fitted.test.missing, fitted.notes)


def _importance(
    blend: Any, X: pd.DataFrame, y: np.ndarray, seed: int, progress: Progress
) -> pd.DataFrame:
    groups = {name: [name] for name in X.columns}
    if (places := getattr(blend._models, "columns", None)) is not None:
        # One model's probabilities must go on adding up to 1.
        groups = dict(zip(blend.voter_names_, X.columns.to_numpy()[places].tolist(), strict=True))
    if len(groups) > MOST_COLUMNS:
        raise ValueError(
            f"The page shuffles up to {MOST_COLUMNS} columns, and this table has {len(groups):,}. "
            "Export the model, and pass it to scikit-learn's permutation_importance."
        )
    rng = np.random.RandomState(np.random.RandomState(seed).randint(2**31))
    shuffle, orders = np.arange(len(y)), [np.arange(len(y))]
    for _ in range(REPEATS):
        rng.shuffle(shuffle)
        orders.append(orders[-1][shuffle])

    trials: list[Any] = [([], orders[0]), *product(groups.values(), orders[1:])]
    scores: list[float] = []
    size = max(1, _BATCH_ROWS // len(y))
    for start in range(0, len(trials), size):
        progress(start / len(trials), "Shuffling each column")
        tables = [_shuffled(X, *trial) for trial in trials[start : start + size]]
        outputs = model_outputs(blend, pd.concat(tables, ignore_index=True), blend.weights_ != 0)
        parts = zip(np.split(outputs, len(tables)), tables, strict=True)
        scores += [blend._score_on(NewRows(ScoredRows(y, table), own)) for own, table in parts]
    if np.isnan(scores[0]):
        raise ValueError(
            "This metric is undefined on these rows, which lack a class. Choose another."
        )
    losses = scores[0] - np.reshape(scores[1:], (len(groups), REPEATS))
    columns = {"importance": losses.mean(axis=1), "deviation": losses.std(axis=1)}
    table = pd.DataFrame(columns, pd.Index(list(groups), name="column"))
    return table.sort_values("importance", ascending=False, kind="stable")


def _shuffled(X: pd.DataFrame, names: list[Any], order: np.ndarray) -> pd.DataFrame:
    table = X.copy(deep=False)
    for name in names:
        table[name] = X[name].iloc[order].set_axis(X.index)
    return table
