"""Fit each model without each fold, for predictions of rows that it has not seen."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from explorer.base.folds import Folds, lacking_class_note
from explorer.base.foreign import takes_weights
from explorer.base.indexing import take_rows
from explorer.base.members import frozen_classes
from explorer.blends.attempts import Attempt, FoldRows, attempt, describe
from explorer.blends.encoding import encode, training_texts
from explorer.blends.fitted_models import FittedModels
from explorer.blends.members import Member
from explorer.blends.pool import slowness
from explorer.blends.rows import MOST_PARTS, BlendRows
from explorer.blends.scheduling import ModelsSoFar, Schedule, scheduled
from explorer.utils.calls import RunCalls, run_with_joblib
from explorer.utils.checks import listed
from explorer.utils.progress import Progress, stage


class FitJob(NamedTuple):
    """The rows to learn from, those to predict, and whether the fitted copies are kept."""

    fit: np.ndarray
    held: np.ndarray
    is_kept: bool


@dataclass(eq=False)
class ModelOutcome:
    """What came of one model. `totals` adds up its predictions of the rows that were held out."""

    member: Member
    totals: np.ndarray
    copies: list[Any] = field(default_factory=list)
    seconds: float = 0.0
    error: Exception | None = None
    n_done: int = 0
    _early: dict[int, Attempt] = field(default_factory=dict)

    def add(self, arrived: Attempt, jobs: list[FitJob]) -> None:
        """Attempts count in the order of their jobs, so that no digit depends on the workers."""
        self._early[arrived.place[1]] = arrived
        while self.n_done in self._early and self.error is None:
            one = self._early.pop(self.n_done)
            self.totals[jobs[self.n_done].held] += one.predicted
            self.seconds += one.seconds
            self.error = one.error
            if one.copy is not None:
                self.copies.append(one.copy)
            self.n_done = self.n_done + 1 if self.error is None else len(jobs)


@dataclass(frozen=True, eq=False)
class CrossFit:
    models: FittedModels
    predictions: np.ndarray  # (rows, models, outputs)
    outcomes: list[ModelOutcome]  # of the models that failed too
    notes: list[str]


def cross_fit(
    members: list[Member], training: BlendRows, folds: Folds, n_jobs: int | None, progress: Progress
) -> CrossFit:
    """A model that fails is left out. If all do, the first one's error is raised."""
    # One of the models may be a blend itself, and must not take this one's schedule.
    with scheduled(Schedule()) as schedule:
        return _cross_fit(members, training, folds, n_jobs, schedule, progress)


def _cross_fit(
    members: list[Member],
    training: BlendRows,
    folds: Folds,
    n_jobs: int | None,
    schedule: Schedule,
    progress: Progress,
) -> CrossFit:
    counts = _times_held(training, folds)
    are_whole = _stand_for_all_rows(folds, counts, training)
    # One fit of the pool on all rows errs less than the mean of its copies, and predicts sooner.
    is_refitted = not are_whole or any(member.is_ours for member in members)
    keeps_folds = are_whole and (schedule.keeps_folds or not is_refitted)
    jobs = [FitJob(fit, held, keeps_folds) for fit, held in folds]
    if is_refitted:
        jobs.append(FitJob(training.rows, training.rows[:0], True))
    run = schedule.run or partial(run_with_joblib, n_jobs=n_jobs)
    watch = _Watch(schedule.watcher, training, folds) if schedule.watcher else None
    outcomes, encoders = _Fitting(members, training, jobs).run(run, watch, stage(progress, 0, 1))
    notes = []
    if raw := [one for one in outcomes if _gets_another_try(one, training)]:
        again = [replace(one.member, is_encoded=True) for one in raw]
        retried, fresh = _Fitting(again, training, jobs).run(run, watch, stage(progress, 1, 1))
        for first, second in zip(raw, retried, strict=True):
            if second.error is None:
                outcomes[outcomes.index(first)] = second
                encoders = fresh
                notes.append(
                    f"The model {first.member.name!r} cannot take the table as it is "
                    f"({describe(first.error)}), so it gets the numbers that the pool gets."
                )
    if not (good := [one for one in outcomes if one.error is None]):
        error = outcomes[0].error
        assert error is not None
        error.add_note(f"Every model failed. This comes from {outcomes[0].member.name!r}.")
        raise error
    notes += _remarks(outcomes, training)
    is_encoded = [one.member.is_encoded for one in good]
    models = FittedModels(
        [one.member.name for one in good],
        training.classes,
        [one.copies[:1] if one.member.is_ready else one.copies for one in good],
        encoders if any(is_encoded) else [],
        is_encoded,
    )
    if is_refitted and keeps_folds:
        models = models.with_folds_apart()
    predictions = np.stack([one.totals for one in good], axis=1)
    predictions /= np.maximum(counts, 1)[:, None, None]
    return CrossFit(models, predictions, outcomes, notes)


def out_of_fold_predictions(
    members: list[Member], training: BlendRows, folds: Folds, n_jobs: int | None, progress: Progress
) -> np.ndarray | None:
    """Shape (rows, models, outputs), if each row is held out once. None if a model fails."""
    jobs = [FitJob(fit, held, is_kept=False) for fit, held in folds]
    with scheduled(Schedule()) as schedule:
        run = schedule.run or partial(run_with_joblib, n_jobs=n_jobs)
        outcomes, _ = _Fitting(members, training, jobs).run(run, None, progress)
    if any(one.error for one in outcomes):
        return None
    return np.stack([one.totals for one in outcomes], axis=1)


def _times_held(training: BlendRows, folds: Folds) -> np.ndarray:
    return np.bincount(np.concatenate([held for _, held in folds]), minlength=len(training.y))


def _stand_for_all_rows(folds: Folds, counts: np.ndarray, training: BlendRows) -> bool:
    """Whether the folds' copies can predict new rows. Copies that know only the past cannot."""
    is_even = all(len(fit) + len(held) == len(training.rows) for fit, held in folds)
    if training.classes is not None and lacking_class_note(folds, training.classes, training.y):
        return False
    return is_even and 3 <= len(folds) <= MOST_PARTS and bool(counts[training.rows].all())


def _gets_another_try(outcome: ModelOutcome, training: BlendRows) -> bool:
    """Whether it failed on a table that it may take once that is encoded."""
    is_raw = not (outcome.member.is_encoded or outcome.member.is_ready)
    return outcome.error is not None and is_raw and _needs_encoding(training.X)


@dataclass(eq=False)
class _Watch:
    """Tells the watcher of each model's latest outcome."""

    watcher: Callable[[ModelsSoFar], None]
    training: BlendRows
    folds: Folds
    latest: dict[str, ModelOutcome] = field(default_factory=dict)

    def is_over(self, outcome: ModelOutcome) -> bool:
        """Whether it has failed, or its out-of-fold predictions are whole."""
        return outcome.n_done >= len(self.folds)

    def tell(self, outcomes: list[ModelOutcome]) -> None:
        self.latest |= {outcome.member.name: outcome for outcome in outcomes}
        counts = np.maximum(_times_held(self.training, self.folds), 1)[:, None]
        predictions, failed, waiting = {}, [], []
        for name, outcome in self.latest.items():
            if not self.is_over(outcome) or _gets_another_try(outcome, self.training):
                waiting.append(name)
            elif outcome.error is None:
                predictions[name] = outcome.totals / counts
            else:
                failed.append(name)
        self.watcher(
            ModelsSoFar(self.training, self.folds, predictions, tuple(failed), tuple(waiting))
        )


class _Fitting:
    """Each model on each job."""

    def __init__(self, members: list[Member], training: BlendRows, jobs: list[FitJob]) -> None:
        shape = (len(training.y), training.n_outputs)
        self._outcomes = [ModelOutcome(member, np.zeros(shape)) for member in members]
        self._encoders: list[Any] = []
        self._training = training
        self._jobs = jobs
        self._texts = training_texts(training)

    def run(
        self, run: RunCalls, watch: _Watch | None, progress: Progress
    ) -> tuple[list[ModelOutcome], list[Any]]:
        """The outcomes, and the encoders of the copies that are kept."""
        if watch is None:
            self._by_fold(run, progress)
        else:
            self._by_model(run, watch, progress)
        return self._outcomes, self._encoders

    def _by_fold(self, run: RunCalls, progress: Progress) -> None:
        """Only the folds that are being fitted are in memory."""

        def calls() -> Iterator[partial[Attempt]]:
            for number, job in enumerate(self._jobs):
                rows = self._rows_of(job)
                for position, outcome in enumerate(self._outcomes):
                    if outcome.error is None:
                        yield self._call(position, number, rows)

        self._report(progress, self._outcomes[0])
        with closing(run(calls())) as attempts:
            for one in attempts:
                self._outcomes[one.place[0]].add(one, self._jobs)
                self._report(progress, min(self._outcomes, key=lambda outcome: outcome.n_done))

    def _by_model(self, run: RunCalls, watch: _Watch, progress: Progress) -> None:
        """The quickest model's out-of-fold predictions are whole as soon as can be."""
        ordered = sorted(self._outcomes, key=lambda outcome: _slowness(outcome.member))
        watch.tell(ordered)
        positions = [self._outcomes.index(outcome) for outcome in ordered]
        n_folds = len(watch.folds)
        # A fit on all rows gives no score, so those come after all the folds.
        rounds = range(n_folds), range(n_folds, len(self._jobs))
        places = [place for numbers in rounds for place in product(positions, numbers)]

        @cache
        def rows_of(number: int) -> dict[bool, FoldRows]:
            progress(self._done, "Preparing the rows")
            return self._rows_of(self._jobs[number])

        # The first score need not wait for all the rows to be encoded.
        for batch in (places[:n_folds], places[n_folds:]):
            calls = [self._call(position, number, rows_of(number)) for position, number in batch]
            with closing(run(calls)) as attempts:
                for one in attempts:
                    outcome = self._outcomes[one.place[0]]
                    was_over = watch.is_over(outcome)
                    outcome.add(one, self._jobs)
                    if outcome.error or watch.is_over(outcome) != was_over:
                        watch.tell(ordered)
                    unfinished = [own for own in ordered if own.n_done < len(self._jobs)]
                    self._report(progress, min(unfinished, key=watch.is_over, default=outcome))

    def _rows_of(self, job: FitJob) -> dict[bool, FoldRows]:
        """By whether they are encoded."""
        training = self._training
        wanted = {outcome.member.is_encoded for outcome in self._outcomes}
        rows = {}
        if False in wanted:
            raw = replace(training, rows=job.fit, typed=None)
            rows[False] = FoldRows(raw, take_rows(training.X, job.held))
        if True in wanted:
            encoder, encoded = encode(training, job.fit, self._texts)
            others = take_rows(training.features, job.held)
            held_texts = {name: own.take(job.held) for name, own in self._texts.items()}
            unseen = encoder.transform(others, held_texts) if len(job.held) else encoded.X[:0]
            rows[True] = FoldRows(encoded, unseen)
            if job.is_kept:
                self._encoders.append(encoder)
        return rows

    def _call(self, position: int, number: int, rows: dict[bool, FoldRows]) -> partial[Attempt]:
        member = self._outcomes[position].member
        is_kept = self._jobs[number].is_kept
        return partial(attempt, (position, number), member, rows[member.is_encoded], is_kept)

    @property
    def _done(self) -> float:
        n_done = sum(outcome.n_done for outcome in self._outcomes)
        return n_done / (len(self._jobs) * len(self._outcomes))

    def _report(self, progress: Progress, upcoming: ModelOutcome) -> None:
        n_folds = sum(len(job.held) > 0 for job in self._jobs)
        number = min(upcoming.n_done + 1, len(self._jobs))
        part = f"fold {number} of {n_folds}" if number <= n_folds else "on all rows"
        progress(self._done, f"Fitting {upcoming.member.name}, {part}")


def _slowness(member: Member) -> float:
    """Nothing is known of the user's own models, so they come last, unless they are fitted."""
    if member.is_ours:
        return slowness(member.name)
    return -np.inf if member.is_ready else np.inf


def _needs_encoding(X: Any) -> bool:
    """Whether X is a frame with text, dates or gaps."""
    if not hasattr(X, "columns"):
        return False
    cells = np.asarray(X)
    return cells.dtype.kind not in "biuf" or bool(pd.isna(cells).any())


def _remarks(outcomes: list[ModelOutcome], training: BlendRows) -> Iterator[str]:
    for one in outcomes:
        if one.error is not None:
            yield f"The model {one.member.name!r} failed, and is left out. {describe(one.error)}"
        elif one.member.is_ready and training.classes is not None:
            _, guess = frozen_classes(one.member.name, one.member.model, training.classes)
            yield from filter(None, [guess])
    if training.weights is not None and np.ptp(training.weights[training.rows]) > 0:
        own = [one.member for one in outcomes if one.error is None and not one.member.is_ours]
        if names := [member.name for member in own if not takes_weights(member.model)]:
            yield (
                f"These models take no sample_weight, and were fitted without: {listed(names)}. "
                "Their weights in the blend do use it."
            )
