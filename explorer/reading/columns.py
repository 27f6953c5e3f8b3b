"""Give each column its type: numbers, dates, true/false or categories."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray

from explorer.reading import dates, numerals
from explorer.reading.cells import (
    NO,
    NO_NUMBER,
    YES,
    ZERO_PADDED,
    Cells,
    are_whole,
    gap_codes,
    gap_words,
    kind_of,
    level_key,
    level_text,
    mask,
    matching,
    yes_no_spellings,
)
from explorer.reading.dataset import quoted
from explorer.reading.raw import AmbiguousTable, Options, RawTable, counted
from explorer.utils.progress import Progress, silent

# Of its filled cells, this share must be numbers (or dates) for a column to be read as such.
_MOSTLY = 0.8
_IP_ADDRESS = r"[12]?\d?\d(?:\.[12]?\d?\d){3}"
_CODE = r"[A-Za-z]{1,3}-?\d+[A-Za-z]?|\d+[A-Za-z]\d*"
_HUGE = r".*[eE]\+?30\d"
_MAX_MERGED_LEVELS = 10_000
_IN_DAYS = "Durations are counted in days"

Values: TypeAlias = np.ndarray | ExtensionArray


def yes_no_remark(spellings: dict[str, str]) -> str:
    kept = [spellings[key] for key in ("yes", "no") if key in spellings]
    return f"Merged spellings of yes and no into {' and '.join(quoted([text]) for text in kept)}"


@dataclass
class ColumnReader:
    """Types the columns of one table, where one column can settle what another leaves open.

    `kinds`, `habits` and `units` come from the training table when new rows are read. `habits`
    has the decimal mark, day order or date format of each column; it and `units` gain those
    found here. New cells may prove other habits, unless the reader is `strict`.
    """

    raw: RawTable
    options: Options = field(default_factory=Options)
    kinds: dict[str, str] = field(default_factory=dict)
    habits: dict[str, Any] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    strict: bool = False

    def __post_init__(self) -> None:
        self.worded: list[str] = []  # columns with words that did not fit their type
        self.current = ""  # the column being read
        self.kinds = self.raw.kinds | self.kinds
        self.habits = self.habits | self.raw.habits
        self.units = dict(self.units)
        self._gaps = gap_words(self.options.missing)
        self._no_number = NO_NUMBER | self._gaps
        self._codes = gap_codes(self.options.missing)
        self._marks: set[str] = set()
        self._orders: set[bool] = set()
        self._remarks: dict[str, list[str]] = defaultdict(list)

    @property
    def spelling(self) -> dict[str, Any]:
        """What `rules.spelling_of` describes."""
        of_file = {"missing": self.options.missing, "separator": self.raw.separator}
        return {"habits": self.habits, "units": self.units, "worded": self.worded} | of_file

    @property
    def notes(self) -> list[str]:
        notes = [f"{remark}: {quoted(names)}." for remark, names in self._remarks.items()]
        return notes if len(notes) <= 30 else [*notes[:30], f"And {len(notes) - 30:,} such notes."]

    def read(self, progress: Progress = silent) -> dict[str, Any]:
        """Each column as a NumPy or pandas array."""
        columns = {}
        for position, (name, column) in enumerate(self.raw.columns.items()):
            progress(position / len(self.raw.columns), "Reading columns")
            self.current = name
            columns[name] = self._examine(name, column)
        # Numerals and dates wait until every column has shown how the file writes them.
        for name, column in columns.items():
            progress(1.0, "Reading columns")
            self.current = name
            if isinstance(column, numerals.Numerals):
                columns[name] = self._numbers(name, column)
            elif isinstance(column, Cells):
                columns[name] = self._dates(name, column)
        # A column that showed no habit of its own is taken to share the file's.
        shared = {
            "M": _settled({self.options.day_first}, self._orders),
            **dict.fromkeys("iuf", _settled({self.options.decimal}, self._marks)),
        }
        for name, column in columns.items():
            if (habit := shared.get(column.dtype.kind)) is not None:
                self.habits.setdefault(name, habit)
        return columns

    def _examine(self, name: str, column: pa.Array | pd.Series) -> Any:
        wanted = self.kinds.get(name)
        if isinstance(column, numerals.Numerals):
            self._marks |= column.marks
            return self._numbers(name, column)
        if isinstance(column, pd.Series):
            if (typed := self._already_typed(name, column, wanted)) is not None:
                return typed
        elif wanted in (None, "number"):
            plain = self._plain_numerals(column, wanted)
            if plain:
                marks = plain.marks
                # A workbook stores numbers without any mark, so they say nothing about its text.
                self._marks |= marks - {"."} if self.raw.format == "workbook" else marks
                return plain if not marks and plain.unclear else self._numbers(name, plain)

        cells = Cells.of(column)
        filled = np.where(cells.among(self._no_number), 0, cells.counts)
        if wanted == "category":
            return self._levels(name, cells)
        truth = cells.among(YES | {"1"} if wanted else frozenset({"true"}))
        falsehood = cells.among(NO | {"0"} if wanted else frozenset({"false"}))
        is_boolean = truth | falsehood
        if wanted == "true/false" or (is_boolean.any() and not filled[~is_boolean].any()):
            self._report_unread(name, cells, is_boolean, "true or false")
            values = truth[cells.codes]
            gaps = ~is_boolean[cells.codes]
            return pd.arrays.BooleanArray(values, gaps) if gaps.any() else values
        if not wanted and not pc.any(pc.match_substring_regex(cells.values, "[0-9０-９]")).as_py():
            return self._levels(name, cells)
        if wanted in (None, "date"):
            is_date = dates.look_like_dates(cells.values)
            if wanted or filled[is_date].sum() >= _MOSTLY * filled.sum() > 0:
                self._orders |= dates.day_order(cells.values)[0]
                return cells
        days, is_duration = dates.read_durations(cells.values)
        timed = ~np.isnan(days)
        if (wanted or is_duration) and filled[timed].sum() >= _MOSTLY * filled.sum() > 0:
            self._remarks[_IN_DAYS].append(name)
            self._report_unread(name, cells, timed, "a duration")
            return days[cells.codes]
        found = numerals.read_numerals(cells, self.units.get(name))
        if wanted or self._is_numeric(name, cells, found, filled):
            self._marks |= found.marks
            return found
        return self._levels(name, cells)

    def _plain_numerals(self, column: pa.Array, wanted: str | None) -> numerals.Numerals | None:
        plain = numerals.plain_numerals(column)
        given = self.options.decimal
        if wanted and plain and not plain.parsed.all() and matching(column, _HUGE).any():
            return None  # in a new row it is a value to warn of, and no gap
        # The quick way gives up on a mark that some cell rules out, though the user may name it.
        return plain if plain and (given is None or given in plain.readings) else None

    def _already_typed(self, name: str, column: pd.Series, wanted: str | None) -> Values | None:
        if column.dtype == object:
            column = column.infer_objects()
        kind = column.dtype.kind
        if kind == "m":
            self._remarks[_IN_DAYS].append(name)
            column = column / pd.Timedelta(days=1)
            kind = "f"
        if wanted not in (None, kind_of(column)):
            return None
        if kind in "iuf" and self._codes:
            column = column.mask(self._coded_gaps(name, column.to_numpy(float, na_value=np.nan)))
        if kind in "iub" and not column.hasnans:
            return np.asarray(column.to_numpy(), dtype=bool if kind == "b" else None)
        if kind in "iuf":
            numbers = column.to_numpy(dtype=float, na_value=np.nan)
            return np.where(np.isfinite(numbers), numbers, np.nan)
        if kind == "M":
            return pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy()
        # Parquet's plain text arrives as categories too, to save memory.
        is_text = self.raw.format == "parquet" and name not in self.raw.kinds
        if isinstance(column.dtype, pd.CategoricalDtype) and not is_text:
            listed = self._gaps if self.options.missing is not None else ()
            gaps = [level for level in column.cat.categories if level_text(level).lower() in listed]
            return column.array.remove_categories(gaps) if gaps else column.array
        return None

    def _coded_gaps(self, name: str, numbers: np.ndarray) -> np.ndarray:
        coded = np.isin(numbers, self._codes)
        if coded.any():
            codes = [*map(level_text, np.unique(numbers[coded]).tolist())]
            self._remarks[f"Read {quoted(codes)} as missing"].append(name)
        return coded

    def _is_numeric(
        self, name: str, cells: Cells, found: numerals.Numerals, filled: np.ndarray
    ) -> bool:
        parsed = found.parsed
        numbers = filled[parsed].sum()
        words = filled[~parsed].sum()
        if not numbers:
            return False
        if found.grouped and matching(cells.values, _IP_ADDRESS)[parsed].all():
            return False
        is_padded = matching(cells.values, ZERO_PADDED).any()
        if is_padded and matching(cells.values, _CODE)[~parsed].any():
            return False  # codes, such as 007 and A12
        if not found.marks and (np.abs(found.values(".")) >= 2**53).any():
            # Codes too long for a float would lose their last digits.
            return bool(pc.any(pc.match_substring(cells.values, "e", ignore_case=True)).as_py())
        # A word that recurs among a few numbers, as "3+" among 0, 1 and 2, is a level like them.
        if numbers >= _MOSTLY * (numbers + words) and (words <= 1 or parsed.sum() > 10):
            return True
        if numbers > words:
            example = quoted(cells.values.filter(~parsed & (filled > 0))[:1].to_pylist())
            remark = f"Read as text, since it mixes numbers with words like {example}"
            self._remarks[remark].append(name)
        return False

    def _numbers(self, name: str, found: numerals.Numerals) -> np.ndarray:
        marks, unclear = found.marks, found.unclear
        is_proven = len(marks) == 1 and not (unclear and self.options.decimal)
        decimal = next(iter(marks)) if is_proven else self._decimal(name, unclear, marks)
        if unclear and marks - {decimal}:
            remark = f"Both marks stand before decimals, and {unclear!r} is read with {decimal!r}"
            self._remarks[remark].append(name)
        if marks or unclear:
            self._keep_habit(name, decimal, unclear)
        self._keep_unit(name, found.unit)
        if found.flagged:
            self._remarks[f"Dropped flags beside numbers, as in {found.flagged!r}"].append(name)
        thousands = "," if decimal == "." else "."
        if (unclear and thousands in unclear) or found.grouped:
            self._remarks["Removed the marks between thousands"].append(name)
        if "," in marks or (unclear and decimal == "," and "," in unclear):
            self._remarks["Read the comma as the decimal mark"].append(name)
        if found.unit == "%":
            self._remarks["Read percentages as fractions, so 50% is 0.5"].append(name)
        elif found.unit:
            self._remarks[f"Dropped the unit {found.unit!r}"].append(name)
        if found.cells:
            self._report_unread(name, found.cells, found.parsed, "a number")
        numbers = found.values(decimal)
        if self._codes:
            numbers[self._coded_gaps(name, numbers)] = np.nan
        return _whole_if_possible(numbers[found.cells.codes] if found.cells else numbers)

    def _keep_habit(self, name: str, habit: str | bool | None, unclear: str | None) -> None:
        if self.strict and unclear and self.habits.get(name, habit) != habit:
            raise ValueError(
                f"Column {quoted([name])} is not written as in training, so {unclear!r} could be "
                "read two ways. Read the new table with read_rows(table, like=data) first."
            )
        self.habits[name] = habit

    def _keep_unit(self, name: str, unit: str) -> None:
        known = self.units.setdefault(name, unit)
        if known == "%" and not unit:
            self._remarks["Training had percentages, so 0.5 is taken for 50%"].append(name)
        matters = known or (self.strict and not numerals.is_sign(unit))
        if unit and matters and not numerals.is_same_unit(known, unit):
            trained = repr(known) if known else "no unit"
            raise ValueError(
                f"Column {quoted([name])} is in {unit!r}, but in training it had "
                f"{trained}. Convert its numbers."
            )

    def _decimal(self, name: str, unclear: str | None, own_marks: set[str]) -> str:
        if self.options.decimal or unclear is None:
            return self.options.decimal or "."
        if name in self.raw.habits:
            return self.raw.habits[name]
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

    def _dates(self, name: str, cells: Cells) -> Values:
        orders, unclear = dates.day_order(cells.values)
        habit = self.habits.get(name)
        day_first = _settled(
            orders, {self.options.day_first}, self._orders, {habit} & {True, False}
        )
        # A declared format comes before any guess, unless the cells do not follow it.
        if isinstance(habit, str) and "%" in habit:
            moments = dates.parse(cells.values, habit)
            if (~np.isnat(moments)).sum() >= _MOSTLY * (~cells.among(self._no_number)).sum():
                self._report_unread(name, cells, ~np.isnat(moments), "a date")
                return moments[cells.codes]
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
            self._keep_habit(name, day_first, unclear)
            first = "day" if day_first else "month"
            self._remarks[f"Read dates with the {first} first"].append(name)
        self._report_unread(name, cells, ~np.isnat(moments), "a date")
        return moments[cells.codes]

    def _report_unread(self, name: str, cells: Cells, parsed: np.ndarray, kind: str) -> None:
        if parsed.all():
            return
        unread = ~parsed & ~cells.among(self._no_number)
        if count := int(cells.counts[unread].sum()):
            self.worded.append(name)
            examples = quoted(cells.values.filter(unread)[:3].to_pylist())
            remark = f"Not {kind}, so read as missing, in {counted(count, 'cell')} ({examples})"
            self._remarks[remark].append(name)

    def _levels(self, name: str, cells: Cells) -> pd.Categorical:
        is_guessed = self.options.missing is None
        signed = is_guessed and cells.among(frozenset("+")).any()
        gap = cells.among(self._gaps - {"-"} if signed else self._gaps)
        is_written = mask(pc.not_equal(cells.values, ""))
        spelled = cells.values.filter(gap & is_written).to_pylist()
        if spelled:
            remark = f"Read {quoted(sorted(set(spelled)))} as missing"
            if is_guessed and "NA" in spelled and matching(cells.values, "[A-Z]{2,4}")[~gap].all():
                remark += " (if it is a label like the others, say what counts as missing)"
            self._remarks[remark].append(name)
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


def _settled(*evidence: set) -> Any:
    """The answer of the first piece of evidence that has exactly one."""
    answers = (found - {None} for found in evidence)
    return next((found.pop() for found in answers if len(found) == 1), None)


def _whole_if_possible(numbers: np.ndarray) -> np.ndarray:
    is_whole = are_whole(numbers) and (np.abs(numbers) < 2**53).all()
    return numbers.astype(np.int64) if is_whole else numbers
