"""Which bounds a page shows, and in which colours. All follows from their declarations."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

from explorer.plotting.parts.palette import BLUE, GREEN, GREY, OLIVE, ORANGE, PURPLE, SKY
from explorer.votes.bounds.catalogue import BOUNDS

GUARANTEE_COLOUR = BLUE
RIVALS = [key for key, declared in BOUNDS.items() if declared.competes]
COLOURS = dict(zip(RIVALS, cycle((OLIVE, GREEN, SKY, PURPLE, "#B5835A", "#8E7CF0"))))
COLOURS |= {"theorem_1": GREY, "test_set": ORANGE}


def rivals(bounds: Mapping[str, Any], way: bool | str) -> list[str]:
    """The bounds that this way of spending rows is meant to give."""
    return [key for key in RIVALS if key in bounds and way in BOUNDS[key].competes]
