"""The unit of a study: one method on one split of one dataset."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.datasets import Dataset, make_preprocessor, split_rows
from explorer.datasets.splits import dependence_under, doubts_about

STABILITY_ROWS = 50


@dataclass(frozen=True)
class Key:
    """All that decides a cell's outcome. A saved cell is reused only for an equal key."""

    study: str
    dataset: str
    variant: str
    method: str
    seed: int
    standardise: bool
    test_fraction: float
    max_test_rows: int
    fingerprint: str
    software: str


@dataclass(frozen=True)
class Outcome:
    """What a cell measured, or in ``failure`` why it could not."""

    error: float = math.nan
    train_error: float = math.nan
    change: float = math.nan
    tuned: str = ""
    n_train: int = 0
    n_test: int = 0
    failure: str = ""
    #: These two are only for certified votes.
    guarantee: float = math.nan
    kl: float = math.nan


@dataclass(frozen=True)
class SplitData:
    """The rows of a cell, preprocessed as the pages do it: from the training rows alone."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray
    raw: tuple[pd.DataFrame, pd.DataFrame]
    """The training and test rows as the table has them."""


def make_split(data: Dataset, key: Key) -> SplitData:
    train, test = split_rows(data, key.test_fraction, by="random", seed=key.seed)
    test = test[: key.max_test_rows]
    if key.study == "stability":
        train = train[:STABILITY_ROWS]
    preprocessor = make_preprocessor(standardise=key.standardise)
    X, y = preprocessor.fit(data.X.iloc[train]).transform(data.X), data.y.to_numpy()
    return SplitData(X[train], y[train], X[test], y[test], (data.X.iloc[train], data.X.iloc[test]))


def tuned_text(**values: float) -> str:
    """Tuned values in full precision, as "C=4.0; gamma=0.25"."""
    return "; ".join(f"{name}={np.asarray(value).item()!r}" for name, value in values.items())


def own_table_warnings(data: Dataset) -> list[str]:
    """For a table of the user's, which the papers' random splits may not suit."""
    doubts = doubts_about(data)
    if rule := dependence_under(data).rule:
        doubts.append(
            f"A study splits rows at random, as the papers do, but a fair split would {rule}. Its "
            "errors may be far too low. The fit and blend commands split to suit the table."
        )
    return doubts
