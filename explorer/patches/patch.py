"""A repair that names all that it touches in a library, and steps aside if any of it is gone."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any

_LOG = logging.getLogger("bokeh")  # the one logger that `panel serve` shows

Function = Callable[..., Any]
"""A library's function or method, whose signature a repair passes through."""


@dataclass(frozen=True)
class Patch:
    """``repair`` gets what ``replaces`` and then ``uses`` name, and returns the replacements.

    Names are written as ``module:attribute``. A repair imports nothing from the library, so it
    cannot use what was not checked.
    """

    repair: Callable[..., Sequence[object]]
    replaces: Sequence[str]
    uses: Sequence[str] = ()

    def apply(self, assign: Callable[[object, str, object], None] = setattr) -> bool:
        """Make the whole repair, or none of it."""
        try:
            found = [resolve_name(name) for name in (*self.replaces, *self.uses)]
        except (ImportError, AttributeError) as error:
            _LOG.warning("The repair %s is left out: %s", self.repair.__name__, error)
            return False
        for name, replacement in zip(self.replaces, self.repair(*found), strict=True):
            assign(*place_of(name), replacement)
        return True


def patch(*replaces: str, uses: Sequence[str] = ()) -> Callable[[Function], Patch]:
    return partial(Patch, replaces=replaces, uses=uses)


def place_of(name: str) -> tuple[object, str]:
    """The module or class that holds a name, and its attribute there."""
    module, _, path = name.partition(":")
    owner, _, attribute = path.rpartition(".")
    return resolve_name(f"{module}:{owner}"), attribute
