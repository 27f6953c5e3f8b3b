"""Why a model gave a row its prediction: Shapley values, by the table's own columns."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from explorer.base.tables import unchecked_rows
from explorer.inspection.mixing import Mixer, as_dense, mixer_for
from explorer.inspection.shapley import MOST_EXACT_PLAYERS, Game, new_game
from explorer.utils.checks import listed
from explorer.utils.progress import Progress, silent

BASELINE = "baseline"
_STANDARD_ERRORS = 4
_BATCH_ROWS = 20_000
_BATCH_CELLS = 2_000_000


class _Duel(NamedTuple):
    """The game between a row and one background row, among the `players` in which they differ."""

    row: int
    other: int
    players: np.ndarray
    game: Game


def explain(
    model: BaseEstimator,
    X: ArrayLike,
    *,
    label: Hashable | None = None,
    background: ArrayLike | None = None,
    progress: Progress = silent,
) -> pd.DataFrame:
    """How far each column moves each row's prediction from the usual one.

    The values are exact for up to eight columns, and estimated for more. They describe the model,
    and not causes: columns that repeat each other share their effect.

    Parameters
    ----------
    model : estimator
        A fitted blend, vote or graph, also from a model file, or a pipeline that starts with
        `make_preprocessor()`. Any other classifier or regressor needs a `background`.
    X : table
        The rows to explain. Each takes up to a few thousand predictions.
    label : class, default=None
        The class whose probability is explained. By default it is a blend's `pos_label_`, the
        second of two classes, or else each row's predicted class.
    background : table, default=None
        The rows to compare with. By default they are the summary of its training rows that the
        model keeps. More than 100 rows are summarised in the same way.
    progress : callable
        Called with a fraction and a text as the work goes on.

    Returns
    -------
    DataFrame
        For each row, the `baseline`, which is the mean prediction on the background, and a value
        for each column. They add up to the row's prediction. `attrs["error"]` is how far any value
        may be from the exact one, and `attrs["labels"]` lists each row's class, if there is one.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, inspection, load_dataset
    >>> data = load_dataset("diabetes")
    >>> graph = FeatureGraphRegressor().fit(data.X, data.y)
    >>> reasons = inspection.explain(graph, data.X.head(2))
    >>> np.allclose(reasons.sum(axis=1), graph.predict(data.X.head(2)))
    True
    """
    check_is_fitted(model)
    table = as_dense(X)
    model.predict(table)  # for the model's own errors and warnings about these rows
    mixer = mixer_for(model, table, background)
    with unchecked_rows():
        labels = _labels(model, table, label)
        values, variances = _shapley_values(model, mixer, labels, progress)
    names = [f"{name} (column)" if name == BASELINE else name for name in mixer.names]
    found = pd.DataFrame(
        values,
        index=X.index if isinstance(X, pd.DataFrame | pd.Series) else None,
        columns=pd.Index([BASELINE, *names], tupleize_cols=False),
    )
    found.attrs["error"] = _STANDARD_ERRORS * float(np.sqrt(variances.max()))
    found.attrs["labels"] = None if labels is None else model.classes_[labels].tolist()
    return found


def main_reasons(explained: pd.DataFrame, count: int) -> pd.DataFrame:
    """Each row's `count` columns of largest effect: "reason 1", "effect 1", "reason 2", …"""
    effects = explained.to_numpy()[:, 1:]
    names = np.array([str(name) for name in explained.columns[1:]], object)
    ranked = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :count]
    columns = {}
    for rank, places in enumerate(ranked.T, 1):
        own = effects[np.arange(len(effects)), places]
        columns[f"reason {rank}"] = np.where(own == 0, "", names[places])
        columns[f"effect {rank}"] = own
    return pd.DataFrame(columns, index=explained.index)


def _labels(model: BaseEstimator, X: ArrayLike, label: Hashable | None) -> np.ndarray | None:
    """For each row, the position of the class to explain. None for a regressor."""
    if not hasattr(model, "classes_"):
        if label is not None:
            raise ValueError(f"A regressor has no classes, so it takes no label; got {label!r}.")
        return None
    classes = model.classes_.tolist()
    if label is None:
        label = getattr(model[-1] if isinstance(model, Pipeline) else model, "pos_label_", None)
    if label is None and len(classes) == 2:
        label = classes[1]
    if label is None:
        return pd.Index(classes).get_indexer(model.predict(X))
    if label not in classes:
        raise ValueError(f"label must be one of {listed(classes, 20)}; got {label!r}.")
    return np.full(np.shape(X)[0], classes.index(label))


def _shapley_values(
    model: BaseEstimator, mixer: Mixer, labels: np.ndarray | None, progress: Progress
) -> tuple[np.ndarray, np.ndarray]:
    """The baselines and the values, each a mean over the background, and the values' variances."""
    n_rows = len(mixer.cells) - mixer.n_background
    values = np.zeros((n_rows, 1 + len(mixer.players)))
    variances = np.zeros((n_rows, len(mixer.players)))
    size = int(np.clip(_BATCH_CELLS // mixer.cells.shape[1], 1, _BATCH_ROWS))
    for batch in _batches(mixer, size):
        progress(batch[0].row / n_rows, "Explaining the rows")
        sources = np.concatenate([_sources(mixer, duel) for duel in batch])
        starts = range(0, len(sources), size)
        answers = np.concatenate([_answers(model, mixer.table(sources[i:][:size])) for i in starts])
        ends = np.cumsum([len(duel.game.coalitions) for duel in batch])
        for duel, own in zip(batch, np.split(answers, ends[:-1]), strict=True):
            worth = own[:, 0 if labels is None else labels[duel.row]]
            shares, variance = duel.game.shares(worth)
            values[duel.row, 0] += worth[0]
            values[duel.row, 1 + duel.players] += shares
            variances[duel.row, duel.players] += variance
    # Where a column has no effect, its gains and losses cancel only up to rounding.
    values[np.abs(values) < 1e-13 * np.abs(values).max(axis=1, keepdims=True)] = 0
    return values / mixer.n_background, variances / mixer.n_background**2


def _batches(mixer: Mixer, size: int) -> Iterator[list[_Duel]]:
    """Games of about `size` coalitions in all. A row's games do not depend on the other rows."""
    is_exact = sum(map(bool, mixer.players)) <= MOST_EXACT_PLAYERS
    batch: list[_Duel] = []
    n_coalitions = 0
    for row, other in np.ndindex(mixer.differs.shape[:2]):
        players = np.flatnonzero(mixer.differs[row, other])
        batch.append(_Duel(row, other, players, new_game(len(players), is_exact, seed=other)))
        n_coalitions += len(batch[-1].game.coalitions)
        if n_coalitions >= size:
            yield batch
            batch = []
            n_coalitions = 0
    if batch:
        yield batch


def _sources(mixer: Mixer, duel: _Duel) -> np.ndarray:
    is_own = np.zeros((len(duel.game.coalitions), len(mixer.players)), bool)
    is_own[:, duel.players] = duel.game.coalitions
    return np.where(is_own[:, mixer.player_of_column], mixer.n_background + duel.row, duel.other)


def _answers(model: BaseEstimator, X: ArrayLike) -> np.ndarray:
    """Rows x 1, or rows x classes. Without probabilities, the predicted class has 1."""
    if not hasattr(model, "classes_"):
        return np.asarray(model.predict(X), dtype=float).reshape(-1, 1)
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))
    return 1.0 * (np.asarray(model.predict(X))[:, None] == model.classes_)
