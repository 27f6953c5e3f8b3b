"""New rows in their training types, whose columns are read once for all who need them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explorer.reading.dates import in_days
from explorer.reading.levels import coded


class TypedRows:
    """For a few rows, taking a column out of a frame costs more than all that is done with it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.shape = frame.shape
        self._numbers: dict[tuple[str, ...], np.ndarray] = {}
        self._days: dict[str, np.ndarray] = {}
        self._labels: dict[str, tuple[np.ndarray, list[str]]] = {}

    def numbers(self, names: Sequence[str]) -> np.ndarray:
        """Rows x names, with NaN for a gap. The array is shared, so do not write to it."""
        key = tuple(names)
        if key not in self._numbers:
            is_whole = key == tuple(self.frame.columns.tolist())
            block = self.frame if is_whole else self.frame[list(names)]
            self._numbers[key] = block.to_numpy(float, na_value=np.nan)
        return self._numbers[key]

    def days(self, name: str) -> np.ndarray:
        if name not in self._days:
            self._days[name] = in_days(self.frame[name])
        return self._days[name]

    def labels(self, name: str) -> tuple[np.ndarray, list[str]]:
        """As `coded` gives them."""
        if name not in self._labels:
            self._labels[name] = coded(self.frame[name])
        return self._labels[name]
