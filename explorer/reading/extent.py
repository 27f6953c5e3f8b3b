"""What the training rows span, and the new rows that lie beyond it.

Some new rows always fall a little outside the training range, or bring one more rare level. A
column is therefore named only if chance does not explain what it holds.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from explorer.reading.cells import gap_words
from explorer.reading.dataset import quoted
from explorer.reading.dates import in_days
from explorer.reading.levels import GAP, coded, level_counts, level_positions
from explorer.reading.limits import MAX_LISTED_LEVELS
from explorer.reading.raw import counted

_CHANCE = 1e-5  # that rows like the training rows are named for their number alone
_STRAY_SHARE = 0.005  # of the new rows, which may be far out or new without a word
_TAIL_SHARE, _TAIL_ROWS = 0.05, 5
_FAR_TAILS, _FAR_SPAN = 3.0, 0.1
_ABSURD = 30.0  # times as far as is far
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
    """`bounds` has four rows: the lowest and highest values, then those that are far beyond."""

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
        dates = [name for name in kinds if kinds[name] == "M" and _has_trend(frame[name], y)]
        numbers = [name for name in kinds if kinds[name] in "iuf"] + dates
        levels, novelty = {}, {}
        for name in (name for name in kinds if kinds[name] == "O"):
            counts = level_counts(frame[name])
            counts.pop(GAP, None)
            if 0 < len(counts) <= MAX_LISTED_LEVELS:
                levels[name] = list(counts)
                # Good and Turing: new levels are about as frequent as those that were seen once.
                rare = sum(count for count in counts.values() if count == 1)
                novelty[name] = (rare + (min(counts.values()) < _COMMON_LEVEL)) / len(frame)
        bounds = _bounds(_values(frame, numbers, dates))
        return cls(len(frame), numbers, bounds, dates, levels, novelty)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls(**stored | {"bounds": np.array(stored["bounds"], float).reshape(4, -1)})

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"bounds": np.where(np.isnan(self.bounds), None, self.bounds).tolist()}

    def beyond(self, frame: pd.DataFrame) -> Unfamiliar:
        """For new rows whose columns have the training rows' names and types."""
        found = [*self._out_of_range(frame), *self._with_new_levels(frame)]
        rows, sentences = np.zeros(len(frame), bool), {}
        for name, is_beyond, what in found:
            rows |= is_beyond
            count = int(is_beyond.sum())
            verb = "has" if count == 1 else "have"
            sentences[name] = f"{count:,} of {counted(len(frame), 'row')} {verb} {what}."
        return Unfamiliar(rows, sentences)

    def _out_of_range(self, frame: pd.DataFrame) -> list[tuple[str, np.ndarray, str]]:
        values = _values(frame, self.numbers, self.dates)
        low, high, far_low, far_high = self.bounds
        rounding = 1e-6 * (high - low) + 1e-12 * np.abs(high)
        outside = (values < low - rounding) | (values > high + rounding)
        found = []
        for i in np.flatnonzero(outside.any(axis=0)):
            column, name = values[:, i], self.numbers[i]
            rows = outside[:, i] & ((column < far_low[i]) | (column > far_high[i]))
            reach = _ABSURD * max(low[i] - far_low[i], far_high[i] - high[i])
            # Like rows lie beyond an end as often as the most extreme of all rows is one of them.
            log_chance = outside[:, i].sum() * np.log(len(frame) / (len(frame) + self.n_rows))
            if log_chance < np.log(_CHANCE / len(self.numbers)) and name not in self.dates:
                rows = outside[:, i]
            elif rows.mean() < _STRAY_SHARE:
                rows &= (reach > 0) & ((column < low[i] - reach) | (column > high[i] + reach))
            if rows.any():
                furthest = column[rows][np.argmax(np.abs(column[rows] - low[i] / 2 - high[i] / 2))]
                first, last, example = (self._text(name, x) for x in (low[i], high[i], furthest))
                where = f"outside the training range, {first} to {last}, such as {example}"
                found.append((name, rows, f"{quoted([name])} {where}"))
        return found

    def _with_new_levels(self, frame: pd.DataFrame) -> list[tuple[str, np.ndarray, str]]:
        found, gaps = [], gap_words(None)
        for name, levels in self.levels.items():
            codes, texts = coded(frame[name])
            is_new = level_positions(texts, [*levels, GAP], gaps) < 0
            rows = is_new[codes]
            if rows.any() and self._are_too_many(rows, self.novelty[name]):
                new = quoted([texts[code] for code in pd.unique(codes[rows])], 4)
                found.append(
                    (name, rows, f"a level of {quoted([name])} that training lacked: {new}")
                )
        return found

    def _are_too_many(self, is_new: np.ndarray, novelty: float) -> bool:
        # The share of rare levels is itself rough, and new rows of one level come together.
        return bool(is_new.mean() >= min(_STRAY_SHARE + 5 * novelty, (1 + novelty) / 2))

    def _text(self, name: str, value: float) -> str:
        return str(np.datetime64(int(value // 1), "D")) if name in self.dates else f"{value:.6g}"


def _values(frame: pd.DataFrame, names: list[str], dates: list[str]) -> np.ndarray:
    """Rows x names, where the dates come last."""
    plain = names[: len(names) - len(dates)]
    block = frame if frame.columns.tolist() == plain else frame[plain]
    values = block.to_numpy(float, na_value=np.nan)
    if dates:
        values = np.column_stack([values, *(in_days(frame[name]) for name in dates)])
    return np.where(np.isfinite(values), values, np.nan)


def _bounds(values: np.ndarray) -> np.ndarray:
    """What is far depends on the tail: incomes thin out slowly, and ages end abruptly."""
    ordered, columns = np.sort(values, axis=0), np.arange(values.shape[1])  # NaN sorts last
    last = np.count_nonzero(~np.isnan(values), axis=0) - 1
    tail = np.minimum(np.maximum(_TAIL_SHARE * last, _TAIL_ROWS), last).astype(int)
    low, inner_low, inner_high, high = (ordered[i, columns] for i in (0, tail, last - tail, last))
    with np.errstate(all="ignore"):
        least = _FAR_SPAN * (high - low)
        far_low = low - np.maximum(_FAR_TAILS * (inner_low - low), least)
        far_high = high + np.maximum(_FAR_TAILS * (high - inner_high), least)
        # A price in thousands, or its logarithm, is close to the lowest price only by subtraction.
        by_ratio = low * np.minimum((low / inner_low) ** _FAR_TAILS, 0.1)
        far_low = np.where(low > 0.1 * least, np.maximum(far_low, by_ratio), far_low)
    bounds = np.array([low, high, far_low, far_high])
    return np.where(np.isfinite(bounds), bounds, np.nan)


def _has_trend(dates: pd.Series, y: Any) -> bool:
    if y is None or np.shape(y)[:1] != (len(dates),) or np.size(y) != len(dates):
        return True
    target = pd.Series(np.ravel(y)).infer_objects()
    if target.dtype.kind not in "biuf":
        target = pd.Series(pd.factorize(target)[0])
    pairs = pd.DataFrame({"date": in_days(dates), "y": target}).dropna()
    pairs = pairs.iloc[:: len(pairs) // _SAMPLE_ROWS + 1]
    correlation = abs(pairs.corr("spearman").to_numpy()[0, 1])
    return bool(correlation > max(0.1, 3.5 / np.sqrt(max(len(pairs), 1))) or correlation > 0.9)
