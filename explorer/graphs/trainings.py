"""The trainings, each declared once. The estimator, the pages and the command read this table."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from explorer.graphs.general import GeneralTrainer
from explorer.graphs.graph import TrainedGraph
from explorer.graphs.linear import BY_LEAST_SQUARES, BY_SHARE, UNSCALED, LinearTrainer
from explorer.graphs.residual import ResidualTrainer
from explorer.graphs.task import Rule, TrainingTask
from explorer.graphs.tree import Tree
from explorer.utils.progress import Progress


class Trainer(Protocol):
    def train(self, tree: Tree, progress: Progress) -> TrainedGraph: ...

    def score(self, tree: Tree, progress: Progress) -> float:
        """The error by which a search compares orders of the features."""


@dataclass(frozen=True)
class Method:
    """A training: a rule for nodes of any kind, or a trainer that brings its own nodes."""

    label: str
    how: Rule | Callable[[TrainingTask, Progress], Trainer]
    max_sweeps: int = 20

    @property
    def own_nodes(self) -> bool:
        """Whether the trainer brings its own nodes. Otherwise SVR nodes make a linear graph."""
        return not isinstance(self.how, Rule)

    def trainer(self, task: TrainingTask, progress: Progress) -> Trainer:
        if not isinstance(self.how, Rule):
            return self.how(task, progress)
        if task.node == "svr":
            return LinearTrainer(task, self.how)
        return GeneralTrainer(task, self.how)


TRAININGS = {
    "layered": Method("Layered (Algorithm 1)", Rule(UNSCALED, selective=False)),
    "loss_optimised": Method("Loss-optimised (Algorithm 2)", Rule(BY_SHARE, selective=True)),
    "rescaled": Method("Rescaled", Rule(BY_LEAST_SQUARES, selective=True)),
    "residual": Method("Residual (non-linear)", ResidualTrainer, max_sweeps=2),
}
