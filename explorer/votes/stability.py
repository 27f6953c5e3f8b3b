"""How much a vote moves when one training row is left out, at every margin μ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from explorer.datasets.doubts import table_already_checked
from explorer.utils.progress import Progress, silent, stage
from explorer.votes.neighbours.baselines import TunedKNeighborsClassifier
from explorer.votes.voters.build import traits

_MAX_PROBES = 500


@dataclass(frozen=True)
class VoteChanges:
    """Arrays are margins x rows left out, unless noted."""

    mus: np.ndarray
    mu_max: float
    tuned: float  # the μ of the vote that was given
    errors: np.ndarray  # margins only: with every training row
    flipped: np.ndarray  # the share of predictions that change
    error_changes: np.ndarray
    weight_changes: np.ndarray  # the share of the weight that moves; NaN if the voters differ
    k: int
    knn_flipped: np.ndarray  # rows left out only


def vote_changes(
    vote: Any,
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    y_test: np.ndarray,
    max_refits: int,
    progress: Progress = silent,
) -> VoteChanges:
    """Refit ``vote``, fitted to X and y, and a tuned k-NN, without each of a sample of rows.

    μ and k stay fixed; a μ that a refit cannot reach is lowered to its μ_max.
    Give the rows as arrays.

    Returns
    -------
    VoteChanges
        `mus` holds about 35 margins. For each margin and each row left out, `flipped` is the share
        of test predictions that change, `error_changes` the change in test error, and
        `weight_changes` the share of the weight that moves (for k-NN and mixed voters; else NaN).
        `knn_flipped` is the share that change for the tuned k-NN.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import PMinCqClassifier, vote_changes
    >>> X, y = load_iris(return_X_y=True)
    >>> vote = PMinCqClassifier(n_voters=10).fit(X[::2], y[::2])
    >>> changes = vote_changes(vote, X[::2], y[::2], X[1::2], y[1::2], max_refits=3)
    >>> changes.flipped.shape == (len(changes.mus), 3)
    True
    """
    if vote._has_given_weights:
        raise ValueError(
            "Weights from with_weights cannot be refitted. Pass the function that made them as "
            "solver."
        )
    X_test, y_test = X_test[:_MAX_PROBES], np.asarray(y_test)[:_MAX_PROBES]
    mus = np.union1d(vote.mu_grid_[::3], [vote.mu_])
    _, classes, counts = np.unique(y, return_inverse=True, return_counts=True)
    shuffled = np.random.default_rng(vote.random_state).permutation(len(y))
    rows = [row for row in shuffled if counts[classes[row]] > 1][:max_refits]
    if not rows:
        raise ValueError("Every class has a single training row. Use more training rows.")
    knn = TunedKNeighborsClassifier(cv=vote.cv, random_state=vote.random_state).fit(X, y)
    k = min(int(knn.k_), len(y) - 1)
    knn_before = KNeighborsClassifier(k).fit(X, y).predict(X_test)
    template = clone(vote).set_params(mu=1e-12, cv=None)
    groups = vote._training.groups
    if vote.voters == "knn":
        template.set_params(n_voters=len(vote.voter_names_))

    labels, weights = _along_path(vote, X_test, mus)
    errors = (labels != y_test).mean(axis=1)
    changes = []
    knn_flipped = []
    for done, row in enumerate(rows):
        text = f"Leaving out row {done + 1} of {len(rows)}"
        kept = np.arange(len(y)) != row
        report = stage(progress, done / len(rows), (done + 1) / len(rows), text)
        report(0.0, text)
        own = None if groups is None else groups[kept]
        with table_already_checked():
            refit = template.fit(X[kept], y[kept], groups=own, progress=report)
        new_labels, new_weights = _along_path(refit, X_test, mus)
        moved = np.full(len(mus), np.nan)
        if traits(vote.voters).comparable and refit.voter_names_ == vote.voter_names_:
            moved = np.abs(new_weights - weights).sum(axis=1) / 2
        flipped = (new_labels != labels).mean(axis=1)
        wrong = (new_labels != y_test).mean(axis=1)
        changes.append((flipped, wrong - errors, moved))
        knn_after = KNeighborsClassifier(k).fit(X[kept], y[kept]).predict(X_test)
        knn_flipped.append((knn_after != knn_before).mean())
    flipped, error_changes, weight_changes = np.array(changes).transpose(1, 2, 0)
    return VoteChanges(
        mus=mus,
        mu_max=vote.mu_max_,
        tuned=vote.mu_,
        errors=errors,
        flipped=flipped,
        error_changes=error_changes,
        weight_changes=weight_changes,
        k=k,
        knn_flipped=np.array(knn_flipped),
    )


def _along_path(vote: Any, X: np.ndarray, mus: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels and weights at each μ. The weights grow with μ, so they are scaled to total 1."""
    reachable = np.minimum(mus, vote.mu_max_)
    weights = np.hstack([problem.path.weights(reachable) for problem in vote.problems_])
    labels = vote.classes_[vote.predict_path(X, reachable)]
    return labels, weights / np.abs(weights).sum(axis=1, keepdims=True)
