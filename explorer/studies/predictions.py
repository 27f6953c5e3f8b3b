"""Predict the rows of a second file, and write them out beside their predictions."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from explorer.datasets.reader import Rows
from explorer.datasets.reading.raw import clean_names
from explorer.progress import Progress, silent
from explorer.studies.tables import safe_csv

# A vote holds a number for each row and voter, so a long file goes through in batches.
_BATCH_ROWS = 1000
_BATCH_CELLS = 50_000


def predictions_csv(pipeline: Any, rows: Rows, target: str, progress: Progress = silent) -> str:
    """The file's own columns, then the prediction."""
    *_, name = clean_names([*rows.given.columns, f"predicted {target}"])
    pieces: list[str] = []
    for batch in _batches(rows.given, progress):
        table = rows.given.iloc[batch].copy()
        table[name] = pipeline.predict(rows.X.iloc[batch])
        text = safe_csv(table)
        # Clean names hold no line break, so the header is exactly the first line.
        pieces.append(text.partition("\n")[2] if pieces else text)
    return "".join(pieces)


def _batches(table: pd.DataFrame, progress: Progress) -> Iterator[slice]:
    size = max(100, min(_BATCH_ROWS, _BATCH_CELLS // table.shape[1]))
    for start in range(0, len(table), size):
        progress(start / len(table), "Predicting")
        yield slice(start, start + size)
