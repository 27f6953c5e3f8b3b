"""Predictions that were made elsewhere: votes, probabilities or class labels."""

from contextlib import suppress
from typing import Any

import numpy as np

from explorer.utils.checks import listed
from explorer.utils.progress import Progress
from explorer.votes.voters.base import BuiltVoters, Recipe, VoterRows

_ROUNDING = 1e-6  # Single precision, as many libraries write.
_ENOUGH_ROWS = 20  # With fewer, a signed voter may well never be negative.


class ReadyVotes(BuiltVoters):
    """Each column of X is one voter's output, high for the second class.

    The training rows settle how each column is read, and new rows are read the same way.
    """

    _kept = ("_classes", "_labelled", "_are_shares")

    is_external = True
    compression_size = 0

    def __init__(self, training: VoterRows, recipe: Recipe, progress: Progress) -> None:
        if len(training.classes) > 2:
            raise ValueError(
                "Only binary classification is supported with a ready matrix of votes; got "
                f"{len(training.classes)} classes. BlendClassifier('precomputed') and the blend "
                "command take any number."
            )
        self.names = list(training.feature_names)
        self.families = [family_of(name, default="votes") for name in self.names]
        self._classes = training.classes.tolist()
        X, rows = training.X, training.building
        low, high = _ranges(X if len(rows) == len(X) else X[rows])
        is_number = (low >= -1 - _ROUNDING) & (high <= 1 + _ROUNDING)
        if self._classes == [-1, 0]:  # As a vote, the second class would be an abstention.
            is_number &= [not set(column.tolist()) <= {-1, 0} for column in X[rows].T]
        self._labelled = np.flatnonzero(~is_number).tolist()
        self._are_shares = bool(is_number.any() and low[is_number].min() >= -_ROUNDING)
        one_sided = is_number & (low >= 0) & (low < 0.5) & (high > 0.5)
        if self._are_shares:
            training.notes.append(
                "The votes all lie in [0, 1], so they were read as probabilities or 0/1 "
                f"predictions of the class {self._classes[1]!r}, and turned into 2p − 1."
            )
        elif one_sided.any() and high.min() > 0 and len(rows) >= _ENOUGH_ROWS:
            training.notes.append(
                f"The votes of {listed(np.array(self.names)[one_sided].tolist())} are never "
                "negative, while others are. All were read as votes in [-1, 1], where 0 abstains. "
                "If those are probabilities or 0/1 predictions, pass 2p − 1 for them."
            )

    def outputs(self, X: Any) -> np.ndarray:
        lowest = 0 if self._are_shares else -1
        if self._labelled:
            X = np.array(X, dtype=object)
            for column in self._labelled:
                X[:, column] = np.where(self._says_second(X[:, column], column), 1, lowest)
        votes = np.asarray(X, dtype=float)
        if not (votes.min() >= lowest - _ROUNDING and votes.max() <= 1 + _ROUNDING):
            is_inside = (votes >= lowest - _ROUNDING) & (votes <= 1 + _ROUNDING)
            row, column = np.argwhere(~is_inside)[0]
            raise ValueError(
                f"The column {self.names[column]!r} holds {votes[row, column]:g}. In training it "
                f"held {'probabilities in [0, 1]' if self._are_shares else 'votes in [-1, 1]'}, "
                "and new rows must too."
            )
        return (2 * votes - 1 if self._are_shares else votes)[None]

    def _says_second(self, cells: np.ndarray, column: int) -> np.ndarray:
        first, second = (cells == label for label in self._classes)
        if not (first | second).all():
            others = cells[~(first | second)].tolist()
            odd = max(others, key=lambda cell: abs(cell) if isinstance(cell, int | float) else 0)
            raise ValueError(
                f"The column {self.names[column]!r} holds {odd!r}. Each column must hold votes in "
                f"[-1, 1], probabilities in [0, 1], or the classes {self._classes}. Divide "
                "percentages by 100, take the tanh of scores, and leave out other columns."
            )
        return second


def family_of(name: str, default: str) -> str:
    """A voter named "SVM: C=1" belongs to the family "SVM"."""
    family, colon, _ = name.partition(":")
    return family.strip() if colon else default


def _ranges(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's least and greatest value; infinite if it holds anything but numbers."""
    if X.dtype.kind in "biuf":
        return X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    low, high = np.full(X.shape[1], -np.inf), np.full(X.shape[1], np.inf)
    for k, column in enumerate(X.T):
        with suppress(TypeError, ValueError):
            values = column.astype(float)
            low[k], high[k] = values.min(), values.max()
    return low, high
