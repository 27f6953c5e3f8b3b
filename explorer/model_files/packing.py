"""From a model to what a file stores: the same objects, with some turned into records.

A record is a dict with the key `TAG`. They stand for the library's own objects, whose modules may
move, and for a few others that skops stores slowly or only through private types.
"""

import io
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.stats.distributions import rv_frozen
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from explorer.datasets.encoded_rows import EncodedRows
from explorer.datasets.folding import TableFolds
from explorer.model_files.frames import (
    SCALARS,
    frame_record,
    scalar_record,
)
from explorer.model_files.names import TAG, Omitted, Packed, is_ours, name_of
from explorer.model_files.walking import ATOMS, Rewrite, rewriter

_FITTING_ONLY = ("scoring", "_scoring", "prior", "cv", "solver")
_MANY = 8


def pack(model: Any) -> Any:
    return rewriter(_packed)(model)


def _packed(part: Any, pack: Rewrite) -> Packed | None:
    if type(part) in ATOMS:
        return None
    if isinstance(part, type | FunctionType):
        return {TAG: "name", "name": name_of(part)} if is_ours(part) else None
    if isinstance(part, EncodedRows):  # without the table that they came from
        return pack(np.asarray(part))
    if is_ours(type(part)):
        state = part._asdict() if hasattr(part, "_asdict") else part.__getstate__()
        state = state or {}
        if isinstance(part, BaseEstimator):
            state = state | {key: _omitted(state[key]) for key in _FITTING_ONLY if key in state}
        return {TAG: "object", "name": name_of(type(part)), "state": pack(dict(state))}
    if isinstance(part, pd.DataFrame | pd.Series | pd.Index):
        return {TAG: "pandas"} | frame_record(part, pack)
    if isinstance(part, SCALARS):
        return {TAG: "scalar"} | scalar_record(part, pack)
    if isinstance(part, rv_frozen):  # A search draws from it. Loading one runs code in its state.
        return pack(Omitted(part.dist.name))
    if type(part) is Pipeline:  # so that the steps inside it need no skops
        return {TAG: "pipeline", "state": pack(dict(vars(part)))}
    if type(part).__module__.startswith("polars.") and hasattr(part, "write_parquet"):
        file = io.BytesIO()
        part.write_parquet(file)
        return {TAG: "polars", "parquet": file.getvalue()}
    if isinstance(part, BSpline):
        return {TAG: "spline", "arguments": [part.t, part.c, int(part.k), part.extrapolate]}
    return _packed_rounds(part)


def _omitted(value: Any) -> Any:
    if isinstance(value, TableFolds):
        return list(value)
    function = getattr(value, "_score_func", value)
    is_known = str(getattr(function, "__module__", "")).startswith(("sklearn.", "explorer."))
    if isinstance(value, Iterator) or (callable(value) and not is_known):
        return Omitted(getattr(function, "__name__", type(function).__name__))
    return value


def _packed_rounds(rounds: Any) -> Packed | None:
    """Boosting's trees, end to end: skops takes time quadratic in the number of arrays."""
    if not (isinstance(rounds, list) and len(rounds) >= _MANY):
        return None
    if not all(isinstance(one, list) and one and len(one) == len(rounds[0]) for one in rounds):
        return None
    trees = [tree for one in rounds for tree in one]
    kind = type(rounds[0][0])
    if kind.__name__ != "TreePredictor" or any(type(tree) is not kind for tree in trees):
        return None
    columns = {key: [vars(tree)[key] for tree in trees] for key in vars(trees[0])}
    if not all(np.ndim(column[0]) for column in columns.values()):
        return None
    return {
        TAG: "rounds",
        "type": kind,
        "width": len(rounds[0]),
        "arrays": {key: np.concatenate(column) for key, column in columns.items()},
        "ends": {key: np.cumsum([*map(len, column)]) for key, column in columns.items()},
    }
