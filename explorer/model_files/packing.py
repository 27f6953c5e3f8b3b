"""Between a model and what skops stores: the same objects, with some turned into records.

A record is a dict with the key `TAG`. They stand for the library's own objects, whose modules may
move, and for a few others that skops stores slowly or only through private types.
"""

import copy
import inspect
import io
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd
from scipy.interpolate import BSpline
from sklearn.base import BaseEstimator

from explorer.model_files.names import UPGRADES, Omitted, is_ours, name_of, type_of

TAG = "__explorer__"
_FITTING_ONLY = ("scoring", "_scoring", "prior", "cv")
_MANY = 8

Record = dict[str, Any]
Rewrite = Callable[[Any], Any]


def pack(model: Any) -> Any:
    return _rewriter(_packed)(model)


def unpack(stored: Any) -> Any:
    return _rewriter(_unpacked)(stored)


def _rewriter(change: Callable[[Any, Rewrite], Any]) -> Rewrite:
    """Copies only what holds a changed part, and keeps shared parts shared."""
    done: dict[int, tuple[Any, Any]] = {}

    def rewrite(part: Any) -> Any:
        if id(part) not in done:
            new = change(part, rewrite)
            done[id(part)] = part, _with_parts(part, rewrite) if new is None else new
        return done[id(part)][1]

    return rewrite


def _with_parts(whole: Any, rewrite: Rewrite) -> Any:
    is_plain = isinstance(whole, list | tuple | np.ndarray)
    if isinstance(whole, type | FunctionType | ModuleType) or (
        isinstance(whole, np.ndarray) and whole.dtype != object
    ):
        return whole
    if isinstance(whole, np.ndarray):
        parts: Any = dict(np.ndenumerate(whole))
    elif is_plain:
        parts = dict(enumerate(whole))
    else:
        parts = whole if isinstance(whole, dict) else getattr(whole, "__dict__", {})
    changed = {key: new for key, old in parts.items() if (new := rewrite(old)) is not old}
    if not changed:
        return whole
    if isinstance(whole, tuple):
        return getattr(whole, "_make", tuple)((parts | changed).values())
    other = copy.copy(whole)
    for key, new in changed.items():
        (other if is_plain or isinstance(whole, dict) else vars(other))[key] = new
    return other


def _packed(part: Any, pack: Rewrite) -> Record | None:
    if isinstance(part, type | FunctionType):
        return {TAG: "name", "name": name_of(part)} if is_ours(part) else None
    if is_ours(type(part)):
        state = getattr(part, "_asdict", part.__getstate__)() or {}
        if isinstance(part, BaseEstimator):
            state = state | {key: _omitted(state[key]) for key in _FITTING_ONLY if key in state}
        return {TAG: "object", "name": name_of(type(part)), "state": pack(dict(state))}
    if isinstance(part, pd.DataFrame | pd.Series | pd.Index):
        return _packed_pandas(part, pack)
    if type(part).__module__.startswith("polars.") and hasattr(part, "write_parquet"):
        part.write_parquet(file := io.BytesIO())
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
            return _unpacked_pandas(part, unpack)
        case "polars":
            import polars

            return polars.read_parquet(io.BytesIO(part["parquet"]))
        case "spline":
            return BSpline.construct_fast(*part["arguments"])
        case "rounds":
            return _unpacked_rounds(part)
    raise ValueError(f"it holds a record {part[TAG]!r}. Upgrade ensemble-explorer")


def _omitted(value: Any) -> Any:
    function = getattr(value, "_score_func", value)
    is_known = str(getattr(function, "__module__", "")).startswith(("sklearn.", "explorer."))
    if isinstance(value, Iterator) or (callable(value) and not is_known):
        return Omitted(getattr(function, "__name__", type(function).__name__))
    return value


def _own_object(name: str, state: Record) -> Any:
    kind = type_of(name)
    state = UPGRADES.get(name, dict)(state)
    if issubclass(kind, tuple):
        return kind(**state)
    own = object.__new__(kind)
    if issubclass(kind, BaseEstimator):  # A parameter that came later has its default.
        parameters = inspect.signature(kind).parameters.values()
        vars(own).update({p.name: p.default for p in parameters if p.default is not p.empty})
    getattr(own, "__setstate__", vars(own).update)(state)
    return own


def _packed_pandas(table: Any, pack: Rewrite) -> Record:
    """Parquet keeps every type of column but one of mixed objects."""
    frame = table.to_frame(index=False) if isinstance(table, pd.Index) else pd.DataFrame(table)
    index = None if frame.index.equals(pd.RangeIndex(len(frame))) else frame.index
    frame = frame.reset_index(drop=True)
    names = list(frame.columns)
    frame = frame.set_axis([str(i) for i in range(len(names))], axis=1)
    mixed = {
        key: frame[key].astype(object).where(frame[key].notna(), None).tolist()
        for key, dtype in frame.dtypes.items()
        if getattr(dtype, "categories", frame[key]).dtype == object
        and pd.api.types.infer_dtype(frame[key].astype(object)).startswith("mixed")
    }
    return {
        TAG: "pandas",
        "kind": "index" if isinstance(table, pd.Index) else type(table).__name__,
        "names": list(table.names) if isinstance(table, pd.Index) else names,
        "index": pack(index),
        "parquet": frame.drop(columns=list(mixed)).to_parquet(),
        "mixed": pack(mixed),
    }


def _unpacked_pandas(record: Record, unpack: Rewrite) -> Any:
    columns = dict(pd.read_parquet(io.BytesIO(record["parquet"])).items()) | unpack(record["mixed"])
    frame = pd.DataFrame({i: columns[str(i)] for i in range(len(columns))})
    frame = frame.set_axis(record["names"], axis=1)
    if record["kind"] == "index":
        levels = frame.shape[1]
        return pd.MultiIndex.from_frame(frame) if levels > 1 else pd.Index(frame.iloc[:, 0])
    if record.get("index") is not None:
        frame = frame.set_axis(unpack(record["index"]))
    return frame.iloc[:, 0] if record["kind"] == "Series" else frame


def _packed_rounds(rounds: Any) -> Record | None:
    """Boosting's trees, end to end: skops takes time quadratic in the number of arrays."""
    if not (isinstance(rounds, list) and len(rounds) >= _MANY):
        return None
    if not all(isinstance(one, list) and one and len(one) == len(rounds[0]) for one in rounds):
        return None
    trees, kind = [tree for one in rounds for tree in one], type(rounds[0][0])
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


def _unpacked_rounds(record: Record) -> list[list[Any]]:
    kind, width, ends = record["type"], record["width"], record["ends"]
    columns = [np.split(array, ends[key][:-1]) for key, array in record["arrays"].items()]
    trees = []
    for arrays in zip(*columns, strict=True):
        trees.append(tree := kind.__new__(kind))
        tree.__setstate__(dict(zip(record["arrays"], arrays, strict=True)))
    return [trees[start : start + width] for start in range(0, len(trees), width)]
