"""The Blend page's main experiment: the weights at every stop of μ, and the leaderboard."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.blends.path import at_each_mu
from explorer.inspection.paths import WeightPath, blend_weights
from explorer.pages.blend.compute.fit import FittedBlend, fit_blend
from explorer.pages.blend.compute.scores import BlendScores, score_blends, tuned_leaderboard
from explorer.pages.blend.compute.standings import error_correlations
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

_EVEN_STOPS = np.arange(1, 41) / 40


@dataclass(frozen=True)
class BlendResult(WeightPath):
    """The weights run over ``scores.mus``. The leaderboard is the tuned blend's own."""

    scores: BlendScores
    ranking: pd.DataFrame  # as `leaderboard` gives it
    agreement: np.ndarray
    notes: tuple[str, ...]

    @property
    def leaderboard(self) -> pd.DataFrame:
        """In the measure's own sign, so that a loss is positive."""
        board = self.ranking.copy()
        if "test" not in board:
            board["test"] = np.nan
        if self.scores.measure.sign < 0:
            turned = -board[["score", "high", "low", "test"]].to_numpy()
            board[["score", "low", "high", "test"]] = turned
        return board


def run_blend(settings: BlendSettings, progress: Progress) -> BlendResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.8))
    model = fitted.model
    table = tuned_leaderboard(settings, fitted, stage(progress, 0.8, 0.95))
    blends = [model]
    shares = np.unique(np.round([*model.mu_grid_ / model.mu_max_, *_EVEN_STOPS], 12))
    mus = shares * model.mu_max_
    for blend in at_each_mu(model, mus[~np.isclose(mus, model.mu_, rtol=1e-6, atol=0)]):
        progress(0.95 + 0.05 * blend.mu_ / model.mu_max_, "Evaluating every μ")
        blends.append(blend)
    blends.sort(key=lambda blend: blend.mu_)
    scores = score_blends(fitted, blends, table)
    return BlendResult(
        **vars(blend_weights(blends)),
        scores=scores,
        ranking=table,
        agreement=error_correlations(model.voter_predictions_.swapaxes(0, 1), model._evidence.y),
        notes=(*fitted.notes, *_threshold_notes(fitted)),
    )


def _threshold_notes(fitted: FittedBlend) -> list[str]:
    blend = fitted.tuned.value
    if not (fitted.decision and blend._metric.asks_for_classes(blend._evidence)):
        return []
    return [
        f"The blend's numbers and curves are at your threshold of {fitted.model.threshold_:.4g}. "
        "The leaderboard, the best single model and the plain mean keep their own."
    ]
