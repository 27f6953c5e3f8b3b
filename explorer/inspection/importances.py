"""Permutation importance, by the table's own columns.

The shuffles are those of scikit-learn's `permutation_importance`. That function cannot move several
columns together, and it calls the model once for each shuffle, which is slow for a blend: each call
to its dozens of models costs a tenth of a second, however few the rows.
"""

import math
from collections.abc import Callable, Hashable
from numbers import Integral
from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted

from explorer.base.indexing import as_table, take_rows
from explorer.base.tables import in_training_order, unchecked_rows
from explorer.blends.base import Blend
from explorer.blends.leaderboard import NewRows
from explorer.blends.path import model_outputs
from explorer.blends.precomputed import Precomputed
from explorer.blends.scoring import ScoredRows
from explorer.reading.frames import is_frame, to_pandas
from explorer.utils.progress import Progress, silent

Table: TypeAlias = pd.DataFrame | np.ndarray

_BATCH_ROWS = 6_000
_MOST_ROWS = 2_000
_FEWEST_ROWS = 100
_CELLS_READ = 40_000_000  # in one shuffle of every column, each of which predicts all the rows


class UndefinedScore(ValueError):
    """The rows to shuffle have no score."""


def importance(
    model: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    scoring: str | Callable[..., float] | None = None,
    n_repeats: int = 5,
    max_rows: int | None = None,
    random_state: int | np.random.RandomState | None = 0,
    progress: Progress = silent,
) -> pd.DataFrame:
    """What a fitted model's score loses when each column of `X` is shuffled, the largest first.

    Parameters
    ----------
    model : estimator
        Any fitted classifier, regressor or pipeline that takes `X`.
    X, y : table and target
        Rows that the model has not seen. On its training rows, what it memorised counts too.
    scoring : str or callable, default=None
        A scikit-learn scorer. By default it is a blend's own `scoring`, and for other models the
        accuracy or the mean squared error.
    n_repeats : int, default=5
        How often each column is shuffled.
    max_rows : int, default=None
        Use at most this many rows, evenly spaced, to save time.
    random_state : int, default=0
    progress : callable
        Called with a fraction and a text as the work goes on.

    Returns
    -------
    DataFrame
        One row for each column of `X`, with the mean loss as `importance` and its standard
        `deviation` over the shuffles. A blend of precomputed predictions has one for each model.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, inspection, load_dataset
    >>> data = load_dataset("diabetes")
    >>> graph = FeatureGraphRegressor().fit(data.X[:300], data.y[:300])
    >>> sorted(inspection.importance(graph, data.X[300:], data.y[300:]).index[:2])
    ['bmi', 's5']
    """
    check_is_fitted(model)
    _check_count("n_repeats", n_repeats)
    if isinstance(model, Pipeline) and len(model) == 1:
        model = model[0]
    table, target = _rows_to_shuffle(X, y, max_rows)
    if _reads_predictions(model):
        table = in_training_order(model, table)
    names, groups = shuffled_together(model, table)
    orders = _row_orders(len(target), n_repeats, random_state)

    nothing_shuffled: tuple[list[int], np.ndarray] = ([], orders[0])
    trials = [nothing_shuffled] + [(group, order) for group in groups for order in orders]
    predicts_together = isinstance(model, Blend) and scoring is None
    batch_size = max(1, _BATCH_ROWS // len(target)) if predicts_together else 1
    scores: list[float] = []
    with unchecked_rows():  # A warning about odd rows would be repeated for each shuffle.
        for start in range(0, len(trials), batch_size):
            progress(start / len(trials), "Shuffling each column")
            tables = [_shuffled(table, *trial) for trial in trials[start : start + batch_size]]
            if predicts_together:
                scores += _blend_scores(model, tables, target)
            else:
                scores.append(_score(model, tables[0], target, scoring))
            if np.isnan(scores[0]):
                raise UndefinedScore(
                    "This metric is undefined on these rows, which may lack a class. "
                    "Choose another."
                )

    losses = scores[0] - np.reshape(scores[1:], (len(groups), n_repeats))
    found = pd.DataFrame(
        {"importance": losses.mean(axis=1), "deviation": losses.std(axis=1)},
        index=pd.Index(names, name="column", tupleize_cols=False),
    )
    return found.sort_values("importance", ascending=False, kind="stable")


def quick_limits(n_columns: int) -> tuple[int, int]:
    """A `max_rows` and an `n_repeats` under which one model's importance takes seconds."""
    max_rows = min(_MOST_ROWS, max(_FEWEST_ROWS, _CELLS_READ // n_columns**2))
    n_repeats = 5 if n_columns <= 100 else 2
    return max_rows, n_repeats


def shuffled_together(model: BaseEstimator, X: Table) -> tuple[list[Hashable], list[list[int]]]:
    """The name of each row of the result, and the positions of the columns that it stands for."""
    each_alone = [[position] for position in range(X.shape[1])]
    if _reads_predictions(model):
        places = model._models.columns
        if places is not None and X.ndim == 2:
            # One model's probabilities must go on adding up to 1.
            return list(model.voter_names_), places.tolist()
        if isinstance(X, np.ndarray):
            return list(model.voter_names_), each_alone
    if isinstance(X, pd.DataFrame):
        return list(X.columns), each_alone
    return [f"x{position + 1}" for position in range(X.shape[1])], each_alone


def _reads_predictions(model: BaseEstimator) -> bool:
    return isinstance(model, Blend) and isinstance(model._models, Precomputed)


def _check_count(name: str, value: int) -> None:
    if not isinstance(value, Integral) or value < 1:
        raise ValueError(f"{name} must be a whole number, 1 or more; got {value!r}.")


def _rows_to_shuffle(X: ArrayLike, y: ArrayLike, max_rows: int | None) -> tuple[Table, np.ndarray]:
    if issparse(X):
        raise ValueError("A sparse matrix cannot be shuffled by column. Pass X.toarray().")
    table = to_pandas(X) if is_frame(X) else np.asarray(as_table(X))
    if table.ndim < 2:
        raise ValueError(f"X must be a table of rows and columns; got shape {table.shape}.")
    target = np.asarray(y)
    check_consistent_length(table, target)
    if max_rows is not None:
        _check_count("max_rows", max_rows)
        spaced = slice(None, None, max(1, math.ceil(len(target) / max_rows)))
        table = take_rows(table, spaced)
        target = target[spaced]
    if len(target) < 2:
        raise ValueError(f"Shuffling needs 2 rows or more; got {len(target)}.")
    return table, target


def _row_orders(
    n_rows: int, n_repeats: int, random_state: int | np.random.RandomState | None
) -> list[np.ndarray]:
    """As in scikit-learn, each repeat shuffles the one before, and all columns share the orders."""
    rng = np.random.RandomState(check_random_state(random_state).randint(2**31))
    shuffle = np.arange(n_rows)
    order = np.arange(n_rows)
    orders = []
    for _ in range(n_repeats):
        rng.shuffle(shuffle)
        order = order[shuffle]
        orders.append(order)
    return orders


def _shuffled(X: Table, positions: list[int], order: np.ndarray) -> Table:
    """A copy in which the columns at these positions have their rows in this order."""
    table = X.copy()
    for position in positions:
        if isinstance(table, pd.DataFrame):
            table.isetitem(position, table.iloc[order, position].set_axis(table.index))
        else:
            table[:, position] = table[order, position]
    return table


def _score(
    model: BaseEstimator, X: Table, y: np.ndarray, scoring: str | Callable[..., float] | None
) -> float:
    if scoring is not None:
        return get_scorer(scoring)(model, X, y)
    if isinstance(model, Pipeline) and isinstance(model[-1], Blend):
        return model[-1].evaluate(model[:-1].transform(X), y)
    usual = "accuracy" if is_classifier(model) else "neg_mean_squared_error"
    return get_scorer(usual)(model, X, y)


def _blend_scores(blend: Blend, tables: list[Table], y: np.ndarray) -> list[float]:
    """`blend.evaluate` of each table, from one call to each of its models that has a weight."""
    if isinstance(tables[0], pd.DataFrame):
        stacked = pd.concat(tables, ignore_index=True)
    else:
        stacked = np.concatenate(tables)
    truth = blend._read_truth(y)
    outputs = np.split(model_outputs(blend, stacked, blend.weights_ != 0), len(tables))
    return [
        blend._score_on(NewRows(ScoredRows(truth, table), own_outputs))
        for table, own_outputs in zip(tables, outputs, strict=True)
    ]
