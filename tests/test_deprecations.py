"""The watch that fails `.ci/newest` on a deprecation warning from our own calls."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from explorer.utils.processes import child_environment

WATCH = Path(__file__).parents[1] / ".ci" / "deprecations.py"
PROGRAM = """
import warnings
import numpy as np
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils import deprecated
from explorer import BlendRegressor

class Outdated(Ridge):
    def fit(self, X, y):
        warnings.warn("blamed on scikit-learn", FutureWarning, stacklevel=2)
        return super().fit(X, y)

class LeftOut(Ridge):
    def fit(self, X, y):
        deprecated("then left out")(lambda: None)()
        raise RuntimeError

class Noisy(Ridge):
    def fit(self, X, y):
        warnings.warn("no deprecation")
        return super().fit(X, y)

warnings.warn("not our call", DeprecationWarning)
X = np.random.default_rng(0).normal(size=(40, 2))
models = [("a", make_pipeline(Outdated())), ("b", LeftOut()), ("c", Noisy())]
BlendRegressor(models, cv=2, n_jobs=2).fit(X, X[:, 0])
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watch")
    (folder / "sitecustomize.py").write_bytes(WATCH.read_bytes())
    env = child_environment(DEPRECATIONS_LOG=str(folder / "log"))
    env["PYTHONPATH"] += f"{os.pathsep}{folder}"
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return (folder / "log").read_text(encoding="utf-8"), done.stderr


@pytest.mark.slow
def test_a_warning_that_names_a_line_of_scikit_learn_is_ours_in_a_worker_too(run):
    log, shown = run
    assert "sklearn" in next(line for line in shown.splitlines() if "blamed on" in line)
    assert "explorer" in next(line for line in log.splitlines() if "blamed on" in line)


@pytest.mark.slow
def test_a_model_that_a_blend_leaves_out_does_not_hide_its_warning(run):
    assert "then left out" in run[0]


def test_other_warnings_are_shown_and_fail_nothing(run):
    log, shown = run
    for text in ("not our call", "no deprecation"):
        assert text in shown and text not in log
