import numpy as np
from numba import njit
from numpy.testing import assert_allclose
from scipy.linalg import solve_triangular

from explorer.votes.lanes import aligned_zeros
from explorer.votes.passes import back_substitute_many, explain_many


@njit
def both_passes(factor, n_free, given, solved, explained):
    back_substitute_many(factor, n_free, given, solved)
    explain_many(factor, n_free, given, explained)


def test_passes_match_scipy_for_every_size_of_the_free_set():
    """What lies below the diagonal, and what the results held before, must not matter."""
    rng, n = np.random.default_rng(0), 77
    factor, given, solved, explained = (aligned_zeros(rows, n) for rows in (n, 8, 8, 8))
    factor[:, :n], given[:, :n] = rng.normal(size=(n, n)) + 9 * np.eye(n), rng.normal(size=(8, n))
    for f in range(1, n + 1):
        solved[:] = explained[:] = np.nan
        both_passes(factor, f, given, solved, explained)
        assert_allclose(solved[:, :f].T, solve_triangular(factor[:f, :f], given[:, :f].T))
        assert_allclose(explained[:, f:n], given[:, :f] @ factor[:f, f:n])


def test_rows_start_cache_lines_and_hold_whole_lanes():
    for n_columns in (1, 16, 17, 256, 2000):
        rows = aligned_zeros(3, n_columns)
        assert rows.shape[1] >= n_columns
        assert rows.shape[1] % 16 == rows.ctypes.data % 64 == 0
        assert not rows.any()
