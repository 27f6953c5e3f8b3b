"""Scikit-learn's forests, bagging and boosting, read one voter at a time."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax
from sklearn import ensemble
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_is_fitted, validate_data

from explorer.base.foreign import unwrap

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BAGGING = (ensemble.BaggingClassifier, ensemble.BaggingRegressor)
ADABOOST = (ensemble.AdaBoostClassifier, ensemble.AdaBoostRegressor)
GRADIENT = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAM = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


@dataclass(frozen=True)
class Round:
    """An ensemble just after one more voter has joined it.

    ``voter`` and ``scores`` have a row for each row, and a column for each class or one for a
    number. A classifier's ``scores`` are shares that sum to 1, and ``predicted`` holds positions
    among its classes. A gradient-boosted ``voter`` is the step that it adds to the sum.
    """

    voter: np.ndarray
    scores: np.ndarray
    predicted: np.ndarray


class Ensemble(ABC):
    """A fitted ensemble, and the ``steps`` of a pipeline that rows pass on their way to it."""

    def __init__(self, model: BaseEstimator, steps: list[BaseEstimator]) -> None:
        self.model = model
        self.steps = steps
        self.classes: np.ndarray | None = model.classes_ if is_classifier(model) else None

    @property
    def n_voters(self) -> int:
        return len(self.model.estimators_)

    def features(self, X: ArrayLike) -> Any:
        """The rows as the ensemble itself takes them."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def truth(self, y: ArrayLike) -> np.ndarray:
        """Numbers as they are, and labels as positions among the classes: -1 for any other."""
        values = np.ravel(np.asarray(y))
        if self.classes is None:
            return values.astype(float)
        positions = {label: at for at, label in enumerate(self.classes.tolist())}
        return np.array([positions.get(label, -1) for label in values.tolist()], int)

    @abstractmethod
    def rounds(self, X: ArrayLike) -> Iterator[Round]:
        """What the first voter predicts for these rows, then the first two, and so on."""

    def probabilities(self, scores: np.ndarray, n_voters: int) -> np.ndarray:
        """A round's scores as what squared error should judge."""
        return scores

    def draws(self, n_rows: int) -> Iterator[np.ndarray] | None:
        """For each voter, how often it drew each training row. None if voters draw no samples."""
        return None

    def plain_rows(self, X: ArrayLike) -> Any:
        """An array or a sparse matrix, which is what the voters were fitted on."""
        return validate_data(
            self.model,
            self.features(X),
            reset=False,
            dtype=None,
            accept_sparse="csr",
            ensure_all_finite=False,
        )

    def winners(self, scores: np.ndarray) -> np.ndarray:
        return scores[:, 0] if self.classes is None else scores.argmax(axis=1)


class Average(Ensemble):
    """Bagging and forests: the mean of voters that were fitted apart from each other."""

    def rounds(self, X: ArrayLike) -> Iterator[Round]:
        rows = self.plain_rows(X)
        total = np.zeros(1)
        for at, member in enumerate(self.model.estimators_):
            voter = self._output(member, self.columns_of(at, rows))
            total = total + voter
            scores = total / (at + 1)
            yield Round(voter, scores, self.winners(scores))

    def columns_of(self, voter: int, rows: Any) -> Any:
        """Bagging may give a voter only some of the columns."""
        if isinstance(self.model, BAGGING):
            return rows[:, self.model.estimators_features_[voter]]
        return rows

    def draws(self, n_rows: int) -> Iterator[np.ndarray] | None:
        samples = self.model.estimators_samples_
        if len(samples) != self.n_voters:  # bagging forgets its earlier samples at a warm start
            return None
        if not self.model.bootstrap and len(samples[0]) == n_rows:
            return None
        return (np.bincount(sample, minlength=n_rows) for sample in samples)

    def _output(self, member: BaseEstimator, rows: Any) -> np.ndarray:
        if self.classes is None:
            return member.predict(rows).reshape(-1, 1)
        if not hasattr(member, "predict_proba"):
            return np.eye(len(self.classes))[member.predict(rows)]
        # A voter knows the classes by position, and its sample may have lacked some.
        shares = np.zeros((rows.shape[0], len(self.classes)))
        shares[:, member.classes_.astype(int)] = member.predict_proba(rows)
        return shares


class AdaBoost(Ensemble):
    """A weighted vote for classes, and a weighted median for numbers."""

    @property
    def voter_weights(self) -> np.ndarray:
        return self.model.estimator_weights_[: self.n_voters]

    def rounds(self, X: ArrayLike) -> Iterator[Round]:
        rows = self.plain_rows(X)
        outputs = (member.predict(rows) for member in self.model.estimators_)
        if self.classes is None:
            return self._medians(np.column_stack(list(outputs)))
        return self._votes(outputs, self.classes)

    def probabilities(self, scores: np.ndarray, n_voters: int) -> np.ndarray:
        """The probabilities that the exponential loss implies. Shares of the vote stay near ½."""
        if self.classes is None or self.model.estimator_errors_[0] == 0:
            return scores
        return softmax(scores * self.voter_weights[:n_voters].sum(), axis=1)

    def _votes(self, outputs: Iterator[np.ndarray], classes: np.ndarray) -> Iterator[Round]:
        # The sum is built as scikit-learn builds it, so that rounding settles a tie the same way.
        balance = np.zeros(1)
        total = np.zeros(1)
        weight_so_far = 0.0
        for weight, labels in zip(self.voter_weights, outputs, strict=True):
            voter = labels[:, None] == classes
            balance = balance + np.where(voter, weight, -1 / max(len(classes) - 1, 1) * weight)
            total = total + weight * voter
            weight_so_far += weight
            predicted = (balance / weight_so_far).argmax(axis=1)
            yield Round(voter.astype(float), total / weight_so_far, predicted)

    def _medians(self, outputs: np.ndarray) -> Iterator[Round]:
        """Sorts once. `staged_predict` would ask every voter again in every round."""
        order = np.argsort(outputs, axis=1)
        ranks = np.argsort(order, axis=1)
        in_order = np.take_along_axis(outputs, order, axis=1)
        rows = np.arange(len(outputs))
        weights = np.zeros(outputs.shape)
        for at, weight in enumerate(self.voter_weights):
            weights[rows, ranks[:, at]] = weight
            below = weights.cumsum(axis=1)
            median = in_order[rows, (below >= below[:, -1:] / 2).argmax(axis=1)]
            yield Round(outputs[:, [at]], median[:, None], median)


class GradientBoosting(Ensemble):
    """A first guess, and a sum of small steps. With several classes a step is a tree for each."""

    @property
    def n_voters(self) -> int:
        if isinstance(self.model, HISTOGRAM):
            return self.model.n_iter_
        return super().n_voters

    def rounds(self, X: ArrayLike) -> Iterator[Round]:
        before = self.first_guess(X)
        for total, scores in self._sums(self.features(X)):
            yield Round(total - before, scores, self._decide(total))
            before = total

    def first_guess(self, X: ArrayLike) -> np.ndarray:
        """The sum before any voter. The histogram kind hides it, so its first step includes it."""
        if isinstance(self.model, HISTOGRAM):
            return np.zeros(1)
        rows = self.plain_rows(X)
        step = np.column_stack([tree.predict(rows) for tree in self.model.estimators_[0]])
        total, _ = next(self._sums(self.features(X)))
        return total - self.model.learning_rate * step

    def _sums(self, rows: Any) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each round's sum of steps, and its scores."""
        if self.classes is None:
            for predicted in self.model.staged_predict(rows):
                yield predicted[:, None], predicted[:, None]
            return
        sums = self.model.staged_decision_function(rows)
        for total, shares in zip(sums, self.model.staged_predict_proba(rows), strict=True):
            yield total.reshape(len(shares), -1), shares

    def _decide(self, total: np.ndarray) -> np.ndarray:
        if self.classes is None or total.shape[1] > 1:
            return self.winners(total)
        # The two kinds give a tie to opposite classes.
        is_second = total > 0 if isinstance(self.model, HISTOGRAM) else total >= 0
        return is_second[:, 0].astype(int)


def reader_for(model: BaseEstimator) -> type[Ensemble]:
    """The class that reads this ensemble, which need not be fitted yet."""
    if isinstance(model, FORESTS + BAGGING):
        return Average
    if isinstance(model, ADABOOST):
        return AdaBoost
    if isinstance(model, GRADIENT + HISTOGRAM):
        return GradientBoosting
    raise TypeError(
        "This needs one of scikit-learn's forests, bagging, AdaBoost or gradient boosting, or a "
        f"Pipeline that ends in one; got {type(model).__name__}."
    )


def read_ensemble(model: BaseEstimator) -> Ensemble:
    """Look inside pipelines and searches for a fitted ensemble."""
    steps, last = unwrap(model)
    reader = reader_for(last)
    check_is_fitted(last)
    if getattr(last, "n_outputs_", 1) > 1:
        raise ValueError(f"This ensemble predicts {last.n_outputs_} targets. Fit one for each.")
    return reader(last, steps)
