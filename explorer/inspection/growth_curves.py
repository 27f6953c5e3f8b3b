"""An ensemble's errors and margins against its number of voters."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.ensemble_rows import learned_from
from explorer.inspection.ensembles import Average, Ensemble, Round, read_ensemble
from explorer.inspection.margins import class_margins
from explorer.inspection.subject import Table

LabelledRows = tuple[Table, Table]
"""Features and their targets."""


def growth(
    model: BaseEstimator,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    train: LabelledRows | None = None,
) -> pd.DataFrame:
    """The errors of an ensemble's first voter, of its first two, and so on.

    An error is the share of wrong classes, or the mean squared error of numbers.

    Parameters
    ----------
    model : fitted forest, bagging or boosting from scikit-learn, or a Pipeline that ends in one
    X, y : optional
        Test rows. They give ``test_error``. If the voters are averaged, they also give
        ``voter_error``, the mean error of one voter alone, and for classes ``disagreement``, the
        share of rows on which two voters differ.
    train : (X, y), optional
        The rows that it learned from. They give ``training_error``, and for classes ``c_bound``
        and ``mean_margin``. If voters drew samples, ``out_of_bag_error`` judges each row by those
        that did not draw it, and ``left_out`` is the share that the newest one did not draw.

    Returns
    -------
    DataFrame, indexed by the number of voters from 1

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from explorer import inspection, load_dataset
    >>> data = load_dataset("moons")
    >>> forest = RandomForestClassifier(20, random_state=0).fit(data.X[::2], data.y[::2])
    >>> errors = inspection.growth(forest, data.X[1::2], data.y[1::2])["test_error"]
    >>> bool(errors[20] == (forest.predict(data.X[1::2]) != data.y[1::2]).mean())
    True
    """
    ensemble = read_ensemble(model)
    if X is None and y is None and train is None:
        raise ValueError("Give test rows as X and y, or the training rows as train=(X, y).")
    test = None if X is None and y is None else checked_rows(ensemble, (X, y), "y")
    if train is not None:
        train = checked_rows(ensemble, train, "train")
        # Other rows, or another order, would give a wrong out-of-bag error that looks right.
        has_samples = ensemble.draws(len(train[1])) is not None
        if has_samples and not learned_from(ensemble, *train):
            raise ValueError(
                "The ensemble's voters do not match the rows in train=. Give exactly the rows "
                "that it was fitted on, in the same order, or leave train= out."
            )
    return growth_table(ensemble, train, test)


def checked_rows(ensemble: Ensemble, rows: LabelledRows, name: str) -> LabelledRows:
    if not isinstance(rows, tuple | list) or len(rows) != 2 or any(part is None for part in rows):
        raise ValueError("Give both X and y." if name == "y" else f"{name} must be a pair: (X, y).")
    truth = ensemble.truth(rows[1])
    n_rows = np.shape(rows[0])[0]
    if len(truth) != n_rows:
        raise ValueError(f"{name} needs one target for each of {n_rows} rows; got {len(truth)}.")
    if ensemble.classes is not None and truth.min() < 0:
        unknown = np.ravel(np.asarray(rows[1])).tolist()[truth.argmin()]
        raise ValueError(
            f"{name} holds {unknown!r}, but the classes are {ensemble.classes.tolist()}."
        )
    return rows


def growth_table(
    ensemble: Ensemble, train: LabelledRows | None, test: LabelledRows | None
) -> pd.DataFrame:
    """`growth` for rows that are known to be right."""
    parts = []
    if train is not None:
        parts.append(pd.DataFrame(_on_training_rows(ensemble, *train)))
    if test is not None:
        parts.append(pd.DataFrame(_on_test_rows(ensemble, *test)))
    return pd.concat(parts, axis=1).set_axis(pd.RangeIndex(1, ensemble.n_voters + 1, name="voters"))


def share_margins(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The true class's share less the largest other share: from -1 to 1, and above 0 if right."""
    with_unknown_class = np.pad(scores, ((0, 0), (0, 1)))  # the position -1 has no share
    return class_margins(with_unknown_class[None], truth)[0]


def c_bound(margins: np.ndarray) -> float:
    """Cantelli's bound on the share of margins at or below 0. It needs a positive mean."""
    mean = margins.mean()
    return float(margins.var() / np.mean(margins**2)) if mean > 0 else 1.0


def _error(ensemble: Ensemble, predicted: np.ndarray, truth: np.ndarray) -> float:
    losses = (predicted - truth) ** 2 if ensemble.classes is None else predicted != truth
    return float(losses.mean()) if len(losses) else np.nan


def _on_training_rows(ensemble: Ensemble, X: ArrayLike, y: ArrayLike) -> Iterator[dict[str, float]]:
    truth = ensemble.truth(y)
    draws = ensemble.draws(len(truth))
    unseen_total = np.zeros(1)
    n_unseen = np.zeros(len(truth))
    for step in ensemble.rounds(X):
        row = {"training_error": _error(ensemble, step.predicted, truth)}
        if ensemble.classes is not None:
            margins = share_margins(step.scores, truth)
            row.update(c_bound=c_bound(margins), mean_margin=margins.mean())
        if draws is not None:
            is_unseen = next(draws) == 0
            unseen_total = unseen_total + step.voter * is_unseen[:, None]
            n_unseen += is_unseen
            judged = n_unseen > 0
            predicted = ensemble.winners(unseen_total[judged] / n_unseen[judged, None])
            row["out_of_bag_error"] = _error(ensemble, predicted, truth[judged])
            row["left_out"] = is_unseen.mean()
        yield row


def _on_test_rows(ensemble: Ensemble, X: ArrayLike, y: ArrayLike) -> Iterator[dict[str, float]]:
    truth = ensemble.truth(y)
    errors_alone = 0.0
    ballots = np.zeros(1)
    for n_voters, step in enumerate(ensemble.rounds(X), 1):
        row = {"test_error": _error(ensemble, step.predicted, truth)}
        if isinstance(ensemble, Average):
            errors_alone += _error(ensemble, ensemble.winners(step.voter), truth)
            row["voter_error"] = errors_alone / n_voters
            if ensemble.classes is not None:
                ballots = ballots + _ballot(step)
                row["disagreement"] = _disagreement(ballots, n_voters)
        yield row


def _ballot(step: Round) -> np.ndarray:
    return np.eye(step.voter.shape[1])[step.voter.argmax(axis=1)]


def _disagreement(ballots: np.ndarray, n_voters: int) -> float:
    """``ballots`` counts each row's voters for each class. One voter agrees with itself."""
    if n_voters == 1:
        return 0.0
    agreeing_pairs = (ballots * (ballots - 1)).sum(axis=1)
    return float(1 - agreeing_pairs.mean() / (n_voters * (n_voters - 1)))
