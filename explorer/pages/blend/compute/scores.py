"""A blend's metric at several μ, beside its best model's and the plain mean's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.blends.leaderboard import Contest
from explorer.inspection.measures import Measure
from explorer.pages.blend.compute.fit import FittedBlend


@dataclass(frozen=True)
class BlendScores:
    """Arrays run over ``mus``. Values are in the ``measure``'s own sign, and NaN if unknown."""

    measure: Measure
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


def score_blends(fitted: FittedBlend, blends: list[Any]) -> BlendScores:
    """``blends`` are copies of the fitted one in rising order of μ, itself among them."""
    model, test, measure = fitted.model, fitted.test, Measure.of(fitted.model)
    mus, tuned, new = np.array([blend.mu_ for blend in blends]), fitted.tuned.value, test.new_rows
    contest = Contest(tuned._evidence, tuned._metric, new)
    models = [contest.model(position, name) for position, name in enumerate(model.voter_names_)]
    best = max(models, key=lambda entry: np.nan_to_num(entry.score, nan=-np.inf))
    tested, mean_test = np.full(len(mus), np.nan), np.nan
    if new is not None:
        tested = np.array([blend._score_on(new) for blend in blends])
        mean_test = contest.rival("Plain mean").test
    return BlendScores(
        measure=measure,
        mus=mus,
        index=blends.index(model),
        mu_max=model.mu_max_,
        cross_validated=measure.sign * np.interp(mus, model.mu_grid_, model.cv_scores_),
        test=measure.sign * tested,
        best_name=best.name,
        best_test=measure.sign * best.test,
        mean_test=measure.sign * mean_test,
        missing=test.missing or "undefined",
        n_test=len(test.y),
        classes=tuple(map(str, getattr(model, "classes_", ()))),
        arguments=fitted.arguments,
        decision=fitted.decision,
    )
