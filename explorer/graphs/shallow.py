"""Tuned shallow models: the linear SVR that a graph starts from, and its rivals."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import LinearRegression, RidgeCV
from sklearn.svm import SVR
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, check_X_y

from explorer.base.admission import new_numbers, training_numbers
from explorer.base.arrays.kernels import rbf
from explorer.base.fitting import FitReport, fit_whole
from explorer.base.rows import row_labels
from explorer.datasets.folding import Fold
from explorer.graphs.folds import RoutesGroups, plan_folds, sample_folds
from explorer.graphs.kernels import Basis, KernelModel
from explorer.graphs.scaling import location_and_scale, target_scale
from explorer.graphs.smo import solve_kernel_svr
from explorer.graphs.svr import fit_svr
from explorer.reading.typed import TypedColumns
from explorer.utils.checks import RandomSeed
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, silent, stage

PAPER_C_GRID = tuple(2.0**power for power in range(-2, 6))
RBF_C_GRID = tuple(4.0**power for power in range(-1, 5))
RBF_GAMMA_GRID = tuple(4.0**power for power in range(-4, 3))  # times 1 / features

# Beyond these many rows, tuning uses a seeded sample. The final fit always uses every row.
LINEAR_TUNING_ROWS = 10_000
RBF_TUNING_ROWS = 1_500
# libsvm reports no progress, and beyond the tuning sample it can take many seconds. Our solver is
# quicker, but holds the whole kernel matrix: 100 MB at this many rows.
_OWN_SOLVER_ROWS = 5_000


def training_data(
    estimator: BaseEstimator, X: ArrayLike, y: Any, use: Collection[Any] = ()
) -> tuple[np.ndarray, np.ndarray, TypedColumns | None]:
    """X and y as numbers, and a frame's typed columns. No column of `use` is set aside."""
    numbers, typed = training_numbers(estimator, X, y, use)
    numbers, y = check_X_y(numbers, y, y_numeric=True, ensure_min_samples=2, estimator=estimator)
    try:
        return numbers, np.array(y, dtype=np.float64), typed
    except ValueError:
        raise ValueError(
            f"A regression target must be numeric; got values such as {str(y[0])!r}. "
            "For classes, use PMinCqClassifier."
        ) from None


def new_data(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    check_is_fitted(estimator)
    return new_numbers(estimator, X)


def _grid(name: str, value: Any, default: Sequence[float]) -> np.ndarray:
    if isinstance(value, str) and value == "auto":
        return np.array(default)
    grid = np.ravel(value)
    if grid.dtype.kind not in "iuf" or not grid.size or not np.all((grid > 0) & (grid < np.inf)):
        raise ValueError(f"{name} must be 'auto', a positive number or several; got {value!r}.")
    return np.unique(grid).astype(float)


def check_epsilon(epsilon: object) -> float:
    if not isinstance(epsilon, Real) or not 0 <= float(epsilon) < np.inf:
        raise ValueError(f"epsilon must be a number, 0 or more; got {epsilon!r}.")
    return float(epsilon)


class _Linear(ListsWhatToKeep, RegressorMixin, BaseEstimator):
    _kept = ("coef_", "intercept_", "C_")
    coef_: np.ndarray
    intercept_: float

    def predict(self, X: ArrayLike) -> np.ndarray:
        return new_data(self, X) @ self.coef_ + self.intercept_


class LeastSquares(_Linear):
    """Least squares on standardised features, so the shortest solution ignores their units."""

    def _model(self) -> BaseEstimator:
        return LinearRegression()

    def fit(self, X: ArrayLike, y: ArrayLike, *, progress: Progress | None = None) -> Self:
        return fit_whole(self, X, y)

    def _fit(self, X: Any, y: Any) -> FitReport:
        X, y, _ = training_data(self, X, y)
        mean, scale = location_and_scale(X)
        model = self._model().fit((X - mean) / scale, y)
        self.coef_ = model.coef_ / scale
        self.intercept_ = float(model.intercept_ - self.coef_ @ mean)
        return FitReport()


class TunedRidge(LeastSquares):
    """Ridge on standardised features, its penalty chosen by leave-one-out."""

    def _model(self) -> BaseEstimator:
        return RidgeCV(alphas=np.logspace(-3, 5, 33))


class TunedLinearSVR(RoutesGroups, _Linear):
    """Linear SVR on standardised features and target, as R's e1071 fits it.

    `C` is a number, a grid to choose from by cross-validated squared error, or "auto" for the
    paper's grid, 2⁻² to 2⁵. After `fit`: `C_`, `coef_` and `intercept_`.

    >>> svr = TunedLinearSVR(epsilon=0).fit([[0], [1], [2], [3]], [1, 3, 5, 7])
    >>> svr.predict([[4]]).round(3)
    array([9.])
    """

    def __init__(
        self,
        C: str | ArrayLike = "auto",
        epsilon: float = 0.1,
        cv: Any = 10,
        random_state: RandomSeed = 0,
    ) -> None:
        self.C = C
        self.epsilon = epsilon
        self.cv = cv
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        return fit_whole(self, X, y, groups, progress)

    def _fit(
        self, given: Any, y: Any, groups: ArrayLike | None, progress: Progress | None
    ) -> FitReport:
        index = row_labels(y, given)
        X, y, typed = training_data(self, given, y)
        rows, all_folds = plan_folds(self, given, typed, X, y, groups, index)
        grid = _grid("C", self.C, PAPER_C_GRID)
        epsilon = check_epsilon(self.epsilon)
        errors = np.zeros(len(grid))
        if len(grid) > 1:
            rng = check_random_state(self.random_state)
            folds = sample_folds(all_folds, len(y), rng, LINEAR_TUNING_ROWS)
            errors = _linear_errors(X, y, folds, grid, epsilon, progress or silent)
        # Among values of C that give the same model, rounding must not choose.
        self.C_ = float(grid[np.argmax(errors <= errors.min() * (1 + 1e-6))])
        self.coef_, self.intercept_ = fit_svr(X.T.copy(), y, self.C_, epsilon, 0.0)
        return FitReport(rows)


def _linear_errors(
    X: np.ndarray,
    y: np.ndarray,
    folds: list[Fold],
    grid: np.ndarray,
    epsilon: float,
    progress: Progress,
) -> np.ndarray:
    errors = np.zeros(len(grid))
    for index, (fit, held_out) in enumerate(folds):
        columns = X[fit].T.copy()
        target = y[fit]
        unseen = X[held_out]
        tube = (epsilon + 1e-9) * target_scale(target)
        for position, C in enumerate(grid):
            progress((index + position / len(grid)) / len(folds), "Tuning the linear SVR")
            weights, intercept = fit_svr(columns, target, C, epsilon, 0.0)
            residual = y[held_out] - unseen @ weights - intercept
            if np.abs(target - weights @ columns - intercept).max() <= tube:
                # With no loss left to pay for, every larger C has this solution too.
                errors[position:] += residual @ residual
                break
            errors[position] += residual @ residual
    return errors


class TunedRBFSVR(ListsWhatToKeep, RoutesGroups, RegressorMixin, BaseEstimator):
    """RBF SVR on standardised features and target, with C and γ cross-validated.

    `C` and `gamma` are each a number, a grid, or "auto": 4⁻¹ to 4⁴, and 4⁻⁴ to 4² over the number
    of features. After `fit`: `C_`, `gamma_`, and `cv_errors_` (γ x C, in standardised units).
    Tuning uses at most 1,500 rows, and the fit uses them all.

    >>> X = np.linspace(0, 6, 40)[:, None]
    >>> TunedRBFSVR().fit(X, np.sin(X[:, 0])).score(X, np.sin(X[:, 0])) > 0.95
    True
    """

    _kept = ("_model", "_y_scaling", "C_", "gamma_", "cv_errors_")

    def __init__(
        self,
        C: str | ArrayLike = "auto",
        gamma: str | ArrayLike = "auto",
        epsilon: float = 0.1,
        cv: Any = 5,
        random_state: RandomSeed = 0,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.epsilon = epsilon
        self.cv = cv
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        return fit_whole(self, X, y, groups, progress)

    def _fit(
        self, given: Any, y: Any, groups: ArrayLike | None, progress: Progress | None
    ) -> FitReport:
        index = row_labels(y, given)
        X, y, typed = training_data(self, given, y)
        rows, all_folds = plan_folds(self, given, typed, X, y, groups, index)
        progress = progress or silent
        epsilon = check_epsilon(self.epsilon)
        costs = _grid("C", self.C, RBF_C_GRID)
        gammas = _grid("gamma", self.gamma, [gamma / X.shape[1] for gamma in RBF_GAMMA_GRID])
        mean, scale = location_and_scale(X)
        self._y_scaling = y.mean(), target_scale(y)
        scores = (X - mean) / scale
        target = (y - y.mean()) / target_scale(y)

        rng = check_random_state(self.random_state)
        folds = sample_folds(all_folds, len(y), rng, RBF_TUNING_ROWS)
        errors = np.zeros((len(gammas), len(costs)))
        for number, (fit, held_out) in enumerate(folds):
            distances = cdist(scores[np.r_[fit, held_out]], scores[fit], "sqeuclidean")
            for row, gamma in enumerate(gammas):
                kernel = np.exp(-gamma * distances).astype(np.float32)
                seen = kernel[: len(fit)]
                unseen = kernel[len(fit) :]
                beta = np.zeros(len(fit))
                gradient = -target[fit]
                done = 0.9 * (number + row / len(gammas)) / len(folds)
                report = stage(progress, done, done, "Tuning the RBF SVR")
                for column, C in enumerate(costs):
                    if column and np.abs(beta).max() >= costs[column - 1]:
                        # Rows at the old bound mostly stay at the new one.
                        growth = C / costs[column - 1]
                        beta = np.clip(growth * beta, -C, C)
                        gradient = growth * (gradient + target[fit]) - target[fit]
                    intercept = solve_kernel_svr(seen, beta, gradient, C, epsilon, report)
                    residual = target[held_out] - unseen @ beta - intercept
                    errors[row, column] += residual @ residual

        self.cv_errors_ = errors / sum(len(held_out) for _, held_out in folds)
        best_gamma, best_C = np.unravel_index(np.argmin(errors), errors.shape)
        self.gamma_, self.C_ = float(gammas[best_gamma]), float(costs[best_C])
        bumps = Basis(rbf, mean, scale / np.sqrt(self.gamma_), scores * np.sqrt(self.gamma_))
        if RBF_TUNING_ROWS < len(y) <= _OWN_SOLVER_ROWS:
            beta, intercept = _solve_rbf(
                bumps, X, target, self.C_, epsilon, stage(progress, 0.9, 1)
            )
        else:
            progress(0.9, "Fitting the RBF SVR")
            svr = SVR(C=self.C_, gamma=self.gamma_, epsilon=epsilon).fit(scores, target)
            beta = np.zeros(len(y))
            intercept = float(svr.intercept_[0])
            beta[svr.support_] = svr.dual_coef_[0]
        support = np.union1d(np.flatnonzero(beta), [0])  # a constant target has none
        bumps = replace(bumps, centres=bumps.centres[support])
        self._model = KernelModel(bumps, beta[support], intercept)
        return FitReport(rows)

    def predict(self, X: ArrayLike) -> np.ndarray:
        X = new_data(self, X)
        y_mean, y_scale = self._y_scaling
        return y_mean + y_scale * self._model(X)


def _solve_rbf(
    bumps: Basis, X: np.ndarray, target: np.ndarray, C: float, epsilon: float, progress: Progress
) -> tuple[np.ndarray, float]:
    kernel = np.empty((len(X), len(X)), np.float32)
    for rows, block in bumps.blocks(X):
        progress(0, "Fitting the RBF SVR")
        kernel[rows] = block
    beta = np.zeros(len(X))
    return beta, solve_kernel_svr(kernel, beta, -target, C, epsilon, progress)


def baselines(cv: Any = None, random_state: RandomSeed = 0) -> dict[str, BaseEstimator]:
    """The four shallow models, unfitted, by name. `cv` replaces the two SVRs' own folds.

    >>> list(baselines())
    ['Least squares', 'Ridge', 'Linear SVR', 'RBF SVR']
    """
    tuning: dict[str, Any] = {"random_state": random_state}
    if cv is not None:
        tuning["cv"] = cv
    return {
        "Least squares": LeastSquares(),
        "Ridge": TunedRidge(),
        "Linear SVR": TunedLinearSVR(**tuning),
        "RBF SVR": TunedRBFSVR(**tuning),
    }
