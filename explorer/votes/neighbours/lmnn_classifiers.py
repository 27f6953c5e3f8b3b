"""k-NN under an LMNN metric, and the paper's combination of LMNN with P-MinCq."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted, check_X_y

from explorer.base.admission import new_numbers, training_numbers
from explorer.base.fitting import FitReport, fit_whole
from explorer.base.foreign import RequestsMetadata
from explorer.base.indexing import as_table
from explorer.base.labels import encode_labels, winners
from explorer.base.rows import examine_rows
from explorer.datasets.doubts import table_already_checked
from explorer.datasets.folding import TableFolds
from explorer.utils.checks import fixed_seed
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage
from explorer.votes.bounds.record import note_leak
from explorer.votes.classifier import PMinCqClassifier
from explorer.votes.neighbours.baselines import NeighbourRule, TunedRule
from explorer.votes.neighbours.lmnn import LMNN


class _LearnedRule(NeighbourRule):
    def __init__(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, progress: Progress
    ) -> None:
        codes = winners(signs[:, rows])
        self.lmnn = None  # A fold with one class has nothing to learn.
        if codes.min() < codes.max():
            self.lmnn = LMNN().fit(X[rows], codes, progress=progress)
        super().__init__(self.transform(X), rows, signs, max_k, "euclidean")

    def transform(self, X: np.ndarray) -> np.ndarray:
        return X if self.lmnn is None else X @ self.lmnn.components_.T

    def scores(self, X: np.ndarray) -> np.ndarray:
        return super().scores(self.transform(X))


class LMNNClassifier(TunedRule):
    """k-NN under the metric that `LMNN()` learns, with k chosen by cross-validation.

    Each fold learns its own metric, so `cv_error_` is an honest estimate. Parameters and attributes
    are those of `TunedKNeighborsClassifier`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import LMNNClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> LMNNClassifier(cv=2).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
    True
    """

    _rule: _LearnedRule

    def __init__(self, max_k: int = 10, cv: Any = 10, random_state: Any = 0) -> None:
        self.max_k = max_k
        self.cv = cv
        self.random_state = random_state

    def _make_rule(
        self, X: np.ndarray, rows: np.ndarray, signs: np.ndarray, max_k: int, progress: Progress
    ) -> NeighbourRule:
        return _LearnedRule(X, rows, signs, max_k, progress)


class LMNNPMinCqClassifier(ListsWhatToKeep, RequestsMetadata, ClassifierMixin, BaseEstimator):
    """P-MinCq under LMNN's metric if LMNN validates better than P-MinCq, else the Euclidean one.

    Parameters
    ----------
    vote : PMinCqClassifier, optional
        By default the paper's protocol: k = 1 … m − 1, the harmonic prior and its 14 values of μ.
    cv, random_state
        The folds that both methods are compared on. They replace those of `vote`.

    Attributes
    ----------
    lmnn_ : LMNNClassifier
    euclidean_vote_ : PMinCqClassifier
    uses_lmnn_ : bool
    vote_ : PMinCqClassifier
        The vote that predicts, fitted on mapped rows if `uses_lmnn_`.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer.votes import LMNNPMinCqClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> both = LMNNPMinCqClassifier(cv=2).fit(X[::2], y[::2])
    >>> both.uses_lmnn_ == (both.lmnn_.cv_error_ < both.euclidean_vote_.cv_error_)
    True
    """

    _kept = ("classes_", "vote_", "lmnn_", "uses_lmnn_")

    def __init__(self, vote: Any = None, cv: Any = 10, random_state: Any = 0) -> None:
        self.vote = vote
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, *, groups: Any = None, progress: Progress | None = None) -> Self:
        """Validate both methods, then fit the vote under the better metric."""
        return fit_whole(self, X, y, groups, progress)

    def _fit(self, given: Any, y: Any, groups: Any, progress: Progress | None) -> FitReport:
        X, typed = training_numbers(self, given, y)
        X, y = check_X_y(X, y, estimator=self)
        table = as_table(given)
        codes = encode_labels(y)[1]
        seed = fixed_seed(self.random_state)
        rows = examine_rows(self.cv, table, typed, codes, True, groups)
        cv = self.cv
        if rows.is_automatic and rows.dependence.is_beyond_twins:
            cv = TableFolds(rows.folds(self, X, np.arange(len(y)), seed) or [], rows.dependence)
        with table_already_checked():
            self._fit_parts(X, y, groups, {"cv": cv, "random_state": seed}, progress)
        self.classes_ = self.vote_.classes_
        return FitReport(rows)

    def _fit_parts(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: Any,
        folds: dict[str, Any],
        progress: Progress | None,
    ) -> None:
        paper = PMinCqClassifier(prior="harmonic", mu="paper", n_voters="all")
        vote = clone(paper if self.vote is None else self.vote).set_params(**folds)
        self.euclidean_vote_ = clone(vote).fit(
            X, y, groups=groups, progress=stage(progress, 0, 0.2)
        )
        self.lmnn_ = LMNNClassifier(**folds).fit(
            X, y, groups=groups, progress=stage(progress, 0.2, 0.8)
        )
        self.uses_lmnn_ = bool(self.lmnn_.cv_error_ < self.euclidean_vote_.cv_error_ - 1e-12)
        self.vote_ = self.euclidean_vote_
        if self.uses_lmnn_:
            self.vote_ = vote.fit(
                self.lmnn_._rule.transform(X), y, groups=groups, progress=stage(progress, 0.8, 1)
            )
            note_leak(self.vote_, "LMNN learned the metric from every row.")

    def decision_function(self, X: Any) -> np.ndarray:
        """As `PMinCqClassifier.decision_function`."""
        features = self._features(X)
        return self.vote_.decision_function(features)

    def predict(self, X: Any) -> np.ndarray:
        """As `PMinCqClassifier.predict`."""
        features = self._features(X)
        return self.vote_.predict(features)

    def predict_proba(self, X: Any) -> np.ndarray:
        """As `PMinCqClassifier.predict_proba`."""
        features = self._features(X)
        return self.vote_.predict_proba(features)

    def _features(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "classes_")
        features = new_numbers(self, X)
        return self.lmnn_._rule.transform(features) if self.uses_lmnn_ else features
