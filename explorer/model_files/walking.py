"""Going through all the objects that a model is made of."""

import copy
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

Rewrite = Callable[[Any], Any]

ATOMS = frozenset({type(None), bool, int, float, str})
_WHOLE = type | FunctionType | ModuleType | pd.DataFrame | pd.Series | pd.Index


def parts_of(model: Any) -> list[Any]:
    """The model and everything in it, each once."""
    parts: list[Any] = []
    rewriter(lambda part, _: parts.append(part))(model)
    return parts


def rewriter(change: Callable[[Any, Rewrite], Any]) -> Rewrite:
    """`change(part, rewrite)` gives a part's replacement, or None to go on to its own parts.

    Only what holds a changed part is copied, and shared parts stay shared.
    """
    done: dict[int, tuple[Any, Any]] = {}

    def rewrite(part: Any) -> Any:
        if id(part) not in done:
            new = change(part, rewrite)
            if new is None:
                new = part if type(part) in ATOMS else _with_parts(part, rewrite)
            done[id(part)] = part, new  # holding the part keeps its id from being used again
        return done[id(part)][1]

    return rewrite


def _with_parts(whole: Any, rewrite: Rewrite) -> Any:
    is_plain = isinstance(whole, list | tuple | np.ndarray)
    if isinstance(whole, _WHOLE) or (isinstance(whole, np.ndarray) and whole.dtype != object):
        return whole
    if isinstance(whole, np.ndarray):
        parts: Any = dict(np.ndenumerate(whole))
    elif is_plain:
        parts = dict(enumerate(whole))
    else:
        parts = whole if isinstance(whole, dict) else getattr(whole, "__dict__", {})
    changed = {}
    for key, old in parts.items():
        new = rewrite(old)
        if new is not old:
            changed[key] = new
    if not changed:
        return whole
    if isinstance(whole, tuple):
        make = getattr(whole, "_make", tuple)  # a named tuple keeps its type
        return make((parts | changed).values())
    other = copy.copy(whole)
    container = other if is_plain or isinstance(whole, dict) else vars(other)
    for key, new in changed.items():
        container[key] = new
    return other
