from concurrent.futures import wait
from pathlib import Path

import numba
import pytest
from filelock import FileLock
from numba.core.caching import CacheImpl

from explorer.pages.runtime.jobs import COMPILING, Job
from explorer.utils import compiling


def test_a_kernel_runs_uncached_and_says_how_to_get_a_cache(monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])  # as when no folder is writable
    compiling._warn_uncached.cache_clear()

    @compiling.kernel(inner=True)
    def double(x):
        return 2 * x

    with pytest.warns(RuntimeWarning, match="NUMBA_CACHE_DIR"):
        quadruple = compiling.kernel()(lambda x: double(double(x)))
    assert quadruple(3) == 12
    assert quadruple.signatures
    assert compiling.cache_folder() is None


def test_a_job_says_why_it_waits_for_a_kernel_that_another_process_compiles(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))

    @compiling.kernel()
    def triple(x):
        return 3 * x

    with FileLock(Path(triple.stats.cache_path, "triple.lock")):
        job = Job(lambda progress: triple(2))
        while job.text != COMPILING:
            assert not wait([job.future], 0.01).done
        assert not wait([job.future], 0.5).done
        assert not triple.signatures
    assert job.future.result() == 6
    assert compiling.cache_folder().parent == tmp_path
