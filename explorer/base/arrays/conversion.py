"""From the scikit-learn models that the package itself fits, to arrays that predict the same.

It reads their attributes and calls none of their methods, so it also serves models from old files,
which the installed scikit-learn may be unable to run.
"""

from math import factorial
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import ColumnTransformer
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from explorer.base.arrays.functions import Function, Landmarks, Line, Splines, TreeSum
from explorer.base.arrays.models import ArrayClassifier, ArrayRegressor, NearestRows, SupportVectors
from explorer.base.arrays.trees import LEAF, Nodes, TreeArrays

ArrayModel = ArrayClassifier | ArrayRegressor | NearestRows | SupportVectors

BOOSTING = ensemble.HistGradientBoostingClassifier | ensemble.HistGradientBoostingRegressor
_FORESTS = (
    ensemble.RandomForestClassifier | ensemble.ExtraTreesClassifier | ensemble.ExtraTreesRegressor
)


def as_arrays(model: BaseEstimator) -> ArrayModel:
    """A fitted member of a default pool or of the built-in voters.

    It is not for users' models, whose other settings, such as a loss or a kernel, it would miss.
    """
    if isinstance(model, ArrayModel):
        return model
    if isinstance(model, SVC):
        counts = model.n_support_
        gamma = float(model._gamma)
        return SupportVectors(
            model.support_vectors_, counts, gamma, model.dual_coef_, model.intercept_
        )
    if isinstance(model, KNeighborsClassifier):
        return NearestRows(model._fit_X, model._y, model.n_neighbors)
    last = model.steps[-1][1] if isinstance(model, Pipeline) else model
    if isinstance(last, ClassifierMixin):
        return ArrayClassifier(_function(model), not isinstance(last, _FORESTS | DummyClassifier))
    return ArrayRegressor(_function(model))


def tree_nodes(tree: Any) -> Nodes:
    """Of a decision tree's `tree_`."""
    return Nodes(
        np.where(tree.children_left < 0, LEAF, tree.feature),
        tree.threshold,
        tree.missing_go_to_left,
        tree.value[:, 0],
        tree.children_left,
        tree.children_right,
    )


def voting_trees(trees: list[Any], n_features: int) -> TreeArrays:
    """Decision trees on numbered classes, each with a column for the class that it predicts."""
    voters = []
    for tree in trees:
        nodes = tree_nodes(tree.tree_)
        voters.append(nodes._replace(values=tree.classes_[nodes.values.argmax(axis=1), None]))
    return TreeArrays.of(voters, n_features, n_groups=len(voters), is_single=True)


def boosted_trees(model: Any) -> TreeArrays:
    trees = [
        Nodes(
            np.where(nodes["is_leaf"], LEAF, nodes["feature_idx"]),
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            nodes["value"][:, None],
            nodes["left"],
            nodes["right"],
        )
        for nodes in (tree.nodes for one_round in model._predictors for tree in one_round)
    ]
    return TreeArrays.of(trees, model.n_features_in_, len(model._predictors[0]), is_single=False)


def _function(model: Any) -> Function:
    if isinstance(model, BOOSTING):
        return TreeSum(boosted_trees(model), 1, model._baseline_prediction.ravel())
    if isinstance(model, _FORESTS):
        nodes = [tree_nodes(tree.tree_) for tree in model.estimators_]
        trees = TreeArrays.of(nodes, model.n_features_in_, n_groups=1, is_single=True)
        return TreeSum(trees, len(nodes), np.zeros(1))
    if isinstance(model, LogisticRegression | RidgeCV):
        return _line(model)
    if isinstance(model, DummyClassifier):
        return Line(np.zeros((model.n_features_in_, model.n_classes_)), model.class_prior_)
    if isinstance(model, Pipeline):
        *_, expansion, last = (step for _, step in model.steps)
        expand = _splines if isinstance(expansion, ColumnTransformer) else _landmarks
        return expand(expansion, _line(last))
    raise TypeError(f"A {type(model).__name__} is not one of the built-in models.")


def _line(model: Any) -> Line:
    return Line(np.atleast_2d(model.coef_).T.copy(), np.atleast_1d(model.intercept_))


def _landmarks(nystroem: Any, line: Line) -> Landmarks:
    """The normalisation is linear, so it folds into the weights."""
    folded = Line(nystroem.normalization_.T @ line.weights, line.intercepts)
    # The pool fits it beforehand, on landmarks of its own. Otherwise it has drawn rows.
    are_rows = not isinstance(nystroem, FrozenEstimator)
    return Landmarks(nystroem.components_, float(nystroem.gamma), folded, are_rows)


def _splines(expansion: Any, line: Line) -> Function:
    """The expansion gives each curved column's B-splines, and then all the columns as they are."""
    _, transformer, columns = expansion.transformers_[0]
    if not len(columns):
        return line
    n_basis = len(line.weights) - expansion.n_features_in_
    weights = np.split(line.weights[:n_basis], len(columns))
    knots, polynomials = zip(*map(_pieces, transformer.bsplines_, weights), strict=True)
    straight = Line(line.weights[n_basis:], line.intercepts)
    return Splines(straight, np.array(columns), np.array(knots), np.array(polynomials))


def _pieces(basis: Any, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One column's knots, and the Taylor coefficients of its curve at each."""
    degree = basis.k
    knots = basis.t[degree:-degree]
    polynomials = np.zeros((degree + 1, len(knots) + 2, weights.shape[1]))
    for power in range(degree + 1):
        polynomials[degree - power, 1:-2] = basis(knots[:-1], power) @ weights / factorial(power)
    # Beyond its knots, `SplineTransformer` holds the outermost splines constant.
    first, last = basis(knots[[0, -1]])
    polynomials[-1, 0] = first[:degree] @ weights[:degree]
    polynomials[-1, -2] = last @ weights
    polynomials[-1, -1] = last[-degree:] @ weights[-degree:]
    return knots, polynomials
