"""Fits the vote that the settings describe, reusing the voters when only the prior changes."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.computing.steps import Made
from explorer.pages.vote.settings import VoteSettings
from explorer.studies.vote_limits import within_limits
from explorer.utils.progress import Progress, silent, stage
from explorer.votes import PMinCqClassifier
from explorer.votes.families import FAMILIES

_MAX_CORRELATED_FEATURES = 2500


@dataclass(frozen=True)
class VoteCall:
    """What a program needs to repeat a `FittedVote`. Results keep it, so an export never refits."""

    arguments: dict[str, Any]
    takes_raw_rows: bool
    problem: int


@dataclass(frozen=True)
class FittedVote:
    """A vote at the settings' μ, with the rows in the form that it takes them.

    ``arguments`` are its keywords, but for ``cv`` and ``preprocessor``. ``problem`` is the
    position of the chosen class in ``model.problems_``. ``voters`` is the vote before it took its
    prior and μ, for steps that read neither.
    """

    prepared: Prepared
    voters: Made[Any]
    model: Any
    arguments: dict[str, Any]
    problem: int
    clamped: bool
    notes: tuple[str, ...]

    @property
    def takes_raw_rows(self) -> bool:
        return self.model.preprocessor_ is not None

    @property
    def call(self) -> VoteCall:
        return VoteCall(self.arguments, self.takes_raw_rows, self.problem)

    @property
    def X_train(self) -> Any:
        return _rows(self.prepared, "train", self.takes_raw_rows)

    @property
    def X_test(self) -> Any:
        return _rows(self.prepared, "test", self.takes_raw_rows)

    def pipeline(self) -> Pipeline:
        """A private copy that takes raw rows."""
        scaling = [] if self.takes_raw_rows else [("prepare", self.prepared.preprocessor)]
        if feed := self.prepared.feed:
            scaling = [("prepare", feed.front)]
        return copy.deepcopy(Pipeline([*scaling, ("vote", self.model)]))


def fit_vote(settings: VoteSettings, progress: Progress = silent) -> FittedVote:
    """A μ above μ_max is lowered to it, with a note."""
    prepared = prepare(settings, progress)
    arguments, fewer_voters = vote_arguments(settings, prepared)
    prior = settings.prior_argument()
    building = stage(progress, 0, 0.8)
    weighing = stage(progress, 0.8, 1)
    voters = settings.made(_fit_voters, prepared.blind, arguments, progress=building)
    tuned = voters.value
    if changes_prior(settings):
        tuned = settings.made(_reweigh, voters, prior, progress=weighing, beside=tuned).value

    notes = [*prepared.notes, *fewer_voters, *tuned.notes_]
    mu = settings.mu
    clamped = settings.has_mu and not isinstance(mu, str) and mu > tuned.mu_max_ * (1 + 1e-9)
    if clamped:
        notes.append(
            f"μ = {mu:.4g} is out of reach for these voters and this prior, so it is lowered to "
            f"μ_max = {tuned.mu_max_:.4g}."
        )
        mu = tuned.mu_max_
    shift = tuned._voters.prior_shift()
    if settings.prior == "auto" and shift > 0.05:
        notes.append(
            f"A row's nearest neighbours come in groups, so the prior is 1/(k + {shift:.1f})."
        )
    if tuned.cv_curves_ is None and settings.has_mu:
        why = "A class has too few rows" if tuned.cv else "Your estimator has no folds"
        notes.append(f"{why} to cross-validate, so μ is not tuned.")
    model = tuned
    if settings.has_mu:
        model = copy.copy(tuned).set_params(criterion=settings.criterion).with_mu(mu)
    arguments.update(prior=prior, mu=mu, criterion=settings.criterion)
    problem = min(settings.positive_class, len(model.problems_) - 1)
    return FittedVote(prepared, voters, model, arguments, problem, clamped, tuple(notes))


def changes_prior(settings: VoteSettings) -> bool:
    """Whether the voters must be weighed again, under another prior than at the fit."""
    first = settings.opened.start["prior"] if settings.opened else "auto"
    return settings.relevant("prior") and settings.prior != first


def vote_arguments(
    settings: VoteSettings, prepared: Prepared, rows: np.ndarray | None = None
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """The voters' keywords for the training rows, or some ``rows`` of them, and their notes."""
    arguments = settings.keywords()
    if settings.opened:  # only what the controls change, and with no limit
        return settings.opened.changes(arguments, settings.at_start().keywords()), ()
    by_correlation = arguments.get("views") in ("correlated", "decorrelated")
    if by_correlation and len(prepared.feature_names) > _MAX_CORRELATED_FEATURES:
        raise ValueError(
            f"A page finds views by correlation among {_MAX_CORRELATED_FEATURES:,} features at "
            "most. Choose views with the columns in order or at random."
        )
    X = prepared.X_train if rows is None else prepared.X_train[rows]
    return within_limits(arguments, X, prepared.blind.data.y.nunique())


def _fit_voters(prepared: Prepared, arguments: dict[str, Any], progress: Progress) -> Any:
    if feed := prepared.feed:
        vote = feed.opened.last_step(arguments, prepared.folds).set_params(mu="auto")
        if feed.opened.stays_fitted(arguments):
            return vote
        return vote.fit(feed.train, prepared.y_train, progress=progress)
    # For the bounds to hold, scaling must not see the rows that weigh the voters either.
    separate = "certified" in arguments or "n_prototypes" in arguments
    raw = separate or FAMILIES[arguments["voters"]].named_after_features
    vote = PMinCqClassifier(
        **arguments, cv=prepared.cv, preprocessor=prepared.preprocessor if raw else None
    )
    return vote.fit(_rows(prepared, "train", raw), prepared.y_train, progress=progress)


def _reweigh(vote: Any, prior: Any, progress: Progress) -> Any:
    return vote.with_prior(prior, progress=progress)


def _rows(prepared: Prepared, part: str, raw: bool) -> Any:
    if prepared.feed:
        return getattr(prepared.feed, part)
    return prepared.data.X.iloc[getattr(prepared, part)] if raw else getattr(prepared, f"X_{part}")
