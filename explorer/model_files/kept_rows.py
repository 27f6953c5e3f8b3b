"""The training rows that a model cannot predict without, counted so that saving can say so."""

from typing import Any

from sklearn.base import BaseEstimator

from explorer.base.arrays.functions import Landmarks
from explorer.base.arrays.models import NearestRows, SupportVectors
from explorer.graphs.kernels import Basis
from explorer.model_files.walking import parts_of
from explorer.votes.neighbours.distances import Reference

# Where scikit-learn's neighbours, SVMs, Gaussian processes, kernel methods and label spreading
# keep theirs.
_ROWS = ("_fit_X", "support_vectors_", "X_train_", "X_fit_", "component_indices_", "X_")


def kept_rows_note(model: BaseEstimator) -> str | None:
    """Of a model that is already reduced. None if it keeps no rows."""
    parts = parts_of(model)
    counts = [count for count in map(_count, parts) if count]
    if not counts:
        return None
    # Several models may keep the same rows, each encoded in its own way.
    fitted_on = [
        vars(part)["_n_rows"] for part in parts if "_n_rows" in getattr(part, "__dict__", ())
    ]
    most = max(*counts, min(sum(counts), max(fitted_on, default=0)))
    number = f"{most:,}" if most == max(counts) else f"up to {most:,}"
    return (
        f"The file holds {number} encoded training rows, since a nearest-neighbour or kernel model "
        "in it predicts from them. Their values can be worked out, so share it with that in mind."
    )


def _count(part: Any) -> int:
    match part:
        case Reference() | NearestRows():
            return len(part.rows)
        case SupportVectors():
            return len(part.vectors)
        case Basis():
            return len(part.centres)
        case Landmarks(are_rows=True):
            return len(part.landmarks)
        case BaseEstimator():
            shapes = [getattr(vars(part).get(name), "shape", ()) for name in _ROWS]
            return max((shape[0] for shape in shapes if shape), default=0)
    return 0
