"""How much a graph and its SVR move when one training row is left out."""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state

from explorer.base.folds import Folds
from explorer.datasets.doubts import table_already_checked
from explorer.graphs.estimator import FeatureGraphRegressor
from explorer.graphs.folds import as_cv, plan_folds
from explorer.graphs.graph import Affine, path_weights
from explorer.graphs.linear import FLAT, scale_fit
from explorer.graphs.scaling import location_and_scale, target_scale
from explorer.graphs.shallow import new_data
from explorer.graphs.svr import fit_svr
from explorer.graphs.trainings import TRAININGS
from explorer.reading.typed import typed_columns
from explorer.utils.checks import RandomSeed
from explorer.utils.progress import Progress, silent, stage


@dataclass(frozen=True, eq=False)
class Changes:
    """One model's changes, one value for each row left out."""

    predictions: np.ndarray  # root mean square change of the test predictions: ‖e − e∖ᵢ‖ / √n
    errors: np.ndarray  # signed change of the mean squared test error
    weights: np.ndarray | None  # norm of the change of the standardised weights; None if non-linear

    @property
    def beta(self) -> float:
        return float(self.predictions.mean())


@dataclass(frozen=True, eq=False)
class Stability:
    rows: np.ndarray  # the rows that were left out, one at a time
    graph: Changes
    svr: Changes  # of the shallow model that the graph starts from
    estimate: float | None  # Theorem 2's figure for `graph.beta`; None if non-linear
    depth: int

    @property
    def ratio(self) -> float:
        """How many times more the graph's predictions move than the SVR's; NaN if neither does."""
        return self.graph.beta / self.svr.beta if self.svr.beta > 0 else float("nan")


def leave_one_out(
    graph: FeatureGraphRegressor,
    X: ArrayLike,
    y: ArrayLike,
    X_test: ArrayLike,
    y_test: ArrayLike,
    *,
    groups: ArrayLike | None = None,
    max_refits: int | None = None,
    random_state: RandomSeed = 0,
    progress: Progress | None = None,
) -> Stability:
    """Refit `graph`, which was fitted to X and y, without each row, holding C and the order fixed.

    With `max_refits`, only a seeded sample of the rows is left out. A graph that was fitted with
    `groups` needs them here too.

    The result's `graph` and `svr` hold one value for each row left out: the root mean square change
    in the test `predictions`, the change in the test `errors`, and how far the standardised
    `weights` move. `beta` is the mean of the first, and `ratio` the graph's β over the SVR's.

    `estimate` is Theorem 2 for a linear graph: the SVR's β, plus each retrained node's β times the
    absolute product of the weights above it. A node's β is the mean change in its test output when
    it alone is refitted. This is no bound: the measured value can exceed it.

    >>> from explorer.studies import four_features
    >>> X, y = four_features(0.5)
    >>> graph = FeatureGraphRegressor(group_size=2).fit(X[:100], y[:100])
    >>> leave_one_out(graph, X[:100], y[:100], X[100:], y[100:], max_refits=5).graph.beta < 0.1
    True
    """
    if max_refits is not None and max_refits < 1:
        raise ValueError(f"max_refits must be 1 or more, or None; got {max_refits!r}.")
    train, test = new_data(graph, X), new_data(graph, X_test)
    target = np.asarray(y, dtype=float)
    truth = np.asarray(y_test, dtype=float)
    if target.shape != (len(train),) or truth.shape != (len(test),):
        raise ValueError("y and y_test need one value for each row of X and X_test.")
    if len(target) < 3:
        raise ValueError(f"Leaving a row out needs 3 training rows or more; got {len(target)}.")
    rows = np.sort(check_random_state(random_state).permutation(len(target))[:max_refits])

    with table_already_checked():
        _, folds = plan_folds(graph, X, typed_columns(X, ask=False), train, target, groups)
    fixed = clone(graph).set_params(permutation=graph.order_, C=graph.C_ or "auto", cv=as_cv(folds))
    linear = hasattr(graph, "coef_")
    scale = location_and_scale(train)[1]
    weight_unit = np.where(np.isfinite(scale), scale, 0.0) / target_scale(target)

    def measure(
        model: BaseEstimator, predictions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        weights = model.coef_ * weight_unit if hasattr(model, "coef_") else None
        return predictions, weights

    of_graph = [measure(graph, graph.predict(X_test))]
    of_svr = [measure(graph.start_, graph.start_.predict(test))]
    for index, row in enumerate(rows):
        span = 0.9 * index / len(rows), 0.9 * (index + 1) / len(rows)
        report = stage(progress, *span, f"Leaving out row {index + 1} of {len(rows)}")
        report(0.0, "")
        if not isinstance(folds, int):
            fixed.set_params(cv=_folds_without(folds, row))
        with table_already_checked():
            fixed.fit(np.delete(train, row, 0), np.delete(target, row), progress=report)
        of_graph.append(measure(fixed, fixed.predict(test)))
        of_svr.append(measure(fixed.start_, fixed.start_.predict(test)))

    svr = _changes(of_svr, truth)
    estimate = None
    if linear:
        estimate = svr.beta + _node_terms(graph, train, target, test, rows, stage(progress, 0.9, 1))
    return Stability(rows, _changes(of_graph, truth), svr, estimate, graph.nodes_[-1].layer)


def _folds_without(folds: Folds, row: int) -> list[list[np.ndarray]]:
    """The folds of a table that has lost `row`, so that the later rows move up by one."""
    sides = [[np.asarray(side) for side in fold] for fold in folds]
    shifted = [[(side - (side > row))[side != row] for side in fold] for fold in sides]
    return [fold for fold in shifted if all(map(len, fold))]


def _changes(measured: list[tuple[np.ndarray, Any]], truth: np.ndarray) -> Changes:
    """Compare each later (predictions, weights) with the first."""
    predictions, weights = (np.array(values) for values in zip(*measured, strict=True))
    errors = np.square(predictions - truth).mean(axis=1)
    return Changes(
        predictions=np.sqrt(np.square(predictions[1:] - predictions[0]).mean(axis=1)),
        errors=errors[1:] - errors[0],
        weights=np.linalg.norm(weights[1:] - weights[0], axis=1) if weights.ndim == 2 else None,
    )


def _node_terms(
    model: FeatureGraphRegressor,
    X: np.ndarray,
    y: np.ndarray,
    X_test: np.ndarray,
    rows: np.ndarray,
    progress: Progress = silent,
) -> float:
    """Σ β_v |Π w| over the retrained nodes, with β_v from refitting node v alone."""
    training = model._training
    tree = training.tree
    seen = training.run(X)
    unseen = training.run(X_test)
    paths = path_weights(tree, cast(list[Affine], seen.functions))[tree.n_features :]
    residual = y - seen.prediction
    floor = FLAT * y.std()
    rule: Any = TRAININGS[model.training].how

    def refit(node: int, kept: np.ndarray) -> np.ndarray:
        columns = seen.inputs(node)[kept].T.copy()
        target = y[kept]
        input_floor = floor if tree.layers[node] > 1 else 0.0
        weights, intercept = fit_svr(columns, target, model.C_, float(model.epsilon), input_floor)
        fit = weights @ columns + intercept
        output = seen.outputs[node, kept]
        signals = fit, output, residual[kept], np.full(len(fit), paths[node])
        _, slope, offset = scale_fit(
            rule.scaling, *signals, tree.shares[node], target.mean(), floor
        )
        return slope * (unseen.inputs(node) @ weights + intercept) + offset

    total = 0.0
    everything = np.arange(len(y))
    for node in model.nodes_:
        if node.retrained and abs(paths[node.index]) >= FLAT:
            progress(node.index / tree.n_nodes, "Refitting single nodes")
            whole = refit(node.index, everything)
            moves = [refit(node.index, everything != row) - whole for row in rows]
            total += abs(paths[node.index]) * np.sqrt(np.square(moves).mean(axis=1)).mean()
    return float(total)
