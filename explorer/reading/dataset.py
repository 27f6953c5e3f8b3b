"""The one type in which every table reaches the models."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.reading.extra_columns import remember_aside
from explorer.reading.raw import clean_names
from explorer.reading.tasks import check_task

_CHOSEN = "explorer.features"


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """A table and its target.

    Attributes
    ----------
    X : DataFrame of shape (n_rows, n_features)
        Raw features: gaps, categories and dates are kept for `make_preprocessor`.
        No estimator sets aside any that `read_table` or `load_dataset` put here, but for
        free text, which only a blend reads.
    y : Series of shape (n_rows,)
        The labels as given, or numbers. It has no gaps.
    task : "classification" or "regression"
    notes : list of str
        Each decision taken on the way here, as plain text.
    aside : DataFrame of n_rows rows
        Columns that are not features, such as identifiers. A split can use them.
    read_with : dict
        The keywords with which `read_table` reads the same source into the same dataset.
    habits : dict
        The decimal mark, day order or date format of each column, for reading a second file.
    is_sample : bool
        Whether `sample_rows` drew these rows from a larger table.

    Examples
    --------
    >>> data = Dataset(pd.DataFrame({"dose": [1, 2, 4]}), pd.Series([3, 5, 9]), "regression")
    >>> data.take([0, 2])
    <Dataset 'table': regression, 2 rows, 1 features>
    """

    X: pd.DataFrame
    y: pd.Series
    task: str
    notes: list[str] = field(default_factory=list)
    name: str = "table"
    description: str = ""
    credit: str = ""
    aside: pd.DataFrame = field(default_factory=pd.DataFrame)
    read_with: dict[str, Any] = field(default_factory=dict)
    habits: dict[str, Any] = field(default_factory=dict)
    is_sample: bool = False

    def __post_init__(self) -> None:
        check_task(self.task)
        object.__setattr__(self, "X", self.X.copy(deep=False))
        if self.aside.shape[1] == 0:
            object.__setattr__(self, "aside", pd.DataFrame(index=self.X.index))
        if not len(self.X) == len(self.y) == len(self.aside):
            raise ValueError(
                "X, y and aside must have the same number of rows; "
                f"got {len(self.X)}, {len(self.y)} and {len(self.aside)}."
            )
        remember_aside(self.X, self.aside)

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return f"<Dataset {self.name!r}: {self.task}, {rows:,} rows, {features:,} features>"

    @cached_property
    def fingerprint(self) -> str:
        """A short hash of the task, the column names and every value, for cache keys."""
        digest = hashlib.sha256(self.task.encode())
        for frame in (self.X, self.y.to_frame(), self.aside):
            digest.update(repr((frame.shape, list(frame.columns))).encode())
            numbers = frame.select_dtypes("number")
            digest.update(numbers.to_numpy(dtype=float, na_value=np.nan).tobytes())
            for _, column in frame.select_dtypes(exclude="number").items():
                digest.update(pd.util.hash_pandas_object(column, index=False).to_numpy().tobytes())
        return digest.hexdigest()[:12]

    def column(self, name: str) -> pd.Series:
        """The feature or set-aside column of that name."""
        for frame in (self.aside, self.X):
            if name in frame.columns:
                return frame[name]
        known = quoted([*self.aside.columns, *self.X.columns])
        raise ValueError(f"There is no column {name!r}. The columns are {known}.")

    def take(self, rows: np.ndarray) -> "Dataset":
        """The rows at these positions, numbered afresh."""
        X, y, aside = (
            part.iloc[rows].reset_index(drop=True) for part in (self.X, self.y, self.aside)
        )
        return replace(self, X=X, y=y, aside=aside, notes=list(self.notes))


def mark_as_chosen(X: pd.DataFrame, but: Collection[str] = ()) -> None:
    """Have X and its slices say that these columns are features, and need no judging again."""
    names = clean_names(X.columns.tolist())
    X.attrs[_CHOSEN] = json.dumps([name for name in names if name not in but])


def chosen_columns(X: pd.DataFrame) -> list[str]:
    return json.loads(X.attrs.get(_CHOSEN, "[]"))


def quoted(names: list, limit: int = 8) -> str:
    """The first few names in quotes, for a message."""
    texts = [str(name) for name in names[:limit]]
    texts = [text if len(text) <= 60 else f"{text[:59]}…" for text in texts]
    shown = ", ".join(f"'{text}'" for text in texts)
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit:,} more"
