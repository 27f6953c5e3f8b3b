"""A packed model, taken apart into what JSON holds, raw arrays, and other people's objects.

A value is None, a truth value, a number, a text, or `[n]` for the n-th part. A part is a list of
its kind and its contents, and refers only to earlier parts. What was shared thus stays shared.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.model_files.array_stream import is_raw
from explorer.model_files.names import TAG
from explorer.model_files.walking import ATOMS

_COLLECTIONS: dict[str, Any] = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}


@dataclass
class Pieces:
    #: The last is the whole.
    parts: list[list[Any]] = field(default_factory=list)
    arrays: list[np.ndarray] = field(default_factory=list)
    foreign: list[Any] = field(default_factory=list)


def taken_apart(whole: dict[str, Any]) -> Pieces:
    pieces = Pieces()
    places: dict[int, int] = {}

    def value(thing: Any) -> Any:
        if type(thing) in ATOMS:
            return thing
        if id(thing) not in places:
            pieces.parts.append(part(thing))
            places[id(thing)] = len(pieces.parts) - 1
        return [places[id(thing)]]

    def part(thing: Any) -> list[Any]:
        kind = type(thing)
        if kind is dict:
            return ["dict", list(map(value, thing)), list(map(value, thing.values()))]
        if kind in _COLLECTIONS.values():
            return [kind.__name__, list(map(value, thing))]
        if kind is np.ndarray and thing.dtype == object:
            return ["objects", list(map(value, thing.flat)), thing.shape]
        if kind is np.ndarray and is_raw(thing.dtype):
            return ["array", _appended(pieces.arrays, thing)]
        if isinstance(thing, np.generic) and is_raw(np.asarray(thing).dtype):
            return ["cell", _appended(pieces.arrays, np.asarray(thing))]
        if kind is bytes:
            return ["bytes", _appended(pieces.arrays, np.frombuffer(thing, np.uint8))]
        return ["foreign", _appended(pieces.foreign, thing)]

    value(whole)
    return pieces


def put_together(parts: list[list[Any]], arrays: list[np.ndarray]) -> Any:
    """With a record in the place of each foreign object, which is not opened until it is needed."""
    made: list[Any] = []

    def values(written: list[Any]) -> list[Any]:
        return [made[one[0]] if isinstance(one, list) else one for one in written]

    for part in parts:
        match part:
            case ["dict", keys, items]:
                made.append(dict(zip(values(keys), values(items), strict=True)))
            case ["objects", items, shape]:
                made.append(np.fromiter(values(items), object).reshape(shape))
            case ["array", number]:
                made.append(arrays[number])
            case ["cell", number]:
                made.append(arrays[number][()])
            case ["bytes", number]:
                made.append(arrays[number].tobytes())
            case ["foreign", number]:
                made.append({TAG: "foreign", "number": number})
            case [kind, items]:
                made.append(_COLLECTIONS[kind](values(items)))
            case _:
                raise ValueError("A part is of no known kind.")
    return made[-1]


def _appended(things: list[Any], thing: Any) -> int:
    things.append(thing)
    return len(things) - 1
