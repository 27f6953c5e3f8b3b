"""How near estimated Shapley values come to exact ones, and how long one row takes.

python -m tests.benchmarks.explanations
"""

import time
import warnings
from unittest.mock import patch

import numpy as np
from sklearn.datasets import make_friedman1

from explorer import BlendClassifier, BlendRegressor, load_dataset
from explorer.inspection import explain, explanations

N_ROWS = 20


def fitted(X, y):
    return (BlendRegressor if y.dtype.kind == "f" else BlendClassifier)().fit(X, y)


def accuracy(name):
    """Eight columns are explained exactly, so the estimate has to be forced."""
    data = load_dataset(name)
    X = data.X.iloc[:, :8]
    blend = fitted(X, data.y)
    errors, stated, sizes = [], [], []
    for position in np.linspace(0, len(X) - 1, N_ROWS).astype(int):
        exact = explain(blend, X.iloc[[position]])
        with patch.object(explanations, "MOST_EXACT_PLAYERS", 0):
            sampled = explain(blend, X.iloc[[position]])
        errors.append((sampled - exact).abs().to_numpy().max())
        stated.append(sampled.attrs["error"])
        sizes.append(exact.iloc[0, 1:].abs().max())
    print(
        f"{name}: {np.sum(np.less_equal(errors, stated))} of {N_ROWS} within the stated error; "
        f"the worst error is {np.max(np.divide(errors, sizes)):.1%} of its row's largest value"
    )


def speed(name, X, y):
    blend = fitted(X, y)
    seconds = []
    for position in range(N_ROWS):
        start = time.process_time()
        explain(blend, X[position : position + 1])
        seconds.append(time.process_time() - start)
    print(f"{name}, {X.shape}: a median of {np.median(seconds):.3f} s of CPU for a row")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    accuracy("concrete")
    accuracy("heart")
    german = load_dataset("german")
    speed("german", german.X.iloc[:, :20], german.y)
    speed("Friedman 1", *make_friedman1(1_000, 20, random_state=0))
