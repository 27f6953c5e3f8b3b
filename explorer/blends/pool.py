"""The default models. They differ in kind, since a blend gains where its models err differently.

Each is declared once, as a function from the encoded rows that it will learn from to an estimator.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

import numpy as np
from scipy.stats import skew
from sklearn import ensemble
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeCV
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer

from explorer.base.arrays.conversion import as_arrays
from explorer.base.arrays.models import ArrayClassifier
from explorer.base.folds import Folds
from explorer.base.foreign import FittedClassifier
from explorer.base.logistic import logistic_regression
from explorer.blends.pool_models import LARGE, OnLogScale, PoolClassifier, WithinRange
from explorer.datasets.folding import group_folds
from explorer.graphs import FeatureGraphRegressor

_MOST_SPLINES = 200
_N_KNOTS = 5
_MOST_LANDMARKS = 300
_ROWS_IN_A_LANDMARK = 5
_LANDMARK_STEP = 1 / 256
_ALPHAS = np.logspace(-2, 3, 11)


@dataclass(frozen=True)
class PoolModel:
    """`make(X, y, seed)` gives the estimator. It learns from a sample of at most `most_rows`."""

    make: Callable[[np.ndarray, np.ndarray, int], Any]
    most_rows: int | None = None
    wrapper: type[WithinRange] | type[OnLogScale] | None = None
    #: Changes the estimator for its last fit on a large table, the one that predicts new rows.
    refine: Callable[[Any], Any] | None = None


@dataclass(frozen=True)
class _Halves:
    """Two shuffled folds, which keep groups whole if there are any."""

    seed: int

    def split(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Folds:
        whole = [] if groups is None else group_folds(groups, np.zeros(len(y), int), 2, self.seed)
        return whole or list(KFold(2, shuffle=True, random_state=self.seed).split(X))


def default_pool(y: np.ndarray, has_classes: bool) -> dict[str, PoolModel]:
    if has_classes:
        return _CLASSIFIERS
    is_multiplicative = y.min() > 0 and y.std() > 1e-6 * y.max() and skew(y / y.max()) > 0.3
    return _REGRESSORS | (_ON_LOGS if is_multiplicative else {})


def in_arrays(copy: Any) -> Any:
    """A fitted copy of one of these models, with nothing of scikit-learn's left in it."""
    match copy:
        case FittedClassifier():
            return PoolClassifier(cast(ArrayClassifier, as_arrays(copy.model)), copy.classes)
        case WithinRange() | OnLogScale():
            return replace(copy, regressor_=in_arrays(copy.regressor_))
        case FeatureGraphRegressor():
            steps = [step for step in copy.history_ if step.accepted]
            return replace(copy._training, steps=steps)
    return as_arrays(copy)


def slowness(name: str) -> int:
    """The rank of one of these models by the time that it takes to fit. It only orders the work."""
    kinds = ("ridge", "logistic", "additive", "kernel", "extra trees", "forest", "boosting")
    return next((rank for rank, kind in enumerate(kinds) if name.startswith(kind)), len(kinds))


def is_pool_name(name: str) -> bool:
    """A number follows the name if one of the user's models took it first."""
    return name.rstrip(" 0123456789") in _CLASSIFIERS | _REGRESSORS | _ON_LOGS


def _boosted_classes(X: np.ndarray, y: np.ndarray, seed: int, deep: bool) -> Any:
    counts = np.unique(y, return_counts=True)[1]
    is_large = len(y) > LARGE
    options = {"max_iter": 100, "max_leaf_nodes": 4, "max_features": 0.5, "l2_regularization": 1}
    if deep:
        options = {"max_iter": 70, "max_leaf_nodes": 12, "max_features": 0.3}
        options["l2_regularization"] = 0.01
    if deep and is_large:  # Every round grows a tree for each class.
        options |= {"max_iter": max(70, 800 // len(counts)), "max_leaf_nodes": 40}
        options |= {"max_features": 0.5, "l2_regularization": 1}
    return ensemble.HistGradientBoostingClassifier(
        learning_rate=0.1 if deep else 0.08,
        min_samples_leaf=int(np.clip(len(y) // 20, 2, 20)),
        max_bins=255 if is_large else 63,
        early_stopping=bool(is_large and counts.min() >= 20),
        random_state=seed,
        **options,
    )


def _boosted_numbers(X: np.ndarray, y: np.ndarray, seed: int, deep: bool) -> Any:
    is_large = len(y) > LARGE
    deep_leaves = 40 if is_large else 16
    small_leaf = 5 if deep else 10
    return ensemble.HistGradientBoostingRegressor(
        learning_rate=0.08 if deep else 0.1,
        max_iter=400 if deep and is_large else int(np.clip(len(y) // 6, 60, 160)),
        max_leaf_nodes=deep_leaves if deep else 6,
        min_samples_leaf=20 if is_large else small_leaf,
        max_features=0.5 if is_large else 0.3,
        max_bins=255 if is_large else 127,
        random_state=seed,
    )


def _in_half_steps(boosting: Any) -> Any:
    """Smaller steps win back what one fit would lose against the mean of five."""
    return boosting.set_params(
        learning_rate=boosting.learning_rate / 2,
        max_iter=2 * boosting.max_iter,
        n_iter_no_change=2 * boosting.n_iter_no_change,
        validation_fraction=0.05,
    )


def _leaf(y: np.ndarray, least: int) -> int:
    """Rows in a leaf, so that a tree stays small."""
    return max(least, len(y) // 2_000)


def _forest(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    return ensemble.RandomForestClassifier(40, min_samples_leaf=_leaf(y, 3), random_state=seed)


def _extra_classes(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    return ensemble.ExtraTreesClassifier(
        40,
        # A leaf holds a number for each class.
        min_samples_leaf=_leaf(y, 1 + len(y) * len(np.unique(y)) // 40_000),
        max_features=0.3 if X.shape[1] < 60 else "sqrt",
        random_state=seed,
    )


def _extra_numbers(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    features = 0.7 if X.shape[1] < 60 else 0.25
    return ensemble.ExtraTreesRegressor(
        30, min_samples_leaf=_leaf(y, 2), max_features=features, random_state=seed
    )


def _logistic(X: np.ndarray, y: np.ndarray, seed: int, C: float) -> Any:
    return logistic_regression(C, max_iter=2000)


def _ridge(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    return RidgeCV(_ALPHAS)


def _additive(X: np.ndarray, y: np.ndarray, seed: int, last: Callable) -> Any:
    """The columns, and a smooth curve of each that has many values."""
    distinct = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0) + 1
    curved = np.flatnonzero(distinct > 5)[:_MOST_SPLINES].tolist()
    splines = SplineTransformer(n_knots=_N_KNOTS, degree=2, knots="quantile")
    if curved:  # The knots are their own quantiles. Given as a parameter, they could not tie.
        splines = FrozenEstimator(splines.fit(_knots(X[:, curved])))
    columns = [("curves", splines, curved), ("lines", "passthrough", list(range(X.shape[1])))]
    return make_pipeline(ColumnTransformer(columns), last(X, y, seed))


def _knots(X: np.ndarray) -> np.ndarray:
    """Quantiles from the least value to the greatest, rounded so that they are no row's own."""
    knots = np.quantile(X, np.linspace(0, 1, _N_KNOTS), axis=0)
    gaps = np.diff(knots, axis=0)
    least_gap = np.where(gaps > 0, gaps, np.inf).min(axis=0)
    step = np.ldexp(1 / 32, np.frexp(least_gap)[1])  # a power of two, up to 1/16 of that gap
    rounded = np.round(knots / step) * step
    # Tied knots are a value that a quarter of the rows share, and those rows must stay on it.
    is_tied = (knots[:, None] == knots).sum(axis=1) > 1
    rounded[0], rounded[-1] = np.floor(knots[0] / step) * step, np.ceil(knots[-1] / step) * step
    return np.where(is_tied, knots, rounded)


def _kernel(X: np.ndarray, y: np.ndarray, seed: int) -> Any:
    points = np.arcsinh(X)
    landmarks = _landmarks(points, np.random.default_rng(seed))
    gamma = 1 / (points.var(axis=0).sum() or 1.0)
    features = Nystroem(gamma=gamma, n_components=len(landmarks), random_state=seed)
    return make_pipeline(
        FunctionTransformer(np.arcsinh),
        FrozenEstimator(features.fit(landmarks)),
        _logistic(X, y, seed, C=30),
    )


def _landmarks(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Random mixtures of a few neighbouring rows. They serve as well as rows, and are nobody's."""
    projections = (points * rng.normal(size=points.shape[1])).sum(axis=1)
    distinct = points[np.unique(projections, return_index=True)[1]]
    # With as many mixtures as rows, the rows could be solved for.
    n_landmarks = int(np.clip(4 * len(points) // 5, 1, _MOST_LANDMARKS))
    drawn = distinct[rng.permutation(len(distinct))[:n_landmarks]]
    count = min(_ROWS_IN_A_LANDMARK, len(distinct))
    distances = euclidean_distances(drawn, distinct, squared=True)
    nearest = np.sort(np.argpartition(distances, count - 1, axis=1)[:, :count], axis=1)
    shares = rng.dirichlet(np.full(count, 4.0), len(drawn))
    mixtures = np.einsum("lr,lrf->lf", shares, distinct[nearest])
    return np.round(mixtures / _LANDMARK_STEP) * _LANDMARK_STEP


def _graph(X: np.ndarray, y: np.ndarray, seed: int, sweeps: int) -> Any:
    # The blend's folds judge it again, so a quick graph does as well as a thorough one.
    folds = _Halves(seed)
    graph = FeatureGraphRegressor("residual", C=1.0, cv=folds, max_sweeps=sweeps, random_state=seed)
    # Nodes that are never trained add up to one line, which one node computes sooner.
    return graph if sweeps else graph.set_params(group_size=max(X.shape[1], 2))


_CLASSIFIERS = {
    "boosting: deep": PoolModel(partial(_boosted_classes, deep=True), refine=_in_half_steps),
    "boosting: shallow": PoolModel(partial(_boosted_classes, deep=False), 50_000),
    "forest: random": PoolModel(_forest, 15_000),
    "forest: extra trees": PoolModel(_extra_classes, 20_000),
    "logistic: cautious": PoolModel(partial(_logistic, C=0.05), 50_000),
    "logistic: free": PoolModel(partial(_logistic, C=10), 50_000),
    "additive": PoolModel(partial(_additive, last=partial(_logistic, C=0.3)), 20_000),
    "kernel": PoolModel(_kernel, 20_000),
}
_REGRESSORS = {
    "graph": PoolModel(partial(_graph, sweeps=1), 15_000, WithinRange),
    "boosting": PoolModel(partial(_boosted_numbers, deep=True), refine=_in_half_steps),
    "extra trees": PoolModel(_extra_numbers, 20_000),
    "ridge": PoolModel(_ridge, 50_000, WithinRange),
    "additive": PoolModel(partial(_additive, last=_ridge), 20_000, WithinRange),
}
_ON_LOGS = {
    "graph: of log y": PoolModel(partial(_graph, sweeps=0), 15_000, OnLogScale),
    "boosting: of log y": PoolModel(partial(_boosted_numbers, deep=False), 50_000, OnLogScale),
    "additive: of log y": PoolModel(partial(_additive, last=_ridge), 20_000, OnLogScale),
}
