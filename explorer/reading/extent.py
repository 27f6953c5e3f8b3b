"""What the training rows span, and the new rows that lie beyond it.

Some new rows always fall a little outside the training range, or bring one more rare level. A
column is therefore named only if chance does not explain what it holds.

A date is checked only if the target rises or falls with it. A category is not checked if it has
over 1,000 levels, or if each level lies in one of the groups that the folds keep together.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from explorer.reading.cells import gap_words
from explorer.reading.dataset import quoted
from explorer.reading.dates import in_days
from explorer.reading.levels import GAP, level_counts, level_positions
from explorer.reading.limits import MAX_LISTED_LEVELS
from explorer.reading.raw import counted
from explorer.reading.trends import has_trend
from explorer.reading.typed_rows import TypedRows

_CHANCE = 1e-4  # that any column of numbers is named, in rows like the training rows
_TAIL_SHARE = 0.05
_TAIL_ROWS = 5
_TAIL_POWER = 3  # a heavy tail, as of incomes, to be on the safe side
_NEAR_FUTURE = 3.0  # in tails: about a sixth of the training period
_STRAY_SHARE = 0.005  # of the new rows, which may bring a new level without a word
_COMMON_LEVEL = 5  # rows
_MOST_SENTENCES = 5
_ADVICE = (
    "Predictions for such rows may be far off, and any interval for them is infinite. Check the "
    "units and the spelling."
)
_SAMPLE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Unfamiliar:
    """Which new rows the training rows say little about, and why."""

    rows: np.ndarray  # true or false for each
    #: For each column that is at fault, a sentence.
    columns: dict[str, str] = field(default_factory=dict)

    @property
    def warning(self) -> list[str]:
        """One text, or none if all the rows are familiar."""
        if not self.columns:
            return []
        sentences = list(self.columns.values())[:_MOST_SENTENCES]
        if more := len(self.columns) - len(sentences):
            rows = counted(int(self.rows.sum()), "row")
            sentences.append(f"With {counted(more, 'more column')}, that makes {rows}.")
        return [" ".join([*sentences, _ADVICE])]


@dataclass(frozen=True, eq=False)
class Extent:
    """`bounds` has four rows: the lowest and highest values, then where their tails begin."""

    n_rows: int
    numbers: list[str]
    bounds: np.ndarray
    dates: list[str]  # those of `numbers` that are dates, in days
    levels: dict[str, list[str]]
    #: For each column of `levels`, the share of new rows that is expected to bring a new level.
    novelty: dict[str, float]

    @classmethod
    def of(cls, frame: pd.DataFrame, y: Any = None) -> Self:
        """Of typed columns. A date that `y` does not move with is left out: new rows come later."""
        kinds = {name: dtype.kind for name, dtype in zip(frame.columns, frame.dtypes, strict=True)}
        dates = [name for name in kinds if kinds[name] == "M" and _may_trend(frame[name], y)]
        numbers = [name for name in kinds if kinds[name] in "iuf"] + dates
        levels = {}
        novelty = {}
        for name in (name for name in kinds if kinds[name] == "O"):
            counts = level_counts(frame[name])
            counts.pop(GAP, None)
            if 0 < len(counts) <= MAX_LISTED_LEVELS:
                levels[name] = list(counts)
                # Good and Turing: new levels are about as frequent as those that were seen once.
                rare = sum(count for count in counts.values() if count == 1)
                if min(counts.values()) < _COMMON_LEVEL:
                    rare += 1
                novelty[name] = rare / len(frame)
        bounds = _bounds(_values(TypedRows(frame), numbers, dates))
        return cls(len(frame), numbers, bounds, dates, levels, novelty)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        fields: dict[str, Any] = stored | {"bounds": np.array(stored["bounds"], float)}
        return cls(**fields)

    def as_json(self) -> dict[str, Any]:
        bounds = self.bounds.astype(object)
        bounds[np.isnan(self.bounds)] = None
        return vars(self) | {"bounds": bounds.tolist()}

    def without(self, names: Collection[str]) -> Self:
        """In these columns, any new value is to be expected."""
        is_kept = np.array([name not in names for name in self.numbers], bool)
        return replace(
            self,
            numbers=[name for name in self.numbers if name not in names],
            bounds=self.bounds[:, is_kept],
            levels={name: levels for name, levels in self.levels.items() if name not in names},
        )

    def beyond(self, new: pd.DataFrame | TypedRows) -> Unfamiliar:
        """For new rows whose columns have the training rows' names and types."""
        new = new if isinstance(new, TypedRows) else TypedRows(new)
        found = [*self._out_of_range(new), *self._with_new_levels(new)]
        rows = np.zeros(new.shape[0], bool)
        sentences = {}
        for name, is_beyond, what in found:
            rows |= is_beyond
            count = int(is_beyond.sum())
            verb = "has" if count == 1 else "have"
            sentences[name] = f"{count:,} of {counted(len(rows), 'row')} {verb} {what}."
        return Unfamiliar(rows, sentences)

    def _out_of_range(self, table: TypedRows) -> list[tuple[str, np.ndarray, str]]:
        values = _values(table, self.numbers, self.dates)
        low, high = self.bounds[:2]
        rounding = 1e-6 * (high - low) + 1e-12 * np.abs(high)
        outside = (values < low - rounding) | (values > high + rounding)
        found = []
        for i in np.flatnonzero(outside.any(axis=0)):
            name = self.numbers[i]
            rows = np.flatnonzero(outside[:, i])
            excess = _excess(values[rows, i], *self.bounds[:, i])
            if name in self.dates:
                rows = rows[excess > _NEAR_FUTURE]
                excess = excess[excess > _NEAR_FUTURE]
            order = np.argsort(-excess)
            if count := self._count_surprising(excess[order], len(values)):
                is_beyond = np.zeros(len(values), bool)
                is_beyond[rows[order[:count]]] = True
                shown = low[i], high[i], values[rows[order[0]], i]
                first, last, example = (self._text(name, value) for value in shown)
                where = f"outside the training range, {first} to {last}, such as {example}"
                found.append((name, is_beyond, f"{quoted([name])} {where}"))
        return found

    def _count_surprising(self, excess: np.ndarray, n_new: int) -> int:
        """How many of the rows outside the range, furthest first, chance does not explain.

        If λ of the new rows are expected beyond a point that no training row reached, then c or
        more lie there with probability (λ / (1 + λ))^c.
        """
        usual = n_new / self.n_rows
        counts = np.arange(1, len(excess) + 1)
        # A training tail that is short by luck puts every row far out, so distance is not counted
        # anew for each row: in all it counts at most twice.
        powers = _TAIL_POWER * (2 - 1 / counts) / counts
        log_expected = np.log(usual) - powers * np.log1p(excess)
        log_chances = -np.logaddexp(0, -log_expected) * counts
        if log_chances.min(initial=0) > np.log(_CHANCE / len(self.numbers)):
            return 0
        count = int(np.flatnonzero(log_chances == log_chances.min())[-1]) + 1
        are_strays = len(excess) - count <= 1 + 4 * usual
        return max(count, int(np.sum(excess > 1))) if are_strays else len(excess)

    def _with_new_levels(self, table: TypedRows) -> list[tuple[str, np.ndarray, str]]:
        found = []
        gaps = gap_words(None)
        for name, levels in self.levels.items():
            codes, texts = table.labels(name)
            if {*levels, GAP}.issuperset(texts):
                continue
            is_new = level_positions(texts, [*levels, GAP], gaps) < 0
            rows = is_new[codes]
            if rows.any() and self._are_too_many(rows, self.novelty[name]):
                new = quoted([texts[code] for code in pd.unique(codes[rows])], 4)
                what = f"a new label in {quoted([name])}, counted as no known level: {new}"
                found.append((name, rows, what))
        return found

    def _are_too_many(self, is_new: np.ndarray, novelty: float) -> bool:
        # The share of rare levels is itself rough, and new rows of one level come together.
        return bool(is_new.mean() >= min(_STRAY_SHARE + 5 * novelty, (1 + novelty) / 2))

    def _text(self, name: str, value: float) -> str:
        return str(np.datetime64(int(value // 1), "D")) if name in self.dates else f"{value:.6g}"


def _values(table: TypedRows, names: list[str], dates: list[str]) -> np.ndarray:
    """Rows x names, where the dates come last."""
    values = table.numbers(names[: len(names) - len(dates)])
    if dates:
        values = np.column_stack([values, *map(table.days, dates)])
    return np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values


def _bounds(values: np.ndarray) -> np.ndarray:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    ordered = np.sort(values[:: len(values) // _SAMPLE_ROWS + 1], axis=0)  # NaN sorts last
    last = np.count_nonzero(~np.isnan(ordered), axis=0) - 1
    columns = np.arange(len(low))
    # In a column of few values, a tail reaches at least to the next one.
    least = np.maximum(_TAIL_SHARE * last, _TAIL_ROWS).astype(int)
    lower, upper = (np.clip((ordered == end).sum(axis=0), least, last) for end in (low, high))
    bounds = np.array([low, high, ordered[lower, columns], ordered[last - upper, columns]])
    # Rounded outwards, so that a saved model holds nobody's exact value here.
    with np.errstate(all="ignore"):
        step = 10 ** (np.floor(np.log10(high - low)) - 2)
        outwards = np.array([[-1], [1], [-1], [1]])
        rounded = outwards * np.ceil(np.round(outwards * bounds / step, 6)) * step + 0.0
    return np.where(np.isfinite(rounded), rounded, bounds)


def _excess(
    values: np.ndarray, low: float, high: float, inner_low: float, inner_high: float
) -> np.ndarray:
    """How far values lie outside the range, in tails: incomes thin out slowly, and ages end."""
    with np.errstate(all="ignore"):
        least = _TAIL_SHARE * (high - low) or abs(high) or 1.0
        above = (values - high) / max(high - inner_high, least)
        below = (low - values) / max(inner_low - low, least)
        # A price in thousands, or its logarithm, is close to the lowest price only by subtraction.
        by_ratio = np.log(low / values) / np.log(max(np.divide(inner_low, low), 2))
        return np.fmax(np.fmax(above, below), np.where((values > 0) & (low > 0), by_ratio, 0))


def _may_trend(dates: pd.Series, y: Any) -> bool:
    """Without a target for each row, that cannot be ruled out."""
    if y is None or np.shape(y)[:1] != (len(dates),) or np.size(y) != len(dates):
        return True
    target = pd.Series(np.ravel(y)).infer_objects()
    days = in_days(dates)
    known = np.flatnonzero(target.notna().to_numpy() & ~np.isnan(days))
    known = known[:: len(known) // _SAMPLE_ROWS + 1]
    return has_trend(days[known], target.to_numpy()[known], target.dtype.kind not in "biuf")
