"""Any scikit-learn scorer, applied to predictions that are already made.

What a scorer needs is found by calling it, never from its function's name.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning
from sklearn.metrics import average_precision_score, get_scorer, get_scorer_names

from explorer.base.indexing import take_rows
from explorer.blends.calibration import highest_class
from explorer.blends.evidence import BlendEvidence
from explorer.blends.formulas import LOG_LOSS, OF_CLASSES, OF_NUMBERS, RMSE, TINY, Outcomes
from explorer.blends.positive import scores_one_class, with_pos_label
from explorer.blends.rows import BlendRows
from explorer.blends.stand_ins import GivenClasses, GivenNumbers
from explorer.utils.checks import listed

_MEANS_OVER_CLASSES = ("_macro", "_ovr", "_ovo", "balanced_accuracy", "average_precision")
_WITH_A_MACRO_FORM = ("f1", "precision", "recall", "jaccard")
_FLOORS = (1e-3, 1e-6, 1e-9)  # as shares of the target's mean
_TRIAL_ROWS = 200


@dataclass(frozen=True, eq=False)
class ScoredRows:
    """What a scorer is told of some rows. Classes are given by their positions."""

    y: np.ndarray
    X: Any = None
    weights: np.ndarray | None = None
    #: Of the rows that were asked for, those that are scored.
    kept: np.ndarray | slice = field(default_factory=lambda: slice(None))


class Metric:
    """A score, the higher the better, of probabilities (rows x classes) or of numbers.

    `positive` is the positive class's position. `threshold` is a number, "auto" to tune it, or
    None for the most probable class. `least` is the lowest number that a blend may predict.
    """

    def __init__(
        self,
        scoring: Any,
        classes: np.ndarray | None,
        positive: int | None = None,
        threshold: float | str | None = None,
        least: float = -np.inf,
    ) -> None:
        self.scoring = scoring = _suited(scoring, classes, positive)
        self.classes = classes
        self.positive = positive
        self.threshold = threshold
        self.least = least
        self.name = scoring if isinstance(scoring, str) else _name_of(scoring)
        self._scorer = get_scorer(scoring)
        self.reads_rows = not type(self._scorer).__module__.startswith("sklearn.metrics")
        self.is_of_one_class = positive is not None and scores_one_class(scoring)
        self._takes_weights: bool | None = False if _declines_weights(self._scorer) else None
        formulas = OF_NUMBERS if classes is None else OF_CLASSES
        self._formula = formulas.get(scoring) if isinstance(scoring, str) else None
        self._labels = classes
        self._is_against_rest = False
        if classes is None:
            return
        is_named = isinstance(scoring, str)
        if self.is_of_one_class and (is_named or len(classes) > 2):
            self._labels = np.arange(2)
            self._is_against_rest = True
            self._scorer = with_pos_label(self._scorer, 1)
        elif self.is_of_one_class:
            self._scorer = with_pos_label(self._scorer, classes[positive])
        elif is_named and 1 not in classes.tolist():
            self._labels = np.arange(len(classes))  # Numbers are much quicker to count than text.

    @property
    def of_class(self) -> str:
        """Words to follow the name, such as " of 'fraud'", that say which class is scored."""
        if self.classes is not None and self.is_of_one_class:
            return f" of {self.classes.tolist()[self.positive]!r}"
        average = getattr(self.scoring, "_kwargs", {}).get("average")
        return f" ({average} mean of the classes)" if average else ""

    def __call__(
        self,
        answers: np.ndarray,
        evidence: BlendEvidence,
        inside: np.ndarray | slice = slice(None),
        predicted: np.ndarray | None = None,
    ) -> float:
        """The score of `answers` for the evidence's rows `inside`."""
        rows = self.rows_of(evidence, inside)
        predicted = None if predicted is None else predicted[rows.kept]
        return self.score(rows, answers[rows.kept], predicted)

    def rows_of(
        self, evidence: BlendEvidence, inside: np.ndarray | slice = slice(None)
    ) -> ScoredRows:
        places = np.arange(len(evidence.y))[inside]
        is_kept = ~np.isin(evidence.y, self._strays(evidence))
        is_weighted = evidence.weights is not None and self.takes_weights(evidence)
        if not is_weighted:
            is_kept &= evidence.is_typical
        kept = slice(None) if is_kept.all() else is_kept[places]
        places = places[kept]
        weights = evidence.weights[places] if is_weighted and evidence.weights is not None else None
        return ScoredRows(evidence.y[places], self._table(evidence, places), weights, kept)

    def score(
        self, rows: ScoredRows, answers: np.ndarray, predicted: np.ndarray | None = None
    ) -> float:
        """NaN where it is undefined. `predicted` is by default the most probable class."""
        if self._formula is not None:
            score = self._formula.whole(self._outcomes(rows, answers, predicted))
            if not np.isnan(score) or np.isnan(answers).any():
                return score
        if self.classes is None:
            if answers.min() >= self.least:
                return self._of_numbers(rows, answers)
            own = self.or_nan(rows, answers)
            return own if np.isfinite(own) else self._of_numbers(rows, self.floored(answers))
        predicted = answers.argmax(axis=1) if predicted is None else predicted
        model, y = self._stand_in(rows, answers, predicted)
        try:
            return self._ask(model, model.classes_[y], rows.weights)
        except ValueError:
            if len(np.unique(y)) == len(model.classes_) or model.was_asked_for_classes:
                raise
        return self._on_classes_present(model, y, rows.weights)

    def without_each(
        self,
        rows: ScoredRows,
        answers: np.ndarray,
        predicted: np.ndarray | None,
        blocks: np.ndarray,
        n_blocks: int,
    ) -> np.ndarray:
        """The `score` without each block of the rows, where a formula gives it. Else it is NaN."""
        if self._formula is None:
            return np.full(n_blocks, np.nan)
        with np.errstate(divide="ignore", invalid="ignore"):
            return self._formula.without_each(
                self._outcomes(rows, answers, predicted), blocks, n_blocks
            )

    def with_factors(
        self, rows: ScoredRows, probabilities: np.ndarray, factors: np.ndarray
    ) -> np.ndarray:
        """For each row of `factors`, the score of predicting the highest probability x factor."""
        outcomes = self._outcomes(rows, probabilities, None)
        scores = None if self._formula is None else self._formula.with_factors(outcomes, factors)
        if scores is not None:
            return scores
        choices = (highest_class(probabilities * own) for own in factors)
        return np.array([self.score(rows, probabilities, predicted) for predicted in choices])

    def or_nan(self, rows: ScoredRows, numbers: np.ndarray) -> float:
        """The score of numbers that the scorer may refuse."""
        try:
            return self._of_numbers(rows, numbers)
        except ValueError:
            return np.nan

    def floored(self, answers: np.ndarray) -> np.ndarray:
        return np.maximum(answers, self.least) if self.classes is None else answers

    def find_least(self, evidence: BlendEvidence, predictions: np.ndarray) -> float:
        """No limit, unless the scorer refuses negative predictions, as one of logarithms does.

        It is then the lowest target. If that is refused too, as 0 is by a deviance, it is the
        small positive number under which `predictions` score best.
        """
        rows = self.rows_of(evidence)
        lowest = evidence.y.min()
        harmless = self._harmless(rows.y)
        negative = harmless - 2 * np.abs(harmless).max() - 2
        if np.isfinite(self.or_nan(rows, negative)) or np.isnan(self.or_nan(rows, harmless)):
            return -np.inf
        if np.isfinite(self.or_nan(rows, np.append(lowest, harmless[1:]))):
            return float(lowest)
        floors = np.abs(rows.y).mean() * np.array(_FLOORS)
        scores = [self.or_nan(rows, np.maximum(predictions[rows.kept], f)) for f in floors]
        return float(floors[np.argmax(scores)])

    def asks_for_classes(self, evidence: BlendEvidence) -> bool:
        """Whether it scores `predict`, and not only `predict_proba`."""
        if self.scoring == LOG_LOSS:
            return False
        rows = self.rows_of(evidence)
        model, y = self._stand_in(rows, self._harmless(rows.y), rows.y)
        try:
            self._ask(model, model.classes_[y], rows.weights)
        except ValueError:
            if len(np.unique(y)) == len(model.classes_):
                raise
        return model.was_asked_for_classes

    def takes_weights(self, evidence: BlendEvidence) -> bool:
        if self._takes_weights is None:
            places = _trial_rows(evidence.y, np.arange(len(evidence.y)), self.classes)
            y, X = evidence.y[places], self._table(evidence, places)
            plain = self.score(ScoredRows(y, X), self._harmless(y))
            try:
                weighted = self.score(ScoredRows(y, X, np.ones(len(y))), self._harmless(y))
                self._takes_weights = bool(np.isnan(plain) or not np.isnan(weighted))
            except (TypeError, ValueError):
                self._takes_weights = False
        return self._takes_weights

    def notes(self, evidence: BlendEvidence) -> Iterator[str]:
        """Warnings about the rows that the score does not count as they were given."""
        wants_weights = evidence.is_weighted and not _declines_weights(self._scorer)
        if wants_weights and not self.takes_weights(evidence):
            yield f"The scorer {self.name} takes no sample_weight, so it counts rows equally."
        if self.classes is not None:
            strays = self._strays(evidence)
            if len(strays):
                yield (
                    f"The score {self.name} is a mean over the classes. It leaves out those with "
                    f"only one row to score: {listed(self.classes[strays].tolist())}."
                )

    def try_out(self, training: BlendRows, held_out: np.ndarray) -> None:
        """Fail now, and not once the models are fitted, if the rows `held_out` cannot be scored."""
        places = _trial_rows(training.y, held_out, self.classes)
        y = training.y[places]
        X = take_rows(training.X, places) if self.reads_rows else None
        try:
            score = self.score(ScoredRows(y, X), self._harmless(y))
        except (AttributeError, ValueError) as error:
            raise ValueError(f"scoring={self.name!r} does not suit this target: {error}") from error
        if self.classes is None:
            return
        absent = np.setdiff1d(np.arange(len(self.classes)), y)
        if len(absent) and (np.isnan(score) or (self.is_of_one_class and self.positive in absent)):
            raise ValueError(
                f"scoring={self.name!r} is undefined here: the folds hold out no row of "
                f"{listed(self.classes[absent].tolist())}. Choose other folds, or another scorer."
            )

    def _strays(self, evidence: BlendEvidence) -> np.ndarray:
        """Classes of one row. No model can find it, yet it would count as a whole class."""
        is_mean = isinstance(self.scoring, str) and self.scoring.endswith(_MEANS_OVER_CLASSES)
        if self.classes is None or not is_mean or self.is_of_one_class:
            return np.empty(0, int)
        counts = np.bincount(evidence.y)
        return np.flatnonzero((counts == 1) & (np.count_nonzero(counts > 1) >= 2))

    def _harmless(self, y: np.ndarray) -> np.ndarray:
        """Good answers that are not at the edge of what any scorer takes."""
        if self.classes is None:
            return (y + y.mean()) / 2
        return (np.eye(len(self.classes))[y] + 1 / len(self.classes)) / 2

    def _table(self, evidence: BlendEvidence, places: np.ndarray) -> Any:
        if self.reads_rows and evidence.X is not None:
            return take_rows(evidence.X, places)
        return None

    def _outcomes(
        self, rows: ScoredRows, answers: np.ndarray, predicted: np.ndarray | None
    ) -> Outcomes:
        positive = self.positive if self.is_of_one_class else None
        return Outcomes(rows.y, rows.weights, answers, predicted, positive)

    def _of_numbers(self, rows: ScoredRows, numbers: np.ndarray) -> float:
        return self._ask(GivenNumbers(_some_table(rows), numbers), rows.y, rows.weights)

    def _stand_in(
        self, rows: ScoredRows, probabilities: np.ndarray, predicted: np.ndarray
    ) -> tuple[GivenClasses, np.ndarray]:
        """A model that gives these answers, and the positions of the truth among its classes."""
        y = rows.y
        if self._is_against_rest:
            chances = probabilities[:, self.positive]
            probabilities = np.column_stack([1 - chances, chances])
            y = (y == self.positive).astype(int)
            predicted = (predicted == self.positive).astype(int)
        return GivenClasses(
            _some_table(rows), probabilities, predicted, np.asarray(self._labels)
        ), y

    def _on_classes_present(
        self, model: GivenClasses, y: np.ndarray, weights: np.ndarray | None
    ) -> float:
        """For a scorer of probabilities that needs rows of every class, as the AUC does."""
        present = np.unique(y)
        if len(present) < 2:
            return np.nan
        shares = model.probabilities[:, present] + TINY
        shares /= shares.sum(axis=1, keepdims=True)
        if self.scoring == "average_precision":  # Of two classes, the scorer would take only one.
            truth = y[:, None] == present
            return float(average_precision_score(truth, shares, sample_weight=weights))
        fewer = GivenClasses(model.X, shares, shares.argmax(axis=1), model.classes_[present])
        return self._ask(fewer, model.classes_[y], weights)

    def _ask(
        self, model: GivenClasses | GivenNumbers, y: np.ndarray, weights: np.ndarray | None
    ) -> float:
        given = {} if weights is None else {"sample_weight": weights}
        # Tuning tries answers that are bound to be poor, such as flagging no row at all.
        with warnings.catch_warnings(), np.errstate(divide="ignore", invalid="ignore"):
            warnings.simplefilter("ignore", UndefinedMetricWarning)
            warnings.filterwarnings("ignore", "y_pred contains classes not in y_true")
            try:
                return float(self._scorer(model, model.X, y, **given))
            except ZeroDivisionError:
                return np.nan


def _suited(scoring: Any, classes: np.ndarray | None, positive: int | None) -> Any:
    """The scorer that `scoring` stands for with this target."""
    if scoring is None:
        return RMSE if classes is None else LOG_LOSS
    if not (callable(scoring) or (isinstance(scoring, str) and scoring in get_scorer_names())):
        usual = "r2, neg_mean_absolute_error" if classes is None else "roc_auc, accuracy, f1"
        raise ValueError(
            f"scoring must be a scikit-learn scorer or the name of one, such as {usual}; got "
            f"{scoring!r}. sklearn.metrics.get_scorer_names() lists them."
        )
    if classes is not None and len(classes) > 2:
        if scoring == "roc_auc":
            return "roc_auc_ovr"
        if scoring in _WITH_A_MACRO_FORM and positive is None:
            return f"{scoring}_macro"
    return scoring


def _name_of(scorer: Any) -> str:
    function = getattr(scorer, "_score_func", scorer)
    function = getattr(function, "func", function)  # of a partial
    sign = "neg_" if getattr(scorer, "_sign", 1) < 0 else ""
    return sign + getattr(function, "__name__", type(function).__name__)


def _declines_weights(scorer: Any) -> bool:
    """After `set_score_request(sample_weight=False)`."""
    request = getattr(scorer, "_metadata_request", None)
    return request is not None and request.score.requests.get("sample_weight") is False


def _trial_rows(y: np.ndarray, rows: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
    """A few of `rows`, with one of every class, or with the lowest and the highest target."""
    if classes is None:
        telling = np.array([y[rows].argmin(), y[rows].argmax()])
    else:
        telling = np.unique(y[rows], return_index=True)[1]
    return np.union1d(rows[:_TRIAL_ROWS], rows[telling])


def _some_table(rows: ScoredRows) -> Any:
    return np.empty((len(rows.y), 0)) if rows.X is None else rows.X
