"""Sources whose columns already have types: DataFrames, arrays and Parquet."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.reading import limits
from explorer.reading.cells import holds_categories_of_dates, with_own_type
from explorer.reading.confined import unpacked
from explorer.reading.dataset import quoted
from explorer.reading.raw import RawTable, clean_names
from explorer.utils.progress import Progress


def is_frame(X: object) -> bool:
    """Whether X is a table with named columns: from pandas, polars or Arrow."""
    return isinstance(X, pd.DataFrame) or (hasattr(X, "to_pandas") and hasattr(X, "columns"))


def to_pandas(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else frame.to_pandas()


def index_levels(frame: pd.DataFrame) -> list[pd.Series]:
    """The levels of the index that mean something: named ones, dates, and words that recur."""
    levels = []
    for position, name in enumerate(frame.index.names):
        if name is None and isinstance(frame.index, pd.RangeIndex):
            continue
        values = frame.index.get_level_values(position)
        level = with_own_type(pd.Series(values, name=name or "index"))
        has_repeated_words = level.dtype.kind == "O" and not level.is_unique
        if name is not None or level.dtype.kind == "M" or has_repeated_words:
            levels.append(level)
    return levels


def from_frame(source: Any) -> RawTable:
    if len(getattr(source, "shape", ())) == 2:
        limits.check_shape(*source.shape)
    frame = _as_frame(source)
    limits.check_shape(*frame.shape)
    levels = index_levels(frame)
    names = clean_names([*frame.columns, *(level.name for level in levels)])
    columns = [
        with_own_type(column) if holds_categories_of_dates(column.dtype) else column
        for _, column in frame.reset_index(drop=True).items()
    ] + levels
    return RawTable(
        dict(zip(names, columns, strict=True)),
        format="frame",
        indexes=set(names[frame.shape[1] :]),
    )


def _as_frame(source: Any) -> pd.DataFrame:
    if isinstance(source, pd.DataFrame | pd.Series):
        return pd.DataFrame(source)
    if hasattr(source, "to_pandas"):
        return source.to_pandas()
    are_records = isinstance(source, list) and source and type(source[0]) is dict
    if isinstance(source, dict) or are_records:
        return pd.DataFrame(source)
    array = source.toarray() if hasattr(source, "toarray") else source
    if getattr(getattr(array, "dtype", None), "names", None):
        return pd.DataFrame(array)
    if np.ndim(array) != 2:
        raise ValueError(
            "Expected a path, the bytes of a file, a DataFrame or a 2-D array; "
            f"got {type(source).__name__} with {np.ndim(array)} dimensions."
        )
    return pd.DataFrame(array).rename(columns=lambda i: f"x{i + 1}")


def from_parquet(content: bytes, progress: Progress) -> RawTable:
    """The table that the saved DataFrame would give, with its index and categories."""
    progress(0.1, "Reading Parquet")
    with unpacked("parquet", content, progress) as file:
        declared = file.message()
        names = declared["names"]
        columns = []
        for position in range(len(names)):
            progress(0.2 + 0.8 * position / len(names), "Reading Parquet")
            column = pa.ipc.open_stream(file.block(file.message())).read_all()
            columns.append(column.to_pandas(date_as_object=False, use_threads=False)["column"])
    frame = pd.DataFrame(dict(enumerate(columns)), copy=False).set_axis(names, axis=1)
    categories = set(declared["categories"])
    # Other programs write this description too, and not always well.
    with suppress(KeyError, TypeError, ValueError, AttributeError, OverflowError):
        frame = _as_pandas_saved(frame, declared["pandas"], categories)
    table = from_frame(frame)
    table.format = "parquet"
    table.indexes |= {name for name in table.columns if name.startswith("__index_level_")}
    table.kinds = dict.fromkeys(clean_names(categories), "category")
    if declared["nested"]:
        table.notes.append(
            f"Left out the columns of lists or records: {quoted(declared['nested'])}."
        )
    return table


def _as_pandas_saved(frame: pd.DataFrame, saved: dict, categories: set[str]) -> pd.DataFrame:
    """Arrow can do this too, but it writes a repeated text out for every row."""
    described = {column["field_name"]: column for column in saved["columns"]}
    for name in described.keys() & set(frame.columns):
        if described[name]["pandas_type"] == "categorical":
            frame[name] = frame[name].astype("category")
            categories.add(name)
        elif described[name]["numpy_type"].startswith("period["):
            frequency = described[name]["numpy_type"].removeprefix("period[").removesuffix("]")
            ordinals = frame[name].fillna(pd.NaT.value).astype("int64")
            frame[name] = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    levels = [
        pd.Index(frame[level]).rename(described[level]["name"])
        if isinstance(level, str)
        else pd.RangeIndex(level["start"], level["stop"], level["step"], name=level["name"])
        for level in saved["index_columns"]
    ]
    if any(len(level) != len(frame) for level in levels):
        return frame
    stored = [level for level in saved["index_columns"] if isinstance(level, str)]
    return frame.drop(columns=stored).set_index(levels)
