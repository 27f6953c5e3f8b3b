"""Sources whose columns already have types: DataFrames, arrays and Parquet."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.datasets import limits
from explorer.datasets.dataset import quoted
from explorer.datasets.reading.raw import RawTable, clean_names
from explorer.progress import Progress


def from_frame(source: Any) -> RawTable:
    if len(getattr(source, "shape", ())) == 2:
        limits.check_shape(*source.shape)
    frame = _as_frame(source)
    limits.check_shape(*frame.shape)
    levels = [
        (name or "index", frame.index.get_level_values(i))
        for i, name in enumerate(frame.index.names)
        if name is not None or isinstance(frame.index, pd.DatetimeIndex)
    ]
    names = clean_names([*frame.columns, *(name for name, _ in levels)])
    columns = [column for _, column in frame.reset_index(drop=True).items()]
    columns += [pd.Series(values) for _, values in levels]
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
    if isinstance(source, dict) or (
        isinstance(source, list) and source and type(source[0]) is dict
    ):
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
    import pyarrow.parquet as pq

    progress(0.1, "Reading Parquet")
    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        meta, schema = file.metadata, file.schema_arrow
        limits.check_shape(meta.num_rows, len(schema))
        size = sum(meta.row_group(i).total_byte_size for i in range(meta.num_row_groups))
        limits.check_bytes(size, " once unpacked")
        flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
        # As dictionaries, a long text that repeats is held once.
        file = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat)
        frame = file.read(flat, use_threads=False).to_pandas(ignore_metadata=True)
    except (pa.ArrowException, OSError) as error:
        raise ValueError("The Parquet file is damaged or cut short. Save it again.") from error
    table = from_frame(frame)
    table.format = "parquet"
    table.indexes = {name for name in table.columns if name.startswith("__index_level_")}
    if nested := [name for name in schema.names if name not in flat]:
        table.notes.append(f"Left out the columns of lists or records: {quoted(nested)}.")
    return table
