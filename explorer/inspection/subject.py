"""Finds our estimator in what a user passes, and checks the rows and the μ that come with it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from explorer.base.foreign import tags_of, unwrap
from explorer.blends.base import Blend
from explorer.graphs import FeatureGraphRegressor
from explorer.utils.shortening import shorten_all
from explorer.votes import LMNNPMinCqClassifier
from explorer.votes.bounds.fingerprint import refuse_edited
from explorer.votes.majority import MajorityVote

Table = Any
"""Rows as a user's model takes them: a frame of any library, an array, a sparse matrix, a list."""

KINDS: dict[str, type] = {
    "vote": MajorityVote,
    "blend": Blend,
    "feature graph": FeatureGraphRegressor,
}


@dataclass(frozen=True)
class Rows:
    """Rows as the estimator itself takes them, and the positions of their classes."""

    X: Table
    targets: np.ndarray


@dataclass(frozen=True)
class Subject:
    """A fitted estimator, and the ``steps`` that a user's rows take to reach it."""

    model: BaseEstimator
    kind: str
    steps: Sequence[BaseEstimator]

    @property
    def has_mu(self) -> bool:
        """False for a vote that P-MinCq did not weigh."""
        return self.kind != "vote" or self.model._has_mu

    def at_mu(self, mu: float) -> str:
        """The words that a title needs for it."""
        return f" at μ = {mu:.3g}" if self.has_mu else ""

    def features(self, X: Table) -> Table:
        for step in self.steps:
            X = step._features(X) if isinstance(step, LMNNPMinCqClassifier) else step.transform(X)
        return X

    def feature_names(self) -> list[str]:
        names = getattr(
            self.model, "feature_names_", getattr(self.model, "feature_names_in_", None)
        )
        if names is None:
            for step in self.steps:
                known = hasattr(step, "get_feature_names_out")
                names = step.get_feature_names_out(names) if known else None
        default = [f"x{at}" for at in range(self.model.n_features_in_)]
        return default if names is None else list(map(str, names))

    def problem(self, positive_class: object) -> tuple[int, str]:
        """Which of a vote's binary problems to draw, and the words that a title needs for it."""
        classes = self.model.classes_.tolist()
        if positive_class is not None and positive_class not in classes:
            raise ValueError(f"positive_class must be one of {classes}; got {positive_class!r}.")
        if len(classes) == 2:
            return 0, ""
        at = 0 if positive_class is None else classes.index(positive_class)
        return at, f", {shorten_all(classes, 20)[at]} against the rest"

    def codes(self, X: Table, y: ArrayLike | None) -> np.ndarray:
        """The position of each label among the model's classes."""
        labels = target_of(X, y).tolist()
        positions = {label: at for at, label in enumerate(self.model.classes_.tolist())}
        if unknown := [label for label in labels if label not in positions]:
            raise ValueError(f"y holds {unknown[0]!r}, but the classes are {list(positions)}.")
        return np.array([positions[label] for label in labels])

    def rows(self, X: Table, y: ArrayLike | None) -> Rows | None:
        """None if neither is given."""
        if X is None and y is None:
            return None
        codes = self.codes(X, y)
        return Rows(self.features(X), codes)

    def mus_if_any(self, mu: ArrayLike | None) -> np.ndarray | None:
        """`mus` of a vote or a blend. Any other model has none."""
        if self.kind in ("vote", "blend"):
            return self.mus(mu)
        if mu is not None:
            raise ValueError(f"A {self.kind} has no μ; leave mu out.")
        return None

    def mus(self, mu: ArrayLike | None) -> np.ndarray:
        """The values to draw, in rising order; by default the model's own."""
        if not self.model.mu_max_:
            raise ValueError("No model of this blend beats chance, so it has no weights to draw.")
        if mu is not None and not self.has_mu:
            raise ValueError("P-MinCq did not weigh this vote, so it has no μ. Leave mu out.")
        try:
            mus = np.unique(np.asarray(self.model.mu_ if mu is None else mu, dtype=float))
        except (TypeError, ValueError):
            raise ValueError(f"mu must be a number or a list of numbers; got {mu!r}.") from None
        most = self.model.mu_max_
        if not (mus.size and mus[0] > 0 and mus[-1] <= most * (1 + 1e-9)):
            raise ValueError(f"mu must be above 0 and at most μ_max = {most:.4g}; got {mu!r}.")
        return np.minimum(mus, most)


def subject_of(model: BaseEstimator, *kinds: str) -> Subject:
    """Look inside pipelines and searches for a fitted estimator of one of these `KINDS`."""
    steps, model = unwrap(model)
    if isinstance(model, LMNNPMinCqClassifier):
        check_is_fitted(model)
        steps.append(model)
        model = model.vote_
    for kind in kinds:
        if _is_a(kind, model):
            check_is_fitted(model)
            if kind == "vote":
                refuse_edited(model)
            return Subject(model, kind, steps)
    raise TypeError(
        f"This plot is of a fitted {' or '.join(kinds)}, or a Pipeline that ends in one; got "
        f"{type(model).__name__}."
    )


def _is_a(kind: str, model: BaseEstimator) -> bool:
    """Beside our own `KINDS`, a plot may take any "classifier" or any "regressor"."""
    if kind in KINDS:
        return isinstance(model, KINDS[kind])
    return tags_of(model).estimator_type == kind


def target_of(X: Table, y: ArrayLike | None) -> np.ndarray:
    if X is None or y is None:
        raise ValueError("Give both X and y.")
    target = np.ravel(np.asarray(y))
    n_rows = np.shape(X)[0]
    if len(target) != n_rows:
        raise ValueError(f"y needs one value for each of the {n_rows} rows; got {len(target)}.")
    return target
