"""What a trained graph says about each of its nodes."""

from dataclasses import dataclass

import numpy as np

from explorer.graphs.graph import Affine, Refit, TrainedGraph


@dataclass(frozen=True, eq=False)
class Node:
    """One node of a trained graph. Nodes are numbered bottom-up; the root is the last."""

    index: int
    layer: int  # from 1
    features: tuple[int, ...]  # every column below the node, in tree order
    children: tuple[int, ...]  # the nodes it reads; empty in layer 1, which reads `features`
    parent: int | None
    weights: np.ndarray | None  # one per input; None unless the node is linear
    intercept: float | None
    retrained: bool
    gain: float  # how much its accepted candidates lowered the mean squared training error


def describe_nodes(training: TrainedGraph) -> list[Node]:
    tree = training.tree
    functions = training.final_functions()
    gains = np.zeros(tree.n_nodes)
    retrained = set()
    corrected = set()
    error = training.start_error
    for step in training.steps:
        gains[step.node] += error - step.error
        error = step.error
        if step.accepted:
            retrained.add(step.node)
            if not isinstance(step.update, Refit):
                corrected.add(step.node)

    nodes = []
    for index, function in enumerate(functions):
        linear = function if isinstance(function, Affine) and index not in corrected else None
        children = tree.inputs(index) - tree.n_features
        nodes.append(
            Node(
                index=index,
                layer=int(tree.layers[index]),
                features=tuple(tree.features(index).tolist()),
                children=tuple(children[children >= 0].tolist()),
                parent=next(iter(tree.ancestors(index)), None),
                weights=linear.weights if linear else None,
                intercept=linear.intercept if linear else None,
                retrained=index in retrained,
                gain=float(gains[index]),
            )
        )
    return nodes
