"""A default blend, opened only as far as predicting needs.

Importing scikit-learn takes longer than all else that the `predict` command does. So each estimator
in such a file has a base class that predicts without it, and is opened as that.
"""

from collections.abc import Callable
from typing import Any

from explorer.model_files.check import shortened
from explorer.model_files.names import PREDICTING_HALVES, TAG, Packed, defined_at, type_of
from explorer.model_files.unpacking import unpack

# The check runs uncompiled. Such a blend holds only arrays, which no other library's version moves.
_CHECKED_ROWS = 4
_HALVES = {f"explorer.{home}" for home in PREDICTING_HALVES.values()}


def is_default_blend(record: Packed) -> bool:
    is_blend = record[TAG] == "object" and record["name"].startswith("blends.Blend")
    return is_blend and record["state"]["voters"] == "auto"


def predicting_half(packed: Packed, foreign: Callable[[], list[Any]]) -> dict[str, Any]:
    """The blend and its check. What it does not predict from, such as a scorer, stays packed."""
    record = packed["model"]
    needed = _half_of(record["name"])._predicts_from
    state = {name: value for name, value in record["state"].items() if name in needed}
    stored = unpack(packed | {"model": record | {"state": state}}, foreign, _half_of)
    return stored | {"check": stored["check"] and shortened(stored["check"], _CHECKED_ROWS)}


def is_half(model: object) -> bool:
    return f"{type(model).__module__}.{type(model).__name__}" in _HALVES


def _half_of(name: str) -> Any:
    return defined_at(PREDICTING_HALVES[name]) if name in PREDICTING_HALVES else type_of(name)
