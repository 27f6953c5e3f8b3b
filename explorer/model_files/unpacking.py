"""From the records of `packing` back to a model. A library is imported when a record needs it."""

import inspect
import io
from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.model_files.frames import restored_frame, restored_scalar
from explorer.model_files.names import TAG, UPGRADES, Packed, type_of
from explorer.model_files.walking import Rewrite, rewriter


def unpack(
    stored: Any,
    foreign: Callable[[], list[Any]] = list,
    type_of: Callable[[str], Any] = type_of,
) -> Any:
    """`foreign` opens the objects that skops stored, and `type_of` gives a stored name's class."""

    def unpacked(part: Any, unpack: Rewrite) -> Any:
        if not (isinstance(part, dict) and TAG in part):
            return None
        match part[TAG]:
            case "name":
                return type_of(part["name"])
            case "object":
                return _own_object(part["name"], type_of(part["name"]), unpack(part["state"]))
            case "foreign":
                return unpack(foreign()[part["number"]])
        return _of_a_library(part, unpack)

    return rewriter(unpacked)(stored)


def _own_object(name: str, kind: Any, state: Packed) -> Any:
    state = UPGRADES[name](state) if name in UPGRADES else dict(state)
    if issubclass(kind, tuple):
        return kind(**state)
    own = object.__new__(kind)
    if hasattr(kind, "get_params"):  # A parameter that came later has its default.
        parameters = inspect.signature(kind).parameters.values()
        vars(own).update({p.name: p.default for p in parameters if p.default is not p.empty})
    if hasattr(own, "__setstate__"):
        own.__setstate__(state)
    else:
        vars(own).update(state)
    return own


def _of_a_library(record: Packed, unpack: Rewrite) -> Any:
    match record[TAG]:
        case "pandas":
            return restored_frame(record, unpack)
        case "scalar":
            return restored_scalar(record, unpack)
        case "narrowed":  # in versions 1 and 2
            return record["values"].astype(record["dtype"])
        case "rounds":
            return _unpacked_rounds(unpack(_fields(record)))
        case "pipeline":
            from sklearn.pipeline import Pipeline

            pipeline = Pipeline([])
            vars(pipeline).update(unpack(record["state"]))
            return pipeline
        case "tree":
            from explorer.model_files.own_models import StoredTree

            return StoredTree(record["arguments"], record["state"])
        case "polars":
            import polars

            return polars.read_parquet(io.BytesIO(record["parquet"]))
        case "spline":
            from scipy.interpolate import BSpline

            return BSpline.construct_fast(*unpack(record["arguments"]))
    raise ValueError(f"it holds a record {record[TAG]!r}. Upgrade ensemble-explorer")


def _fields(record: Packed) -> Packed:
    return {key: value for key, value in record.items() if key != TAG}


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
