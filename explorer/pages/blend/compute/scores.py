"""A blend's metric at several μ, beside its best model's and the plain mean's."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.blends.leaderboard import Contest
from explorer.pages.blend.compute.fit import FittedBlend
from explorer.pages.blend.settings import CLASS_SCORERS, NUMBER_SCORERS

_LABELS = CLASS_SCORERS | NUMBER_SCORERS | {"roc_auc_ovr": "AUC", "f1_macro": "mean F1"}
_LONGEST_CLASS = 16


@dataclass(frozen=True)
class Measure:
    """A scorer as people speak of it: ``sign`` turns "neg_log_loss" back into a loss."""

    label: str
    sign: int

    @classmethod
    def of(cls, blend: Any) -> "Measure":
        name = blend.scoring_
        plain = name.removeprefix("neg_").replace("_", " ")[:30]
        label = _LABELS.get(name, plain)
        if blend._metric.is_of_one_class:
            label += f" of “{_shortened(str(blend.pos_label_))}”"
        return cls(label, -1 if name.startswith("neg_") else 1)

    @property
    def better(self) -> str:
        return "lower" if self.sign < 0 else "higher"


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


def _shortened(label: str) -> str:
    return label if len(label) <= _LONGEST_CLASS else f"{label[: _LONGEST_CLASS - 1]}…"
