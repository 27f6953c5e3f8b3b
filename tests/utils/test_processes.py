import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.browser.driver import wait_until_ended

ENDLESS_BLEND = """
import time
import numpy as np
from sklearn.dummy import DummyRegressor
from explorer import BlendRegressor

class Endless(DummyRegressor):
    def fit(self, X, y):
        print("fitting", flush=True)
        time.sleep(600)

X = np.random.default_rng(0).normal(size=(40, 2))
BlendRegressor([Endless()], n_jobs=2).fit(X, X[:, 0])
"""


@pytest.mark.slow
def test_the_workers_of_a_killed_blend_end():
    with subprocess.Popen([sys.executable, "-c", ENDLESS_BLEND], stdout=subprocess.PIPE) as blend:
        assert blend.stdout.readline().startswith(b"fitting")
        children = psutil.Process(blend.pid).children(recursive=True)
        blend.kill()
        try:
            assert len(children) >= 2
            wait_until_ended(children)
        finally:
            for child in children:
                with suppress(psutil.NoSuchProcess):
                    child.kill()
