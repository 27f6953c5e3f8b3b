"""The blend of regressors, with its intervals."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, column_or_1d

from explorer.blends.base import Blend
from explorer.blends.intervals import Errors, latest_coverage_note
from explorer.blends.predictors import NumberPredictor
from explorer.blends.program import FRACTIONS
from explorer.blends.scoring import Metric
from explorer.utils.checks import is_between


class BlendRegressor(RegressorMixin, NumberPredictor, Blend):
    """One weight for each of any regressors, learned on their out-of-fold predictions.

    It predicts `intercept_ + voter_outputs(X) @ weights_`. The parameters and attributes are those
    of `BlendClassifier`, without the threshold and the certificate, and with these:

    Parameters
    ----------
    voters : "auto", "precomputed" or list, default="auto"
        The pool is a residual feature graph, boosting, extra trees, and linear and additive models.
        A positive, skewed target adds three models of its logarithm. "precomputed" takes rows x
        models.
    scoring : str, scorer or None, default=None
        None is the root mean squared error. If the scorer refuses negative numbers, no prediction
        is below the lowest target, or below a small positive number if it refuses 0 too.
    positive : bool, default=False
    coverage : float, default=0.9
        The share of new targets that `predict_interval` should hold, unless it is told another.

    Examples
    --------
    >>> import numpy as np
    >>> from explorer import BlendRegressor
    >>> y, first, second = np.random.default_rng(0).normal(size=(3, 2000))
    >>> predictions = np.column_stack([y + 0.1 * first, y + 0.2 * second])
    >>> blend = BlendRegressor("precomputed").fit(predictions, y)
    >>> blend.weights_.round(1)
    array([0.8, 0.2])
    >>> blend.predict_interval([[1.0, 1.0]], coverage=0.9).round(1)
    array([[0.8, 1.1]])
    """

    _kept = ("_errors",)

    def __init__(
        self,
        voters: Any = "auto",
        *,
        scoring: Any = None,
        prior: Any = "auto",
        mu: float | str = "auto",
        positive: bool = False,
        coverage: float = 0.9,
        cv: Any = 5,
        read_text: bool = True,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.voters = voters
        self.scoring = scoring
        self.prior = prior
        self.mu = mu
        self.positive = positive
        self.coverage = coverage
        self.cv = cv
        self.read_text = read_text
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _note_on_time(self, times: np.ndarray) -> str | None:
        evidence = self._evidence
        predicted = self._weighing.cross_validated(np.array([self._fraction]))[0, :, 0]
        is_latest = evidence.parts == evidence.parts[times[evidence.rows].argmax()]
        return latest_coverage_note(predicted, evidence.y, evidence.counts(), is_latest)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not is_between(self.coverage, 0, 1):
            raise ValueError(f"coverage must lie strictly between 0 and 1; got {self.coverage!r}.")

    def _settled_metric(self) -> Metric:
        metric = Metric(self.scoring, None)
        least_squares = self._weighing.cross_validated(FRACTIONS[:1])[0, :, 0]
        metric.least = metric.find_least(self._evidence, least_squares)
        return metric

    def _read_truth(self, y: Any) -> np.ndarray:
        return self._read_target(y)[0]

    def _read_target(self, y: Any) -> tuple[np.ndarray, None]:
        if y is None:
            raise ValueError("BlendRegressor requires y to be passed, but the target y is None.")
        y = column_or_1d(y, warn=True)
        if y.dtype.kind in "Mm":
            raise ValueError(
                "A regression target must be numeric. Give dates or durations in days."
            )
        try:
            y = y.astype(float)
        except (TypeError, ValueError):
            raise ValueError(
                f"A regression target must be numeric; got values such as {str(y[0])!r}. For "
                "classes, use BlendClassifier."
            ) from None
        return check_array(y, ensure_2d=False, input_name="y"), None

    def _finish_with(self, cross_validated: np.ndarray) -> None:
        evidence = self._evidence
        self._errors = Errors.of(self._finished(cross_validated), evidence.y, evidence.counts())
