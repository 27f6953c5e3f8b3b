"""The risk bounds of a vote: against μ, the number of rows, and the share of them held out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.pages.computing.batches import in_batches
from explorer.pages.computing.data_settings import DRAWING
from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.guarantees.compute.fit import (
    guarantee_arguments,
    needs_preprocessor,
    quoted_bound,
)
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.utils.progress import Progress, silent, stage
from explorer.utils.shortening import shorten_all
from explorer.votes import PMinCqClassifier, holdout_bound, risk_bounds, tuning
from explorer.votes.bounds.failures import count_errors
from explorer.votes.bounds.provenance import DEPENDENT_ROWS
from explorer.votes.bounds.record import note_leak
from explorer.votes.bounds.results import Bound

FRACTIONS = np.linspace(0.025, 1, 40).round(12)
"""The slider's stops, as shares of μ_max. They are even, since small μ gives no useful bound."""

_HOLDOUT_FRACTIONS = tuning.FRACTIONS[-len(FRACTIONS) :]  # Each has a share of δ to itself.
_SHARES_OF_ROWS = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1)
_BUILD_FRACTIONS = (0.1, 0.3, 0.5, 0.7, 0.9)
_NEAREST_WAY: dict[bool | str, bool | str] = {False: True, "out_of_bag": "holdout"}
_FEWEST_ROWS = 20
_COPIES = "Rows repeat more often than chance explains, so they may not be independent draws."


@dataclass(frozen=True)
class Sample:
    """The bounds of the vote fitted on one sample. Arrays run over the slider's stops.

    ``m`` rows pay for the guarantee, and the share ``held_out`` is kept from the voters.
    ``test_error`` is about the same thing as the bound that is quoted, with ties as errors.
    """

    n_rows: int
    m: int
    held_out: float
    mus: np.ndarray
    bounds: Mapping[str, Bound]
    guarantee: str | None
    test_error: np.ndarray

    @property
    def risk(self) -> np.ndarray:
        """The value of the bound that is quoted."""
        return self.bounds[self.guarantee].value if self.guarantee else self.mus * np.nan


@dataclass(frozen=True)
class Guarantees:
    """``samples`` differ in size, and ``splits`` in the share held out; ``current`` is in both.

    In each, a stop is the same μ/μ_max. With rows held out, the tuned stop is each one's own.
    """

    current: Sample
    samples: tuple[Sample, ...]
    splits: tuple[Sample, ...]
    index: int
    tuned_index: int
    delta: float
    way: bool | str
    is_classic: bool
    classes: tuple[str, ...]
    problem: int
    prior: np.ndarray
    voter_families: tuple[str, ...]
    missing: str
    notes: tuple[str, ...]

    @property
    def guarantee(self) -> str | None:
        return self.current.guarantee

    @property
    def one_class(self) -> str:
        """What a bound that is not ``whole`` is about; empty with two classes."""
        name = shorten_all(self.classes, 30)[self.problem]
        return f"{name} against the rest" if len(self.classes) > 2 else ""


def run_guarantees(settings: GuaranteeSettings, progress: Progress = silent) -> Guarantees:
    prepared = prepare(settings, progress)
    n_train = len(prepared.train)
    notes = list(prepared.notes)
    size = min(max(settings.sample_size or n_train, _FEWEST_ROWS), n_train)
    if settings.sample_size not in (0, size):
        notes.append(f"The sample cannot have {settings.sample_size:,} rows, so it has {size:,}.")
    notes += guarantee_arguments(settings, prepared, nested_rows(settings, prepared, size))[1]

    vote = _fit(settings, prepared, size, stage(progress, 0, 0.15))
    mu = vote.with_mu(settings.mu).mu_ if isinstance(settings.mu, str) else settings.mu
    if mu > vote.mu_max_ * (1 + 1e-9):
        notes.append(
            f"μ = {mu:.4g} is out of reach, so it is lowered to μ_max = {vote.mu_max_:.4g}."
        )
    marked = np.clip(np.array([mu, vote.mu_]) / vote.mu_max_, 1e-12, 1)
    fractions = _HOLDOUT_FRACTIONS if settings.way == "holdout" else FRACTIONS
    for share in marked:
        if not np.isclose(fractions, share, rtol=1e-9, atol=0).any():
            fractions = np.union1d(fractions, [share])
    index, tuned_index = (int(np.abs(fractions - share).argmin()) for share in marked)
    chosen = settings.positive_class if settings.relevant("positive_class") else 0
    problem = min(chosen, len(vote.problems_) - 1)

    def measure(variant: GuaranteeSettings, fitted: Any, n_rows: int, report: Progress) -> Sample:
        mus = fractions * fitted.mu_max_
        if variant.way == "holdout":
            mus[tuned_index] = fitted.mu_
        return _measure(variant, prepared, fitted, problem, n_rows, mus, report)

    def refit(variants: list[tuple[GuaranteeSettings, int]], report: Progress) -> list[Sample]:
        found = []
        for at, (variant, n_rows) in enumerate(variants):
            part = stage(report, at / len(variants), (at + 1) / len(variants))
            try:
                other = _fit(variant, prepared, n_rows, stage(part, 0, 0.8))
            except ValueError:  # Too few rows for these prototypes, or for a typed prior's length.
                continue
            if np.array_equal(other.classes_, vote.classes_):
                found.append(measure(variant, other, n_rows, stage(part, 0.8, 1)))
        return found

    current = measure(settings, vote, size, stage(progress, 0.15, 0.2))
    quick = settings.snapshot(criterion="bound")  # Only the vote on screen needs its μ tuned.
    sizes = {round(share * n_train) for share in _SHARES_OF_ROWS} - {size}
    smaller = [(quick, n_rows) for n_rows in sorted(sizes) if n_rows >= _FEWEST_ROWS]
    samples = refit(smaller, stage(progress, 0.2, 0.5))
    splits = refit([(other, size) for other in _other_splits(quick)], stage(progress, 0.5, 1))
    return Guarantees(
        current=current,
        samples=tuple(sorted([current, *samples], key=lambda sample: sample.n_rows)),
        splits=tuple(sorted([current, *splits], key=lambda sample: sample.held_out)),
        index=index,
        tuned_index=tuned_index,
        delta=settings.delta,
        way=settings.way,
        is_classic=settings.is_classic,
        classes=tuple(map(str, vote.classes_)),
        problem=problem,
        prior=vote.problems_[problem].path.prior,
        voter_families=tuple(vote.voter_families_),
        missing=prepared.no_test_reason,
        notes=tuple(notes),
    )


def guarantee_label(bound: Bound) -> str:
    return "Guaranteed risk" if bound.holds else "Conditional bound"


def rows_label(way: bool | str) -> str:
    return "Held-out rows m" if way == "holdout" else "Weighing rows m"


def nested_rows(settings: GuaranteeSettings, prepared: Prepared, n_rows: int) -> np.ndarray:
    """The first ``n_rows`` of the shuffled training rows, so that samples are nested."""
    return np.sort(np.random.default_rng(settings.seed).permutation(len(prepared.train))[:n_rows])


def _other_splits(settings: GuaranteeSettings) -> list[GuaranteeSettings]:
    """A vote that holds no rows out is compared with the nearest way that does."""
    way = _NEAREST_WAY.get(settings.way, settings.way)
    own = settings.build_fraction if settings.holds_rows_out else 1
    shares = [share for share in _BUILD_FRACTIONS if not np.isclose(share, own)]
    return [settings.snapshot(certified=way, build_fraction=share) for share in shares]


def _fit(
    settings: GuaranteeSettings, prepared: Prepared, n_rows: int, progress: Progress
) -> PMinCqClassifier:
    rows = nested_rows(settings, prepared, n_rows)
    scaled = needs_preprocessor(settings, prepared)
    arguments, _ = guarantee_arguments(settings, prepared, rows)
    inputs = prepared.blind, rows.tolist(), arguments, scaled, _dependence(settings, prepared)
    return settings.cached(_fit_on_rows, *inputs, progress=progress)


def _fit_on_rows(
    prepared: Prepared,
    rows: list[int],
    arguments: dict[str, Any],
    scaled: bool,
    dependence: str,
    progress: Progress,
) -> PMinCqClassifier:
    vote = PMinCqClassifier(**arguments, preprocessor=prepared.preprocessor if scaled else None)
    if prepared.folds is not None:
        vote.cv = prepared.folds.within(np.array(rows))
    elif prepared.is_automatic:
        vote.cv = prepared.cv
    vote.fit(prepared.data.X.iloc[prepared.train[rows]], prepared.y_train[rows], progress=progress)
    if dependence:
        note_leak(vote, dependence)
    return vote


def _measure(
    settings: GuaranteeSettings,
    prepared: Prepared,
    vote: PMinCqClassifier,
    problem: int,
    n_rows: int,
    mus: np.ndarray,
    progress: Progress,
) -> Sample:
    n_test = prepared.n_test
    bounds = risk_bounds(vote, settings.delta, mu=mus, problem=problem)
    is_whole = not settings.is_classic or len(vote.problems_) == 1
    errors = limit = np.full(len(mus), np.nan)
    reason = "Make your choices, then unseal the test rows."
    if not prepared.no_test_reason:
        X_test = prepared.data.X.iloc[prepared.test]
        scores = in_batches(lambda X: vote.decision_path(X, mus), X_test, prepared, progress, 1)
        errors = count_errors(vote, scores, prepared.y_test, problem)[0 if is_whole else 1]
        limit = holdout_bound(errors, n_test, settings.delta)
        reason = "You have now seen the test error. A μ or any setting chosen since makes it void."
    doubt = _dependence(settings, prepared) or (
        "" if prepared.dependence.is_independent else _COPIES
    )
    terms = {"errors": errors, "rows": n_test, "spent": settings.delta}
    bounds["test_set"] = Bound(
        limit, False if doubt else None, doubt or reason, terms, "Test set", is_whole
    )
    return Sample(
        n_rows=n_rows,
        m=len(vote.held_out_rows_) or len(vote.training_rows_),
        held_out=1 - settings.build_fraction if settings.holds_rows_out else 0.0,
        mus=mus,
        bounds=bounds,
        guarantee=quoted_bound(settings, bounds),
        test_error=errors / max(n_test, 1),
    )


def _dependence(settings: GuaranteeSettings, prepared: Prepared) -> str:
    """Why the rows are not independent draws, which the vote itself cannot know."""
    if settings.dataset == DRAWING:
        return "Drawn points are not independent draws from a distribution."
    if prepared.dependence.is_beyond_twins:
        return DEPENDENT_ROWS
    # Under the automatic split, the vote finds the copies and allows for them.
    return "" if prepared.is_automatic or prepared.dependence.is_independent else _COPIES
