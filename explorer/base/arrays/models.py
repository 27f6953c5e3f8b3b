"""Fitted models that hold only arrays, with the methods that scikit-learn's predict by."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike

from explorer.base.arrays.functions import Function
from explorer.base.arrays.kernels import rbf_blocks

if TYPE_CHECKING:
    from sklearn.neighbors import NearestNeighbors


@dataclass(frozen=True, eq=False)
class ArrayRegressor:
    function: Function

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.function(np.asarray(X, dtype=float))[:, 0]


@dataclass(frozen=True, eq=False)
class ArrayClassifier:
    """`function` gives probabilities, or else logits: one for two classes, or one for each."""

    function: Function
    gives_logits: bool

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        scores = self.function(np.asarray(X, dtype=float))
        if not self.gives_logits:
            return scores
        # Classes x rows, since sums over a short last axis are slow.
        logits = np.vstack([np.zeros(len(scores)), scores.T]) if scores.shape[1] == 1 else scores.T
        logits = np.ascontiguousarray(logits)
        odds = np.exp(logits - logits.max(axis=0))
        return (odds / odds.sum(axis=0)).T


@dataclass(frozen=True, eq=False)
class SupportVectors:
    """An RBF SVM, laid out as in libsvm: a vector has a coefficient against each other class."""

    vectors: np.ndarray  # sorted by class
    counts: np.ndarray  # of each class's vectors
    gamma: float
    coefficients: np.ndarray  # (classes - 1, vectors)
    intercepts: np.ndarray  # one for each pair of classes

    decision_function_shape = "ovo"

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score for each pair of classes, as `SVC` gives it."""
        first, second = np.triu_indices(len(self.counts), 1)
        classes = [slice(*ends) for ends in pairwise([0, *np.cumsum(self.counts)])]
        duels = []
        for block in rbf_blocks(np.asarray(X, dtype=float), self.vectors, self.gamma):
            pulls = np.stack([block[:, own] @ self.coefficients[:, own].T for own in classes], 1)
            duels.append(pulls[:, first, second - 1] + pulls[:, second, first] + self.intercepts)
        return np.concatenate(duels)


@dataclass(frozen=True, eq=False)
class NearestRows:
    """The share of each class among the `k` nearest rows."""

    rows: np.ndarray
    codes: np.ndarray
    k: int

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        from sklearn.neighbors import NearestNeighbors  # The other models do without scikit-learn.

        if self not in _searches:
            _searches[self] = NearestNeighbors(n_neighbors=self.k).fit(self.rows)
        nearest = _searches[self].kneighbors(np.asarray(X, dtype=float), return_distance=False)
        return np.eye(self.codes.max() + 1)[self.codes[nearest]].mean(axis=1)


# Built when first needed, and kept beside the models so that none is saved. It is scikit-learn's
# search because rows at equal distance must fall as they did when the voter was weighed.
_searches: WeakKeyDictionary[NearestRows, "NearestNeighbors"] = WeakKeyDictionary()
