"""Many decision trees as a few arrays, and the kernel that walks them."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import kernel, kernel_input

LEAF = -1
_BLOCK_ROWS = 256
_WALKS_FOR_THREADS = 5_000_000  # rows x trees
_STORED = ("sizes", "features", "thresholds", "gaps_go_left", "values")
_SETTINGS = ("n_features", "n_groups", "is_single")


class Nodes(NamedTuple):
    """One tree as scikit-learn numbers it, with one entry for each node. The root is node 0."""

    features: np.ndarray  # `LEAF` at a leaf
    thresholds: np.ndarray
    gaps_go_left: np.ndarray
    values: np.ndarray  # (nodes, width)
    left: np.ndarray
    right: np.ndarray


class TreeArrays:
    """Trees end to end, each with its nodes level by level. It adds up the leaves that a row meets.

    In that order, the children of a tree's k-th split are its nodes 2k + 1 and 2k + 2. So no
    position is stored, and the rest is checked whenever an instance is made or loaded.

    Parameters
    ----------
    sizes : the number of nodes in each tree
    features : the column that each node reads, or `LEAF`
    thresholds, gaps_go_left : one for each split; a value up to the threshold goes left
    values : (leaves, width)
    n_groups : tree t adds to the group t % n_groups. A forest is one group, and boosting has one
        for each class. The result has `width` columns for each group.
    is_single : whether the trees were grown on rows in single precision
    """

    def __init__(
        self,
        sizes: np.ndarray,
        features: np.ndarray,
        thresholds: np.ndarray,
        gaps_go_left: np.ndarray,
        values: np.ndarray,
        n_features: int,
        n_groups: int,
        is_single: bool,
    ) -> None:
        self.sizes = np.array(sizes, np.int64)
        self.features = np.array(features, np.int32)
        self.thresholds = np.array(thresholds, float)
        self.gaps_go_left = np.array(gaps_go_left, bool)
        self.values = np.array(values, float, order="C")
        self.n_features = int(n_features)
        self.n_groups = int(n_groups)
        self.is_single = bool(is_single)
        self._check()
        *self._tables, self._gaps_go_right = self._walking_tables()

    @classmethod
    def of(cls, trees: Sequence[Nodes], n_features: int, n_groups: int, is_single: bool) -> Self:
        lengths = [len(tree.features) for tree in trees]
        nodes = Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        order, owners = _level_order(nodes, np.array(lengths))
        is_split = nodes.features[order] != LEAF
        splits = order[is_split]
        leaves = order[~is_split]
        thresholds = nodes.thresholds[splits]
        return cls(
            np.bincount(owners),
            nodes.features[order],
            _single_below(thresholds) if is_single else thresholds,
            nodes.gaps_go_left[splits],
            nodes.values[leaves],
            n_features,
            n_groups,
            is_single,
        )

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if X.ndim != 2 or X.shape[1] != self.n_features:
            raise ValueError(f"The trees read {self.n_features} features; got shape {X.shape}.")
        X = kernel_input(X)
        # Numba compiles a quicker kernel for None, which does not look for gaps.
        gaps_go_right = self._gaps_go_right if np.isnan(X.min(initial=0)) else None
        sums = np.zeros((len(X), self.n_groups, self.values.shape[1]))

        def walk(rows: slice) -> None:
            _add_leaves(X[rows], *self._tables, gaps_go_right, self.values, sums[rows])

        if len(X) * len(self.sizes) < _WALKS_FOR_THREADS:
            walk(slice(None))
        else:
            n_threads = _allowed_threads()
            step = math.ceil(len(X) / n_threads)
            with ThreadPoolExecutor(n_threads) as threads:
                list(threads.map(walk, [slice(at, at + step) for at in range(0, len(X), step)]))
        return sums.reshape(len(X), self.n_groups * self.values.shape[1])

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED + _SETTINGS}

    def __setstate__(self, state: dict[str, Any]) -> None:
        TreeArrays.__init__(self, **state)

    def _check(self) -> None:
        """The kernel trusts every index, so a wrong one would crash the process."""
        sizes, features = self.sizes, self.features
        _require(sizes.ndim == features.ndim == 1 and self.values.ndim == 2)
        _require(1 <= self.n_groups <= len(sizes) and self.n_features >= 1)
        _require(sizes.min() >= 1 and sizes.max() <= len(features) == sizes.sum())
        _require(features.min() >= LEAF and features.max() < self.n_features)
        splits = np.add.reduceat((features != LEAF).astype(np.int64), np.cumsum(sizes) - sizes)
        _require(np.array_equal(sizes, 2 * splits + 1))
        _require(self.thresholds.shape == self.gaps_go_left.shape == (splits.sum(),))
        _require(len(self.values) == len(features) - splits.sum())

    def _walking_tables(self) -> tuple[np.ndarray, ...]:
        """With an entry for every node. A leaf sends each row to itself, so no step branches."""
        is_split = self.features != LEAF
        places = np.arange(len(self.features))
        owners = np.repeat(np.arange(len(self.sizes)), self.sizes)
        splits_before = np.cumsum(is_split) - is_split
        left = np.where(is_split, owners + 2 * splits_before + 1, places)
        _require(np.all(left[is_split] > places[is_split]))
        thresholds = np.full(len(places), np.inf)
        gaps_go_right = np.zeros(len(places), bool)
        thresholds[is_split] = _for_doubles(self.thresholds) if self.is_single else self.thresholds
        gaps_go_right[is_split] = ~self.gaps_go_left
        roots = np.cumsum(self.sizes) - self.sizes
        indices = roots, np.maximum(self.features, 0), left, places - splits_before
        return *(array.astype(np.uint32) for array in indices), thresholds, gaps_go_right


def single_precision(X: np.ndarray) -> np.ndarray:
    limit = np.finfo(np.float32).max
    return np.ascontiguousarray(np.clip(X, -limit, limit), dtype=np.float32)


def _single_below(thresholds: np.ndarray) -> np.ndarray:
    """Rounded down, they split single-precision values just as before, in half the room."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def _for_doubles(thresholds: np.ndarray) -> np.ndarray:
    """The greatest doubles that single precision would round to these thresholds or below."""
    with np.errstate(over="ignore"):
        below = _single_below(thresholds)
        halfway = (below.astype(float) + np.nextafter(below, np.float32(np.inf))) / 2
        return np.where(halfway.astype(np.float32) > below, np.nextafter(halfway, -np.inf), halfway)


def _level_order(nodes: Nodes, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the nodes, tree by tree and level by level, and the tree of each."""
    roots = np.cumsum(lengths) - lengths
    owners = np.repeat(np.arange(len(lengths)), lengths)
    children = np.column_stack([nodes.left, nodes.right]).astype(np.int64)
    is_split = nodes.features != LEAF
    _require(np.all((children >= 0) & (children < lengths[owners, None]) | ~is_split[:, None]))
    children += roots[owners, None]
    levels = [roots]
    n_reached = len(roots)
    while True:
        parents = levels[-1][is_split[levels[-1]]]
        level = children[parents].ravel()
        if not len(level):
            break
        levels.append(level)
        n_reached += len(level)
        _require(n_reached <= len(owners))  # or the children lead round in a circle
    order = np.concatenate(levels)
    order = order[np.argsort(owners[order], kind="stable")]
    return order, owners[order]


def _require(is_sound: Any) -> None:
    if not is_sound:
        raise DamagedArrays("its trees' nodes do not fit together")


def _allowed_threads() -> int:
    """As many as scikit-learn's boosting would use, so that the same limits hold."""
    pools = ThreadpoolController().select(user_api="openmp").info()
    return min((pool["num_threads"] for pool in pools), default=1)


@kernel(interpretable=True)
def _add_leaves(
    X: np.ndarray,
    roots: np.ndarray,
    features: np.ndarray,
    left: np.ndarray,
    leaf_numbers: np.ndarray,
    thresholds: np.ndarray,
    gaps_go_right: np.ndarray | None,
    values: np.ndarray,
    sums: np.ndarray,
) -> None:
    """A block of rows goes down each tree in step, so that their waits for memory overlap."""
    nodes = np.empty(_BLOCK_ROWS, np.uint32)
    moving = np.empty(_BLOCK_ROWS, np.uint32)  # the rows that have not reached a leaf
    for start in range(0, len(X), _BLOCK_ROWS):
        block, out = X[start : start + _BLOCK_ROWS], sums[start : start + _BLOCK_ROWS]
        for tree in range(len(roots)):
            for row in range(len(block)):
                nodes[row] = roots[tree]
                moving[row] = row
            n_moving = np.int64(len(block))
            while n_moving:
                n_kept = np.uint64(0)  # Numba would check a signed index for being negative.
                for place in range(n_moving):
                    at = moving[place]
                    node = nodes[at]
                    x = block[at, features[node]]
                    goes_right = x > thresholds[node]
                    if gaps_go_right is not None:
                        goes_right |= (x != x) & gaps_go_right[node]
                    child = left[node] + np.uint32(goes_right)
                    nodes[at] = child
                    moving[n_kept] = at
                    n_kept += np.uint64(left[child] != child)
                n_moving = np.int64(n_kept)
            group = tree % sums.shape[1]
            for column in range(values.shape[1]):
                for row in range(len(block)):
                    out[row, group, column] += values[leaf_numbers[nodes[row]], column]
