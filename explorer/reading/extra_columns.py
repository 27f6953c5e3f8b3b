"""Identifiers and dates that were set aside travel with X, so that `fit(data.X, data.y)` sees them.

They go in `X.attrs` as codes, never as the values themselves. Since rows may be dropped, shuffled
and numbered afresh on the way, hashes of a few features tell which row is which.
"""

import json
from base64 import b64decode, b64encode

import numpy as np
import pandas as pd

ATTRIBUTE = "explorer.aside"
_MOST_COLUMNS = 5
_WITNESSES = 3
_SAMPLE_ROWS = 1_000
_LEAST_REPEATING = 0.05  # of the rows


class LostRows(ValueError):
    """The rows no longer match those that were read. The message names the columns."""


def is_repeating_code(column: pd.Series, with_fractions: bool = False) -> bool:
    """Whether it holds words or whole numbers, of over two kinds, that recur in other rows."""
    if column.dtype.kind not in "iufO":
        return False
    must_be_whole = column.dtype.kind == "f" and not with_fractions
    if must_be_whole and np.any(column.to_numpy(float, na_value=np.nan) % 1 > 0):
        return False
    codes = pd.factorize(column)[0]
    sizes = np.bincount(codes[codes >= 0])
    return len(sizes) > 2 and bool(sizes[sizes > 1].sum() >= _LEAST_REPEATING * len(codes))


def remember_aside(X: pd.DataFrame, aside: pd.DataFrame) -> None:
    telling = [
        name
        for name, column in aside.items()
        if column.dtype.kind == "M" or is_repeating_code(column)
    ]
    if not telling:
        return
    telling = aside[telling].nunique().nlargest(_MOST_COLUMNS).index
    sample = X.iloc[:: len(X) // _SAMPLE_ROWS + 1, :100]
    witnesses = sample.nunique().nlargest(_WITNESSES).index
    stored = {
        "codes": {name: _text(_codes(aside[name])) for name in telling},
        "dates": [name for name in telling if aside[name].dtype.kind == "M"],
        "witnesses": {name: _text(_hashes(X[name])) for name in witnesses},
    }
    # As one string, since pandas deep-copies `attrs` for every column that it hands out.
    X.attrs[ATTRIBUTE] = json.dumps(stored)


def recall_aside(X: pd.DataFrame) -> pd.DataFrame:
    """For X's rows, stand-ins for those columns that repeat and sort as the real ones do."""
    if ATTRIBUTE not in X.attrs:
        return pd.DataFrame(index=range(len(X)))
    stored = json.loads(X.attrs[ATTRIBUTE])
    codes = pd.DataFrame({name: _array(text) for name, text in stored["codes"].items()})
    witnesses = {name: _array(text) for name, text in stored["witnesses"].items()}
    positions = _positions(X, witnesses, codes)
    if positions is None:
        raise LostRows(", ".join(map(repr, codes.columns)))
    aside = codes.iloc[positions].reset_index(drop=True)
    aside = aside.where(aside >= 0)
    for name in stored["dates"]:
        aside[name] = pd.to_datetime(aside[name], unit="s")
    return aside


def _positions(
    X: pd.DataFrame, witnesses: dict[str, np.ndarray], codes: pd.DataFrame
) -> np.ndarray | None:
    """Where each row of X was: by its index if a feature agrees, and else by its features."""
    unique_names = X.columns[~X.columns.duplicated(keep=False)]
    now = {name: _hashes(X[name]) for name in witnesses if name in unique_names}
    if X.index.dtype.kind in "iu" and X.index.min() >= 0 and X.index.max() < len(codes):
        index = X.index.to_numpy()
        # Filling a few gaps or mending a few cells leaves most of a column as it was.
        if any(_agree(witnesses[name][index], hashes) for name, hashes in now.items()):
            return index
    intact = [name for name in now if np.isin(now[name], witnesses[name]).all()]
    if not intact:
        return None
    keys = pd.MultiIndex.from_arrays([witnesses[name] for name in intact])
    first = np.flatnonzero(~keys.duplicated())

    def look_up(wanted: pd.MultiIndex) -> np.ndarray:
        return np.append(first, -1)[keys[first].get_indexer(wanted)]

    positions = look_up(pd.MultiIndex.from_arrays([now[name] for name in intact]))
    is_telling = np.mean(codes.to_numpy()[look_up(keys)] == codes.to_numpy()) >= 0.95
    return positions if is_telling and positions.min() >= 0 else None


def _agree(then: np.ndarray, now: np.ndarray) -> bool:
    """Whether the hashes match in far more rows than those of shuffled rows would."""
    by_chance = np.sum(pd.Series(then).value_counts(normalize=True) ** 2)
    return bool(np.mean(then == now) >= 1 - 0.2 * (1 - by_chance))


def _codes(column: pd.Series) -> np.ndarray:
    return pd.factorize(column, sort=column.dtype.kind != "O")[0]


def _hashes(column: pd.Series) -> np.ndarray:
    values = column.astype(float) if column.dtype.kind in "biuf" else column
    return pd.util.hash_pandas_object(values, index=False).to_numpy().astype("<i4")


def _text(values: np.ndarray) -> str:
    return b64encode(values.astype("<i4").tobytes()).decode()


def _array(text: str) -> np.ndarray:
    return np.frombuffer(b64decode(text), "<i4")
