"""Twins are rows with equal features. They may be copies of one record, or be equal by chance.

Shuffling each column within each class keeps the chance twins and breaks up the copies.

Rows count as copies if clearly more of them repeat than after shuffling: by 4% of the rows, or up
to 8% where chance makes many twins too, or by a fifth of one class.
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
_FEW_COPIES, _FEW_IN_A_CLASS = 0.04, 0.2  # of the rows
_MOST_SERIALS, _MOST_TRIED = 3, 60  # columns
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
    #: Whether they are enough to move a score, in the whole table or in one class.
    move_scores: bool = True


def find_twins(X: Any, y: np.ndarray, has_classes: bool) -> Twins | None:
    """None unless clearly more rows repeat, target and all, than chance explains."""
    if (twins := _twins(X, y, has_classes)) is not None:
        return twins
    # Copies of a record may each have a number or a time of loading of their own.
    rest = _without_serials(X)
    twins = None if rest is None else _twins(rest, y, has_classes)
    if twins is None:
        return None
    return twins if twins.move_scores and twins.by_chance < twins.excess / 10 else None


def _twins(X: Any, y: np.ndarray, has_classes: bool) -> Twins | None:
    rng = np.random.default_rng(0)
    hashes = _combined(_cell_hashes(X), len(y))
    codes, distinct = pd.factorize(hashes)
    if len(distinct) == len(y) or len(distinct) < _FEWEST_DISTINCT:
        return None
    labels = pd.factorize(y)[0]
    target = pd.util.hash_array(labels)
    sizes = _sizes(hashes + target)
    if np.gcd.reduce(sizes) > 1:  # The whole table was pasted several times.
        return Twins(codes, 1.0)

    strata = labels if has_classes else np.zeros(len(y), np.intp)
    if X.ndim > 1 and X.shape[1] > 1:
        blocks = (_shuffled(block, strata, rng) for block in _cell_hashes(X))
        shuffled_sizes = _sizes(_combined(blocks, len(y)) + target)
    elif len(distinct) < len(y) / 4:
        return None  # The only column is a category, and the target may simply follow it.
    elif has_classes:
        # Shuffling a single column within classes changes nothing. Texts seldom repeat by chance.
        shuffled_sizes = np.ones(len(y))
    else:
        shuffled_sizes = _sizes(rng.permutation(hashes) + target)

    # The whole table first, and then each class: a rare one may have been oversampled.
    n_rows, with_twin, by_chance = (
        np.append(marked.sum(), np.bincount(strata, marked))
        for marked in (np.ones(len(y)), sizes > 1, shuffled_sizes > 1)
    )
    # Rows find twins in pairs, which doubles the variance of a count.
    noise = np.sqrt(2 * np.minimum(by_chance, n_rows - by_chance))
    is_clear = with_twin - by_chance > _STANDARD_ERRORS * noise
    excess = (with_twin - by_chance) / n_rows
    chance = by_chance / n_rows
    # Where many rows are equal by chance, correlated columns explain a few more.
    few = np.append(_FEW_COPIES, np.full(len(n_rows) - 1, _FEW_IN_A_CLASS))
    is_many = is_clear & (excess >= few + np.minimum(chance, few))
    if not (is_clear[0] or is_many.any()):
        return None
    return Twins(codes, float(excess[0]), float(chance[0]), bool(is_many.any()))


def _without_serials(X: Any) -> Any:
    """X without its few columns of whole numbers, dates or words that never repeat, if any."""
    if not (isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2):
        return None
    frame = X if isinstance(X, pd.DataFrame) else pd.DataFrame(X, copy=False)
    is_float = np.array([dtype.kind == "f" for dtype in frame.dtypes], bool)
    first_rows = frame.iloc[:_FEWEST_DISTINCT].loc[:, is_float].to_numpy(float, na_value=np.nan)
    may_be = ~is_float
    may_be[is_float] = np.all(first_rows == np.round(first_rows), axis=0)
    if may_be.sum() > _MOST_TRIED:
        may_be[_MOST_TRIED // 2 : -_MOST_TRIED // 2] = False
    serials = [i for i in np.flatnonzero(may_be) if _never_repeats(frame.iloc[:, i])]
    if not 0 < len(serials) <= min(_MOST_SERIALS, X.shape[1] - 2):
        return None
    return frame.iloc[:, np.delete(np.arange(X.shape[1]), serials)]


def _never_repeats(column: pd.Series) -> bool:
    values = column.map(str) if column.dtype == object else column
    return values.iloc[:200].is_unique and values.is_unique


def fresh_rows(codes: np.ndarray, rows: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A mask over `rows`: the first of each set of twins that has no row among those `seen`."""
    is_first = ~pd.Series(codes[rows]).duplicated().to_numpy()
    return is_first & ~np.isin(codes[rows], codes[seen])


def _sizes(hashes: np.ndarray) -> np.ndarray:
    """For each row, how many have its hash."""
    codes = pd.factorize(hashes)[0]
    return np.bincount(codes)[codes]


def _shuffled(block: np.ndarray, strata: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    for stratum in range(strata.max() + 1):
        inside = strata == stratum
        block[inside] = rng.permuted(block[inside], axis=0)
    return block


def _combined(blocks: Iterator[np.ndarray], n_rows: int) -> np.ndarray:
    """One hash for each row. Each column has a factor of its own, so that their order counts."""
    rng = np.random.default_rng(1)
    total = np.zeros(n_rows, np.uint64)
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
