"""Permutation importance, by the table's own columns.

The shuffles are those of scikit-learn's `permutation_importance`. That function cannot move several
columns together, and it calls the model once for each shuffle, which is slow on few rows. A model
of this package gets many shuffles in each call.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, check_consistent_length, check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted

from explorer.base.indexing import as_table, take_rows
from explorer.base.tables import in_training_order, unchecked_rows
from explorer.blends.base import Blend
from explorer.blends.precomputed import Precomputed
from explorer.blends.scoring import ScoredRows
from explorer.inspection.shuffles import Table, shuffled, shuffled_answers
from explorer.reading.frames import is_frame, to_pandas
from explorer.utils.progress import Progress, silent

Scoring = str | Callable[..., float] | None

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
    scoring: Scoring = None,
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

    scores: list[float] = []
    with unchecked_rows():  # A warning about odd rows would be repeated for each shuffle.
        progress(0, "Shuffling each column")
        for score in _scores(model, table, target, scoring, groups, orders):
            progress(len(scores) / (1 + len(groups) * n_repeats), "Shuffling each column")
            scores.append(score)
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
) -> np.ndarray:
    """As in scikit-learn, each repeat shuffles the one before, and all columns share the orders."""
    rng = np.random.RandomState(check_random_state(random_state).randint(2**31))
    shuffle = np.arange(n_rows)
    order = np.arange(n_rows)
    orders = []
    for _ in range(n_repeats):
        rng.shuffle(shuffle)
        order = order[shuffle]
        orders.append(order)
    return np.array(orders)


def _scores(
    model: BaseEstimator,
    table: Table,
    y: np.ndarray,
    scoring: Scoring,
    groups: list[list[int]],
    orders: np.ndarray,
) -> Iterator[float]:
    """The score of the table itself, and then of each group's shuffles."""
    steps = [step for _, step in model.steps] if isinstance(model, Pipeline) else [model]
    last = steps[-1]
    # Another package's step may compare a row with its neighbours, as a moving mean does.
    answers_each_row_alone = all(type(step).__module__.startswith("explorer.") for step in steps)

    def last_input(X: Table) -> Table:
        return X if last is model else model[:-1].transform(X)

    def tables() -> Iterator[Table]:
        yield table.copy()
        yield from (shuffled(table, group, order) for group in groups for order in orders)

    if scoring is None and isinstance(last, Blend):
        metric = last._metric
        if metric.reads_rows or not answers_each_row_alone:
            return (last.evaluate(last_input(X), y) for X in tables())
        rows = ScoredRows(last._read_truth(y))
        blended = shuffled_answers(lambda X: last._answers(last_input(X)), table, groups, orders)
        return (metric.score(rows, *last._decided(own)) for own in blended)

    usual = "accuracy" if is_classifier(model) else "neg_mean_squared_error"
    scorer = get_scorer(usual if scoring is None else scoring)
    method = _method_scored(scorer, model) if answers_each_row_alone else None
    if method is None:
        return (scorer(model, X, y) for X in tables())
    answers = shuffled_answers(getattr(model, method), table, groups, orders)
    return (scorer(_Answered(model, method, own), table, y) for own in answers)


def _method_scored(scorer: Callable[..., float], model: BaseEstimator) -> str | None:
    """The one method that a scorer from `make_scorer` calls. Any other may do what it likes."""
    methods = np.atleast_1d(getattr(scorer, "_response_method", [])).tolist()
    return next((method for method in methods if hasattr(model, method)), None)


class _Answered:
    """Stands in for a model before a scorer, with the `answers` of its `method` in hand."""

    def __init__(self, model: BaseEstimator, method: str, answers: np.ndarray) -> None:
        def answer(X: Any) -> np.ndarray:
            return answers

        answer.__name__ = method  # by which scikit-learn tells probabilities from other scores
        setattr(self, method, answer)
        self.classes_ = getattr(model, "classes_", None)
        self._model = model

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self._model)
