"""What the residual training adds to a graph. Predicting needs these, and none of their fitting."""

from dataclasses import dataclass

import numpy as np

from explorer.graphs.graph import Graph
from explorer.graphs.kernels import KernelModel


@dataclass(frozen=True, eq=False)
class Correction:
    """Adds to a node a function of its inputs, or of its own output, as they stand then."""

    model: KernelModel
    of_output: bool

    def apply(self, graph: Graph, node: int) -> None:
        graph.add(node, self.model(node_view(graph, node, self.of_output)))


def node_view(graph: Graph, node: int, of_output: bool) -> np.ndarray:
    return graph.outputs[node][:, None] if of_output else graph.inputs(node)


@dataclass(frozen=True, eq=False)
class LastStep:
    """Moves the root, by `gate`, towards a base plus a kernel model of what the base misses.

    The base keeps a share of the starting SVR, and a share of what the nodes added to it.
    """

    model: KernelModel
    start_share: float
    nodes_share: float
    gate: float

    def apply(self, graph: Graph, node: int) -> None:
        base = root_parts(graph) @ [self.start_share, self.nodes_share]
        graph.add(node, self.gate * (base + self.model(graph.features) - graph.prediction))


def root_parts(graph: Graph) -> np.ndarray:
    """The starting SVR's predictions, and what the nodes have added to them."""
    return np.column_stack([graph.start, graph.prediction - graph.start])
