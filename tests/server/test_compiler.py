import os
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import numba
import pytest

from explorer.server import compiler
from explorer.utils.processes import child_environment

_FIRST_STEP = """
import sys
from explorer.server import compiler
from explorer.utils.compiling import BEFORE_COMPILING

had_sklearn = []
BEFORE_COMPILING.set(lambda: had_sklearn.append("sklearn" in sys.modules))
compiler._compile_path_first()
assert had_sklearn and not any(had_sklearn)

from explorer.solver import homotopy
from explorer.votes import margin_path

margin_path([[1, -1], [1, 1], [-1, 1]], [1, 1, -1])
assert len(homotopy._follow.signatures) == 1
"""


@pytest.fixture
def starts(tmp_path, monkeypatch):
    """Each call is a server's start, and says whether a process was asked for."""
    monkeypatch.setattr(compiler, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(compiler, "subprocess", Mock())
    monkeypatch.setattr("explorer.__file__", str(tmp_path / "__init__.py"))

    def start():
        compiler._receipt.cache_clear()
        return compiler.start_compiler.__wrapped__() is not None

    yield start
    compiler._receipt.cache_clear()


def test_a_process_starts_only_while_there_is_something_to_compile(starts, tmp_path, monkeypatch):
    (source := tmp_path / "solver.py").write_text("a = 1", encoding="utf-8")
    for change in (
        lambda: None,
        lambda: os.utime(source, (0, 0)),
        lambda: monkeypatch.setattr(numba, "__version__", "99"),
        lambda: monkeypatch.setattr(compiler, "cpu_features", lambda: "+other"),
    ):
        change()
        assert starts() and starts()
        compiler.compile_solvers()
        assert not starts()


def test_no_process_starts_whose_work_would_be_lost(starts, monkeypatch):
    monkeypatch.setattr(compiler, "cache_folder", lambda: None)
    assert not starts()


@pytest.mark.slow
def test_the_path_that_pages_use_is_compiled_before_scikit_learn_is_imported(tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise SystemExit('a file of the user')", encoding="utf-8")
    home = str(Path(compiler.__file__).parents[2])
    monkeypatch.setattr(sys, "path", ["", *(path for path in sys.path if path != home)])
    command = [sys.executable, "-P", "-c", _FIRST_STEP]
    subprocess.run(command, cwd=tmp_path, env=child_environment(), check=True)
