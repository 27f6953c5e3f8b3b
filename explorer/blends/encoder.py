"""New rows as numbers, for the default models. `encoding` fits this, with scikit-learn."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.datasets.fitted_preprocessor import FittedPreprocessor
from explorer.reading.cells import factorised, level_key, level_text
from explorer.reading.levels import level_positions

if TYPE_CHECKING:
    from explorer.blends.text import HashedTexts, TextScores

Texts = Mapping[str, "HashedTexts"]
"""By column. Hashing is slow and learns nothing, so all the folds' encoders share it."""


@dataclass(frozen=True, eq=False)
class LevelMeans:
    """The target's mean at each level of one column, centred and scaled. A new level gets 0."""

    column: int
    levels: list[str]
    means: np.ndarray  # (levels + 1, outputs)

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        codes, keys = level_keys(table, self.column)
        return self.means[level_positions(keys, self.levels, frozenset())[codes]]


@dataclass(frozen=True, eq=False)
class Encoder:
    """The preprocessor tells only the commonest levels apart, so `long_columns` add the rest."""

    preprocessor: FittedPreprocessor
    long_columns: list[LevelMeans]
    text_columns: tuple["TextScores", ...] = ()

    def hashed_texts(self, X: Any) -> Texts:
        if not self.text_columns:
            return {}
        rows = self.preprocessor.read(X).frame
        return {one.column: one.hashed(rows[one.column]) for one in self.text_columns}

    def transform(self, X: Any, texts: Texts) -> np.ndarray:
        if not (self.long_columns or self.text_columns):
            return self.preprocessor.matrix(X)
        rows = self.preprocessor.read(X)
        means = [one(rows.frame) for one in self.long_columns]
        scores = [one(texts[one.column]) for one in self.text_columns]
        return np.hstack([self.preprocessor.matrix(rows), *means, *scores])


def level_keys(table: pd.DataFrame, column: int) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the keys of the column's labels. The last key is a gap's."""
    codes, values = factorised(table.iloc[:, column])
    return codes, [*(level_key(level_text(value)) for value in values), ""]
