"""The blend of classifiers: probabilities, a decision and, if asked for, a certificate."""

from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils import column_or_1d

from explorer.base.indexing import take_rows
from explorer.base.labels import encode_labels, require_two_classes
from explorer.base.members import is_named
from explorer.blends.base import Blend
from explorer.blends.decisions import Tuner
from explorer.blends.positive import find_positive
from explorer.blends.predictors import ClassPredictor
from explorer.blends.rows import BlendRows
from explorer.blends.scoring import Metric
from explorer.datasets.dependence import Dependence
from explorer.utils.checks import listed
from explorer.votes.bounds.fingerprint import fingerprint
from explorer.votes.bounds.holdout import certify, split_rows
from explorer.votes.bounds.provenance import Verdict, audit, weakest
from explorer.votes.bounds.twins import fresh_among

_CHANGED = "It holds if these settings were chosen without looking at this bound."


class HeldOut(NamedTuple):
    """What it takes to count a certified blend's errors again, under other weights."""

    outputs: np.ndarray
    y_building: np.ndarray
    y_held: np.ndarray
    verdict: Verdict
    #: Where rows repeat, the held-out ones that are no copies.
    fresh: np.ndarray | None = None


class BlendClassifier(ClassifierMixin, ClassPredictor, Blend):
    """One weight for each of any classifiers, learned on their out-of-fold probabilities.

    The weights solve the P-MinCq program: least squares with each weight inside its prior's box,
    which a larger μ makes tighter. The weighted sum is then calibrated.

    Parameters
    ----------
    voters : "auto", "precomputed" or list, default="auto"
        "auto" is a pool of boosting, forests, and linear, additive and kernel models, which takes
        raw tables with text, dates and gaps. A list holds classifiers and (name, classifier)
        pairs, and "auto" to add the pool. With "precomputed", X holds out-of-fold predictions:
        rows x models of the probability of `classes_[1]`, rows x models x classes, or columns
        named like "lgbm_setosa".
    scoring : str, scorer or None, default=None
        The scikit-learn scorer that chooses μ and ranks the leaderboard. None is log loss.
    pos_label : label or None, default=None
        The class that F1, precision, recall and the threshold are about. Of two classes it is by
        default 1 or True, and else the rarer. Of more, none is positive unless it is named.
    threshold : float, "auto" or None, default="auto"
        `predict` gives the positive class where its probability is at least this. "auto" tunes it
        on out-of-fold probabilities if `scoring` scores classes, and is otherwise None: the most
        probable class.
    prior : str, dict or array-like of shape (n_voters,), default="auto"
        "uniform", "learned" (larger for a model that errs less), relative values by name, or
        anything that `make_prior` takes. "auto" is "learned".
    mu : float or "auto", default="auto"
        The margin, up to `mu_max_`, where the weights are proportional to the prior.
    positive : bool, default=True
        Keep every weight at 0 or above.
    cv : int, splitter or list of (fit, held_out), default=5
    read_text : bool, default=True
        Whether the pool reads a frame's columns of sentences. Names and identifiers it never reads.
    certified : False or "holdout", default=False
        Keep rows aside to count errors, so that `risk_bounds` can bound the error rate.
    build_fraction : float, default=0.5
        The share of rows that a certified blend learns from.
    n_jobs : int or None, default=None
        How many models are fitted at once. Within ``joblib.parallel_config(backend="dask")``, they
        are fitted on your Dask cluster, if that has two threads or more. The blend is the same.
    verbose : bool, default=False
        Show a progress bar.
    random_state : int, RandomState or None, default=0
        Seeds the folds and the pool. Your own models keep their own seeds.

    Attributes
    ----------
    voter_names_ : list of str
    weights_ : ndarray of shape (n_voters,)
        What each model's prediction is multiplied by. They lie within ±`scale_` · `prior_`.
    intercept_ : ndarray
    prior_ : ndarray of shape (n_voters,)
    scale_, mu_, mu_max_ : float
    mu_grid_, cv_scores_ : ndarray
        The values of μ that were tried, and their scores. The best is a little flattering: for the
        blend's fair score, see `leaderboard`.
    pos_label_ : label or None
    threshold_ : float or None
        The threshold that `predict` uses. None if there are over two classes and it uses none.
    scoring_ : str
        The scorer's name.
    scored_rows_ : ndarray
        The rows that scores are computed on: all that were held out, or a sample of a large table.
    voter_predictions_ : ndarray of shape (len(scored_rows_), n_voters, n_classes)
        The models' out-of-fold probabilities.
    fit_seconds_ : ndarray of shape (n_voters,)
    left_out_ : dict
        The error of each model that failed, by name.
    notes_ : list of str
        The warnings of `fit`.
    building_rows_, held_out_rows_ : ndarray
        The rows that it learned from, and those that only certify it.
    classes_ : ndarray of shape (n_classes,)

    Notes
    -----
    With more than two classes and a `pos_label`, F1 and its like score that class against the rest.
    It is predicted from `threshold_` on, and other rows get the most probable other class. With no
    `pos_label`, a cost on over ten classes is minimised only if it depends on the true class alone.
    Under any other score of classes, such as "f1_macro", each probability is divided by its class's
    share of the rows, to the best of five powers from 0 to 1.

    If the scored rows lack a class, a score that needs every class is that of the classes present.
    A class of one row is left out of means over the classes, with a warning. A scorer that takes no
    `sample_weight` counts rows equally, and warns unless `set_score_request(sample_weight=False)`.

    Whole weights that average 5 or less count as repeated rows for the pool. Other weights reach
    every model but the graphs. On the leaderboard, the rivals use at most 10,000 rows, and each
    entry gets a tuned threshold of its own if the blend has one.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from explorer import BlendClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> voters = [("bayes", GaussianNB()), ("knn", KNeighborsClassifier())]
    >>> blend = BlendClassifier(voters).fit(X, y)
    >>> blend.voter_names_[blend.weights_.argmax()]
    'bayes'
    >>> blend.predict(X[:2])
    array([0, 0])
    """

    _kept = (
        "classes_",
        "_calibration",
        "_decision",
        "pos_label_",
        "threshold_",
        "_certificate",
        "_fingerprint",
    )

    def __init__(
        self,
        voters: Any = "auto",
        *,
        scoring: Any = None,
        pos_label: Any = None,
        threshold: float | str | None = "auto",
        prior: Any = "auto",
        mu: float | str = "auto",
        positive: bool = True,
        cv: Any = 5,
        read_text: bool = True,
        certified: bool | str = False,
        build_fraction: float = 0.5,
        n_jobs: int | None = None,
        verbose: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.voters = voters
        self.scoring = scoring
        self.prior = prior
        self.mu = mu
        self.positive = positive
        self.cv = cv
        self.read_text = read_text
        self.pos_label = pos_label
        self.threshold = threshold
        self.certified = certified
        self.build_fraction = build_fraction
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        threshold = self.threshold
        is_share = isinstance(threshold, Real) and 0 <= float(threshold) <= 1
        if not (is_share or threshold is None or is_named(threshold, "auto")):
            raise ValueError(
                f"threshold must be 'auto', a probability from 0 to 1, or None; got {threshold!r}."
            )

    def _asked_metric(self, classes: Any, y: np.ndarray, weights: Any = None) -> Metric:
        Metric(self.scoring, classes)  # An unknown scorer gets its own error.
        counts = np.bincount(y, weights, len(classes))
        positive = find_positive(self.pos_label, self.scoring, classes, counts)
        threshold = self.threshold
        if isinstance(threshold, Real):
            threshold = float(threshold)
            if positive is None:
                raise ValueError(
                    f"A threshold is for one class, and there are {len(classes)}. Name it with "
                    f"pos_label: one of {listed(classes.tolist(), 20)}."
                )
        return Metric(self.scoring, classes, positive, threshold)

    def _settled_metric(self) -> Metric:
        evidence = self._evidence
        metric = self._asked_metric(self.classes_, evidence.y, evidence.rarity)
        if metric.threshold == "auto" and not metric.asks_for_classes(evidence):
            metric.threshold = None
        return metric

    def _read_truth(self, y: Any) -> np.ndarray:
        y = column_or_1d(y, warn=True)
        codes = pd.Index(self.classes_).get_indexer(y)
        if (codes < 0).any():
            unknown = pd.unique(y[codes < 0]).tolist()
            raise ValueError(f"No training row has the class {listed(unknown)}. Leave those out.")
        return codes

    def _read_target(self, y: Any) -> tuple[np.ndarray, np.ndarray]:
        self.classes_, codes = encode_labels(y)
        return codes, self.classes_

    def _learning_rows(self, training: BlendRows) -> BlendRows:
        if self.certified not in (False, "holdout"):
            raise ValueError(f"certified must be False or 'holdout'; got {self.certified!r}.")
        rows = training.rows
        held = training.rows[:0]
        if self.certified:
            building, held = split_rows(rows, self.build_fraction, training.seed)
            rows = np.sort(building)
        require_two_classes(self.classes_[np.unique(training.y[rows])])
        self.building_rows_ = rows
        self.held_out_rows_ = held
        return replace(training, rows=rows)

    def _keep_held_out(self, training: BlendRows, dependence: Dependence) -> None:
        self._held_out: HeldOut | None = None
        self._is_changed = False
        held = self.held_out_rows_
        if len(held):
            self._held_out = HeldOut(
                self._models.outputs(take_rows(training.X, held)),
                self.classes_[training.y[training.rows]],
                self.classes_[training.y[held]],
                audit(self, training.weights, dependence),
                fresh_among(dependence, held, training.rows),
            )

    def _finish_with(self, cross_validated: np.ndarray) -> None:
        self._calibration = self._weighing.finish(cross_validated)
        self._certificate = None
        metric = self._metric
        positive = self._scoring_terms["positive"]
        self._decision = Tuner(metric, self._evidence).decision(self._calibration(cross_validated))
        self.pos_label_ = None if positive is None else self.classes_.tolist()[positive]
        self.threshold_ = self._threshold_in_use()
        self._fingerprint = fingerprint(vars(self))
        if self._held_out is not None:
            outputs, y_building, y_held, verdict, fresh = self._held_out
            predicted = self.classes_[self._decision(self._combined(outputs, table=None))]
            verdict = weakest(verdict, (None, _CHANGED)) if self._is_changed else verdict
            self._certificate = certify(y_building, y_held, predicted, verdict, fresh)
