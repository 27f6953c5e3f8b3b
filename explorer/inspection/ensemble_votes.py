"""An ensemble as a weighted majority vote, in the form that P-MinCq and the bounds take."""

from itertools import islice

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.inspection.ensembles import (
    HISTOGRAM,
    AdaBoost,
    GradientBoosting,
    read_ensemble,
)


def voters_of(
    model: BaseEstimator,
    X: ArrayLike,
    *,
    n_voters: int | None = None,
    positive_class: object = None,
    out_of_bag: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """The outputs H of an ensemble's voters, from −1 to 1, and its own weights, which sum to 1.

    ``H @ weights`` is above 0 where the ensemble gives the positive class more than half its vote.

    Parameters
    ----------
    model : fitted forest, bagging or boosting for classes, or a Pipeline that ends in one
    X : rows as the model takes them
    n_voters : int, optional
        Take only the first so many.
    positive_class : optional
        The class that +1 stands for, against the rest; by default the last.
    out_of_bag : bool
        Says that X holds the training rows, in their order. A voter then gives 0 for those it drew.

    Examples
    --------
    >>> from sklearn.ensemble import AdaBoostClassifier
    >>> from explorer import inspection, load_dataset
    >>> data = load_dataset("moons")
    >>> model = AdaBoostClassifier(n_estimators=9).fit(data.X, data.y)
    >>> H, weights = inspection.voters_of(model, data.X)
    >>> bool(all((H @ weights > 0) == (model.predict(data.X) == "B")))
    True
    """
    ensemble = read_ensemble(model)
    if ensemble.classes is None:
        raise ValueError("A majority vote needs classes, and this ensemble predicts numbers.")
    classes = ensemble.classes.tolist()
    if positive_class is not None and positive_class not in classes:
        raise ValueError(f"positive_class must be one of {classes}; got {positive_class!r}.")
    if n_voters is not None and n_voters < 1:
        raise ValueError(f"n_voters must be at least 1; got {n_voters!r}.")
    positive = len(classes) - 1 if positive_class is None else classes.index(positive_class)
    if isinstance(ensemble, GradientBoosting):
        outputs, weights = _scaled_steps(ensemble, X, n_voters)
        outputs *= 1 if positive else -1
    else:
        rounds = islice(ensemble.rounds(X), n_voters)
        outputs = np.column_stack([2 * step.voter[:, positive] - 1 for step in rounds])
        weights = np.ones(outputs.shape[1])
        if isinstance(ensemble, AdaBoost):
            weights = ensemble.voter_weights[:n_voters]
    if out_of_bag:
        draws = ensemble.draws(len(outputs))
        if draws is None:
            raise ValueError("These voters drew no samples, so no row is out of bag.")
        counts = list(islice(draws, n_voters))
        if any(len(drawn) != len(outputs) for drawn in counts):
            raise ValueError("With out_of_bag=True, X must be the rows that it was fitted on.")
        outputs *= np.column_stack(counts) == 0
    return outputs, weights / weights.sum()


def _scaled_steps(
    ensemble: GradientBoosting, X: ArrayLike, n_voters: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each step's largest leaf is its weight. The first voter also holds the first guess."""
    model = ensemble.model
    if isinstance(model, HISTOGRAM) or model.init not in (None, "zero") or model.n_classes_ != 2:
        raise ValueError(
            "Gradient boosting is a weighted vote only for two classes, with its usual trees and "
            "first guess. Choose another method."
        )
    trees = model.estimators_[:n_voters, 0]
    rows = ensemble.plain_rows(X)
    steps = model.learning_rate * np.column_stack([tree.predict(rows) for tree in trees])
    leaves = [tree.tree_.value[tree.tree_.children_left < 0] for tree in trees]
    sizes = model.learning_rate * np.array([np.abs(values).max() for values in leaves])
    first_guess = ensemble.first_guess(X)[0, 0]
    steps[:, 0] += first_guess
    sizes[0] += abs(first_guess)
    return np.clip(steps / np.where(sizes > 0, sizes, 1), -1, 1), sizes
