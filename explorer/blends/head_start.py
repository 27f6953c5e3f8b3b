"""A head start for a logistic regression on many models' probabilities of several classes.

Those columns nearly repeat each other, so scikit-learn's L-BFGS needs over a hundred passes over
them. In coordinates where they are uncorrelated, it needs about ten.
"""

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.optimize import minimize
from scipy.special import log_softmax

_TOLERANCE = 5e-5  # half of scikit-learn's, which then has nothing left to do
_MOST_STEPS = 100


def near_optimum(
    inputs: np.ndarray, codes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """About the `coef_` and `intercept_` of a default `LogisticRegression` of over two classes.

    It minimises Σ weight · log loss + ½‖coef‖². Every code up to the highest must occur.
    """
    n_classes = codes.max() + 1
    mass = weights.sum()
    shares = weights / mass
    means = shares @ inputs
    # Single precision is quicker, and enough for a start. The last column is the intercept's.
    centred = np.ones((len(inputs), len(means) + 1), np.float32)
    np.subtract(inputs, means, out=centred[:, :-1], casting="same_kind")
    penalties = np.append(np.full(len(means), 1 / mass), 0)
    is_true = np.arange(n_classes)[:, None] == codes

    # The curvature is about the columns' covariance, times that of a class's indicator.
    scaled = centred * np.sqrt(shares / (2 * n_classes)).astype(np.float32)[:, None]
    curvature = (scaled.T @ scaled).astype(float)
    curvature[np.diag_indices_from(curvature)] += penalties + 1e-4 * curvature.diagonal()
    factor = cholesky(curvature, check_finite=False)

    def coefficients(point: np.ndarray) -> np.ndarray:
        return solve_triangular(factor, point.reshape(n_classes, -1).T, check_finite=False).T

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        own = coefficients(point)
        # One class at a time: BLAS is slow at multiplying by a matrix of a few rows.
        scores = np.array([centred @ row for row in own.astype(np.float32)], float)
        logs = log_softmax(scores, axis=0)
        errors = ((np.exp(logs) - is_true) * shares).astype(np.float32)
        gradient = np.array([row @ centred for row in errors]) + penalties * own
        loss = np.sum(penalties * own**2) / 2 - np.sum(logs * is_true, axis=0) @ shares
        return loss, solve_triangular(factor, gradient.T, "T", check_finite=False).T.ravel()

    start = np.zeros(n_classes * len(factor))
    options = {"gtol": _TOLERANCE, "ftol": 0, "maxfun": _MOST_STEPS}
    found = coefficients(
        minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options).x
    )
    return found[:, :-1], found[:, -1] - found[:, :-1] @ means
