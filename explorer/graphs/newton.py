"""The linear algebra of one interior-point step, for tall and for wide tables.

Both forms solve the same weighted ridge problem. A tall table works on the weights, through a
(d + 1)² system. A wide one works on one coefficient per row, through an n² system. In both, the
unknowns end with the intercept, and `basis` (unknowns x rows) maps them to predictions.
"""

import numpy as np

from explorer.utils.compiling import kernel

compiled = kernel(fastmath=True, error_model="numpy")
inner = kernel(inner=True, fastmath=True, error_model="numpy")

# Below these sizes a call to BLAS or LAPACK costs more than the plain loop.
_BLAS_FROM = 20
_LAPACK_FROM = 96
_BLOCK_ROWS = 1024


@inner
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@inner
def combine(basis: np.ndarray, coefficients: np.ndarray, out: np.ndarray) -> None:
    """out = coefficients @ basis."""
    out[:] = 0.0
    for j in range(len(basis)):
        row = basis[j]
        coefficient = coefficients[j]
        for i in range(len(out)):
            out[i] += coefficient * row[i]


@inner
def _guarded_cholesky(matrix: np.ndarray) -> np.ndarray:
    """Factor in place, freezing any direction whose pivot is lost to rounding."""
    for i in range(len(matrix)):
        for j in range(i):
            matrix[i, j] = (matrix[i, j] - dot(matrix[i, :j], matrix[j, :j])) / matrix[j, j]
        pivot = matrix[i, i] - dot(matrix[i, :i], matrix[i, :i])
        matrix[i, i] = np.sqrt(pivot) if pivot > 1e-15 * matrix[i, i] else 1e64
    return matrix


@inner
def _cholesky(matrix: np.ndarray) -> np.ndarray:
    if len(matrix) >= _LAPACK_FROM:
        try:
            # LAPACK reads by column, so the transpose of a symmetric matrix saves it a shuffle.
            return np.ascontiguousarray(np.linalg.cholesky(matrix.T))
        except Exception:
            pass
    return _guarded_cholesky(matrix)


@inner
def _solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Overwrite `vector` with (factor factorᵀ)⁻¹ vector."""
    for i in range(len(vector)):
        vector[i] = (vector[i] - dot(factor[i, :i], vector[:i])) / factor[i, i]
    for i in range(len(vector) - 1, -1, -1):
        value = vector[i] = vector[i] / factor[i, i]
        row = factor[i]
        for j in range(i):
            vector[j] -= value * row[j]


@inner
def _weighted_gram(basis: np.ndarray, stiffness: np.ndarray) -> np.ndarray:
    size, n_rows = basis.shape
    gram = np.zeros((size, size))
    if size < _BLAS_FROM:
        for j in range(size):
            for k in range(j + 1):
                first = basis[j]
                second = basis[k]
                total = 0.0
                for i in range(n_rows):
                    total += stiffness[i] * first[i] * second[i]
                gram[j, k] = total
        return gram
    for start in range(0, n_rows, _BLOCK_ROWS):
        roots = np.sqrt(stiffness[start : start + _BLOCK_ROWS])
        block = np.empty((size, len(roots)))
        for j in range(size):
            source = basis[j, start:]
            scaled = block[j]
            for i in range(len(roots)):
                scaled[i] = roots[i] * source[i]
        product = block @ block.T
        for j in range(size):
            for k in range(size):
                gram[j, k] += product[j, k]
    return gram


@inner
def factorise(basis: np.ndarray, stiffness: np.ndarray, wide: bool) -> np.ndarray:
    """The Cholesky factor of the step's system, which predictor and corrector share."""
    if wide:
        matrix = basis[:-1].copy()
        for i in range(len(matrix)):
            matrix[i, i] += 1.0 / stiffness[i] + 1e-14 * matrix[i, i]
    else:
        matrix = _weighted_gram(basis, stiffness)
        for j in range(len(matrix) - 1):
            matrix[j, j] += 1.0
    return _cholesky(matrix)


@inner
def newton_step(
    basis: np.ndarray,
    factor: np.ndarray,
    stiffness: np.ndarray,
    pull: np.ndarray,
    unknowns: np.ndarray,
    wide: bool,
) -> np.ndarray:
    """The step after which w = Xᵀβ and Σβ = 0, for β = pull − stiffness · (change in fit)."""
    size = len(unknowns) - 1
    step = np.empty(size + 1)
    if not wide:
        for j in range(size + 1):
            step[j] = dot(basis[j], pull) - (unknowns[j] if j < size else 0.0)
        _solve(factor, step)
        return step
    response = np.ones(size)
    for i in range(size):
        step[i] = (pull[i] - unknowns[i]) / stiffness[i]
    _solve(factor, step[:size])
    _solve(factor, response)
    ones = basis[size]
    step[size] = (dot(step[:size], ones) + dot(unknowns[:size], ones)) / dot(response, ones)
    for i in range(size):
        step[i] -= step[size] * response[i]
    return step
