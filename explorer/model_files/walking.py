"""Going through all the objects that a model is made of."""

import copy
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

Rewrite = Callable[[Any], Any]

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
            done[id(part)] = part, _with_parts(part, rewrite) if new is None else new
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
    changed = {key: new for key, old in parts.items() if (new := rewrite(old)) is not old}
    if not changed:
        return whole
    if isinstance(whole, tuple):
        return getattr(whole, "_make", tuple)((parts | changed).values())
    other = copy.copy(whole)
    for key, new in changed.items():
        (other if is_plain or isinstance(whole, dict) else vars(other))[key] = new
    return other
