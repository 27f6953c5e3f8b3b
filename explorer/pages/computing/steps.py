"""Cache keys, derived from what a step reads.

A step is a module-level function, so its arguments are all that it can read, and they are its key.
Keys hold only strings, numbers, None and tuples, and are the same in every process.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from types import FunctionType
from typing import Any, Generic, TypeVar

import numpy as np

from explorer.datasets import IndependentRows

T = TypeVar("T")


@dataclass(frozen=True)
class Made(Generic[T]):
    """A step's result under its key. A later step that is given this receives the value."""

    value: T
    key: Hashable


def step_key(step: Callable[..., object], *inputs: object) -> Hashable:
    """Each input is a plain value, a container of them, or has a plain ``key``."""
    if not isinstance(step, FunctionType) or "<" in step.__qualname__:
        raise TypeError(f"A step must be a module-level function, not {step!r}.")
    return f"{step.__module__}.{step.__qualname__}", *map(_plain, inputs)


def _plain(value: Any) -> Hashable:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, IndependentRows):
        return repr(value)
    if isinstance(value, Mapping):
        return "mapping", *map(_plain, value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_plain, value))
    if not hasattr(value, "key"):
        raise TypeError(f"A step cannot take a {type(value).__name__}, which has no key.")
    return _plain(value.key)
