"""Tables whose rows depend on each other, each with a known truth."""

import numpy as np
import pandas as pd


def patients(n_patients=60, n_visits=6, seed=0, name="patient_id"):
    """Near-equal visits, and a coin flip for each patient. The true AUC is ½."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.arange(n_patients).repeat(n_visits))
    cells = rng.normal(size=(n_patients, 5))[who] + 0.01 * rng.normal(size=(len(who), 5))
    X = pd.DataFrame(cells, columns=list("abcde"))
    X.insert(0, name, 1000 + who)
    return X, rng.integers(2, size=n_patients)[who]


def copied_noise(n_rows=200, times=3, seed=0):
    rng = np.random.default_rng(seed)
    rows = rng.permutation(np.arange(n_rows).repeat(times))
    return rng.normal(size=(n_rows, 5))[rows], rng.integers(2, size=n_rows)[rows]


def in_time(n_rows=300, seed=0, drift=1.0):
    """A random walk, with its rows in no order. Without `drift`, the date says nothing."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=n_rows)})
    X["dose"] = rng.normal(size=n_rows)
    y = X["dose"] + drift * rng.normal(0.1, 1, n_rows).cumsum() + rng.normal(size=n_rows)
    order = rng.permutation(n_rows)
    return X.iloc[order].reset_index(drop=True), y.to_numpy()[order]
