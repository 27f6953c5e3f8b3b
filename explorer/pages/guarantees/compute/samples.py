"""How often each bound fails, over many samples. The training rows stand for the population."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.guarantees.compute.fit import (
    guarantee_arguments,
    needs_preprocessor,
    quoted_bound,
)
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.utils.progress import Progress, silent
from explorer.votes import PMinCqClassifier
from explorer.votes.bounds.failures import BoundOnSamples, by_bound, run_trials

#: Stands for the bound that the page quotes, whichever that is.
GUARANTEE = "guarantee"


@dataclass(frozen=True)
class ManySamples:
    records: Mapping[str, BoundOnSamples]
    n_fitted: int
    n_population: int
    delta: float
    way: bool | str
    notes: tuple[str, ...]


def run_samples(settings: GuaranteeSettings, progress: Progress = silent) -> ManySamples:
    prepared = prepare(settings, progress).blind
    arguments, notes = sample_arguments(settings, prepared)
    preprocessor = prepared.preprocessor if needs_preprocessor(settings, prepared) else None
    X, y = prepared.data.X.iloc[prepared.train], prepared.y_train
    draws = np.random.default_rng(settings.seed).integers(
        len(y), size=(settings.draws, settings.draw_size)
    )
    vote = PMinCqClassifier(**arguments | {"mu": settings.mu}, preprocessor=preprocessor)
    trials, refusals = run_trials(vote, X, y, draws, settings.delta, None, progress)
    for trial in trials:
        if quoted := quoted_bound(settings, trial.bounds):
            trial.bounds[GUARANTEE] = trial.bounds[quoted]
    if refusals:
        notes.append(f"{len(refusals)} samples gave no vote, and are left out. {refusals[0]}")
    return ManySamples(
        records=by_bound(trials),
        n_fitted=len(draws) - len(refusals),
        n_population=len(y),
        delta=settings.delta,
        way=settings.way,
        notes=(*prepared.notes, *notes),
    )


def sample_arguments(
    settings: GuaranteeSettings, prepared: Prepared
) -> tuple[dict[str, Any], list[str]]:
    """The keywords of each sample's vote, but for ``preprocessor``; and notes on them."""
    rows = np.arange(settings.draw_size) % len(prepared.train)
    arguments, notes = guarantee_arguments(settings, prepared, rows)
    return {**arguments, "mu": "paper" if settings.mu == "paper" else "auto"}, notes
