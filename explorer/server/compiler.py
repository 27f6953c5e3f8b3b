"""A process that compiles the solvers beside a server that is starting, the first page's first.

It must start early, so this imports nothing heavy. It only saves time: the server itself compiles
whatever it needs and does not find.
"""

import hashlib
import os
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import numba
import numpy as np

import explorer
from explorer.utils.compiling import cache_folder, cpu_features
from explorer.utils.processes import child_environment, end_with
from explorer.utils.writing import always, whole_file


@cache  # Panel runs the hooks' file more than once
def start_compiler() -> subprocess.Popen | None:
    """None if its work is done, or could not be kept. Its output closes when it ends."""
    if (receipt := _receipt()) is None:
        return None
    path, expected = receipt
    with suppress(OSError):
        if path.read_bytes() == expected:
            return None
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(os.getpid())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,  # a forked server cannot wait for it, but can read this
        stderr=subprocess.DEVNULL,
        env=child_environment(),
    )


def compile_solvers() -> None:
    from explorer.blends import BlendClassifier, BlendRegressor
    from explorer.graphs import FeatureGraphRegressor, TunedRBFSVR
    from explorer.solver.homotopy import LOOKAHEAD_FROM
    from explorer.votes import PMinCqClassifier, margin_path

    receipt = _receipt()
    X = np.random.default_rng(0).uniform(-1, 1, (40, LOOKAHEAD_FROM))
    y = np.sign(X[:, :3].sum(axis=1))
    trees = PMinCqClassifier("trees", n_voters=3)
    for model in (PMinCqClassifier(), FeatureGraphRegressor(), TunedRBFSVR(), trees):
        model.fit(X[:, :5], y)
    margin_path(X, y)
    for scoring in ("f1", "roc_auc"):
        BlendClassifier("precomputed", scoring=scoring).fit((X[:, :3] + 1) / 2, y).leaderboard()
    BlendRegressor(cv=2).fit(X[:, :5], X[:, :3].sum(axis=1))
    if receipt:
        path, content = receipt
        with suppress(OSError), whole_file(path, is_earlier_output=always) as file:
            file.write(content)


@cache  # a running server goes on with the source that it started from
def _receipt() -> tuple[Path, bytes] | None:
    """A file in numba's cache, and what it holds once this source is compiled for this computer."""
    if (folder := cache_folder()) is None:
        return None
    sources = [(path, path.stat()) for path in sorted(Path(explorer.__file__).parent.rglob("*.py"))]
    edits = [(path.name, status.st_mtime_ns, status.st_size) for path, status in sources]
    software = ascii((sys.version, numba.__version__, cpu_features(), edits))
    return folder / "solvers.compiled", hashlib.sha256(software.encode()).hexdigest().encode()


def _compile_path_first() -> None:
    """The first page waits longest for the homotopy, which needs numba alone."""
    from explorer.solver.homotopy import trace_path

    next(trace_path(np.eye(2), np.ones(2), np.ones(2), np.zeros(2)))


if __name__ == "__main__":
    end_with(int(sys.argv[1]))
    _compile_path_first()
    compile_solvers()
