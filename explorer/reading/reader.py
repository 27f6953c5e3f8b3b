"""Read a user's table, and a second file to predict."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from explorer.reading import limits
from explorer.reading.cells import level_key, level_text, yes_no_spellings
from explorer.reading.columns import ColumnReader, yes_no_remark
from explorer.reading.dataset import Dataset, quoted
from explorer.reading.extent import Extent, Unfamiliar
from explorer.reading.formats import is_file, read_raw
from explorer.reading.levels import coded, is_hashed, level_positions
from explorer.reading.raw import Options, RawTable, clean_names, counted
from explorer.reading.rules import rules_of
from explorer.reading.table import Table
from explorer.utils.progress import Progress, silent


def read_table(
    source: Any,
    target: str | int | None = None,
    *,
    y: Any = None,
    task: str | None = None,
    name: str | None = None,
    use: Iterable[str | int] = (),
    ignore: Iterable[str | int] = (),
    separator: str | None = None,
    decimal: str | None = None,
    header: bool | int | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    day_first: bool | None = None,
    missing: Iterable[str | float] | None = None,
    progress: Progress | None = None,
) -> Dataset:
    """Read a table as it was saved. What is left as None is worked out, and told in `.notes`.

    Parameters
    ----------
    source : path, bytes, file object, DataFrame or 2-D array
        A file is delimited text, Excel, Parquet, ARFF or LIBSVM, and may be gzipped.
    target : str or int, optional
        The column to predict, by name or position.
    y : array of shape (n_rows,), optional
        The target's values in row order, when `source` holds only features.
    task : "classification" or "regression", optional
        Without a `target`, one that suits the task is guessed.
    name : str, optional
        What to call the dataset; by default the file's name.
    use, ignore : lists of columns
        Features to keep although they look like identifiers, and columns to set aside.
    separator : str, optional
        One character; " " stands for any white space.
    decimal : "." or ",", optional
        The decimal mark in values such as 1,234 that can be read both ways.
    header : bool or int, optional
        Whether there is a header, or its line number from 1.
    encoding : str, optional
    sheet : str or int, optional
    day_first : bool, optional
        Whether 01/02/2024 is in February.
    missing : list, optional
        The cells that are gaps beside empty ones, in place of the usual "NA", "?" and so on.
        [] keeps a label NA, and ["NA", -999] makes a code a gap.
    progress : callable, optional
        Receives the fraction done and a short text. It cancels by raising.

    Raises
    ------
    AmbiguousTable
        A ValueError that carries the readings to choose from.
    ValueError
        If the source is no usable table or exceeds a limit.

    Notes
    -----
    Formats. Text may be separated by commas, semicolons, tabs, bars or white space. In a workbook,
    durations and times of day become days. Parquet gives the DataFrame that was saved, less its
    columns of lists or records. ARFF may be dense or sparse; its declared types are obeyed, its
    last column is the target, and its row weights are not used. In LIBSVM an absent value is 0.

    Encodings. The candidates are UTF-8, -16 and -32, the Windows pages, KOI8-R, Mac Roman and four
    East Asian encodings. Name any other, such as the "cp850" of DOS.

    Rows. Titles, comments, blank rows, repeated headers and totals are left out. So are up to 4
    rows under the header and 39 at the end that are unlike the body, such as units and footnotes.
    A short row gets gaps at its end. A long row, or a stray quote, is an error that names the line.
    Without a header the columns are x1, x2 and so on, and repeated names are numbered.

    Numbers. They may be written as 1,234.5, 1.234,5, 1 234,5, (12) or 12-, with one currency or
    unit for a column. 50% is 0.5, flags as in "1021 p" and "12*" are dropped, and durations such as
    26:30:00 become days. If at least 80% of a column are numbers, its other cells become gaps.
    A lone 1.234 has a decimal point, except in a file with semicolons, where it is ambiguous.
    A column with both 007 and A12 holds labels, and classes such as 01 keep their zeros.

    Dates. They may be ISO, day first, month first, or have English month names. Times with a zone
    become UTC. A spreadsheet's serial numbers stay numbers.

    Gaps. By default these are empty cells, NA, n/a, NaN, null, ?, ., missing and spreadsheet
    errors, in any case; among numbers also -, none, unknown, : and inf. Empty cells, and words
    among numbers, are gaps whatever `missing` says.

    Labels. Spellings that differ in case, spacing or a final full stop are merged into the
    commonest. So are yes, Y, true and T, and their opposites, in a column that holds nothing else.

    The target. It is the column that a row of roles marks "class", or else one with a name such as
    target, label, class, y or outcome, or else the last usable one. That passes over notes,
    comments and columns that are mostly blank. Words, two values, or up to ten whole numbers that
    recur mean classification.

    Examples
    --------
    >>> data = read_table(b"mass;region\\n1,5;EU\\n2,25;NA\\n4;AS\\n", missing=[])
    >>> data.X["mass"].tolist(), data.y.tolist()
    ([1.5, 2.25, 4.0], ['EU', 'NA', 'AS'])
    """
    options = Options(separator, decimal, header, encoding, sheet, day_first, missing)
    if np.ndim(target) > 0 and not isinstance(target, tuple):  # type: ignore[arg-type]
        if y is not None:
            raise ValueError("target must be a column's name or position when y is given.")
        target, y = None, target
    if target is not None and y is not None:
        raise ValueError("Give the target either as a column (target) or as values (y), not both.")
    if isinstance(source, pd.DataFrame) and target is not None and target in source.columns:
        target = str(target)  # a column labelled 0 goes before position 0
    table = parse_table(source, options, name=name, y=y, task=task, progress=progress)
    return table.dataset(table.target if y is not None else target, task, use, ignore)


def parse_table(
    source: Any,
    options: Options,
    *,
    name: str | None = None,
    y: Any = None,
    task: str | None = None,
    progress: Progress | None = None,
) -> Table:
    """The slow half of `read_table`, for a page that lets the user try several targets."""
    raw = read_raw(source, options, _part(progress, 0.0, 0.5))
    if y is not None:
        _add_target(raw, y)
    return Table.parse(raw, options, name or _file_name(source), _part(progress, 0.5, 1.0), task)


@dataclass(frozen=True, eq=False)
class RowsToPredict:
    """Rows to predict: `X` has the model's columns, and `given` every column as it was written.

    `unfamiliar` marks the rows that lie beyond the training rows, of which `notes` tell too.
    """

    X: pd.DataFrame
    given: pd.DataFrame
    notes: list[str]
    unfamiliar: Unfamiliar | None = None

    def judged(self, unfamiliar: Unfamiliar) -> "RowsToPredict":
        """With this verdict, and its warning, in place of the earlier one."""
        earlier = self.unfamiliar.warning if self.unfamiliar else []
        notes = [*(note for note in self.notes if note not in earlier), *unfamiliar.warning]
        return replace(self, notes=notes, unfamiliar=unfamiliar)


def read_rows(
    source: Any, like: Dataset | dict[str, Any], *, progress: Progress | None = None, **options: Any
) -> RowsToPredict:
    """Read rows to predict with a model that was fitted on `like`, a dataset or its `rules_of`.

    Columns are matched by name and get the types and gaps they have in `like`. Where the file
    leaves the decimal mark or day order open, it is read as `like` was. `options` are the file
    options of `read_table`.

    >>> data = read_table(b"mass;y\\n1,5;u\\n2.000;v\\n")
    >>> read_rows(b"id;MASS\\n7;1.250\\n", like=data).X
       mass
    0  1250
    """
    rules = rules_of(like)
    if options.get("missing") is None:
        options["missing"] = rules["missing"]
    settings = Options(**options)
    known = frozenset(name.casefold() for name in rules["kinds"])
    raw = read_raw(source, settings, _part(progress, 0.0, 0.6), known)
    # The predictions file repeats every cell.
    limits.check_text(sum(map(_written_size, raw.columns.values())))
    given = pd.DataFrame(
        {
            name: column if isinstance(column, pd.Series) else column.to_pandas()
            for name, column in raw.columns.items()
        }
    )
    if given.empty:
        raise ValueError("The file has no rows to predict.")
    features = replace(raw, columns=_matched(raw, rules, len(given)), kinds={})
    reader = ColumnReader(features, settings, rules["kinds"], rules["habits"], rules["units"])
    X = pd.DataFrame(reader.read(_part(progress, 0.6, 1.0)))
    notes = [*raw.notes, *reader.notes]
    for name, levels in rules["levels"].items():
        X[name] = _with_yes_and_no_of(levels, X[name], notes)
        X[name] = _with_codes_of(levels, X[name], notes)
    unfamiliar = Extent.from_json(rules["extent"]).beyond(X) if "extent" in rules else None
    for name, levels in rules["levels"].items():
        if unfamiliar is None or name not in unfamiliar.columns:
            notes += _unseen_note(X[name], levels)
    if gaps := int(X.isna().to_numpy().sum()):
        are_known_words = reader.worded and {*reader.worded} <= {*rules.get("worded", ())}
        if gaps == X.size and not are_known_words:
            raise ValueError("None of the file's values fit the model's columns. Check the file.")
        notes.append(f"{counted(gaps, 'gap')} treated as in the training rows.")
    rows = RowsToPredict(X, given, notes)
    return rows if unfamiliar is None else rows.judged(unfamiliar)


def _written_size(column: Any) -> int:
    if not isinstance(getattr(column, "dtype", None), pd.CategoricalDtype):
        return 0
    return sum(len(str(level)) * count for level, count in column.value_counts().items())


def _matched(raw: RawTable, rules: dict[str, Any], n_rows: int) -> dict[str, Any]:
    wanted = list(rules["kinds"])
    if not raw.has_header and len(raw.columns) == len(wanted):
        raw.notes.append("Took the columns to be the model's features, in their order.")
        return dict(zip(wanted, raw.columns.values(), strict=True))
    # Without names, only the full width shows that no column has slipped.
    if not raw.has_header and len(raw.columns) != rules["width"]:
        is_last = rules["target"] == f"x{len(raw.columns) + 1}"
        if not is_last:
            raise ValueError(
                f"The file has no header and {counted(len(raw.columns), 'column')}. Add a header, "
                f"or give exactly the model's features: {quoted(wanted)}."
            )
    loose = {level_key(name): column for name, column in raw.columns.items()}
    # Two features that differ only in case cannot share one column.
    taken = {level_key(name) for name in wanted if name in raw.columns}
    columns = {}
    for name in wanted:
        if name in raw.columns:
            columns[name] = raw.columns[name]
        elif level_key(name) in loose.keys() - taken:
            columns[name] = loose[level_key(name)]
        elif raw.format == "libsvm" and name[1:].isdecimal():
            columns[name] = pd.Series(np.zeros(n_rows))
    if absent := [name for name in wanted if name not in columns]:
        raise ValueError(
            f"The file lacks {counted(len(absent), 'column')} that the model needs: "
            f"{quoted(absent)}. It has {quoted(list(raw.columns))}."
        )
    return columns


def _with_yes_and_no_of(levels: list[str], column: pd.Series, notes: list[str]) -> pd.Series:
    spellings = yes_no_spellings(levels)
    if not spellings:
        return column
    respelled = {}
    for level in column.dropna().unique():
        key = level_key(level_text(level))
        if level not in levels and key in spellings:
            respelled[level] = spellings[key]
    if not respelled:
        return column
    notes.append(f"{yes_no_remark(spellings)}: {quoted([column.name])}.")
    return column.astype(object).replace(respelled).astype("category")


def _with_codes_of(levels: list[str], column: pd.Series, notes: list[str]) -> pd.Series:
    """A spreadsheet turns the code 007 into 7."""
    codes, texts = coded(column)
    positions = level_positions(texts, levels, frozenset())
    pairs = zip(texts, positions, strict=True)
    found = [text if at < 0 or is_hashed(levels[at]) else levels[at] for text, at in pairs]
    matched = zip(texts, found, strict=True)
    changed = [(old, new) for old, new in matched if level_key(old) != level_key(new)]
    if not changed:
        return column
    old, new = (quoted([text]) for text in changed[0])
    notes.append(
        f"Matched codes to the training table's, as {old} to {new}: {quoted([column.name])}."
    )
    cells = np.array([*found[:-1], None], object)[codes]
    return pd.Series(cells, column.index, name=column.name, dtype="category")


def _unseen_note(column: pd.Series, levels: list[str]) -> list[str]:
    given = list(column.dropna().unique())
    positions = level_positions([*map(level_text, given)], levels, frozenset())
    new = [level for level, at in zip(given, positions, strict=True) if at < 0]
    if not new:
        return []
    return [f"New in {quoted([column.name])}, so counted as no known level: {quoted(new, 4)}."]


def _add_target(raw: RawTable, y: Any) -> None:
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if np.ndim(y) == 2 and np.shape(y)[1] == 1:
        y = np.ravel(y)
    n_rows = len(next(iter(raw.columns.values()), ()))
    if np.shape(y) != (n_rows,):
        raise ValueError(f"y must have one value for each of {n_rows:,} rows; got {np.shape(y)}.")
    values = pd.Series(y).reset_index(drop=True)
    raw.target = clean_names([*raw.columns, "target" if values.name is None else values.name])[-1]
    raw.columns[raw.target] = values


def _file_name(source: object) -> str:
    path = getattr(source, "name", source) if is_file(source) else None
    return PurePath(path).name if isinstance(path, str | os.PathLike) else "table"


def _part(progress: Progress | None, start: float, end: float) -> Progress:
    if progress is None:
        return silent
    furthest = 0.0

    def report(done: float, text: str) -> None:
        nonlocal furthest
        furthest = max(furthest, min(done, 1.0))  # a reader may start again more carefully
        progress(start + (end - start) * furthest, text)

    return report
