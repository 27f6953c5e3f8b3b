"""A blend's metric at several μ, beside its best model's and the plain mean's."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.inspection.measures import Measure
from explorer.inspection.verdicts import blend_decimals
from explorer.pages.blend.compute.fit import FittedBlend, TestRows
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress


@dataclass(frozen=True)
class BlendScores:
    """Arrays run over ``mus``. Values are in the ``measure``'s own sign, and NaN if unknown."""

    measure: Measure
    decimals: int  # that the leaderboard's range supports
    mus: np.ndarray
    index: int
    mu_max: float
    cross_validated: np.ndarray
    test: np.ndarray
    best_name: str  # by out-of-fold score
    best_test: float
    mean_test: float
    missing: str
    n_test: int
    classes: tuple[str, ...]
    arguments: dict[str, Any]
    decision: dict[str, Any]


def tuned_leaderboard(
    settings: BlendSettings, fitted: FittedBlend, progress: Progress
) -> pd.DataFrame:
    return settings.cached(_leaderboard, fitted.tuned, fitted.made_test, progress=progress)


def _leaderboard(blend: Any, test: TestRows, progress: Progress) -> pd.DataFrame:
    return blend._leaderboard(test.new_rows, progress)


def score_blends(fitted: FittedBlend, blends: list[Any], board: pd.DataFrame) -> BlendScores:
    """``blends`` are copies of the fitted one in rising order of μ, itself among them."""
    model = fitted.model
    test = fitted.test
    measure = Measure.of(fitted.model)
    mus = np.array([blend.mu_ for blend in blends])
    new = test.new_rows
    board = board if "test" in board else board.assign(test=np.nan)
    best = board[board["kind"] == "model"].iloc[0]
    mean_test = board.loc[board["kind"] == "rival", "test"]["Plain mean"]
    tested = np.array([np.nan if new is None else blend._score_on(new) for blend in blends])
    return BlendScores(
        decimals=blend_decimals(board),
        measure=measure,
        mus=mus,
        index=blends.index(model),
        mu_max=model.mu_max_,
        cross_validated=measure.sign * np.interp(mus, model.mu_grid_, model.cv_scores_),
        test=measure.sign * tested,
        best_name=best.name,
        best_test=measure.sign * best["test"],
        mean_test=measure.sign * mean_test,
        missing=test.missing or "undefined",
        n_test=len(test.y),
        classes=tuple(map(str, getattr(model, "classes_", ()))),
        arguments=fitted.arguments,
        decision=fitted.decision,
    )
