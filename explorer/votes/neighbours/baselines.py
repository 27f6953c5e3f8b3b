"""The paper's nearest-neighbour baselines, with k tuned from one sort of the distances."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from explorer.base.admission import new_numbers, training_numbers
from explorer.base.fitting import FitReport, fit_whole
from explorer.base.folds import fold_count, lacking_class_note, stratified_folds
from explorer.base.foreign import RequestsMetadata
from explorer.base.indexing import as_table
from explorer.base.labels import encode_labels, problem_signs, winners
from explorer.base.rows import examine_rows
from explorer.utils.checks import check_count, fixed_seed
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage
from explorer.votes.neighbours.counting import leave_out, neighbour_votes
from explorer.votes.neighbours.distances import TIE, Metric, Reference


class NeighbourRule:
    """The majority among the k nearest of `rows`, for each k up to `max_k`."""

    def __init__(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, metric: Metric
    ) -> None:
        self.reference = Reference(X, rows, metric)
        self.signs = signs[:, rows]
        self.max_k = max_k

    def scores(self, X: np.ndarray) -> np.ndarray:
        """Shape (n_problems, n_rows, max_k); the highest score wins."""
        return neighbour_votes(self.reference, self.signs, X, self.max_k, mean=True)[0]


class SymmetricRule(NeighbourRule):
    """The majority among a point's k neighbours and the rows that would count it among theirs.

    Each row votes once, and a neighbourhood includes every row that ties with its k-th.
    """

    def __init__(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, metric: Metric
    ) -> None:
        super().__init__(X, rows, signs, max_k, metric)
        self.radii = np.empty((len(rows), max_k))
        for block, distances in self.reference.blocks(X[rows]):
            leave_out(distances, rows[block], rows)
            self.radii[block] = self._radii(distances)

    def scores(self, X: np.ndarray) -> np.ndarray:
        scores = np.empty((len(self.signs), len(X), self.max_k))
        for block, distances in self.reference.blocks(X):
            own = self._radii(distances)
            for k in range(self.max_k):
                voting = (distances <= own[:, k, None]) | (distances <= self.radii[:, k])
                scores[:, block, k] = self.signs @ voting.T
        return scores

    def _radii(self, distances: np.ndarray) -> np.ndarray:
        closest = np.partition(distances, self.max_k - 1, axis=1)[:, : self.max_k]
        return np.sort(closest, axis=1) * (1 + TIE)


class TunedRule(ListsWhatToKeep, RequestsMetadata, ClassifierMixin, BaseEstimator):
    """Chooses the k of least mean error over the folds; the smallest, if several tie."""

    _kept = ("_rule", "classes_", "k_", "cv_errors_", "cv_error_")

    def _make_rule(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, progress: Progress
    ) -> NeighbourRule:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, *, groups: Any = None, progress: Progress | None = None) -> Self:
        """Tune k, then keep all the rows. `groups` go to `cv`."""
        return fit_whole(self, X, y, groups, progress)

    def _fit(self, X: Any, y: Any, groups: Any, progress: Progress | None) -> FitReport:
        given = as_table(X)
        X, typed = training_numbers(self, X, y)
        classes, codes = encode_labels(y)
        check_consistent_length(X, codes)
        rows = np.arange(len(X))
        signs = problem_signs(codes, len(classes))
        seed = fixed_seed(self.random_state)
        training = examine_rows(self.cv, given, typed, codes, True, groups)
        folds = training.folds(self, X, rows, seed)
        notes = [lacking_class_note(folds, classes, codes)]
        if folds is None:
            folds = list(
                stratified_folds(rows, codes, fold_count(self, needs_folds=False) or 0, seed)
            )
        max_k = min([check_count("max_k", self.max_k), *(len(fit) for fit, _ in folds)])

        errors = []
        for f, (fit, held) in enumerate(folds):
            report = stage(progress, f / (len(folds) + 1), (f + 1) / (len(folds) + 1))
            report(0, f"Tuning k: fold {f + 1} of {len(folds)}")
            scores = self._make_rule(X, fit, signs, max_k, report).scores(X[held])
            errors.append(np.mean(winners(scores) != codes[held, None], axis=0))
        if not folds:
            notes.append("There are too few rows to cross-validate k. It is set to 1.")
        cv_errors = np.mean(errors, axis=0) if folds else np.full(1, np.nan)
        k = int(np.argmin(cv_errors.round(12))) + 1

        report = stage(progress, len(folds) / (len(folds) + 1), 1)
        self._rule = self._make_rule(X, rows, signs, k, report)
        self.classes_ = classes
        self.k_ = k
        self.cv_errors_, self.cv_error_ = cv_errors, float(cv_errors[k - 1])
        return FitReport(training, notes)

    def predict(self, X: Any) -> np.ndarray:
        """The majority class. A tie goes to the first class."""
        check_is_fitted(self, "k_")
        X = new_numbers(self, X)
        return self.classes_[winners(self._rule.scores(X)[..., -1])]


class TunedKNeighborsClassifier(TunedRule):
    """k-NN with k chosen by cross-validation. Rows at equal distance share their places.

    Parameters
    ----------
    max_k : int, default=10
    metric, cv, random_state
        As in `PMinCqClassifier`; equal values give the same folds.

    Attributes
    ----------
    k_ : int
    cv_errors_ : ndarray
        The cross-validated error for k = 1, 2, …
    cv_error_ : float
        That of `k_`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import TunedKNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> knn = TunedKNeighborsClassifier(max_k=5).fit(X, y)
    >>> len(knn.cv_errors_), knn.cv_error_ < 0.05
    (5, True)
    """

    _rule_type = NeighbourRule

    def __init__(
        self, max_k: int = 10, metric: Metric = "euclidean", cv: Any = 10, random_state: Any = 0
    ) -> None:
        self.max_k = max_k
        self.metric = metric
        self.cv = cv
        self.random_state = random_state

    def _make_rule(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, progress: Progress
    ) -> NeighbourRule:
        return self._rule_type(X, rows, signs, max_k, self.metric)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.metric == "precomputed"
        tags.input_tags.positive_only = self.metric in ("precomputed", "chi2", "intersection")
        return tags


class SymmetricNeighborsClassifier(TunedKNeighborsClassifier):
    """Symmetric NN (Nock, Sebban and Bernard, 2003), with k chosen by cross-validation.

    A point's class is the majority among its k nearest rows and the rows that would have it among
    their own k nearest. Parameters and attributes are those of `TunedKNeighborsClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import SymmetricNeighborsClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> SymmetricNeighborsClassifier().fit(X, y).predict([[5.0, 3.4, 1.5, 0.2]])
    array([0])
    """

    _rule_type = SymmetricRule
