"""A user's own estimator on a page. Controls change it; what they cannot say stays as it is."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, field
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from explorer.base.indexing import take_rows
from explorer.datasets.folding import TableFolds


@dataclass(frozen=True, eq=False)
class Opened:
    """An estimator, or a Pipeline that ends in one.

    Attributes
    ----------
    takes_tables : whether its rows were a DataFrame, and not an array.
    n_train : if the user made the split, the table's first this many rows train and the rest test.
    is_fitted : whether it learned from exactly those rows, and so can be shown as it is.
    start : the settings that describe it.
    own : the settings whose controls cannot hold its values.
    without : the settings that mean nothing for it, such as μ for a vote with its own solver.
    encodes_itself : whether the user gave only the last step, and the first is its own encoding.
    """

    estimator: BaseEstimator
    takes_tables: bool
    n_train: int | None = None
    is_fitted: bool = False
    start: Mapping[str, Any] = field(default_factory=dict)
    own: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    encodes_itself: bool = False
    without: frozenset[str] = frozenset()

    @property
    def steps(self) -> list[BaseEstimator]:
        is_chain = isinstance(self.estimator, Pipeline)
        return [step for _, step in self.estimator.steps] if is_chain else [self.estimator]

    def feed(self, X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> "Feed":
        """Run the steps before the last one. Unless they are fitted, they learn from ``train``."""
        steps = [s for s in self.steps[:-1] if s is not None and not isinstance(s, str)]
        entry = FunctionTransformer(None if self.takes_tables else np.asarray)
        front = make_pipeline(entry, *steps, FunctionTransformer(_dense))
        if self.is_fitted:
            fed = front.transform(X.iloc[train])
        else:
            front = clone(front)
            fed = front.fit_transform(X.iloc[train], y[train])
        tested = front.transform(X.iloc[test]) if len(test) else take_rows(fed, slice(0))
        return Feed(self, front, fed, tested)

    def changes(self, now: dict[str, Any], at_start: dict[str, Any]) -> dict[str, Any]:
        """The arguments to set, from the keywords of the settings now and at the start."""
        usual = signature(type(self.steps[-1])).parameters
        dropped = {name: usual[name].default for name in at_start if name not in now}
        return dropped | {name: value for name, value in now.items() if at_start.get(name) != value}

    def stays_fitted(self, changes: dict[str, Any]) -> bool:
        return self.is_fitted and not changes

    def last_step(self, changes: dict[str, Any], folds: TableFolds | None) -> BaseEstimator:
        """A copy with these changes, which is unfitted unless it `stays_fitted`."""
        if self.stays_fitted(changes):
            return copy.copy(self.steps[-1])
        cv = {"cv": folds} if folds else {}
        return clone(self.steps[-1]).set_params(**changes, **cv)


@dataclass(frozen=True)
class Feed:
    """The rows as the last step of an opened estimator gets them, from the fitted ``front``."""

    opened: Opened
    front: Pipeline
    train: Any
    test: Any

    def feature_names(self) -> list[str]:
        if hasattr(self.train, "columns"):
            return list(map(str, self.train.columns))
        try:
            return [str(name) for name in self.front[1:-1].get_feature_names_out().tolist()]
        except (AttributeError, ValueError, TypeError):  # a step that does not name its outputs
            return [f"x{at}" for at in range(self.train.shape[1])]


def _dense(X: Any) -> Any:
    return X.toarray() if issparse(X) else X
