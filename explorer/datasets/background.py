"""A summary of the training table, against which a prediction is explained.

It is a few made-up rows. Each column holds its own rounded quantiles, or its levels in their
shares. No row is anybody's, so a default model file may keep it.
"""

from dataclasses import dataclass
from math import prod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.reading.cells import cell_text, factorised, with_own_type
from explorer.reading.dates import in_days
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.free_text import holds_sentences
from explorer.reading.limits import MAX_LEVELS
from explorer.reading.roles import is_named_as_id, is_named_as_subject

N_ROWS = 16
_SAMPLE_CELLS = 200_000
_FEWEST_SAMPLED = 64
_MOST_SAMPLED = 2_000
_COMMON_ROWS = 5
_SECONDS_IN_A_DAY = 86_400


@dataclass(frozen=True, eq=False)
class Background:
    """Columns go by their position. `numbers` has them all, with dates in days."""

    numbers: np.ndarray
    dates: list[int]
    #: The columns that hold no numbers. None is a gap, and "" stands for any name or text.
    labels: dict[int, list[Any]]

    @classmethod
    def of(cls, X: Any) -> Self:
        """Of a frame or an array. Axes beyond the second are flattened."""
        rng = np.random.default_rng(0)
        if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
            numbers = X.reshape(len(X), -1).astype(float)
            return cls(_arranged(_quantiles(numbers), numbers, rng), [], {})
        frame = to_pandas(X) if is_frame(X) else pd.DataFrame(X.reshape(len(X), -1))
        frame = frame.copy(deep=False)
        frame.attrs = {}  # pandas would copy them for every column that it hands out
        is_plain = np.array([dtype.kind in "biuf" for dtype in frame.dtypes.tolist()], bool)
        numbers = np.full(frame.shape, np.nan)
        numbers[:, is_plain] = frame.loc[:, is_plain].to_numpy(float, na_value=np.nan)
        hours = {}
        levels = {}
        for position in np.flatnonzero(~is_plain).tolist():
            column = with_own_type(frame.iloc[:, position])
            if column.dtype.kind == "M":
                numbers[:, position], share_of_day = np.divmod(in_days(column), 1)
                hours[position] = np.floor(24 * _evenly_spaced(np.sort(share_of_day)))
            elif column.dtype.kind in "biuf":
                numbers[:, position] = column.to_numpy(float, na_value=np.nan)
            else:
                numbers[:, position], levels[position] = _coded(str(column.name), column)
        for position, name in enumerate(frame.columns.astype(str)):
            if position not in levels and (is_named_as_id(name) or is_named_as_subject(name)):
                numbers[:, position] = _rounded(numbers[:, position], np.abs(numbers[:, position]))
        quantiles = _quantiles(numbers)
        quantiles[:, list(levels)] = _evenly_spaced(np.sort(numbers[:, list(levels)], axis=0))
        summary = _arranged(quantiles, numbers, rng)
        labels = {
            position: [None if np.isnan(code) else own[int(code)] for code in summary[:, position]]
            for position, own in levels.items()
        }
        summary[:, list(levels)] = np.nan
        for position, own in hours.items():
            summary[:, position] += rng.permutation(np.nan_to_num(own)) / 24
        return cls(summary, list(hours), labels)

    @classmethod
    def of_means(cls, X: ArrayLike) -> Self:
        """One row, for probabilities that must go on adding up to 1."""
        return cls(np.asarray(X, dtype=float).mean(axis=0).reshape(1, -1), [], {})

    def frame(self) -> pd.DataFrame:
        rows = pd.DataFrame(self.numbers)
        for position in self.dates:
            rows[position] = pd.to_datetime((_SECONDS_IN_A_DAY * rows[position]).round(), unit="s")
        for position, labels in self.labels.items():
            rows[position] = pd.Series(labels, dtype=object)
        return rows


def sampled_rows(shape: tuple[int, ...]) -> np.ndarray:
    """The rows to summarise, so that a large table takes no longer than a small one."""
    most = int(np.clip(_SAMPLE_CELLS // max(prod(shape[1:]), 1), _FEWEST_SAMPLED, _MOST_SAMPLED))
    if shape[0] <= most:
        return np.arange(shape[0])
    return np.sort(np.random.default_rng(0).choice(shape[0], most, replace=False))


def _evenly_spaced(ordered: np.ndarray) -> np.ndarray:
    """The middle row of each of `N_ROWS` equal parts."""
    return ordered[(2 * np.arange(N_ROWS) + 1) * len(ordered) // (2 * N_ROWS)]


def _quantiles(numbers: np.ndarray) -> np.ndarray:
    """Gaps keep their share. A value stays exact only if many rows have it, as a code does."""
    ordered = np.sort(np.where(np.isfinite(numbers), numbers, np.nan), axis=0)
    values = _evenly_spaced(ordered)
    counts = np.array([(ordered == row).sum(axis=0) for row in values])
    spread = np.fmax.reduce(values) - np.fmin.reduce(values)
    rounded = _rounded(values, np.minimum(spread / 2, np.abs(values)))
    return np.where(counts >= max(_COMMON_ROWS, len(numbers) / N_ROWS), values, rounded)


def _rounded(values: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """To the second digit of `scales`. Whole numbers stay whole."""
    with np.errstate(all="ignore"):
        steps = 10 ** (np.floor(np.log10(scales)) - 1)
        steps = np.where(values % 1 == 0, np.maximum(steps, 1), steps)
        rounded = np.round(values / steps) * steps
    return np.where(np.isfinite(rounded), rounded, values)


def _arranged(quantiles: np.ndarray, numbers: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In an order that keeps the columns' rank correlations, so that the rows are plausible.

    Each row follows a random mixture of all the real rows' ranks: a Gaussian copula.
    """
    filled = np.where(np.isnan(numbers), np.inf, numbers)
    ranks = np.zeros(numbers.shape)
    for row in quantiles:
        ranks += filled > row
        ranks += filled >= row
    mixtures = rng.normal(size=(N_ROWS, len(numbers))) @ (ranks - ranks.mean(axis=0))
    return np.take_along_axis(quantiles, mixtures.argsort(axis=0).argsort(axis=0), axis=0)


def _coded(name: str, column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each row's position among the levels, NaN for a gap, and the levels, the commonest first."""
    codes, distinct = factorised(column)
    if len(distinct) > max(MAX_LEVELS, column.count() / 2) or holds_sentences(name, column):
        return np.zeros(len(column)), [""]
    levels = [
        level if isinstance(level, str | int | float) else cell_text(level)
        for level in distinct.tolist()
    ]
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    order = sorted(range(len(levels)), key=lambda code: (-counts[code], str(levels[code])))
    return np.append(np.argsort(order), np.nan)[codes], [levels[code] for code in order]
