"""Feature graphs on large tables, tuning included, and the Graph page's opening computation.

Run with ``python -m tests.benchmarks.graph_scale``. "Silence" is the longest time between two
progress reports, which is how long a cancellation can take.
"""

import time

import numpy as np

from explorer import FeatureGraphRegressor, GraphExplorer, list_datasets
from tests.benchmarks.reader import watched

SHAPES = [(10_000, 64), (100_000, 64), (100, 1024), (1_000, 1024)]


def measure(graph, n, d):
    """Seconds, longest silence, peak growth of memory in MB, and R² on fresh rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n + 2000, d))
    y = (
        X @ rng.normal(size=d) / np.sqrt(d)
        + 0.5 * X[:, 0] * X[:, 1]
        + 0.3 * rng.normal(size=len(X))
    )
    reports = [time.perf_counter()]

    def fit():
        graph.fit(X[:n], y[:n], progress=lambda *_: reports.append(time.perf_counter()))
        reports.append(time.perf_counter())

    *_, memory = watched(fit)
    return reports[-1] - reports[0], np.diff(reports).max(), memory, graph.score(X[n:], y[n:])


def main():
    GraphExplorer(seed=1).current()  # loads the compiled code
    seconds = {}
    for name in list_datasets("regression"):
        start = time.process_time()
        GraphExplorer(name).current()
        seconds[name] = time.process_time() - start
    listed = ", ".join(f"{name} {value:.2f}" for name, value in seconds.items())
    print(f"Graph page, cold cache, CPU s: {listed}; median {np.median([*seconds.values()]):.2f}\n")

    print(f"{'table':16}{'training':10}{'wall s':>8}{'silence s':>11}{'peak MB':>9}{'test R²':>9}")
    for training in ("rescaled", "residual"):
        for n, d in SHAPES:
            wall, silence, memory, score = measure(FeatureGraphRegressor(training), n, d)
            shape = f"{n:,} x {d:,}"
            print(f"{shape:16}{training:10}{wall:>8.1f}{silence:>11.1f}{memory:>9.0f}{score:>9.3f}")


if __name__ == "__main__":
    main()
