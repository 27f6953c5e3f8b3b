"""Small tables shared by the vote tests."""

import numpy as np
from sklearn.datasets import make_moons

from explorer.datasets import load_dataset


def halves(name):
    """Even rows for training and odd rows for testing, standardised on the even rows."""
    data = load_dataset(name)
    X, y = data.X.to_numpy(dtype=float), data.y.to_numpy()
    X = (X - X[::2].mean(axis=0)) / X[::2].std(axis=0)
    return X[::2], y[::2], X[1::2], y[1::2]


def moons(n_samples=100, seed=0, noise=0.3):
    return make_moons(n_samples, noise=noise, random_state=seed)


def noisy_votes(n_rows=80, n_voters=12, seed=0):
    rng = np.random.default_rng(seed)
    y = rng.choice([-1, 1], n_rows)
    return np.tanh(0.4 * y[:, None] + rng.normal(size=(n_rows, n_voters))), y
