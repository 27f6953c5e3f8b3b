"""A raw table as numbers, for the default models."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.base.indexing import take_rows
from explorer.blends.encoder import Encoder, LevelMeans, Texts, level_keys
from explorer.blends.pool_models import LARGE
from explorer.blends.rows import BlendRows
from explorer.blends.text import HashedTexts, TextScores, fit_text_scores
from explorer.datasets import make_preprocessor
from explorer.reading.limits import MAX_LEVELS

_MOST_REPEATS = 5  # on average
_SHRINKAGE = 5.0  # in rows, towards the mean of all levels
_INNER_FOLDS = 10
_TEXT_FOLDS = 5


def training_texts(training: BlendRows) -> Texts:
    names = () if training.typed is None else training.typed.texts
    return {name: HashedTexts.of(training.features[name]) for name in names}


def encode(training: BlendRows, rows: np.ndarray, texts: Texts) -> tuple[Encoder, BlendRows]:
    """An encoder fitted on `rows`, and those rows as numbers.

    Weights that are small counts become repeated rows, which every model can take. The rows are
    sorted, so that models which draw them at random do not depend on the order of the table.
    """
    weights = None if training.weights is None else training.weights[rows]
    # On a large table boosting stops early, judged on rows that must have no copies.
    most = min(_MOST_REPEATS * len(rows), LARGE)
    if weights is not None and not np.any(weights % 1) and weights.sum() <= most:
        rows = rows.repeat(weights.astype(int))
        weights = None
    preprocessor = make_preprocessor()
    table = take_rows(training.features, rows)
    if training.typed is None:
        table = preprocessor.fit(table).typed(table)
    else:
        table = preprocessor.fit_typed(training.typed, rows).typed(table)
    X, y = preprocessor.matrix(table), training.y[rows]
    order = np.lexsort([y, (X * np.random.default_rng(0).normal(size=X.shape[1])).sum(axis=1)])
    full = [i for i, (levels, _) in preprocessor.levels_.items() if len(levels) == MAX_LEVELS]
    found = [pair for i in full if (pair := _level_means(table, i, training, rows))]
    read = [_text_scores(name, texts[name].take(rows), training, rows, weights) for name in texts]
    encoder = Encoder(preprocessor, [one for one, _ in found], tuple(one for one, _ in read))
    return encoder, replace(
        training,
        X=np.hstack([X, *(unseen for _, unseen in [*found, *read])])[order],
        y=y[order],
        # The models' penalties are set for rows that weigh 1.
        weights=None if weights is None else weights[order] / weights.mean(),
        groups=None if training.groups is None else training.groups[rows[order]],
        rows=np.arange(len(rows)),
        typed=None,
    )


def _level_means(
    table: pd.DataFrame, column: int, training: BlendRows, rows: np.ndarray
) -> tuple[LevelMeans, np.ndarray] | None:
    """With each training row's value from other rows, lest the models learn to trust its own."""
    codes, keys = level_keys(table, column)
    codes, levels = pd.factorize(np.array(keys, object)[codes])
    if not MAX_LEVELS < len(levels) <= len(rows) / 2:
        return None
    truth = training.truth(rows)

    def means(kept: np.ndarray) -> np.ndarray:
        sums = np.zeros((len(levels) + 1, truth.shape[1]))
        np.add.at(sums, codes[kept], truth[kept] - truth[kept].mean(axis=0))
        return sums / (np.bincount(codes[kept], minlength=len(sums))[:, None] + _SHRINKAGE)

    fold = _dealt(_owners(training, rows), training) % _INNER_FOLDS
    unseen = np.empty(truth.shape)
    for index in np.unique(fold):
        unseen[fold == index] = means(fold != index)[codes[fold == index]]
    scale = np.sqrt(np.square(unseen).sum(axis=1).mean()) or 1.0
    return LevelMeans(column, list(levels), means(fold >= 0) / scale), unseen / scale


def _text_scores(
    name: str, texts: HashedTexts, training: BlendRows, rows: np.ndarray, weights: np.ndarray | None
) -> tuple[TextScores, np.ndarray]:
    owners = _owners(training, rows)
    folds = _dealt(owners, training) % _TEXT_FOLDS
    return fit_text_scores(name, texts, training.truth(rows), weights, owners, folds)


def _owners(training: BlendRows, rows: np.ndarray) -> np.ndarray:
    """Each row's group, or else its own number."""
    return rows if training.groups is None else pd.factorize(training.groups)[0][rows]


def _dealt(owners: np.ndarray, training: BlendRows) -> np.ndarray:
    return np.random.default_rng(training.seed).permutation(len(training.y))[owners]
