"""A table in brief: its size, its target, each column, and its first rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.pages.computing.data_settings import DataSettings
from explorer.pages.computing.preparation import load_table, prepare
from explorer.reading.cells import kind_of
from explorer.reading.typed import unread_text_note, unread_texts
from explorer.utils.progress import Progress, silent
from explorer.utils.shortening import shorten_all

MAX_COLUMNS = 60
PREVIEW_ROWS = 6
_BINS = 16


@dataclass(frozen=True)
class Column:
    """``counts`` is a histogram between the two ``values``, or the size of each level in them."""

    name: str
    role: str
    kind: str
    distinct: int
    gaps: int
    values: tuple[str, ...]
    counts: tuple[int, ...]
    first: tuple[str, ...]


@dataclass(frozen=True)
class Overview:
    """``columns`` starts with the target, and stops at `MAX_COLUMNS` features."""

    name: str
    description: str
    credit: str
    task: str
    n_rows: int
    n_features: int
    n_aside: int
    n_gaps: int
    split: tuple[int, int] | None
    split_problem: str
    columns: tuple[Column, ...]
    decisions: tuple[str, ...]
    notes: tuple[str, ...]


def overview(settings: DataSettings, progress: Progress = silent) -> Overview:
    progress(0.0, "Loading the table")
    whole = data = load_table(settings)
    split = None
    problem = ""
    notes = []
    free_texts = unread_texts(whole.X)
    # A split that cannot be made is no reason to hide the table.
    try:
        prepared = prepare(settings, progress)
    except ValueError as error:
        problem = str(error)
    else:
        split = len(prepared.train), prepared.n_test
        # The Blend page reads free text, as the table's own notes say.
        general = [note for note in prepared.notes if note != unread_text_note(free_texts)]
        notes += [f"On the live pages: {note[0].lower()}{note[1:]}" for note in general]
        if left_out := prepared.n_unused:
            which = (
                "that would put a subject on both sides"
                if prepared.is_automatic
                else "without a time"
            )
            notes.append(f"Rows {which} are neither trained nor tested on: {left_out:,}.")
        if len(prepared.test) < prepared.n_test:
            data = prepared.data
            notes.append("The test rows are sealed, so only training rows are described below.")

    parts = [("target", data.y)]
    for role, frame in (("feature", data.X), ("set aside", data.aside)):
        parts += [(role, column) for _, column in frame.iloc[:, :MAX_COLUMNS].items()]
    columns: list[Any] = []
    for role, column in parts:
        progress(len(columns) / len(parts), "Describing the columns")
        is_label = role == "target" and data.task == "classification"
        kind = "text" if role == "feature" and column.name in free_texts else kind_of(column)
        columns.append(_describe(column, role, "class" if is_label else kind))
    return Overview(
        name=whole.name,
        description=whole.description,
        credit=whole.credit,
        task=whole.task,
        n_rows=len(whole.y),
        n_features=whole.X.shape[1],
        n_aside=whole.aside.shape[1],
        n_gaps=int(whole.X.isna().to_numpy().sum()),
        split=split,
        split_problem=problem,
        columns=tuple(columns),
        decisions=tuple(whole.notes),
        notes=tuple(notes),
    )


def _describe(column: pd.Series, role: str, kind: str) -> Column:
    known = column.dropna()
    if kind in ("number", "date") and len(known):
        numbers = (known.astype("int64") if kind == "date" else known).to_numpy(dtype=float)
        # Halved, so that the span of the largest floats is still finite.
        offsets = numbers / 2 - numbers.min() / 2
        counts = np.histogram(offsets / (offsets.max() or 1), _BINS, (0, 1))[0]
        values = [known.min(), known.max()]
    else:
        levels = known.value_counts().iloc[:_BINS]
        counts = levels[levels > 0].to_numpy()
        values = list(levels[levels > 0].index)
    texts = shorten_all(map(_text, [*values, *column.iloc[:PREVIEW_ROWS]]))
    return Column(
        name=str(column.name),
        role=role,
        kind=kind,
        distinct=int(known.nunique()),
        gaps=len(column) - len(known),
        values=tuple(texts[: len(values)]),
        counts=tuple(map(int, counts)),
        first=tuple(texts[len(values) :]),
    )


def _text(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, float | np.floating):
        return f"{value:.0f}" if 1e5 <= abs(float(value)) < 1e15 else f"{value:.6g}"
    return str(value).removesuffix(" 00:00:00") if isinstance(value, pd.Timestamp) else str(value)
