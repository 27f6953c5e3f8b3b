"""The shape of a feature graph: which signal feeds which node."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Tree:
    """Groups of features, then groups of nodes, up to one root.

    A *signal* is a feature or a node's output. Signal j < n_features is column j, and signal
    n_features + v is node v. Nodes are numbered bottom-up, so the root is the last.
    """

    sources: np.ndarray  # the signals that feed node 0, then node 1, and so on
    offsets: np.ndarray  # where each node's run starts in `sources`
    parents: np.ndarray  # the node that each signal feeds; -1 for the root's output
    layers: np.ndarray  # each node's layer, from 1
    shares: np.ndarray  # each node's share of the first-layer nodes

    @property
    def n_nodes(self) -> int:
        return len(self.layers)

    @property
    def n_features(self) -> int:
        return len(self.parents) - self.n_nodes

    @property
    def order(self) -> np.ndarray:
        return self.sources[: self.n_features]

    def inputs(self, node: int) -> np.ndarray:
        return self.sources[self.offsets[node] : self.offsets[node + 1]]

    def ancestors(self, node: int) -> list[int]:
        """The nodes above `node`, nearest first."""
        path = []
        parent = int(self.parents[self.n_features + node])
        while parent >= 0:
            path.append(parent)
            parent = int(self.parents[self.n_features + parent])
        return path

    def features(self, node: int) -> np.ndarray:
        """Every column below `node`, in tree order."""
        if self.layers[node] == 1:
            return self.inputs(node)
        return np.concatenate([self.features(s - self.n_features) for s in self.inputs(node)])

    def reordered(self, order: np.ndarray) -> "Tree":
        """The same shape over another order of the features."""
        sources = self.sources.copy()
        parents = self.parents.copy()
        sources[: len(order)] = order
        parents[order] = self.parents[self.order]
        return Tree(sources, self.offsets, parents, self.layers, self.shares)


def build_tree(order: np.ndarray, group_size: int) -> Tree:
    """Group consecutive signals, layer upon layer. A lone node passes up to the next layer."""
    n_features = len(order)
    groups: list[list[int]] = []
    layers: list[int] = []
    level = [int(column) for column in order]
    layer = 1
    while layer == 1 or len(level) > 1:
        above = []
        for start in range(0, len(level), group_size):
            group = level[start : start + group_size]
            if len(group) == 1 and layer > 1:
                above += group
                continue
            above.append(n_features + len(groups))
            groups.append(group)
            layers.append(layer)
        level = above
        layer = layer + 1

    parents = np.full(n_features + len(groups), -1, dtype=np.int64)
    leaves = np.zeros(len(parents))
    for node, group in enumerate(groups):
        parents[group] = node
        leaves[n_features + node] = max(leaves[group].sum(), 1.0)
    return Tree(
        sources=np.concatenate(groups).astype(np.int64),
        offsets=np.cumsum([0, *map(len, groups)], dtype=np.int64),
        parents=parents,
        layers=np.array(layers, dtype=np.int64),
        shares=leaves[n_features:] / leaves[-1],
    )
