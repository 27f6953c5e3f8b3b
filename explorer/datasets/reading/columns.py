"""Give each column its type: numbers, dates, true/false or categories."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.datasets.dataset import quoted
from explorer.datasets.reading import dates, numerals
from explorer.datasets.reading.cells import (
    MISSING,
    NO,
    NO_NUMBER,
    YES,
    Cells,
    level_key,
    mask,
    matching,
    yes_no_spellings,
)
from explorer.datasets.reading.raw import AmbiguousTable, Options, RawTable, counted
from explorer.progress import Progress, silent

# Of its filled cells, this share must be numbers (or dates) for a column to be read as such.
_MOSTLY = 0.8
_IP_ADDRESS = r"[12]?\d?\d(?:\.[12]?\d?\d){3}"
_MAX_MERGED_LEVELS = 10_000


def kind_of(column: pd.Series) -> str:
    kinds = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "true/false"}
    return kinds.get(column.dtype.kind, "category")


def yes_no_remark(spellings: dict[str, str]) -> str:
    kept = [spellings[key] for key in ("yes", "no") if key in spellings]
    return f"Merged spellings of yes and no into {' and '.join(quoted([text]) for text in kept)}"


@dataclass
class ColumnReader:
    """Types the columns of one table, where one column can settle what another leaves open.

    `kinds` and `habits` come from the training table when a second file is read. `habits` has
    the decimal mark or day order of each column, and gains those chosen here.
    """

    raw: RawTable
    options: Options = field(default_factory=Options)
    kinds: dict[str, str] = field(default_factory=dict)
    habits: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.unread = 0  # cells that did not fit their column's type
        self._marks: set[str] = set()
        self._orders: set[bool] = set()
        self._remarks: dict[str, list[str]] = defaultdict(list)

    @property
    def notes(self) -> list[str]:
        notes = [f"{remark}: {quoted(names)}." for remark, names in self._remarks.items()]
        return notes if len(notes) <= 30 else [*notes[:30], f"And {len(notes) - 30:,} such notes."]

    def read(self, progress: Progress = silent) -> dict[str, Any]:
        """Each column as a NumPy or pandas array."""
        columns = {}
        for position, (name, column) in enumerate(self.raw.columns.items()):
            progress(position / len(self.raw.columns), "Reading columns")
            columns[name] = self._examine(name, column)
        # Numerals and dates wait until every column has shown how the file writes them.
        for name, column in columns.items():
            progress(1.0, "Reading columns")
            if isinstance(column, numerals.Numerals):
                columns[name] = self._numbers(name, column)
            elif isinstance(column, Cells):
                columns[name] = self._dates(name, column)
        return columns

    def _examine(self, name: str, column: pa.Array | pd.Series) -> Any:
        wanted = self.kinds.get(name)
        if isinstance(column, pd.Series):
            if (typed := self._already_typed(name, column, wanted)) is not None:
                return typed
        elif wanted in (None, "number") and (plain := numerals.plain_numerals(column)):
            marks = plain.marks
            # A workbook stores numbers without any mark, so they say nothing about its text.
            self._marks |= marks - {"."} if self.raw.format == "workbook" else marks
            return plain if not marks and plain.unclear else self._numbers(name, plain)

        cells = Cells.of(column)
        filled = np.where(cells.among(NO_NUMBER), 0, cells.counts)
        if wanted == "category":
            return self._levels(name, cells)
        truth = cells.among(YES | {"1"} if wanted else frozenset({"true"}))
        falsehood = cells.among(NO | {"0"} if wanted else frozenset({"false"}))
        is_boolean = truth | falsehood
        if wanted == "true/false" or (is_boolean.any() and not filled[~is_boolean].any()):
            self._report_unread(name, cells, is_boolean, "true or false")
            values, gaps = truth[cells.codes], ~is_boolean[cells.codes]
            return pd.arrays.BooleanArray(values, gaps) if gaps.any() else values
        if not wanted and not pc.any(pc.match_substring_regex(cells.values, "[0-9０-９]")).as_py():
            return self._levels(name, cells)
        if wanted in (None, "date"):
            is_date = dates.look_like_dates(cells.values)
            if wanted or filled[is_date].sum() >= _MOSTLY * filled.sum() > 0:
                self._orders |= dates.day_order(cells.values)[0]
                return cells
        found = numerals.read_numerals(cells)
        if wanted or self._is_numeric(name, found, filled):
            self._marks |= found.marks
            return found
        return self._levels(name, cells)

    def _already_typed(self, name: str, column: pd.Series, wanted: str | None) -> Any:
        if column.dtype == object:
            column = column.infer_objects()
        kind = column.dtype.kind
        if kind == "m":
            self._remarks["Durations are counted in days"].append(name)
            column, kind = column / pd.Timedelta(days=1), "f"
        if wanted not in (None, kind_of(column)):
            return None
        if kind in "iub" and not column.hasnans:
            return np.asarray(column.to_numpy(), dtype=bool if kind == "b" else None)
        if kind in "iuf":
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
            return np.where(np.isfinite(numbers), numbers, np.nan)
        if kind == "M":
            return pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
        # Parquet's text arrives as categories only to save memory.
        if isinstance(column.dtype, pd.CategoricalDtype) and self.raw.format != "parquet":
            return column.array
        return None

    def _is_numeric(self, name: str, found: numerals.Numerals, filled: np.ndarray) -> bool:
        parsed = found.parsed
        numbers, words = filled[parsed].sum(), filled[~parsed].sum()
        if not numbers:
            return False
        if found.grouped and matching(found.cells.values, _IP_ADDRESS)[parsed].all():
            return False
        if not found.marks and (np.abs(found.values(".")) >= 2**53).any():
            # Codes too long for a float would lose their last digits.
            return bool(
                pc.any(pc.match_substring(found.cells.values, "e", ignore_case=True)).as_py()
            )
        # A word that recurs among a few numbers, as "3+" among 0, 1 and 2, is a level like them.
        if numbers >= _MOSTLY * (numbers + words) and (words <= 1 or parsed.sum() > 10):
            return True
        if numbers > words:
            example = quoted(found.cells.values.filter(~parsed & (filled > 0))[:1].to_pylist())
            self._remarks[f"Read as text, since it mixes numbers with words like {example}"].append(
                name
            )
        return False

    def _numbers(self, name: str, found: numerals.Numerals) -> np.ndarray:
        marks, unclear = found.marks, found.unclear
        decimal = next(iter(marks)) if len(marks) == 1 else self._decimal(name, unclear, marks)
        if marks or unclear:
            self.habits[name] = decimal
        if (unclear and ("," if decimal == "." else ".") in unclear) or found.grouped:
            self._remarks["Removed the marks between thousands"].append(name)
        if "," in marks or (unclear and decimal == "," and "," in unclear):
            self._remarks["Read the comma as the decimal mark"].append(name)
        if found.unit == "%":
            self._remarks["Read percentages as fractions, so 50% is 0.5"].append(name)
        elif found.unit:
            self._remarks[f"Dropped the unit {found.unit!r}"].append(name)
        self._report_unread(name, found.cells, found.parsed, "a number")
        return _whole_if_possible(found.values(decimal)[found.cells.codes])

    def _decimal(self, name: str, unclear: str | None, own_marks: set[str]) -> str:
        if self.options.decimal or unclear is None:
            return self.options.decimal or "."
        if len(self._marks) == 1:
            return next(iter(self._marks))
        if self.habits.get(name) in (".", ","):
            return self.habits[name]
        # 1.234 is in doubt only where something hints at a country that writes 1.234,5.
        if "," not in unclear and self.raw.separator != ";" and "," not in self._marks | own_marks:
            if self.raw.separator == "\t" or self.raw.format == "workbook":
                self._remarks["Read the point as the decimal mark, not as thousands"].append(name)
            return "."
        readings = numerals.read_numerals(Cells.of(pa.array([unclear], pa.large_string()))).readings
        point, comma = (f"{readings[mark][0]:.10g}" for mark in ".,")
        raise AmbiguousTable(
            f"In column {quoted([name])}, {unclear!r} could mean {point} or {comma}.",
            "decimal",
            {f"{point}: decimals follow a point": ".", f"{comma}: decimals follow a comma": ","},
        )

    def _dates(self, name: str, cells: Cells) -> Any:
        orders, unclear = dates.day_order(cells.values)
        known: list[set] = [
            orders,
            {self.options.day_first} - {None},
            self._orders,
            {self.habits.get(name)} & {True, False},
        ]
        day_first = next((bool(*choice) for choice in known if len(choice) == 1), None)
        if day_first is None and (unclear or orders):
            raise AmbiguousTable(
                f"In column {quoted([name])}, dates such as {unclear or cells.values[0].as_py()!r} "
                "could start with the day or with the month.",
                "day_first",
                {"day first": True, "month first": False},
            )
        moments = dates.read_dates(cells.values, bool(day_first))
        if name not in self.kinds and np.isnat(moments).mean() > 0.5 and len(moments) > 3:
            return self._levels(name, cells)
        if orders or unclear:
            self.habits[name] = day_first
            self._remarks[f"Read dates with the {'day' if day_first else 'month'} first"].append(
                name
            )
        self._report_unread(name, cells, ~np.isnat(moments), "a date")
        return moments[cells.codes]

    def _report_unread(self, name: str, cells: Cells, parsed: np.ndarray, kind: str) -> None:
        if parsed.all():
            return
        unread = ~parsed & ~cells.among(NO_NUMBER)
        if count := int(cells.counts[unread].sum()):
            self.unread += count
            examples = quoted(cells.values.filter(unread)[:3].to_pylist())
            remark = f"Not {kind}, so read as missing, in {counted(count, 'cell')} ({examples})"
            self._remarks[remark].append(name)

    def _levels(self, name: str, cells: Cells) -> pd.Categorical:
        signed = cells.among(frozenset("+")).any()
        gap = cells.among(MISSING if signed else MISSING | {"-"})
        if spelled := cells.values.filter(gap & mask(pc.not_equal(cells.values, ""))).to_pylist():
            self._remarks[f"Read {quoted(sorted(set(spelled)))} as missing"].append(name)
        values = cells.values
        if len(values) <= _MAX_MERGED_LEVELS:
            values = pa.array(self._merged(name, values.to_pylist(), cells.counts * ~gap))
        encoded = pc.if_else(pa.array(gap), None, values).dictionary_encode()
        codes = encoded.indices.fill_null(-1).to_numpy()
        return pd.Categorical.from_codes(codes[cells.codes], encoded.dictionary.to_pandas())

    def _merged(self, name: str, texts: list[str], counts: np.ndarray) -> list[str]:
        """Each label in its commonest spelling."""
        keys = [level_key(text) for text in texts]
        spellings: dict[str, str] = {}
        for i in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]:
            spellings.setdefault(keys[i], texts[i])
        # A second file takes its yes and no from the first, in `read_rows`.
        answers = {} if name in self.kinds else yes_no_spellings(spellings.values())
        is_yes_no = 0 < len(set(answers.values())) < len(spellings)
        spellings = answers if is_yes_no else spellings
        merged = [spellings.get(key, text) for key, text in zip(keys, texts, strict=True)]
        changed = [(old, new) for old, new in zip(texts, merged, strict=True) if old != new]
        if is_yes_no:
            self._remarks[yes_no_remark(answers)].append(name)
            return merged
        # Case carries the meaning in genotypes (AA, Aa, aa) and in an alphabet (a, A, b, B, ...).
        short = all(len(old) <= 2 for old, _ in changed)
        if not changed or (short and (len(spellings) == 1 or len(changed) > 5)):
            return texts
        old, new = (quoted([text]) for text in changed[0])
        self._remarks[f"Merged spellings of one label, such as {old} into {new}"].append(name)
        return merged


def _whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    is_whole = (np.abs(numbers) < 2**53).all() and (numbers == np.round(numbers)).all()
    return numbers.astype(np.int64) if is_whole else numbers
