"""How a blend is fitted. `classifier` and `regressor` hold its public faces."""

import copy
import sys
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from explorer.base.fitting import FitReport, fit_whole
from explorer.base.folds import fold_count
from explorer.base.foreign import RequestsMetadata, is_frozen, tags_of
from explorer.base.indexing import as_table, take_rows
from explorer.base.members import NamedVoters, entries, is_named
from explorer.base.rows import examine_rows, row_labels, row_weights
from explorer.blends.attempts import describe
from explorer.blends.crossfit import cross_fit
from explorer.blends.evidence import gather, units_of
from explorer.blends.fitted import BlendInUse
from explorer.blends.members import POOL, PRECOMPUTED, list_members
from explorer.blends.period import Period
from explorer.blends.period_fitting import PeriodEvidence, training_period
from explorer.blends.precomputed import Precomputed
from explorer.blends.program import FRACTIONS, Box, Lines, solve_lines
from explorer.blends.rivals import model_answers
from explorer.blends.rows import BlendRows
from explorer.blends.scoring import Metric
from explorer.blends.suspects import frozen_notes, precomputed_notes
from explorer.blends.tables import (
    admit_features,
    example_rows_and_rules,
    gate_for,
    reader_of,
)
from explorer.blends.text import without_stock_phrases
from explorer.blends.weighing import best_fraction
from explorer.datasets.background import Background, sampled_rows
from explorer.datasets.dependence import Dependence
from explorer.solver.priors import make_prior
from explorer.solver.program import check_margins
from explorer.utils.checks import fixed_seed, is_between, listed
from explorer.utils.keeping import NotSaved
from explorer.utils.progress import Progress, stage
from explorer.votes.voters.ready import family_of

_WEIGHING_PARAMETERS = ("prior", "mu", "scoring", "positive", "pos_label", "threshold", "coverage")
_SCORING_TERMS = ("positive", "threshold", "least")
_NO_SIGNAL = (
    "No model beats chance on the rows that it did not see, so the blend predicts the same for "
    "every row. Check that the rows of X and y are in the same order."
)
_NO_SIGNAL_AHEAD = (
    "No model beats chance on later rows, so the blend predicts the same for every row that is "
    "dated beyond the table's period."
)


class Blend(BlendInUse, NamedVoters, RequestsMetadata, BaseEstimator):
    """Fitting has three steps, and the later ones can be redone alone: models, weighing, μ."""

    _kept: ClassVar[tuple[str, ...]] = (
        "_reader",
        "_models",
        "weights_",
        "intercept_",
        "_period_weights",
        "scoring_",
        "_scoring",
        "_scoring_terms",
        "voter_names_",
        "prior_",
        "scale_",
        "mu_",
        "mu_max_",
        "mu_grid_",
        "cv_scores_",
        "fit_seconds_",
        "left_out_",
        "_n_rows",
        "_saved_leaderboard",
    )

    prior: Any
    mu: float | str
    scoring: Any
    positive: bool
    cv: Any
    read_text: bool
    n_jobs: int | None
    verbose: bool
    random_state: Any
    _scoring_notes: list[str]
    left_out_: dict[str, str]
    notes_: list[str]
    _period_evidence: PeriodEvidence | None = None

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit each model without each fold, and weigh the models on the rows that they held out.

        `groups` go to `cv`; with a number of folds, each group is kept in one fold. Without them,
        such folds allow for the copies, repeating identifiers and time that X shows.
        `progress(fraction, text)` is called as the work goes on, and may cancel it by raising.
        """
        self._check_parameters()
        report = progress or (_draw_bar if self.verbose else None)
        return fit_whole(self, X, y, sample_weight, groups, report)

    def with_mu(self, mu: float | str) -> Self:
        """A fitted copy at another μ, equal to a fresh fit. It takes milliseconds."""
        other = self._changed(mu=mu)
        other._apply_mu()
        return other

    def reweigh(self, *, progress: Progress | None = None, **params: Any) -> Self:
        """A fitted copy, on its own models, with other values of the parameters that follow them.

        Those are `prior`, `mu`, `scoring` and `positive`; for classes also `pos_label` and
        `threshold`, and for numbers `coverage`.
        """
        known = tuple(name for name in _WEIGHING_PARAMETERS if hasattr(self, name))
        if unknown := [name for name in params if name not in known]:
            raise ValueError(f"reweigh takes {known}; {unknown[0]} needs a new fit.")
        other = self._changed(**params)
        if Metric(other.scoring, self._evidence.classes).reads_rows and self._evidence.X is None:
            raise ValueError(
                "A scoring function may read X, which was not kept. Wrap its metric in "
                "make_scorer, or fit again."
            )
        other._weigh(stage(progress, 0, 1))
        other.notes_ = [note for note in self.notes_ if note not in self._scoring_notes]
        other.notes_ += other._scoring_notes
        for note in other.notes_:
            if note not in self.notes_:
                warnings.warn(note, stacklevel=2)
        return other

    def out_of_fold_path(self, mus: ArrayLike) -> np.ndarray:
        """The predictions behind `cv_scores_`, at each μ, stacked along a first axis."""
        path = self._weighing.cross_validated(self._fractions(mus))
        return np.array([self._weighing.finish(sums)(sums) for sums in path])

    @property
    def voter_predictions_(self) -> np.ndarray:
        return model_answers(self._evidence, self._evidence.predictions)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        own = [tags_of(model).input_tags for _, model in entries(self.voters)]
        tags.input_tags.string = has_pool = reader_of(self.voters) == POOL
        for tag in ("sparse", "allow_nan"):
            setattr(tags.input_tags, tag, has_pool or any(getattr(one, tag) for one in own))
        return tags

    def _fit(
        self, X: Any, y: Any, weights: Any, groups: Any, progress: Progress | None
    ) -> FitReport:
        self._reader = reader_of(self.voters)
        table, typed = admit_features(self, X, self._reader)
        target = getattr(y, "name", None)
        index = row_labels(y, X)
        y, classes = self._read_target(y)
        check_consistent_length(table, y)
        weights = row_weights(weights, len(y))
        usable = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        features = None if self._reader == PRECOMPUTED else as_table(X)
        rows = examine_rows(
            self.cv, features, typed, y, classes is not None, groups, usable=usable, index=index
        )
        if typed is not None and typed.texts and not getattr(self, "certified", False):
            rows = replace(rows, dependence=without_stock_phrases(rows.dependence, y))
        seed = fixed_seed(self.random_state)
        whole = BlendRows(table, y, classes, weights, rows.dependence.groups, usable, seed, typed)
        training = self._learning_rows(whole)
        dependence = rows.dependence
        if len(training.rows) < len(usable):
            dependence = rows.for_bounds(self.cv, usable)
            rows = rows.without_looking_beyond(training.rows)
            training = replace(training, groups=rows.dependence.groups)
        if len(training.rows) < 3:
            raise ValueError(f"A blend needs 3 rows or more; got {len(training.rows)} sample(s).")
        n_folds = fold_count(self)
        folds = rows.folds(self, table, training.rows, seed)
        if folds is None:
            folds = training.dealt(training.rows, n_folds or 0)
        notes = [training.lacking_class(n_folds, folds)]
        parts = training.parts(folds)
        metric = self._asked_metric(classes, training.y[training.rows])
        metric.try_out(training, np.flatnonzero(parts >= 0))
        self._period_evidence = None
        if self._reader == PRECOMPUTED:
            del folds
            notes += self._read_predictions(training, parts)
        else:
            # A certificate counts the errors of one set of weights.
            has_period = self._reader == POOL and len(training.rows) == len(usable)
            period = training_period(training, dependence.time_column) if has_period else None
            fitting = stage(progress, 0, 0.95)
            notes += self._fit_models(training, folds, parts, period, metric, fitting)
        units = units_of(self._evidence, rows.dependence, training.rows)
        self._evidence = replace(self._evidence, units=units)
        if metric.reads_rows:
            self._evidence = replace(self._evidence, X=take_rows(table, self._evidence.rows))
        self.voter_names_ = self._models.names
        self.scored_rows_ = self._evidence.rows
        self._keep_held_out(training, dependence)
        self._gate = gate = gate_for(X, training, getattr(self._models, "is_encoded", None))
        needed = table if gate is None or gate.passes_given else training.features
        self._example_rows, self._reading_rules = example_rows_and_rules(
            needed, training.rows, target, self._reader
        )
        self._weigh(stage(progress, 0.95, 1))
        notes += self._scoring_notes
        if not self.mu_max_:
            notes.append(_NO_SIGNAL if self._period_weights is None else _NO_SIGNAL_AHEAD)
        if rows.dependence.times is not None:
            notes.append(self._note_on_time(rows.dependence.times))
        stage(progress, 0, 1)(1, "Done")
        return FitReport(rows, notes, self._mean_probabilities(table))

    def _mean_probabilities(self, table: Any) -> Background | None:
        """A model's columns of probabilities cannot be summarised one by one."""
        if self._reader != PRECOMPUTED or self._models.columns is None:
            return None
        return Background.of_means(take_rows(table, sampled_rows(table.shape)))

    def _read_predictions(self, training: BlendRows, parts: np.ndarray) -> list[str]:
        self._models = Precomputed.of(training)
        self._listed = self._models.names
        self.left_out_ = {}
        self._evidence = gather(
            training, lambda rows: self._models.outputs(take_rows(training.X, rows)), parts
        )
        self.fit_seconds_ = np.full(len(self._listed), np.nan)
        return list(precomputed_notes(self._evidence, self._listed))

    def _fit_models(
        self,
        training: BlendRows,
        folds: Any,
        parts: np.ndarray,
        period: Period | None,
        metric: Metric,
        progress: Progress,
    ) -> list[str]:
        members = list_members(self.voters, training)
        self._listed = [member.name for member in members]
        self._given_prior()
        share = 1.0 if period is None else 0.65
        found = cross_fit(members, training, folds, self.n_jobs, stage(progress, 0, share))
        good = [one for one in found.outcomes if one.error is None]
        if period is not None:
            kept = [one.member for one in good]
            step = stage(progress, share, 1, "Weighing for dates within the table")
            self._period_evidence = PeriodEvidence.of(
                period, kept, training, metric, self.n_jobs, step
            )
        self._models = found.models
        self._evidence = gather(training, lambda rows: found.predictions[rows], parts)
        self.left_out_ = {o.member.name: describe(o.error) for o in found.outcomes if o.error}
        self.fit_seconds_ = np.array([one.seconds for one in good])
        frozen = np.array([is_frozen(one.member.model) for one in good])
        return [*found.notes, *frozen_notes(self._evidence, training, found.models.names, frozen)]

    def _weigh(self, progress: Progress) -> None:
        prior = self._given_prior()
        if prior is not None:
            kept = [name not in self.left_out_ for name in self._listed]
            prior = make_prior(prior[kept], sum(kept))
        self._box = Box(prior, bool(self.positive))
        metric = self._settled_metric()
        self._scoring = self.scoring
        self.scoring_ = metric.name
        self._scoring_terms = {name: getattr(metric, name) for name in _SCORING_TERMS}
        tuner = self._weighing.tuner(metric)
        notes = *metric.notes(self._evidence), tuner.false_alarms_note()
        self._scoring_notes = [note for note in notes if note]
        lines = self._lines(FRACTIONS[-1:])
        self.prior_ = lines.prior
        self.mu_max_ = lines.mu_max
        self.mu_grid_ = FRACTIONS * lines.mu_max
        self.cv_scores_ = self._weighing.scores(tuner, progress=progress)
        self._apply_mu()

    def _apply_mu(self, sums: np.ndarray | None = None) -> None:
        """`sums` are the cross-validated ones at this μ, if they are at hand."""
        self._is_tuned = is_named(self.mu, "auto")
        self._fraction = (
            best_fraction(self.cv_scores_) if self._is_tuned else self._fractions(self.mu)[0]
        )
        self.mu_ = self._fraction * self.mu_max_
        lines = self._lines(np.array([self._fraction]))
        self.weights_ = lines.weights[0]
        self.intercept_ = lines.intercepts[0]
        self.scale_ = float(lines.scales[0])
        if sums is None:
            sums = self._weighing.cross_validated(np.array([self._fraction]))[0]
        self._period_weights = None
        if self._period_evidence is not None:
            fraction = None if self._is_tuned else self._fraction
            self._period_weights = self._period_evidence.weighed(self._box, self._metric, fraction)
        self._finish_with(sums)

    def _kept_state(self) -> dict[str, Any]:
        state = super()._kept_state()
        if "_evidence" not in vars(self):
            return state
        state["_n_rows"] = int(self.scored_rows_.max()) + 1
        # An error's message may quote a cell.
        state["left_out_"] = {name: why.partition(":")[0] for name, why in self.left_out_.items()}
        if self._reader != PRECOMPUTED:
            state["_models"] = self._models.only(self._models_in_use())
        state.pop("_saved_leaderboard", None)
        with suppress(NotSaved):  # if it came from a file, which holds no function of the user's
            state["_saved_leaderboard"] = self.leaderboard()
        return state

    def _lines(self, fractions: np.ndarray) -> Lines:
        return solve_lines(self._evidence.moments, self._evidence.all_parts, self._box, fractions)

    def _fractions(self, mus: Any) -> np.ndarray:
        if not hasattr(self, "mu_max_"):
            check_is_fitted(self)
        if not self.mu_max_:
            return np.ones(np.size(mus))
        return check_margins(mus, self.mu_max_).ravel() / self.mu_max_

    def _given_prior(self) -> np.ndarray | None:
        """Over all the listed models; None if it is to be learned."""
        prior = self.prior
        if is_named(prior, "auto") or is_named(prior, "learned"):
            return None
        if isinstance(prior, Mapping):
            families = [family_of(name, default=name) for name in self._listed]
            if unknown := [key for key in prior if key not in {*self._listed, *families}]:
                raise ValueError(
                    f"The prior names {listed(unknown)}, but the models are "
                    f"{listed(self._listed, 20)}."
                )
            pairs = zip(self._listed, families, strict=True)
            prior = [prior.get(name, prior.get(family, 1.0)) for name, family in pairs]
        return make_prior(prior, len(self._listed))

    def _changed(self, **params: Any) -> Self:
        check_is_fitted(self)
        other = copy.copy(self)
        other.__dict__.update(params)
        other._check_parameters()
        other._is_changed = True
        return other

    def _check_parameters(self) -> None:
        if not (is_named(self.mu, "auto") or is_between(self.mu, 0, np.inf)):
            raise ValueError(f"mu must be 'auto' or a positive number; got {self.mu!r}.")
        for name in ("positive", "read_text"):
            value = getattr(self, name)
            if not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False; got {value!r}.")

    def _read_target(self, y: Any) -> tuple[np.ndarray, np.ndarray | None]:
        raise NotImplementedError

    def _asked_metric(self, classes: Any, y: np.ndarray, weights: Any = None) -> Metric:
        """The metric as far as the parameters and the target settle it."""
        return Metric(self.scoring, classes)

    def _settled_metric(self) -> Metric:
        """The metric, with all that is learned of it from the evidence."""
        raise NotImplementedError

    def _finish_with(self, cross_validated: np.ndarray) -> None:
        """Learn what turns a weighted sum into the answer."""
        raise NotImplementedError

    def _note_on_time(self, times: np.ndarray) -> str | None:
        """What else must be said of folds that follow these ranks in time."""
        return None

    def _learning_rows(self, training: BlendRows) -> BlendRows:
        return training

    def _keep_held_out(self, training: BlendRows, dependence: Dependence) -> None:
        pass


def _draw_bar(fraction: float, text: str) -> None:
    """Plain text, which a terminal and a notebook both redraw."""
    line = f"\r[{'#' * round(20 * fraction):<20}] {fraction:4.0%} {text[:50]:<50}"
    print(line, end="\n" if text == "Done" else "", file=sys.stderr, flush=True)
