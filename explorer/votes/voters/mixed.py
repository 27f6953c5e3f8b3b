"""The default blend of strong classifiers."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from explorer.base.logistic import logistic_regression
from explorer.utils.progress import Progress, stage
from explorer.votes.voters.base import BuiltVoters, Recipe, Union, VoterRows
from explorer.votes.voters.classifiers import ClassifierVoter
from explorer.votes.voters.ready import family_of
from explorer.votes.voters.refitted import voter_folds


def mixed_voters(X: ArrayLike, random_state: int | None = 0) -> list[tuple[str, Any]]:
    """The named, unfitted classifiers that `voters="mixed"` uses on the training rows `X`.

    `X` sets the scale of the SVMs' kernels and the largest neighbourhood.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import mixed_voters
    >>> voters = dict(mixed_voters(load_iris().data))
    >>> len(voters), voters["k-NN: k=3"]
    (14, KNeighborsClassifier(n_neighbors=3))
    """
    X = np.asarray(X, dtype=float)
    scale = 1 / (X.var(axis=0).sum() or 1.0)
    forest = {"n_estimators": 50, "oob_score": True, "random_state": random_state}
    return [
        *(
            (f"SVM: C={C:g}, γ×{factor:g}", SVC(C=C, gamma=factor * scale))
            for factor in (0.25, 1, 4)
            for C in (1, 10)
        ),
        *((f"logistic: C={C:g}", logistic_regression(C, max_iter=1000)) for C in (0.05, 1)),
        ("forest: random", RandomForestClassifier(**forest)),
        ("forest: extra", ExtraTreesClassifier(bootstrap=True, **forest)),
        *((f"k-NN: k={k}", KNeighborsClassifier(k)) for k in (1, 3, 7, 15) if 2 * k <= len(X)),
    ]


def build_mixed(training: VoterRows, recipe: Recipe, progress: Progress) -> BuiltVoters:
    training = training.numbered()
    fewest = min((len(fit) for fit, _ in voter_folds(training)), default=len(training.building))
    members = [
        (name, classifier)
        for name, classifier in mixed_voters(training.building_matrix(), training.seed)
        if getattr(classifier, "n_neighbors", 0) <= fewest
    ]
    # Rough costs, so that progress tells how long is left: an SVM's grows faster than the rest.
    costs = {"SVM": len(training.building) / 700, "forest": 1.0}
    ends = np.cumsum([0, *(costs.get(family_of(name, name), 0.2) for name, _ in members)])
    parts: list[BuiltVoters] = []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for member, (start, stop) in zip(
            members, pairwise((ends / ends[-1]).tolist()), strict=True
        ):
            parts.append(ClassifierVoter(*member, training, stage(progress, start, stop)))
    mixed = Union(parts)
    mixed.turn_into_arrays()
    return mixed
