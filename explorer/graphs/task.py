"""What a trainer is given."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from explorer.base.folds import Folds
from explorer.graphs.graph import Affine


@dataclass(frozen=True, eq=False)
class TrainingTask:
    """The rows, the tuned shallow model, and the estimator's parameters once they are resolved."""

    X: np.ndarray
    y: np.ndarray
    start: Affine
    node: str | BaseEstimator
    C: Any  # None for neural nodes
    epsilon: float
    folds: Folds | int  # a number stands for shuffled ones
    max_sweeps: int
    seed: Any


class Rule(NamedTuple):
    """How a training refits nodes to the target, whatever their kind."""

    scaling: int  # how `linear.scale_fit` turns a node's fit into its candidate
    selective: bool  # start as the shallow model and keep only gains; else fit each node once

    def sweeps(self, task: TrainingTask) -> int:
        return task.max_sweeps if self.selective else min(task.max_sweeps, 1)
