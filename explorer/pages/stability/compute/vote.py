"""The Stability page's experiment on a vote."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.pages.stability.compute.graph import StabilitySettings, stability_rows
from explorer.studies.vote_limits import within_limits
from explorer.utils.progress import Progress, stage
from explorer.votes import PMinCqClassifier
from explorer.votes.stability import VoteChanges, vote_changes


@dataclass(frozen=True)
class VoteStability:
    changes: VoteChanges
    index: int  # the stop nearest to the settings' μ
    probe: str
    arguments: dict[str, Any]
    n_available: int
    notes: tuple[str, ...]


def run_vote_stability(settings: StabilitySettings, progress: Progress) -> VoteStability:
    tuned = settings.snapshot(mu="paper" if settings.mu == "paper" else "auto")
    result = settings.cached(_at_every_margin, tuned, progress=progress)
    changes, notes = result.changes, result.notes
    wanted = changes.tuned if isinstance(settings.mu, str) else settings.mu
    index = int(np.argmin(np.abs(np.log(changes.mus / wanted))))
    if abs(changes.mus[index] / wanted - 1) > 1e-6:
        notes += (
            f"Stability is measured at {len(changes.mus)} margins up to μ_max = "
            f"{changes.mu_max:.4g}; the nearest to {wanted:.4g} is shown.",
        )
    return replace(result, index=index, notes=notes)


def _at_every_margin(settings: StabilitySettings, progress: Progress) -> VoteStability:
    rows = stability_rows(settings, "classification", progress)
    asked = {**settings.keywords(), "mu": settings.mu}
    arguments, fewer_voters = within_limits(asked, rows.X, len(set(rows.y)))
    vote = PMinCqClassifier(**arguments, cv=rows.cv)
    vote.fit(rows.X, rows.y, progress=stage(progress, 0, 0.1))
    data = rows.X, rows.y, rows.X_probe, rows.y_probe
    changes = vote_changes(vote, *data, settings.n_refits, stage(progress, 0.1, 1))
    notes = rows.notes + fewer_voters
    return VoteStability(changes, 0, rows.probe, arguments, rows.n_available, notes)
