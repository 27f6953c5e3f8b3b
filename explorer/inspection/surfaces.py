"""What a model predicts over a plane, and the rows that are drawn on top of it."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.preprocessing import FunctionTransformer

from explorer.base.tables import gate_of, unchecked_rows
from explorer.blends.base import Blend
from explorer.blends.path import merits_path
from explorer.inspection.class_scores import class_scores, predicted_codes
from explorer.inspection.planes import (
    Bounds,
    Plane,
    Shape,
    column_plane,
    numeric_columns,
    principal_plane,
    typical_rows,
)
from explorer.inspection.subject import Subject, Table
from explorer.reading.frames import is_frame
from explorer.votes.majority import MajorityVote


@dataclass(frozen=True)
class Surface:
    """``levels`` has shape (frames, height, width), and ``limits`` are the ends of their scale.

    With two ``classes`` a level is a score, above 0 for the second. With more it is the position
    of the predicted class, and with none the predicted number. The rest is as in `Plane`.
    """

    levels: np.ndarray
    limits: tuple[float, float]
    classes: tuple[str, ...]
    bounds: Bounds
    axis_names: tuple[str, str]
    variance: float | None


@dataclass(frozen=True)
class LinePredictions:
    """Predictions along a line: ``y`` has shape (frames, len(x)). ``truth`` is free of noise."""

    x: np.ndarray
    y: np.ndarray
    truth: np.ndarray | None
    axis_names: tuple[str, str]
    variance: float | None


@dataclass(frozen=True)
class Points:
    """Rows on a surface. ``targets`` holds positions among its classes, or numbers, if known.

    ``missed`` has shape (frames, points), and is None where no error is to be marked.
    """

    places: np.ndarray
    targets: np.ndarray | None
    is_test: np.ndarray
    missed: np.ndarray | None


def surface_of(
    plane: Plane, scores: np.ndarray, classes: Sequence[object], targets: np.ndarray | None = None
) -> Surface:
    """``scores`` has shape (frames, cells), or (frames, cells, classes) for over two classes.

    Without classes they are predictions, whose scale also covers the rows' ``targets``.
    """
    if len(classes) > 2:
        levels = winners(scores).astype(np.int16)
        limits = (-0.5, len(classes) - 0.5)
    elif len(classes) == 2:
        levels = scores
        reach = float(np.abs(scores).max()) or 1.0
        limits = (-reach, reach)
    else:
        levels = scores
        known = scores if targets is None else np.append(scores, targets)
        limits = (float(np.nanmin(known)), float(np.nanmax(known)))
    levels = levels.reshape(len(levels), *plane.shape)
    names = tuple(map(str, classes))
    return Surface(levels, limits, names, plane.bounds, plane.axis_names, plane.variance)


def in_bytes(surface: Surface) -> Surface:
    """A surface of two classes at one byte a cell, for a slider. Each frame fills the scale."""
    reach = np.abs(surface.levels).max(axis=(1, 2), keepdims=True)
    scores = surface.levels * (126 / np.maximum(reach, 1e-30))
    # Rounding away from zero keeps a faint vote on its own side; a tie's rounding error is 0.
    levels = np.copysign(np.ceil(np.abs(scores) - 1e-3), scores).astype(np.int8)
    return replace(surface, levels=levels, limits=(-127.5, 127.5))


def winners(scores: np.ndarray) -> np.ndarray:
    """The predicted classes' positions, from scores shaped as in `surface_of`."""
    return (scores > 0).astype(int) if scores.ndim == 2 else scores.argmax(axis=2)


def drawn_rows(n_rows: int, most: int) -> np.ndarray:
    """The positions of at most so many rows, always the same ones."""
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:most])


def score_path(model: BaseEstimator, X: Table, mus: np.ndarray | None) -> np.ndarray:
    """Scores for `surface_of`: a frame for each μ, or just one for a model that has no μ."""
    if mus is None:
        return (_any_class_scores(model, X) if is_classifier(model) else _numbers(model, X))[None]
    if not isinstance(model, Blend):
        return model.decision_path(X, mus)
    scores = merits_path(model, X, mus)
    has_two_classes = scores.shape[2:] == (2,)
    return scores[..., 1] - scores[..., 0] if has_two_classes else scores


def _numbers(model: BaseEstimator, X: Table) -> np.ndarray:
    predicted = np.asarray(model.predict(X), float)
    if predicted.size != len(predicted):
        raise ValueError("This model predicts several targets. Fit one for each.")
    return predicted.ravel()


def _any_class_scores(model: BaseEstimator, X: Table) -> np.ndarray:
    """A classifier with no scores is sure of each prediction."""
    scores = class_scores(model, X)
    if scores is None or len(model.classes_) > 2:
        values = np.eye(len(model.classes_))[predicted_codes(model, X)]
    else:
        values = scores.values
    return values if len(model.classes_) > 2 else values[:, -1] - values[:, 0]


def without_preprocessor(vote: MajorityVote) -> MajorityVote:
    """The same vote, taking rows that are already scaled."""
    if vote.preprocessor_ is None:
        return vote
    bare = copy.copy(vote)
    bare.preprocessor_ = FunctionTransformer()
    bare._gate = None
    return bare


def typed_table(subject: Subject, X: Table) -> Table:
    """A user's rows, typed so that numbers written as text can be axes, and ids cannot."""
    if subject.kind == "blend" and np.ndim(X) != 2:
        raise ValueError("A surface needs a table of rows x columns.")
    if not (hasattr(X, "columns") or sparse.issparse(X)):
        return np.asarray(X)
    gate = gate_of(subject.model)
    if gate and gate.encoder and not (gate.passes_given or subject.steps) and is_frame(X):
        return gate.encoder.typed(X)
    return X


def scores_on_plane(
    subject: Subject,
    X: Table,
    mus: np.ndarray | None,
    shape: Shape,
    features: Sequence[str | int] | None = None,
) -> tuple[Plane, np.ndarray]:
    """A plane through a `typed_table`, and the `score_path` of its cells.

    Its axes are the ``features``, or the table's only two columns, or else principal axes. A model
    that takes text or gaps itself has none of those, and gets the first two numeric columns.
    """
    if sparse.issparse(X):
        X = X.toarray()
    has_names = hasattr(X, "columns")
    table = pd.DataFrame({name: X[name] for name in X.columns} if has_names else X).infer_objects()
    is_flat = len(numeric_columns(table)) == table.shape[1] == 2
    if features is None and not is_flat:
        found = _scores_on_principal_plane(subject, X, mus, shape)
        if found is not None:
            return found

    chosen = _axis_columns(table, features)
    names = chosen if has_names else [f"x{name}" for name in chosen]
    plane, cells = column_plane(table[chosen].to_numpy(float, na_value=np.nan), names, shape)
    rows = typical_rows(table, len(cells))
    rows[chosen[0]], rows[chosen[1]] = cells.T
    with unchecked_rows():
        seen = subject.features(rows if has_names else rows.to_numpy())
        return plane, score_path(subject.model, seen, mus)


def predictions_on_line(
    subject: Subject, X: Table, n_places: int
) -> tuple[np.ndarray, LinePredictions] | None:
    """The rows' places and a regressor's curve. None unless X is a single column of numbers."""
    if np.shape(X)[1] != 1 or sparse.issparse(X):
        return None
    has_names = hasattr(X, "columns")
    name = next(iter(X.columns)) if has_names else "x0"
    column = pd.Series(np.asarray(X)[:, 0]).infer_objects()
    if column.dtype.kind not in "fiu":
        return None
    x = np.linspace(column.min(), column.max(), n_places)
    cells = pd.DataFrame({name: x}) if has_names else x[:, None]
    y = score_path(subject.model, subject.features(cells), None)
    return column.to_numpy(float), LinePredictions(x, y, None, (str(name), "prediction"), None)


def _scores_on_principal_plane(
    subject: Subject, X: Table, mus: np.ndarray | None, shape: Shape
) -> tuple[Plane, np.ndarray] | None:
    """None where the model's own input is not all finite numbers."""
    model = subject.model
    seen = subject.features(X)
    if isinstance(model, MajorityVote) and model.preprocessor_ is not None:
        seen = model.preprocessor_.transform(seen)
        model = without_preprocessor(model)
    table = pd.DataFrame(seen.toarray() if sparse.issparse(seen) else seen).infer_objects()
    if any(dtype.kind not in "fiub" for dtype in table.dtypes) or table.isna().any(axis=None):
        return None
    plane, cells = principal_plane(table.to_numpy(float), shape, standardise=True)
    rows = pd.DataFrame(cells, columns=seen.columns) if hasattr(seen, "columns") else cells
    with unchecked_rows():
        return plane, score_path(model, rows, mus)


def _axis_columns(table: pd.DataFrame, features: Sequence[str | int] | None) -> list[Hashable]:
    numeric = numeric_columns(table)
    chosen = numeric[:2] if features is None else [_column(table, name) for name in features]
    if len(chosen) != 2 or chosen[0] == chosen[1] or not set(chosen) <= set(numeric):
        raise ValueError(f"A surface needs two numeric columns; X has {numeric[:10]}.")
    return chosen


def _column(table: pd.DataFrame, name: str | int) -> Hashable:
    if name in table.columns:
        return name
    if isinstance(name, int | np.integer) and 0 <= name < table.shape[1]:
        return table.columns[name]
    raise ValueError(f"X has no column {name!r}; it has {list(table.columns[:10])}.")
