"""Cells of new rows that arrive as text, where the training column held numbers or dates."""

import warnings
from typing import Any

import numpy as np
import pandas as pd

from explorer.reading.cells import kind_of, with_own_type
from explorer.reading.columns import ColumnReader
from explorer.reading.raw import AmbiguousTable, Options, RawTable


def read_as_trained(
    column: pd.Series, kind: str, spelling: dict[str, Any], ends: np.ndarray
) -> pd.api.extensions.ExtensionArray:
    """The values of a named column, read with the training table's `spelling`, or refused.

    `ends` are the lowest and highest training values.
    """
    name = str(column.name)
    column = with_own_type(column)
    if kind_of(column) == kind:
        return column.array
    raw = RawTable({name: column}, separator=spelling["separator"])
    options = Options(missing=spelling["missing"])
    habits, units = (
        {name: spelling[key][name]} if name in spelling[key] else {} for key in ("habits", "units")
    )
    reader = ColumnReader(raw, options, {name: kind}, habits, units, strict=True)
    advice = f"Give the column as {kind}s, or read the table with read_rows first."
    try:
        values = pd.Series(reader.read()[name])
    except AmbiguousTable as error:
        raise AmbiguousTable(f"{error.question} {advice}", *error.args[1:]) from None
    if reader.worded and name not in spelling["worded"]:
        if values.isna().all():
            raise ValueError(f"Column {name!r} must hold a {kind} in each row, as in training.")
        warnings.warn(" ".join(reader.notes), stacklevel=6)
    if kind == "number" and not habits:
        # Nothing says how the training table wrote 1.000, but its values may.
        other = pd.Series(ColumnReader(raw, options, {name: kind}, {name: ","}).read()[name])
        if other.between(*ends).sum() > values.between(*ends).sum():
            raise ValueError(
                f"Column {name!r} fits the training values better if a point marks thousands, "
                f"as in 1.000. {advice}"
            )
    return values.array
