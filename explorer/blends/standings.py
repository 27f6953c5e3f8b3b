"""The leaderboard's scores of single models, before the other models are fitted."""

import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.base.indexing import take_rows
from explorer.blends.base import Blend
from explorer.blends.evidence import gather
from explorer.blends.leaderboard import Contest
from explorer.blends.program import Box
from explorer.blends.rivals import model_answers
from explorer.blends.scheduling import ModelsSoFar
from explorer.blends.scoring import Metric


@dataclass(frozen=True, eq=False)
class ModelAlone:
    """One finished model, under the metric of a blend that need not be fitted."""

    metric: Metric
    contest: Contest
    answers: np.ndarray  # out of fold: numbers, or probabilities (rows x classes)
    y: np.ndarray

    @classmethod
    def of(cls, blend: Blend, so_far: ModelsSoFar, name: str) -> "ModelAlone":
        training = so_far.training
        predictions = so_far.predictions[name][:, None]
        evidence = gather(training, lambda rows: predictions[rows], training.parts(so_far.folds))
        evidence = replace(evidence, X=take_rows(training.X, evidence.rows))
        alone: Any = copy.copy(blend)
        alone.classes_ = training.classes
        alone._evidence = evidence
        alone._box = Box(None, bool(blend.positive))
        metric = alone._settled_metric()
        answers = model_answers(evidence, evidence.predictions[:, 0])
        return cls(metric, Contest(evidence, metric), answers, evidence.y)

    def score(self) -> float:
        return self.contest.model(0, "").score

    def constant_score(self) -> float:
        return self.contest.constant().score
