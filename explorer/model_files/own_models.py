"""Users' own scikit-learn models, fitted under one supported series and opened under another.

Scikit-learn promises nothing of the kind, so this mends only the differences that are known. The
stored predictions show whether that was enough.
"""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    RandomTreesEmbedding,
)
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import SplineTransformer
from sklearn.svm import SVC, SVR, NuSVC, NuSVR, OneClassSVM
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import NODE_DTYPE, Tree

from explorer.base.arrays.conversion import BOOSTING, boosted_trees, tree_nodes
from explorer.base.arrays.trees import TreeArrays
from explorer.model_files.walking import parts_of, rewriter


@dataclass(frozen=True, eq=False)
class StoredTree:
    """A `Tree` as a file holds it, with the attributes that `tree_nodes` reads."""

    arguments: tuple[Any, ...]  # the numbers of features, classes, outputs and perhaps categories
    state: dict[str, Any]

    children_left = property(lambda self: self.state["nodes"]["left_child"])
    children_right = property(lambda self: self.state["nodes"]["right_child"])
    feature = property(lambda self: self.state["nodes"]["feature"])
    threshold = property(lambda self: self.state["nodes"]["threshold"])
    missing_go_to_left = property(lambda self: self.state["nodes"]["missing_go_to_left"])
    value = property(lambda self: self.state["values"])

    def built(self) -> Tree:
        """The installed scikit-learn's `Tree`, which follows its indices without checking them."""
        n_features, n_classes, n_outputs, *n_categories = self.arguments
        stored = self.state["nodes"]
        # This raises if an index is out of range.
        TreeArrays.of([tree_nodes(self)], n_features, n_groups=1, is_single=True)
        nodes = np.zeros(len(stored), NODE_DTYPE)
        for field in set(NODE_DTYPE.names) & set(stored.dtype.names):
            nodes[field] = stored[field]
        if "split_kind" in NODE_DTYPE.names:  # Since 1.10, a tree may split on categories.
            if not n_categories:
                n_categories = [np.full(n_features, -1, np.intp)]
                nodes["split_kind"] = np.where(self.children_left < 0, -1, 0)
        elif n_categories and n_categories.pop().max() >= 0:
            raise ValueError("one of its trees splits on categories")
        tree = Tree(n_features, n_classes, n_outputs, *n_categories)
        tree.__setstate__(self.state | {"nodes": nodes, "node_count": len(nodes)})
        return tree


_FORESTS = (
    RandomForestClassifier,
    RandomForestRegressor,
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomTreesEmbedding,
)


def under_this_series(model: BaseEstimator) -> Any:
    """A model that was just loaded, with scikit-learn's parts as the installed series has them."""
    for part in parts_of(model):
        if isinstance(part, BaseEstimator) and type(part).__module__.startswith("sklearn."):
            _mend(part)
    build_trees = rewriter(lambda part, _: part.built() if isinstance(part, StoredTree) else None)
    return build_trees(model)


def _mend(model: BaseEstimator) -> None:
    state = vars(model)
    defaults = {p.name: p.default for p in inspect.signature(type(model)).parameters.values()}
    if isinstance(model, LogisticRegression) and "alpha" in state and "alpha" not in defaults:
        alpha = state.pop("alpha")
        if _is_deprecated(state["C"]):
            state["C"] = 1 / alpha if alpha else np.inf
    for name, default in defaults.items():
        is_unset = name not in state or _is_deprecated(state[name])
        if is_unset and default is not inspect.Parameter.empty:
            state[name] = default
    if "n_features_in_" not in state:  # as in one that is a parameter, and was never fitted
        return
    if isinstance(model, (BaseDecisionTree, *_FORESTS)):
        state.setdefault("is_categorical_", None)
    elif isinstance(model, SVC | NuSVC | SVR | NuSVR | OneClassSVM):
        state.setdefault("_effective_probability", state.get("probability") is True)
    elif isinstance(model, SplineTransformer):
        is_flat = [np.ptp(spline.t) == 0 for spline in model.bsplines_]
        state.setdefault("_unique_knot_mask", np.array(is_flat))
    elif isinstance(model, BOOSTING):
        boosted_trees(model)  # which checks their indices


def _is_deprecated(value: object) -> bool:
    return isinstance(value, str) and value == "deprecated"
