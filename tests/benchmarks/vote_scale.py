"""Time `PMinCqClassifier(mu="auto")` on long tables of 20 features, each in a fresh process.

Run with ``python -m tests.benchmarks.vote_scale [rows ...]``. Peak memory is the whole process's.
"Silence" is the longest time between two reports of progress.
"""

import multiprocessing
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import psutil
from sklearn.datasets import make_classification

from explorer.votes import PMinCqClassifier

TEST_ROWS = 2000


def measure(n_rows):
    X, y = make_classification(n_rows + TEST_ROWS, 20, n_informative=8, flip_y=0.1, random_state=0)
    PMinCqClassifier().fit(X[:1200], y[:1200])  # Loads the compiled kernels.
    process, done, sizes = psutil.Process(), threading.Event(), []

    def watch():
        while not done.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    start, reports = time.perf_counter(), [time.process_time()]
    vote = PMinCqClassifier(mu="auto").fit(
        X[:n_rows], y[:n_rows], progress=lambda *_: reports.append(time.process_time())
    )
    wall = time.perf_counter() - start
    reports.append(time.process_time())
    done.set()
    return (
        f"{n_rows:8}{reports[-1] - reports[0]:8.1f}{wall:8.1f}{max(sizes) / 2**20:9.0f}"
        f"{np.diff(reports).max():11.2f}{1 - vote.score(X[n_rows:], y[n_rows:]):12.1%}"
    )


def main(sizes):
    print(f"{'rows':>8}{'CPU s':>8}{'wall s':>8}{'peak MB':>9}{'silence s':>11}{'test error':>12}")
    for n_rows in sizes:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(measure, n_rows).result(), flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
