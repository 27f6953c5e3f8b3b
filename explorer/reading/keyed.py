"""A file whose rows are known by an id column."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.reading.cells import level_key
from explorer.reading.columns import ColumnReader
from explorer.reading.dataset import quoted
from explorer.reading.formats import read_raw
from explorer.reading.raw import AmbiguousTable, Options, RawTable, counted
from explorer.utils.progress import silent


@dataclass(frozen=True, eq=False)
class Keyed:
    """`ids` are as they were written, and `keys` as they are compared."""

    path: Path
    raw: RawTable
    options: Options
    id_column: str
    ids: pd.Series
    keys: pd.Index

    def others(self) -> pd.DataFrame:
        """The typed columns, without the ids or a saved index."""
        columns = self.raw.columns.items()
        kept = {n: c for n, c in columns if n != self.id_column and n not in self.raw.indexes}
        return pd.DataFrame(ColumnReader(replace(self.raw, columns=kept), self.options).read())

    def positions(self, wanted: "Keyed", rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Where the `rows` of another file are in this one, which may hold no ids of its own."""
        found = self.keys.get_indexer(wanted.keys[rows])
        if absent := wanted.ids[rows][found < 0].tolist():
            hint = " Is it a file of other rows?" if len(absent) == len(found) else ""
            count = counted(len(absent), "id")
            raise ValueError(f"it lacks {count} of {wanted.path}: {quoted(absent, 4)}.{hint}")
        if extra := self.ids[~self.keys.isin(wanted.keys)].tolist():
            raise ValueError(
                f"it has {counted(len(extra), 'id')} that {wanted.path} lacks: {quoted(extra, 4)}."
            )
        return found


def read_keyed(path: Path, id_column: str, options: Options) -> Keyed:
    with naming(path):
        raw = read_raw(path, options, silent, frozenset({id_column.casefold()}))
        if (name := find_column(raw.columns, id_column)) is None:
            raise ValueError(
                f"it has no id column {id_column!r}. Its columns are {quoted(list(raw.columns))}."
            )
        column = raw.columns[name]
        ids = column if isinstance(column, pd.Series) else column.to_pandas()
        ids = ids.reset_index(drop=True)
        # As text, since long ids do not survive as floats. A spreadsheet turns 007 into 7 or 7.0.
        texts = ids.astype(object).where(ids.notna(), "").astype(str).str.strip()
        keys = pd.Index(texts.str.replace(r"^0*(\d+?)(?:[.,]0+)?$", r"\1", regex=True))
        if keys.has_duplicates and texts.is_unique:
            keys = pd.Index(texts)
        if blank := int((texts == "").sum()):
            raise ValueError(f"{name!r} is empty in {counted(blank, 'row')}. Each row needs an id.")
        if repeated := texts[keys.duplicated()].unique().tolist():
            raise ValueError(
                f"it repeats {counted(len(repeated), 'id')}: {quoted(repeated, 4)}. Keep one row "
                "for each id."
            )
    return Keyed(path, raw, options, name, ids.rename(name), keys)


def find_column(names: Iterable[str], wanted: str) -> str | None:
    """The column of that name, in any case."""
    alike = [name for name in names if level_key(name) == level_key(wanted)]
    if wanted in alike:
        return wanted
    return alike[0] if len(alike) == 1 else None


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Start each complaint with the file's name."""
    try:
        yield
    except AmbiguousTable as error:
        raise AmbiguousTable(f"{path}: {error.question}", error.option, error.choices) from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
