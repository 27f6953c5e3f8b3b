import numpy as np
import pandas as pd
from scipy.special import expit, softmax


def noisy_numbers(n_rows=400, noises=(0.3, 0.5, 1.0), seed=0):
    rng = np.random.default_rng(seed)
    y = rng.normal(size=n_rows)
    return y[:, None] + rng.normal(size=(n_rows, len(noises))) * noises, y


def noisy_probabilities(n_rows=300, n_classes=3, noises=(0.5, 1.0, 2.0), seed=0):
    """Rows x models x classes, and each row's class."""
    rng = np.random.default_rng(seed)
    scores = 2 * rng.normal(size=(n_rows, n_classes))
    y = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    noise = rng.normal(size=(n_rows, len(noises), n_classes)) * np.array(noises)[:, None]
    return softmax(scores[:, None] + noise, axis=2), y


def loans(n_rows=3000, seed=0):
    """Two models' probabilities of "good", and labels of which about 7% are "bad"."""
    rng = np.random.default_rng(seed)
    risk = 1.5 * rng.normal(size=n_rows) - 3.4
    y = np.where(rng.random(n_rows) < expit(risk), "bad", "good")
    return expit(-risk[:, None] + rng.normal(size=(n_rows, 2)) * [0.3, 0.7]), y


def shops(n_rows=120, seed=0):
    """Text, dates and gaps, and sales that depend on all of them."""
    rng = np.random.default_rng(seed)
    days, size = rng.integers(0, 900, n_rows), rng.normal(size=n_rows)
    town = rng.choice(["Lyon", "Köln", "Oslo"], n_rows)
    X = pd.DataFrame(
        {
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "town": town,
            "size": np.where(rng.random(n_rows) < 0.05, np.nan, size),
        }
    )
    sales = days / 200 + 2 * (town == "Oslo") + size + 0.2 * rng.normal(size=n_rows)
    return X, pd.Series(sales, name="sales")
