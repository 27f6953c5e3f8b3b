"""Nearest neighbours from a k-d tree, which beats comparing all rows when features are few."""

from weakref import WeakKeyDictionary

import numpy as np
from scipy.spatial import KDTree

from explorer.votes.neighbours.distances import EUCLIDEAN, TIE, Reference

_NORMS = {
    **dict.fromkeys(EUCLIDEAN, 2),
    "manhattan": 1,
    "cityblock": 1,
    "l1": 1,
    "chebyshev": np.inf,
}
_FEWEST_QUERIES = 32
_ROWS_FOR_EACH_NEIGHBOUR = 20  # With three features. Each further one doubles it.
_FEWEST_ROWS = 2000

# Kept beside the references and not in them, so that a saved model holds plain arrays only.
_trees: WeakKeyDictionary[Reference, KDTree] = WeakKeyDictionary()


def index_pays(reference: Reference, n_queries: int, depth: int) -> bool:
    if not isinstance(reference.metric, str) or reference.metric not in _NORMS:
        return False
    n_rows, n_features = reference.points.shape
    needed = (_ROWS_FOR_EACH_NEIGHBOUR * depth) << max(n_features - 3, 0)
    return n_queries >= _FEWEST_QUERIES and n_rows >= max(needed, _FEWEST_ROWS)


def indexed_nearest(
    reference: Reference, X: np.ndarray, depth: int
) -> tuple[np.ndarray, np.ndarray]:
    """As `distances.nearest`, but perhaps fewer.

    The last run of equal distances may go on beyond the search, so it is dropped whole.
    """
    if reference not in _trees:
        _trees[reference] = KDTree(reference.points, leafsize=32)
    norm = _NORMS[str(reference.metric)]
    near, order = _trees[reference].query(X, depth, p=norm)
    if norm == 2:
        near **= 2
    near[near >= near[:, -1:] * (1 - 2 * TIE)] = np.inf
    return order, near
