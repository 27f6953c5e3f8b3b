"""The linear SVR solver beside libsvm: alone, in a tuned graph, and in a permutation search.

Run with ``python -m tests.benchmarks.svr``. libsvm runs at its default tolerance, which is the
looser of the two, and its graphs reuse unchanged fits as ours do.
"""

import time

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.svm import SVR

from explorer import FeatureGraphRegressor, load_dataset
from explorer.graphs.folds import make_folds
from explorer.graphs.scaling import location_and_scale, z_scores
from explorer.graphs.shallow import PAPER_C_GRID
from explorer.graphs.svr import solve_svr


class Libsvm(RegressorMixin, BaseEstimator):
    """`sklearn.svm.SVR` with e1071's scaling, predicting by a plain dot product."""

    def __init__(self, C=1.0):
        self.C = C

    def fit(self, X, y):
        (mean, scale), (y_mean, y_scale) = location_and_scale(X), location_and_scale(y)
        model = SVR(kernel="linear", C=self.C).fit((X - mean) / scale, (y - y_mean) / y_scale)
        self.coef_ = model.coef_[0] * y_scale / scale
        self.intercept_ = y_mean + y_scale * model.intercept_[0] - self.coef_ @ mean
        return self

    def predict(self, X):
        return X @ self.coef_ + self.intercept_


def timed(work, *arguments):
    """The result, and the mean CPU seconds of as many runs as fill half a second."""
    start, runs = time.process_time(), 0
    while runs == 0 or time.process_time() - start < 0.5:
        result, runs = work(*arguments), runs + 1
    return result, (time.process_time() - start) / runs


def objective(X, y, weights, intercept):
    return weights @ weights / 2 + np.maximum(np.abs(y - X @ weights - intercept) - 0.1, 0).sum()


def single_nodes():
    print("rows x inputs      ours ms  libsvm ms  speed-up  objective - libsvm")
    rng = np.random.default_rng(0)
    for n, d in [(300, 4), (500, 4), (1000, 4), (5000, 4), (300, 13), (5000, 13)]:
        X = rng.normal(size=(n, d))
        X, y = z_scores(X), z_scores(X.sum(axis=1) + np.sqrt(d) * rng.normal(size=n))
        solution, ours = timed(solve_svr, X.T.copy(), y, 1.0, 0.1)
        model, theirs = timed(SVR(kernel="linear").fit, X, y)
        excess = objective(X, y, *solution) - objective(X, y, model.coef_[0], model.intercept_[0])
        times = f"{1e3 * ours:>10.3f}{1e3 * theirs:>11.1f}{theirs / ours:>10.0f}"
        print(f"{f'{n} x {d}':16}{times}{excess:>20.1e}")


def tuned_on_libsvm(X, y):
    folds = make_folds(10, X, y, np.random.RandomState(0), len(y))

    def error(C):
        misses = (Libsvm(C).fit(X[fit], y[fit]).predict(X[out]) - y[out] for fit, out in folds)
        return sum(miss @ miss for miss in misses)

    C = min(PAPER_C_GRID, key=error)
    return FeatureGraphRegressor(C=C, node=Libsvm(C)).fit(X, y)


def whole_graphs(X, y):
    tuned = FeatureGraphRegressor().fit(X, y)
    search = {"permutation": "random", "C": tuned.C_}
    cases = {
        "tuned fit": (tuned.fit, tuned_on_libsvm),
        "50 permutations": (
            FeatureGraphRegressor(**search).fit,
            FeatureGraphRegressor(**search, node=Libsvm(tuned.C_)).fit,
        ),
    }
    print(
        f"\n{'housing, 300 rows':18}{'ours s':>8}{'libsvm s':>11}{'speed-up':>10}  C, training MSE"
    )
    for label, fits in cases.items():
        (graph, ours), (other, theirs) = (timed(fit, X, y) for fit in fits)
        outcomes = " against ".join(f"{g.C_:g}, {g.history_[-1].error:.3f}" for g in (graph, other))
        print(f"{label:18}{ours:>8.3f}{theirs:>11.2f}{theirs / ours:>10.0f}  {outcomes}")


def main():
    data = load_dataset("housing")
    X, y = data.X.to_numpy(float)[:300], data.y.to_numpy(float)[:300]
    FeatureGraphRegressor().fit(X, y)  # loads the compiled code
    solve_svr(X.T.copy(), y, 1.0, 0.1)
    single_nodes()
    whole_graphs(X, y)


if __name__ == "__main__":
    main()
