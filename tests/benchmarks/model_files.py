"""The size of a default model file, and the CPU time to save, load and predict.

python -m tests.benchmarks.model_files
"""

import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification, make_friedman1

from explorer import BlendClassifier, BlendRegressor, PMinCqClassifier, load_model, save_model

N_TRAINING, N_NEW = 1000, 5000


def classes(count):
    options = {"n_informative": 9, "n_classes": count, "flip_y": 0.05, "random_state": 0}
    return make_classification(N_TRAINING + N_NEW, 20, **options)


def cases():
    X, y = make_friedman1(N_TRAINING + N_NEW, 20, noise=1, random_state=0)
    yield "Blend, 2 classes", BlendClassifier(), classes(2)
    yield "Blend, 5 classes", BlendClassifier(), classes(5)
    yield "Blend, 10 classes", BlendClassifier(), classes(10)
    yield "Blend, numbers", BlendRegressor(), (X, y)
    yield "Blend, skewed numbers", BlendRegressor(), (X, np.exp(y / 8))
    yield "Vote of trees", PMinCqClassifier("trees"), classes(2)
    yield "Vote of mixed voters", PMinCqClassifier("mixed"), classes(2)


def cpu_seconds(function, *arguments, repeats=1):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        function(*arguments)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    import skops.io  # noqa: F401 (so that its import is not timed)

    warnings.simplefilter("ignore")
    print("| Model | File | Saving | Loading | 5,000 rows | One row |")
    for name, model, (X, y) in cases():
        model.fit(X[:N_TRAINING], y[:N_TRAINING])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "kept.model")
            saving, loading = cpu_seconds(save_model, model, path), cpu_seconds(load_model, path)
            size = path.stat().st_size
        many, one = (
            cpu_seconds(model.predict, rows, repeats=3) for rows in (X[N_TRAINING:], X[:1])
        )
        print(
            f"| {name} | {size / 1e6:.2f} MB | {saving:.1f} s | {loading:.1f} s | "
            f"{1000 * many:.0f} ms | {1000 * one:.1f} ms |",
            flush=True,
        )
