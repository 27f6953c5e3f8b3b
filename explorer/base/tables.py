"""The one gate by which a frame reaches an estimator, in `fit` and afterwards.

A `Gate` reads new rows as the training table was read, and warns of those that lie beyond it. It
needs no scikit-learn. `admission` has the side of `fit`, which does.
"""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from explorer.reading.extent import Extent, Unfamiliar
from explorer.reading.frames import is_frame, to_pandas
from explorer.utils.checks import listed
from explorer.utils.keeping import ListsWhatToKeep

if TYPE_CHECKING:
    from explorer.datasets.preprocessing import TablePreprocessor

# Unlike a filter of warnings, this holds for one thread.
_IS_CHECKING = ContextVar("is_checking", default=True)


@dataclass(frozen=True, eq=False)
class Gate(ListsWhatToKeep):
    """What a fitted estimator knows of its training table."""

    # Not the notes, which may quote a cell.
    _kept = ("columns", "extent", "encoder", "passes_given", "encodes")

    #: The names of the columns in use.
    columns: list[str]
    extent: Extent
    #: None if the gate only checks new rows.
    encoder: "TablePreprocessor | None"
    #: Whether some model is the user's own, and gets X as it was given.
    passes_given: bool
    #: Whether X had text, dates or gaps, so that `encoder` does more than choose columns.
    encodes: bool = False
    #: What was decided in reading X, and the part of it that needs a warning.
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def changes_columns(self) -> bool:
        """Whether the built-in models read anything other than X's own columns."""
        encoder = self.encoder
        return encoder is not None and (self.encodes or len(self.columns) < encoder.n_features_in_)

    def read(self, X: Any) -> Any:
        """New rows, typed if no model needs them as given. Warns of those beyond training."""
        rows = X if self.passes_given or self.encoder is None else self.encoder.read(X)
        for warning in self.unfamiliar(rows).warning:
            warnings.warn(warning, stacklevel=_callers_level())
        return rows

    def unfamiliar(self, X: Any) -> Unfamiliar:
        """Which of the new rows lie beyond the training rows."""
        if _IS_CHECKING.get():
            try:
                rows = named(X, self.columns) if self.encoder is None else self.encoder.read(X)
                return self.extent.beyond(rows)
            except (ValueError, TypeError):
                # What is wrong with such rows is for the user's models to say, if anything is.
                if not self.passes_given:
                    raise
        return Unfamiliar(np.zeros(np.shape(X)[0], bool))


def gate_of(estimator: Any) -> Gate | None:
    """None unless the estimator was fitted through a gate."""
    return getattr(estimator, "_gate", None)


def sole_encoder(estimator: Any) -> "TablePreprocessor | None":
    """The gate's encoder, unless some model of the user's gets X as it was given."""
    gate = gate_of(estimator)
    return None if gate is None or gate.passes_given else gate.encoder


@contextmanager
def unchecked_rows() -> Iterator[None]:
    """Predict without a warning: for a plot's grid, or for rows that were checked already."""
    token = _IS_CHECKING.set(False)
    try:
        yield
    finally:
        _IS_CHECKING.reset(token)


def in_training_order(estimator: Any, X: Any) -> Any:
    """A frame with the training columns, matched by name, and otherwise as it was given.

    A `sole_encoder` finds its own columns, and needs none that was set aside.
    """
    if not (is_frame(X) and hasattr(estimator, "feature_names_in_")):
        return X
    if sole_encoder(estimator) is not None:
        return X
    given = list(X.columns)
    names = estimator.feature_names_in_.tolist()
    if given == names or not all(isinstance(name, str) for name in given):
        return X
    present = set(given)
    if absent := [name for name in names if name not in present]:
        raise ValueError(f"X lacks columns that the model was fitted on: {listed(absent)}.")
    return X[names]


def named(X: Any, names: list[str]) -> pd.DataFrame:
    if is_frame(X):
        return to_pandas(X).set_axis(names, axis=1)
    return pd.DataFrame(X, columns=names, copy=False)


def _callers_level() -> int:
    """The `stacklevel` of the user's own line, which is at another depth for each method."""
    frame = sys._getframe(1)
    level = 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("explorer."):
        frame = frame.f_back
        level = level + 1
    return level
