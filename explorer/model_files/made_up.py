"""Rows of nobody's that a model can read, for a default file to check itself on."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse

from explorer.base.rounding import to_three_digits
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.reading.cells import cell_text
from explorer.reading.frames import is_frame, to_pandas
from explorer.reading.rules import remember_spelling

N_ROWS = 16
_MOST_CODES = 50
_SENTENCES = ("It is not in the box, and I was told so.", "Thank you for all of this!", "")


def is_fitted_preprocessor(part: Any) -> bool:
    return isinstance(part, TablePreprocessor) and "levels_" in vars(part)


def typical_rows(preprocessor: TablePreprocessor) -> pd.DataFrame:
    """Rows that span each column's training range, or show each of its levels."""
    rng = np.random.default_rng(0)
    names = preprocessor.columns_
    n_rows = max([N_ROWS, *(len(levels) for levels, _ in preprocessor.levels_.values())])
    columns = {
        i: np.resize(np.array(levels, object), n_rows)
        for i, (levels, _) in preprocessor.levels_.items()
    }
    for place, i in enumerate(preprocessor.numeric_.tolist()):
        low, high = preprocessor.range_[:, place]
        columns[i] = values = rng.uniform(low, high, n_rows)
        if preprocessor.is_date_[place]:
            columns[i] = (86_400 * values).astype(np.int64).astype("datetime64[s]")
        elif preprocessor.is_boolean_[place]:
            columns[i] = values > 0.5
    texts = np.resize(np.array(_SENTENCES, object), n_rows)
    rows = pd.DataFrame({name: columns.get(i, texts) for i, name in enumerate(names)})
    remember_spelling(rows, preprocessor.spelling_)
    return rows


def tables_like(X: Any, held: set[str], typical: pd.DataFrame | None) -> Iterator[Any]:
    """Tables of X's kind and columns, to try in turn: models differ in what they refuse.

    Of X's own cells they show only those whose text is `held` by the model anyway. The first takes
    the columns that it can from `typical`.
    """
    if issparse(X):
        rng = np.random.default_rng(0)
        rows = type(X)((N_ROWS, X.shape[1]), dtype=X.dtype).tolil()
        rows[np.arange(N_ROWS)[:, None], rng.integers(X.shape[1], size=(N_ROWS, N_ROWS))] = 1
        yield rows.asformat(X.format)
        return
    frame = to_pandas(X) if is_frame(X) else pd.DataFrame(X.reshape(len(X), -1)).infer_objects()
    # `stranger` fills a column of which no text may be shown. With a `spread` of 0, each number is
    # its column's mean: probabilities must add up to 1, as their means do.
    for stranger, spread in (("?", 1.0), (None, 1.0), ("?", 0.0)):
        rng = np.random.default_rng(0)
        columns = [_column_like(cells, held, stranger, spread, rng) for _, cells in frame.items()]
        rows = pd.DataFrame(dict(enumerate(columns))).set_axis(frame.columns, axis=1)
        if typical is not None and stranger and spread and is_frame(X):
            shared = {name: typical[name][:N_ROWS] for name in typical if name in rows}
            yield _of_kind(rows.assign(**shared), X)
        yield _of_kind(rows, X)


def _of_kind(rows: pd.DataFrame, X: Any) -> Any:
    if isinstance(X, pd.DataFrame):
        return rows
    if is_frame(X):
        return type(X)(rows)
    dtype = X.dtype if X.dtype.kind in "biuf" else object
    return rows.to_numpy(dtype).reshape(N_ROWS, *X.shape[1:])


def _column_like(
    column: pd.Series, held: set[str], stranger: str | None, spread: float, rng: np.random.Generator
) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        dense = _column_like(column.sparse.to_dense(), held, stranger, spread, rng)
        return dense.astype(column.dtype)
    cells = column.dropna().reset_index(drop=True)
    kind = column.dtype.kind
    if kind == "b":
        return pd.Series(rng.random(N_ROWS) < 0.5, dtype=column.dtype)
    if kind in "iufMm":
        distinct = cells.unique()
        are_codes = len(distinct) <= _MOST_CODES and held.issuperset(map(cell_text, distinct))
        if not are_codes:
            return _in_the_middle(cells, spread, rng)
    texts = cells.map(cell_text).astype(object)
    known = cells[texts.isin(held) & ~texts.duplicated()]
    if len(known):
        # In the order of their texts, and not in that of the rows.
        known = known.iloc[np.argsort(texts[known.index].to_numpy())]
        drawn = known.iloc[rng.integers(len(known), size=N_ROWS)].reset_index(drop=True)
    else:
        drawn = pd.Series([stranger if len(cells) else None] * N_ROWS, dtype=object)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return drawn.astype("category").cat.remove_unused_categories()
    return drawn if len(known) or kind == "O" else drawn.astype(column.dtype)


def _in_the_middle(cells: pd.Series, spread: float, rng: np.random.Generator) -> pd.Series:
    """Numbers or moments around the mean. Three digits are too few for an identifier."""
    draws = spread * rng.uniform(-1, 1, N_ROWS)
    if cells.dtype.kind in "Mm":
        middle = cells.mean()
        reach = (cells.max() - cells.min()) / 4 + pd.Timedelta(days=1)
        moments = pd.Series([middle + draw * reach for draw in draws])
        return moments.dt.round("s").astype(cells.dtype)
    values = cells.to_numpy(float)
    values = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    reach = min(values.std(), values.mean() - values.min(), values.max() - values.mean())
    numbers = to_three_digits(values.mean() + draws * reach)
    return pd.Series(numbers if cells.dtype.kind == "f" else numbers.round()).astype(cells.dtype)
