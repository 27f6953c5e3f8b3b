"""Twins are rows with equal features. They may be copies of one record, or be equal by chance.

Shuffling each column within each class keeps the chance twins and breaks up the copies.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

_BLOCK_CELLS = 2**20
_FEWEST_DISTINCT = 20
_STANDARD_ERRORS = 3
_FEW_COPIES = 0.04  # of the rows
#: A value that fills more of the table than a fold does is a common value, and no record.
MOST_IN_A_GROUP = 0.2


@dataclass(frozen=True, eq=False)
class Twins:
    #: Equal for the rows that have equal features.
    codes: np.ndarray
    #: The share of the rows that have a twin, beyond the share that chance explains.
    excess: float
    #: The share that chance explains.
    by_chance: float = 0.0

    @property
    def move_scores(self) -> bool:
        """Where many rows are equal by chance, correlated columns explain a few more."""
        return self.excess >= _FEW_COPIES + min(self.by_chance, _FEW_COPIES)


def find_twins(X: Any, y: np.ndarray, has_classes: bool) -> Twins | None:
    """None unless clearly more rows repeat, target and all, than chance explains."""
    rng = np.random.default_rng(0)
    hashes = _combined(_cell_hashes(X), len(y))
    codes, distinct = pd.factorize(hashes)
    if len(distinct) == len(y) or len(distinct) < _FEWEST_DISTINCT:
        return None
    labels = pd.factorize(y)[0]
    target = pd.util.hash_array(labels)
    counts = _counts(hashes + target)
    if np.gcd.reduce(counts) > 1:  # The whole table was pasted several times.
        return Twins(codes, 1.0)

    if X.ndim == 1 or X.shape[1] == 1:
        # Shuffling a single column within classes changes nothing. Texts seldom repeat by chance.
        if has_classes and len(distinct) < len(y) / 4:
            return None
        alone_by_chance = len(y) if has_classes else _alone(rng.permutation(hashes) + target)
    else:
        strata = labels if has_classes else np.zeros(len(y), np.intp)
        shuffled = (_shuffled(block, strata, rng) for block in _cell_hashes(X))
        alone_by_chance = _alone(_combined(shuffled, len(y)) + target)
    lost = alone_by_chance - np.count_nonzero(counts == 1)
    # Rows find twins in pairs, which doubles the variance of a count.
    noise = np.sqrt(2 * min(alone_by_chance, len(y) - alone_by_chance))
    if lost <= _STANDARD_ERRORS * noise:
        return None
    return Twins(codes, lost / len(y), 1 - alone_by_chance / len(y))


def fresh_rows(codes: np.ndarray, rows: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A mask over `rows`: the first of each set of twins that has no row among those `seen`."""
    is_first = ~pd.Series(codes[rows]).duplicated().to_numpy()
    return is_first & ~np.isin(codes[rows], codes[seen])


def _counts(hashes: np.ndarray) -> np.ndarray:
    return np.bincount(pd.factorize(hashes)[0])


def _alone(hashes: np.ndarray) -> int:
    return int(np.count_nonzero(_counts(hashes) == 1))


def _shuffled(block: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for stratum in range(strata.max() + 1):
        inside = strata == stratum
        block[inside] = rng.permuted(block[inside], axis=0)
    return block


def _combined(blocks: Iterator[np.ndarray], n_rows: int) -> np.ndarray:
    """One hash for each row. Each column has a factor of its own, so that their order counts."""
    rng, total = np.random.default_rng(1), np.zeros(n_rows, np.uint64)
    for block in blocks:
        total += block @ (rng.integers(2**64, size=block.shape[1], dtype=np.uint64) | np.uint64(1))
    return total


def _cell_hashes(X: Any) -> Iterator[np.ndarray]:
    """A hash for each cell, some columns at a time."""
    if issparse(X):  # Two random projections stand for all the columns.
        X = X @ np.random.default_rng(2).normal(size=(X.shape[1], 2))
    if isinstance(X, pd.DataFrame):
        is_number = np.array([dtype.kind in "biuf" for dtype in X.dtypes], bool)
        for position in np.flatnonzero(~is_number):
            yield _text_hashes(X.iloc[:, position])
        X = X.loc[:, is_number].to_numpy(float, na_value=np.nan)
    cells = np.asarray(X).reshape(X.shape[0], -1)
    if cells.dtype.kind not in "biuf":
        yield from (_text_hashes(pd.Series(column)) for column in cells.T)
        return
    width = max(1, _BLOCK_CELLS // len(cells))
    for start in range(0, cells.shape[1], width):
        numbers = np.add(cells[:, start : start + width], 0.0, dtype=float, order="C")  # no −0
        yield pd.util.hash_array(numbers.ravel()).reshape(numbers.shape)


def _text_hashes(column: pd.Series) -> np.ndarray:
    # Cells such as lists cannot be hashed as they are.
    codes, _ = pd.factorize(column.map(str) if column.dtype == object else column)
    return pd.util.hash_array(codes)[:, None]
