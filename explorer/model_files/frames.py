"""Pandas' tables and cells as plain records, since skops stores them only through private types."""

import io
from typing import Any

import numpy as np
import pandas as pd

from explorer.model_files.walking import Rewrite

SCALARS = (pd.Timestamp, pd.Timedelta, pd.Period, pd.Interval, type(pd.NaT), type(pd.NA))


def frame_record(table: pd.DataFrame | pd.Series | pd.Index, pack: Rewrite) -> dict[str, Any]:
    """Columns are arrays where they can be. Parquet keeps the others, such as nullable ones."""
    frame = table.to_frame(index=False) if isinstance(table, pd.Index) else pd.DataFrame(table)
    index = None if frame.index.equals(pd.RangeIndex(len(frame))) else frame.index
    frame = pd.DataFrame(frame).reset_index(drop=True)  # without its `attrs`
    names = list(table.names if isinstance(table, pd.Index) else frame.columns)
    arrays = {}
    texts = {}
    mixed = {}
    others = {}
    categories = {}
    sparse = {}
    for position, (_, column) in enumerate(frame.items()):
        key = str(position)
        if isinstance(column.dtype, pd.SparseDtype):
            sparse[key] = column.dtype.fill_value
            column = column.sparse.to_dense()
        if isinstance(column.dtype, pd.CategoricalDtype):
            categories[key] = (column.dtype.categories, bool(column.dtype.ordered))
            column = column.cat.codes
        if column.dtype == object:
            mixed[key] = column.where(column.notna(), None).tolist()
        elif isinstance(column.dtype, np.dtype):
            arrays[key] = column.to_numpy()
        elif str(column.dtype) == "str":
            codes, distinct = column.factorize()
            texts[key] = (codes, distinct.tolist())
        else:
            others[key] = column
    return {
        "kind": "index" if isinstance(table, pd.Index) else type(table).__name__,
        "names": pack(names),
        "title": pack(table.columns.name) if isinstance(table, pd.DataFrame) else None,
        "index": pack(index),
        "arrays": arrays,
        "texts": texts,
        "parquet": pd.DataFrame(others).to_parquet() if others else None,
        "mixed": pack(mixed),
        "categories": pack(categories),
        "sparse": pack(sparse),
    }


def restored_frame(record: dict[str, Any], unpack: Rewrite) -> pd.DataFrame | pd.Series | pd.Index:
    columns = dict(record.get("arrays", {}))
    if record["parquet"] is not None:
        columns |= dict(pd.read_parquet(io.BytesIO(record["parquet"])).items())
    for key, (codes, distinct) in record.get("texts", {}).items():
        columns[key] = pd.Series(np.array([*distinct, np.nan], object)[codes], dtype="str")
    for key, cells in unpack(record["mixed"]).items():
        columns[key] = pd.Series(cells, dtype=object)
    for key, (categories, is_ordered) in unpack(record.get("categories", {})).items():
        columns[key] = pd.Categorical.from_codes(columns[key], categories, is_ordered)
    for key, fill in unpack(record.get("sparse", {})).items():
        columns[key] = pd.arrays.SparseArray(columns[key], fill_value=fill)
    frame = pd.DataFrame({i: columns[str(i)] for i in range(len(columns))})
    frame = frame.set_axis(unpack(record["names"]), axis=1)
    frame.columns.names = [unpack(record.get("title"))] * frame.columns.nlevels
    if record["kind"] == "index":
        levels = frame.shape[1]
        return pd.MultiIndex.from_frame(frame) if levels > 1 else pd.Index(frame.iloc[:, 0])
    if record.get("index") is not None:
        frame = frame.set_axis(unpack(record["index"]))
    return frame.iloc[:, 0] if record["kind"] == "Series" else frame


def scalar_record(cell: Any, pack: Rewrite) -> dict[str, Any]:
    """One of `SCALARS`, as in a mixed column or among an encoder's categories."""
    if isinstance(cell, pd.Interval):
        arguments = [cell.left, cell.right, cell.closed]
    elif isinstance(cell, pd.Timestamp):
        arguments = [cell.asm8, cell.tzinfo]
    elif isinstance(cell, pd.Timedelta):
        arguments = [cell.asm8]
    elif isinstance(cell, pd.Period):
        arguments = [cell.ordinal, cell.freqstr]
    else:
        arguments = []
    return {"kind": type(cell).__name__, "arguments": pack(arguments)}


def restored_scalar(record: dict[str, Any], unpack: Rewrite) -> Any:
    makers: dict[str, Any] = {
        "Interval": pd.Interval,
        "Timestamp": _timestamp,
        "Timedelta": pd.Timedelta,
        "Period": lambda ordinal, freq: pd.Period(ordinal=ordinal, freq=freq),
        "NaTType": lambda: pd.NaT,
        "NAType": lambda: pd.NA,
    }
    return makers[record["kind"]](*unpack(record["arguments"]))


def _timestamp(moment: Any, zone: Any) -> pd.Timestamp:
    stamp = pd.Timestamp(moment)
    return stamp if zone is None else stamp.tz_localize("UTC").tz_convert(zone)
