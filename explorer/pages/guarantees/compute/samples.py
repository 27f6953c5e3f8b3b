"""How often each bound fails, over many samples.

The training rows stand for the whole population. Samples are drawn from them with replacement, so
a vote's true risk is exactly its error on all of them.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.guarantees.compute.fit import (
    count_errors,
    guarantee_arguments,
    needs_preprocessor,
    quoted_bound,
)
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.utils.progress import Progress, silent, stage
from explorer.votes import PMinCqClassifier, risk_bounds
from explorer.votes.bounds.guarantees import Bound

#: Stands for the bound that the page quotes, whichever that is.
GUARANTEE = "guarantee"


@dataclass(frozen=True)
class BoundOnSamples:
    """One bound on the samples where it is defined. A guarantee counts only where it is given."""

    label: str
    holds: bool | None
    whole: bool
    values: np.ndarray
    risks: np.ndarray

    @property
    def failures(self) -> int:
        return int(np.sum(self.values < self.risks))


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
    found: dict[str, list[tuple[Bound, float]]] = defaultdict(list)
    refusals = []
    for at, rows in enumerate(draws):
        text = f"Sample {at + 1} of {len(draws)}"
        report = stage(progress, at / len(draws), (at + 1) / len(draws), text)
        vote = PMinCqClassifier(**arguments, preprocessor=preprocessor)
        try:
            vote.fit(X.iloc[rows], y[rows], progress=report)
        except ValueError as error:  # A sample may have one class, or no voter that beats chance.
            refusals.append(error)
            continue
        if not isinstance(settings.mu, str):
            vote = vote.with_mu(min(float(settings.mu), vote.mu_max_))
        whole, binary = count_errors(vote, vote.decision_path(X, [vote.mu_]), y, 0)[:, 0] / len(y)
        bounds = risk_bounds(vote, settings.delta)
        if quoted := quoted_bound(settings, bounds):
            bounds[GUARANTEE] = bounds[quoted]
        for key, bound in bounds.items():
            if not np.isnan(bound.value):
                found[key].append((bound, whole if bound.whole else binary))
    if not found:
        raise refusals[0]
    if refusals:
        notes.append(f"{len(refusals)} samples gave no vote, and are left out. {refusals[0]}")
    return ManySamples(
        records={key: _record(pairs) for key, pairs in found.items()},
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


def _record(pairs: list[tuple[Bound, float]]) -> BoundOnSamples:
    bounds, risks = zip(*pairs, strict=True)
    verdicts = {bound.holds for bound in bounds}
    return BoundOnSamples(
        label=bounds[0].label,
        holds=verdicts.pop() if len(verdicts) == 1 else None,
        whole=all(bound.whole for bound in bounds),
        values=np.array([bound.value for bound in bounds]),
        risks=np.array(risks),
    )
