"""Between a model and what skops stores: the same objects, with some turned into records.

A record is a dict with the key `TAG`. They stand for the library's own objects, whose modules may
move, and for a few others that skops stores slowly or only through private types.
"""

import inspect
import io
from collections.abc import Iterator
from types import FunctionType
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from scipy.stats.distributions import rv_frozen
from sklearn.base import BaseEstimator

from explorer.datasets.encoded_rows import EncodedRows
from explorer.datasets.folding import TableFolds
from explorer.model_files.frames import (
    SCALARS,
    frame_record,
    restored_frame,
    restored_scalar,
    scalar_record,
)
from explorer.model_files.names import UPGRADES, Omitted, is_ours, name_of, type_of
from explorer.model_files.own_models import StoredTree
from explorer.model_files.walking import Rewrite, rewriter

TAG = "__explorer__"
_FITTING_ONLY = ("scoring", "_scoring", "prior", "cv", "solver")
_MANY = 8
_LONG = 1000

Packed = dict[str, Any]


def pack(model: Any) -> Any:
    return rewriter(_packed)(model)


def unpack(stored: Any) -> Any:
    return rewriter(_unpacked)(stored)


def _packed(part: Any, pack: Rewrite) -> Packed | None:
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
    narrow = _narrowed(part) if type(part) is np.ndarray else None
    if narrow is not None:
        return {TAG: "narrowed", "values": narrow, "dtype": part.dtype.str}
    if type(part).__module__.startswith("polars.") and hasattr(part, "write_parquet"):
        file = io.BytesIO()
        part.write_parquet(file)
        return {TAG: "polars", "parquet": file.getvalue()}
    if isinstance(part, BSpline):
        return {TAG: "spline", "arguments": [part.t, part.c, int(part.k), part.extrapolate]}
    return _packed_rounds(part)


def _unpacked(part: Any, unpack: Rewrite) -> Any:
    if not (isinstance(part, dict) and TAG in part):
        return None
    match part[TAG]:
        case "name":
            return type_of(part["name"])
        case "object":
            return _own_object(part["name"], unpack(part["state"]))
        case "pandas":
            return restored_frame(part, unpack)
        case "scalar":
            return restored_scalar(part, unpack)
        case "narrowed":
            return part["values"].astype(part["dtype"])
        case "tree":
            return StoredTree(part["arguments"], part["state"])
        case "polars":
            import polars

            return polars.read_parquet(io.BytesIO(part["parquet"]))
        case "spline":
            return BSpline.construct_fast(*part["arguments"])
        case "rounds":
            return _unpacked_rounds(part)
    raise ValueError(f"it holds a record {part[TAG]!r}. Upgrade ensemble-explorer")


def _narrowed(array: np.ndarray) -> np.ndarray | None:
    """A long array in a smaller type, if that loses nothing."""
    if array.size < _LONG or array.dtype.kind not in "if":
        return None
    for dtype in (np.int8, np.int16) if array.dtype.kind == "i" else (np.float16, np.float32):
        with np.errstate(over="ignore", under="ignore"):
            narrow = array.astype(dtype)
        if narrow.itemsize < array.itemsize and np.array_equal(narrow, array):
            return narrow
    return None


def _omitted(value: Any) -> Any:
    if isinstance(value, TableFolds):
        return list(value)
    function = getattr(value, "_score_func", value)
    is_known = str(getattr(function, "__module__", "")).startswith(("sklearn.", "explorer."))
    if isinstance(value, Iterator) or (callable(value) and not is_known):
        return Omitted(getattr(function, "__name__", type(function).__name__))
    return value


def _own_object(name: str, state: Packed) -> Any:
    kind = type_of(name)
    state = UPGRADES[name](state) if name in UPGRADES else dict(state)
    if issubclass(kind, tuple):
        return kind(**state)
    own = object.__new__(kind)
    if issubclass(kind, BaseEstimator):  # A parameter that came later has its default.
        parameters = inspect.signature(kind).parameters.values()
        vars(own).update({p.name: p.default for p in parameters if p.default is not p.empty})
    if hasattr(own, "__setstate__"):
        own.__setstate__(state)
    else:
        vars(own).update(state)
    return own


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


def _unpacked_rounds(record: Packed) -> list[list[Any]]:
    kind = record["type"]
    width = record["width"]
    ends = record["ends"]
    columns = [np.split(array, ends[key][:-1]) for key, array in record["arrays"].items()]
    trees = []
    for arrays in zip(*columns, strict=True):
        tree = kind.__new__(kind)
        trees.append(tree)
        tree.__setstate__(dict(zip(record["arrays"], arrays, strict=True)))
    return [trees[start : start + width] for start in range(0, len(trees), width)]
