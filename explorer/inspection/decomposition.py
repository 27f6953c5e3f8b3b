"""Bias, variance and diversity: the parts of an ensemble's squared error.

With voters f_k, their mean f̄, and E the mean over training samples (Wood and others, 2023):

    E (f̄ − y)²  =  mean_k (E f_k − y)²  +  mean_k Var f_k  −  E mean_k (f_k − f̄)²
       error            bias                  variance              diversity

A boosted sum is no mean of good predictors, so it counts as one voter, with no diversity.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator

from explorer.base.foreign import nested_estimators, unwrap
from explorer.base.indexing import take_rows
from explorer.datasets import Dataset, split_rows
from explorer.inspection.ensemble_rows import fit_ensemble
from explorer.inspection.ensembles import Average, Ensemble, Round, read_ensemble, reader_for
from explorer.inspection.growth_curves import LabelledRows
from explorer.utils.progress import Progress, silent, stage

PARTS = ("error", "bias", "variance", "diversity")


def bias_variance(
    estimator: BaseEstimator,
    X: ArrayLike,
    y: ArrayLike,
    *,
    test: LabelledRows | None = None,
    n_refits: int = 20,
    sample_size: int | None = None,
    random_state: int = 0,
) -> pd.DataFrame:
    """Refit an ensemble on many samples, and split its error: bias + variance − diversity.

    The error is the mean squared error, or for classes the Brier score (from 0 to 1). The noise in
    the targets counts as bias. For bagging and forests, bias and variance are those of one voter.
    For boosting they are those of the whole sum, and the diversity is 0.

    Parameters
    ----------
    estimator : forest, bagging or boosting from scikit-learn, or a Pipeline that ends in one
        Copies of it are fitted, each with a seed of its own.
    X, y : the rows from which the samples are drawn
    test : (X, y), optional
        The rows on which the error is measured. By default, a third of X and y is set aside.
    n_refits : int
        The number of samples.
    sample_size : int, optional
        The rows in each, drawn without replacement; half of them by default. Samples share no row
        if there are enough. Otherwise they overlap, which hides some of the variance.
    random_state : int

    Returns
    -------
    DataFrame of error, bias, variance and diversity, indexed by the number of voters from 1

    Examples
    --------
    >>> from sklearn.ensemble import BaggingRegressor
    >>> from explorer import inspection, load_dataset
    >>> data = load_dataset("curve")
    >>> parts = inspection.bias_variance(BaggingRegressor(), data.X, data.y, n_refits=5)
    >>> bool(parts.loc[10, "diversity"] > parts.loc[1, "diversity"] == 0)
    True
    """
    reader_for(unwrap(estimator)[1])
    if test is None:
        (X, y), test = set_aside(estimator, X, y, random_state)
    elif not isinstance(test, tuple | list) or len(test) != 2:
        raise ValueError("test must be a pair: (X_test, y_test).")
    return decompose(refits(estimator, (X, y), n_refits, sample_size, random_state), test)


def set_aside(
    estimator: BaseEstimator, X: ArrayLike, y: ArrayLike, seed: int
) -> tuple[LabelledRows, LabelledRows]:
    """Two thirds of the rows, and the other third. Copies and a subject's rows stay together."""
    targets = _targets((X, y))
    if issparse(X):
        table = pd.DataFrame({"row": np.arange(len(targets))})
    else:
        table = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X).reset_index(drop=True)
    task = "classification" if is_classifier(estimator) else "regression"
    by = {"by": "random"} if issparse(X) else {}
    train, test = split_rows(Dataset(table, pd.Series(targets), task), 1 / 3, seed=seed, **by)
    return (take_rows(X, train), targets[train]), (take_rows(X, test), targets[test])


def refits(
    estimator: BaseEstimator,
    pool: LabelledRows,
    n_refits: int,
    sample_size: int | None,
    seed: int,
    progress: Progress = silent,
) -> Iterator[Ensemble]:
    """A copy of the estimator fitted on each sample of the pool."""
    targets = _targets(pool)
    size = max(len(targets) // 2, 2) if sample_size is None else sample_size
    if not isinstance(n_refits, int | np.integer) or n_refits < 2:
        raise ValueError(f"n_refits must be a whole number, at least 2; got {n_refits!r}.")
    if not isinstance(size, int | np.integer) or not 2 <= size <= len(targets):
        raise ValueError(f"sample_size must be from 2 to {len(targets)} rows; got {size!r}.")
    if any(
        isinstance(part, FrozenEstimator) and hasattr(part, "predict")
        for part in nested_estimators(estimator)
    ):
        raise ValueError("A frozen model cannot be refitted. Give the estimator inside it.")
    rng = np.random.default_rng(seed)
    labels = targets if is_classifier(estimator) else None
    for at, rows in enumerate(_samples(len(targets), size, n_refits, labels, rng)):
        # With one seed for all, a voter would draw the same positions in every sample.
        seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
        copy = clone(estimator).set_params(**dict.fromkeys(seeds, int(rng.integers(2**31))))
        text = f"Refitting on sample {at + 1} of {n_refits}"
        report = stage(progress, at / n_refits, (at + 1) / n_refits, text)
        report(0, text)
        yield read_ensemble(fit_ensemble(copy, take_rows(pool[0], rows), targets[rows], report))


def decompose(ensembles: Iterable[Ensemble], test: LabelledRows) -> pd.DataFrame:
    """The parts of the error, from one ensemble for each sample."""
    _targets(test)
    errors = []
    diversities = []
    mean_miss = np.zeros(1)
    squares = np.zeros(1)
    for n_seen, ensemble in enumerate(ensembles, 1):
        misses, error, diversity = _one_sample(ensemble, *test)
        errors.append(error)
        diversities.append(diversity)
        # Welford's update, so that only one sample's predictions are held at a time.
        change = misses - mean_miss
        mean_miss = mean_miss + change / n_seen
        squares = squares + _mean_product(change, misses - mean_miss)
    bias = _mean_product(mean_miss, mean_miss)
    variance = squares / n_seen
    voters = np.arange(1, len(bias) + 1)
    if isinstance(ensemble, Average):
        bias = bias.cumsum() / voters
        variance = variance.cumsum() / voters
    parts = [np.mean(errors, axis=0), bias, variance, np.mean(diversities, axis=0)]
    return pd.DataFrame(dict(zip(PARTS, parts, strict=True)), pd.Index(voters, name="voters"))


def every_round(ensemble: Ensemble, X: ArrayLike) -> Iterator[Round]:
    """As many rounds as were asked for. Boosting that stopped early stays as it ended."""
    n_asked = getattr(ensemble.model, "n_estimators", None) or ensemble.model.max_iter
    for step in islice(ensemble.rounds(X), n_asked):
        yield step
    for _ in range(n_asked - ensemble.n_voters):
        yield step


def _one_sample(
    ensemble: Ensemble, X: ArrayLike, y: ArrayLike
) -> tuple[np.ndarray, list[float], list[float]]:
    """By round: the voter's (or the boosted sum's) misses, the error, and the diversity."""
    truth = ensemble.truth(y)[:, None]
    scale = 1.0
    if ensemble.classes is not None:
        # A last column takes the classes that no sample has. Halving puts the score within 0 to 1.
        n_classes = len(ensemble.classes)
        truth = np.eye(n_classes + 1)[truth[:, 0]]
        scale = np.sqrt(0.5)

    def miss(scores: np.ndarray) -> np.ndarray:
        difference = -truth
        difference[:, : scores.shape[1]] += scores
        return scale * difference

    misses = []
    errors = []
    diversities = []
    spread = 0.0
    before = np.zeros(1)
    for n_voters, step in enumerate(every_round(ensemble, X), 1):
        whole = miss(ensemble.probabilities(step.scores, n_voters))
        own = miss(step.voter) if isinstance(ensemble, Average) else whole
        spread += float(_mean_product(own - before, own - whole))
        before = whole
        misses.append(own)
        errors.append(float(_mean_product(whole, whole)))
        diversities.append(spread / n_voters)
    return np.array(misses), errors, diversities


def _mean_product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Summed over the last axis, which holds the classes, and averaged over the rows."""
    return (first * second).sum(axis=-1).mean(axis=-1)


def _targets(rows: LabelledRows) -> np.ndarray:
    targets = np.ravel(np.asarray(rows[1]))
    n_rows = np.shape(rows[0])[0]
    if len(targets) != n_rows:
        raise ValueError(f"y needs one value for each of the {n_rows} rows; got {len(targets)}.")
    return targets


def _samples(
    n_rows: int, size: int, n_samples: int, labels: np.ndarray | None, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    if n_samples * size <= n_rows:
        drawn = list(rng.permutation(n_rows)[: n_samples * size].reshape(n_samples, size))
    else:
        drawn = [rng.choice(n_rows, size, replace=False) for _ in range(n_samples)]
    for rows in drawn:
        if labels is not None:  # every fit must know every class
            for label in np.setdiff1d(labels, labels[rows]):
                rows = np.append(rows, rng.choice(np.flatnonzero(labels == label)))
        yield rows
