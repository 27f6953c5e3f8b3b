"""A file of rows beside their predictions. The `predict` command writes it without scikit-learn."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from explorer.base.tables import gate_of, in_training_order, unchecked_rows
from explorer.blends.predictors import BlendPredictor
from explorer.inspection.error_limits import COVERAGE
from explorer.reading.raw import clean_names
from explorer.reading.reader import RowsToPredict
from explorer.utils.progress import Progress, silent
from explorer.utils.safe_csv import safe_csv

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

# A vote holds a number for each row and voter, so a long file goes through in batches.
_BATCH_ROWS = 1000
_BATCH_CELLS = 50_000
_PREDICTED = "predicted "
_PROBABILITY = "probability of "
_INTERVAL_OR_REASON = re.compile(r"[\d.]+% interval |(?:reason|effect) \d+")


def judged_by(model: "BaseEstimator", rows: RowsToPredict) -> RowsToPredict:
    """A model that knows its own training rows has the last word on which rows are unfamiliar."""
    gate = gate_of(model)
    return rows if gate is None else rows.judged(gate.unfamiliar(in_training_order(model, rows.X)))


@unchecked_rows()  # the rows were judged as a whole, and go through in batches
def predictions_csv(
    pipeline: "BaseEstimator",
    rows: RowsToPredict,
    target: str,
    progress: Progress = silent,
    radius: float = np.inf,
    reasons: pd.DataFrame | None = None,
) -> str:
    """The file's own columns, then the prediction, and each class's probability or an interval.

    The interval is the model's own, or else the prediction ± a finite ``radius``. It is
    infinite for unfamiliar rows. Any ``reasons``, with a row for each, come last.
    """
    classes = pipeline.classes_ if hasattr(pipeline, "predict_proba") else []
    has_interval = hasattr(pipeline, "predict_interval") or np.isfinite(radius)
    added = [f"{_PREDICTED}{target}", *(f"{_PROBABILITY}{label}" for label in classes)]
    coverage = getattr(pipeline, "coverage", COVERAGE)
    if has_interval:
        added += [f"{100 * coverage:g}% interval {end}" for end in ("from", "to")]
    if reasons is not None:
        added += list(reasons.columns)
    names = clean_names([*rows.given.columns, *added])[-len(added) :]
    pieces: list[str] = []
    for batch in _batches(rows.given, isinstance(pipeline, BlendPredictor), progress):
        X = rows.X.iloc[batch]
        given = rows.given.iloc[batch]
        columns = [pipeline.predict(X), *(pipeline.predict_proba(X).T if len(classes) else [])]
        if hasattr(pipeline, "predict_interval"):
            columns += list(pipeline.predict_interval(X, coverage=coverage).T)
        elif has_interval:
            columns += [columns[0] - radius, columns[0] + radius]
        if has_interval and rows.unfamiliar is not None:
            is_beyond = rows.unfamiliar.rows[batch]
            columns[-2] = np.where(is_beyond, -np.inf, columns[-2])
            columns[-1] = np.where(is_beyond, np.inf, columns[-1])
        if reasons is not None:
            columns += [column.to_numpy()[batch] for _, column in reasons.items()]
        answers = pd.DataFrame(dict(zip(names, columns, strict=True)), given.index)
        text = safe_csv(pd.concat([given, answers], axis=1))
        # Clean names hold no line break, so the header is exactly the first line.
        pieces.append(text.partition("\n")[2] if pieces else text)
    return "".join(pieces)


def holds_predictions(path: Path) -> bool:
    """Whether a file ends in the columns that `predictions_csv` adds, and none of its owner's."""
    with path.open("rb") as file:
        first_line = file.readline(2**20).decode("utf-8")
    header = next(csv.reader([first_line]))
    names = [
        name
        for name in header
        if not (name.startswith(_PROBABILITY) or _INTERVAL_OR_REASON.match(name))
    ]
    # A table of the user's may end in such a column too, but seldom starts with the mark as well.
    return first_line.startswith("\N{BYTE ORDER MARK}") and names[-1].startswith(_PREDICTED)


def _batches(table: pd.DataFrame, is_blend: bool, progress: Progress) -> Iterator[slice]:
    size = max(100, min(_BATCH_ROWS, _BATCH_CELLS // table.shape[1]))
    size *= 5 if is_blend else 1  # Each call to a blend visits hundreds of trees.
    for start in range(0, len(table), size):
        progress(start / len(table), "Predicting")
        yield slice(start, start + size)
