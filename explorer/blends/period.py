"""Weights for rows that are dated within the training period.

Folds in time weigh the models for later rows, and so favour those that carry a trend on. Between
known dates other models are far better: on share prices, the first weights erred 14 times as much.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from explorer.reading.typed_rows import TypedRows


@dataclass(frozen=True, eq=False)
class Period:
    """The times in `column` up to `last`, which for dates counts days."""

    column: str
    last: float

    def holds(self, rows: TypedRows) -> np.ndarray:
        """False for a row without a time."""
        return times_in(rows, self.column) <= self.last


@dataclass(frozen=True, eq=False)
class PeriodWeights:
    period: Period
    weights: np.ndarray
    intercept: np.ndarray
    #: From weighted sums to probabilities. None for numbers.
    calibration: Callable[[np.ndarray], np.ndarray] | None


def times_in(rows: TypedRows, column: str) -> np.ndarray:
    is_date = rows.frame[column].dtype.kind == "M"
    return rows.days(column) if is_date else rows.numbers([column])[:, 0]
