"""Predictions that were made elsewhere, in the shapes in which people have them."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from explorer.base.indexing import take_rows
from explorer.blends.rows import BlendRows
from explorer.reading.class_columns import class_suffix, class_texts, sum_tolerance
from explorer.utils.checks import listed

_ROUNDING = 1e-6
_SAMPLE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Precomputed:
    """Where each model's predictions are in X. The training rows settle it for all later rows."""

    names: list[str]
    classes: np.ndarray | None
    shape: tuple[int, ...]  # of one row of X
    #: Models x classes: the column of each probability. None if each model has one column.
    columns: np.ndarray | None
    #: The models whose one column holds classes, and not probabilities.
    labelled: np.ndarray

    @classmethod
    def of(cls, training: BlendRows) -> Self:
        X = training.X
        classes = training.classes
        none = np.empty(0, np.intp)
        shape = tuple(X.shape[1:])
        sample = _cells(take_rows(X, training.rows[:: len(training.rows) // _SAMPLE_ROWS + 1]))
        if len(shape) == 2 and classes is not None and shape[1] == len(classes):
            columns = np.arange(sample.shape[1]).reshape(shape)
            return cls(_numbered(shape[0]), classes, shape, columns, none)
        if len(shape) != 1 or not shape[0]:
            wanted = "" if classes is None else f", or rows x models x {len(classes)} classes"
            raise ValueError(
                f"Precomputed predictions must be rows x models{wanted}; got shape {X.shape}."
            )
        headers = _headers(list(getattr(X, "columns", [])), classes)
        names = headers or _numbered(shape[0])
        if classes is None:
            return cls(names, None, shape, None, none)
        if (found := _class_columns(headers, classes, sample)) is not None:
            return cls(list(found), classes, shape, np.array(list(found.values())), none)
        is_labelled = np.asarray((_codes(sample, classes) >= 0).all(axis=0))
        if len(classes) > 2 and not is_labelled.all():
            raise ValueError(_no_layout(names, classes))
        if classes.tolist() == [0, 1]:
            is_labelled[:] = False
        return cls(names, classes, shape, None, np.flatnonzero(is_labelled))

    def outputs(self, X: Any) -> np.ndarray:
        """Shape (rows, models, outputs)."""
        if tuple(X.shape[1:]) != self.shape:
            raise ValueError(
                f"Each row of X must have shape {self.shape}, as in training; got {X.shape[1:]}."
            )
        cells = _cells(X)
        if self.classes is None:
            return self._numbers(cells[..., None], self.names)
        if self.columns is not None:
            shares = self._probabilities(cells[:, self.columns], self.names)
            totals = shares.sum(axis=2, keepdims=True)
            is_whole = np.abs(totals - 1) <= sum_tolerance(self.classes)
            _require(is_whole, totals, self.names, "Its probabilities must add up to 1 in each row")
            shares /= totals
            return shares[..., 1:] if len(self.classes) == 2 else shares
        if not len(self.labelled):
            return self._probabilities(cells[..., None], self.names)
        names = np.array(self.names)
        labels = cells[:, self.labelled]
        codes = _codes(labels, self.classes)
        rule = f"It must hold the classes {listed(self.classes.tolist())}"
        _require(codes >= 0, labels, names[self.labelled], rule)
        if len(self.classes) > 2:
            return np.eye(len(self.classes))[codes]
        cells = cells.astype(object)
        cells[:, self.labelled] = codes
        return self._probabilities(cells[..., None], names)

    def _numbers(self, cells: np.ndarray, names: Any) -> np.ndarray:
        numbers = cells
        if cells.dtype.kind not in "biuf":
            numbers = pd.to_numeric(pd.Series(cells.ravel()), errors="coerce").to_numpy(float)
        numbers = numbers.astype(float, copy=False).reshape(cells.shape)
        rule = "Predictions must be numbers, with no NaN or inf. Fill the gaps, or leave it out"
        _require(np.isfinite(numbers), cells, names, rule)
        return numbers

    def _probabilities(self, cells: np.ndarray, names: Any) -> np.ndarray:
        shares = self._numbers(cells, names)
        rule = (
            "Probabilities must lie in [0, 1]. Use expit for log odds and (1 + v)/2 for votes, and "
            "leave out columns that are not predictions"
        )
        _require((shares >= -_ROUNDING) & (shares <= 1 + _ROUNDING), shares, names, rule)
        return shares.clip(0, 1)


def _headers(columns: list[Any], classes: np.ndarray | None) -> list[str]:
    """The columns' names, if they say more than their positions: ("lgbm", 2) is "lgbm_2"."""
    if all(isinstance(name, tuple) for name in columns):
        return ["_".join(map(str, name)) for name in columns]
    are_classes = classes is not None and len(classes) > 2 and set(columns) == set(classes.tolist())
    if are_classes and len(set(columns)) == len(columns):
        return list(map(str, columns))
    return columns if all(isinstance(name, str) for name in columns) else []


def _class_columns(
    headers: list[str], classes: np.ndarray, sample: np.ndarray
) -> dict[str, list[int]] | None:
    """Each model's column for each class, by the headers or else side by side."""
    n_classes = len(classes)
    width = sample.shape[1]
    if width % n_classes:
        return None
    found: dict[str, list[int]] = {}
    for labels in (class_texts(classes), list(map(str, classes.tolist()))):
        pairs = [class_suffix(header, labels) for header in headers]
        if headers and all(pairs):
            for column, (model, position) in enumerate(filter(None, pairs)):
                found.setdefault(model or "model 1", [-1] * n_classes)[position] = column
            break
    if not headers:
        side_by_side = np.arange(width).reshape(-1, n_classes).tolist()
        found = dict(zip(_numbered(width // n_classes), side_by_side, strict=True))
    if len(found) * n_classes != width or -1 in np.ravel(list(found.values())):
        return None
    if headers and n_classes > 2 and not (_codes(sample, classes) >= 0).all():
        return found
    # "model_0" and "model_1" may be two models, or the two classes of one.
    totals = pd.DataFrame(sample).apply(pd.to_numeric, errors="coerce").to_numpy(float)
    totals = totals[:, list(found.values())].sum(axis=2)
    return found if np.mean(np.abs(totals - 1) <= sum_tolerance(classes)) > 0.99 else None


def _cells(X: Any) -> np.ndarray:
    return np.asarray(X).reshape(X.shape[0], -1)


def _codes(cells: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each cell's position in `classes`, or -1."""
    known = pd.Index(classes.tolist(), dtype=object)
    flat = pd.Index(cells.ravel(), dtype=object)
    codes = known.get_indexer(flat)
    if all(isinstance(label, str) and label.isdecimal() for label in known):
        # The class 01 is read as 1 among predictions.
        numbers = pd.Index([int(label) for label in known], dtype=object)
        codes = np.maximum(codes, numbers.get_indexer(flat)) if numbers.is_unique else codes
    return codes.reshape(cells.shape)


def _numbered(count: int) -> list[str]:
    return [f"model {k + 1}" for k in range(count)]


def _require(is_good: np.ndarray, cells: np.ndarray, names: Any, rule: str) -> None:
    if not is_good.all():
        place = tuple(np.argwhere(~is_good)[0])
        value = np.asarray(cells[place]).tolist()
        raise ValueError(f"The model {str(names[place[1]])!r} has {value!r}. {rule}.")


def _no_layout(names: list[str], classes: np.ndarray) -> str:
    labels = class_texts(classes)
    return (
        f"With {len(classes)} classes, each model needs a probability for each of "
        f"{listed(labels)}, adding up to 1. Give an array of rows x models x classes, or columns "
        f"named like 'lgbm_{labels[0]}' and 'lgbm_{labels[1]}'. X has {listed(names, 8)}."
    )
