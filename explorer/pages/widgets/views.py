"""A page's views, and a result of one of them: on screen, unfinished or pinned."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from explorer.plotting.parts.board import Board
from explorer.utils.progress import Progress


@dataclass(frozen=True)
class View:
    """One tab of a page: its experiment, the board that draws the result, and its exports.

    They are called as ``experiment(settings, progress)``, ``program(settings, result)`` and
    ``tables(result)``.
    ``draft`` gives a quick result to show while the experiment runs, or None if there is no need.
    """

    experiment: Callable[[Any, Progress], Any]
    board: Callable[[], Board]
    program: Callable[[Any, Any], str]
    tables: Callable[[Any], dict[str, pd.DataFrame]]
    draft: Callable[[Any, Progress], Any] | None = None


@dataclass(frozen=True)
class Shown:
    """What is on screen: the settings that describe it, and the result that is drawn.

    A result holds every frame of its slider. ``frame`` is the one on screen, if the visitor has
    moved on from the result's own; the settings then say so too.
    """

    view: View
    settings: Any
    result: Any
    frame: int | None = field(default=None, kw_only=True)


class Draft(Shown):
    """A result that lacks its slowest part."""


@dataclass(frozen=True)
class Pin(Shown):
    """A result kept as a ghost."""

    label: str
