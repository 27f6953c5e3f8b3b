import subprocess
import sys

import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose
from scipy.linalg import solve_triangular

from explorer.solver.homotopy import LOOKAHEAD_FROM
from explorer.solver.lanes import LANES, aligned_zeros
from explorer.solver.passes import back_substitute_many, explain_many
from explorer.utils.processes import child_environment
from explorer.votes import margin_path


@njit
def both_passes(factor, n_free, given, solved, explained):
    back_substitute_many(factor, n_free, given, solved)
    explain_many(factor, n_free, given, explained)


@pytest.mark.slow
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


OTHER_WIDTH = """
import sys
from unittest.mock import patch

import numba
import numpy as np

numba.njit(lambda: 0)()  # Numba itself learns the real features first.
with patch("numba.core.codegen.get_host_cpu_features", return_value=sys.argv[1]):
    from explorer.solver import lanes
    from explorer.votes import margin_path
problem = np.load("problem.npz")
path = margin_path(problem["H"], problem["y"], "harmonic")
np.savez("answer.npz", lanes=lanes.LANES, weights=path.weights(problem["mus"]))
"""


@pytest.mark.slow
def test_a_long_path_is_the_same_at_another_processors_width(tmp_path):
    rng = np.random.default_rng(0)
    y = rng.choice([-1, 1], 900)
    H = np.tanh(0.2 * y[:, None] + rng.normal(size=(900, LOOKAHEAD_FROM + 37)))
    path = margin_path(H, y, "harmonic")
    mus = np.geomspace(1e-4, 1, 30) * path.mu_max
    np.savez(tmp_path / "problem.npz", H=H, y=y, mus=mus)
    subprocess.run(
        [
            sys.executable,
            "-W",
            "error::RuntimeWarning",
            "-c",
            OTHER_WIDTH,
            "+avx512f" * (LANES < 8),
        ],
        cwd=tmp_path,
        env=child_environment() | {"NUMBA_CACHE_DIR": str(tmp_path)},
        check=True,
    )
    answer = np.load(tmp_path / "answer.npz")
    assert {LANES, answer["lanes"].item()} == {4, 8}
    assert_allclose(answer["weights"], path.weights(mus), atol=1e-12)
