"""Fit each model without each fold, for predictions of rows that it has not seen."""

import os
import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from multiprocessing import parent_process
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.parallel import Parallel, delayed

from explorer.base.folds import Folds, lacking_class_note
from explorer.base.foreign import takes_weights
from explorer.base.indexing import take_rows
from explorer.base.members import frozen_classes
from explorer.blends.copies import fit_copy, outputs_of
from explorer.blends.encoding import encode, training_texts
from explorer.blends.fitted_models import FittedModels
from explorer.blends.members import Member
from explorer.blends.rows import MOST_PARTS, BlendRows
from explorer.datasets.doubts import table_already_checked
from explorer.utils.checks import listed
from explorer.utils.processes import end_with
from explorer.utils.progress import Progress, stage


@dataclass(eq=False)
class ModelOutcome:
    """What came of one model. `totals` adds up its predictions of the rows that were held out."""

    member: Member
    totals: np.ndarray
    copies: list[Any] = field(default_factory=list)
    seconds: float = 0.0
    error: Exception | None = None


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
    counts = np.bincount(np.concatenate([held for _, held in folds]), minlength=len(training.y))
    jobs = [(fit, held, True) for fit, held in folds]
    if not _stand_for_all_rows(folds, counts, training):
        jobs = [(fit, held, False) for fit, held in folds]
        jobs.append((training.rows, training.rows[:0], True))
    outcomes, encoders = _run(members, training, jobs, n_jobs, stage(progress, 0, 1))
    notes = []
    raw = [one for one in outcomes if one.error and not one.member.is_encoded]
    raw = [one for one in raw if not one.member.is_ready]
    if raw and _needs_encoding(training.X):
        again = [replace(one.member, is_encoded=True) for one in raw]
        retried, fresh = _run(again, training, jobs, n_jobs, stage(progress, 1, 1))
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
    predictions = np.stack([one.totals for one in good], axis=1)
    predictions /= np.maximum(counts, 1)[:, None, None]
    return CrossFit(models, predictions, outcomes, notes)


def describe(error: Exception | None) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"


def _stand_for_all_rows(folds: Folds, counts: np.ndarray, training: BlendRows) -> bool:
    """Whether the folds' copies can predict new rows. Copies that know only the past cannot."""
    is_even = all(len(fit) + len(held) == len(training.rows) for fit, held in folds)
    if training.classes is not None and lacking_class_note(folds, training.classes, training.y):
        return False
    return is_even and 3 <= len(folds) <= MOST_PARTS and bool(counts[training.rows].all())


def _run(
    members: list[Member],
    training: BlendRows,
    jobs: list[tuple[np.ndarray, np.ndarray, bool]],
    n_jobs: int | None,
    progress: Progress,
) -> tuple[list[ModelOutcome], list[Any]]:
    """Each job has the rows to learn from, those to predict, and whether its copies are kept."""
    shape = (len(training.y), training.n_outputs)
    outcomes = [ModelOutcome(one, np.zeros(shape)) for one in members]
    encoders = []
    queue = []

    texts = training_texts(training)

    def tasks() -> Iterator[Any]:
        for number, (fit, held, is_kept) in enumerate(jobs):
            inputs = {False: (replace(training, rows=fit, typed=None), take_rows(training.X, held))}
            if any(member.is_encoded for member in members):
                encoder, encoded = encode(training, fit, texts)
                others = take_rows(training.features, held)
                held_texts = {name: own.take(held) for name, own in texts.items()}
                unseen = encoder.transform(others, held_texts) if len(held) else encoded.X[:0]
                inputs[True] = encoded, unseen
                encoders.extend([encoder] if is_kept else [])
            for outcome in (one for one in outcomes if one.error is None):
                queue.append((outcome, number))
                yield delayed(_attempt)(outcome.member, *inputs[outcome.member.is_encoded], is_kept)

    progress(0, f"Fitting {members[0].name}")
    parallel = Parallel(
        n_jobs, return_as="generator", batch_size=1, initializer=end_with, initargs=(os.getpid(),)
    )
    results = parallel(tasks())
    for index, (copy, predicted, seconds, error) in enumerate(results):
        outcome, number = queue[index]
        _, held, is_kept = jobs[number]
        outcome.seconds, outcome.error = outcome.seconds + seconds, outcome.error or error
        outcome.totals[held] += predicted
        outcome.copies.extend([copy] if is_kept else [])
        done = number * len(members) + outcomes.index(outcome) + 1
        text = f"Fitting {members[done % len(members)].name}"
        progress(done / (len(jobs) * len(members)), f"{text}, fold {number + 1} of {len(jobs)}")
    return outcomes, encoders


def _attempt(
    member: Member, training: BlendRows, unseen: Any, is_kept: bool
) -> tuple[Any, Any, float, Exception | None]:
    start = time.perf_counter()
    try:
        with table_already_checked():
            copy = fit_copy(member, training)
        predicted = outputs_of(copy, unseen, training.classes) if unseen.shape[0] else 0.0
    except Exception as error:
        return None, 0.0, 0.0, _portable(error)
    return copy if is_kept else None, predicted, time.perf_counter() - start, None


def _portable(error: Exception) -> Exception:
    """An error that the parent could not unpickle would break the whole pool of workers."""
    if parent_process() is None:
        return error
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(describe(error))
    return error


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
