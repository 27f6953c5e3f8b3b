"""Which bounds a page shows. That follows from their declarations."""

from collections.abc import Collection

from explorer.plotting.cards.bounds import RIVALS
from explorer.votes.bounds.catalogue import BOUNDS


def rivals(bounds: Collection[str], way: bool | str) -> list[str]:
    """The bounds that this way of spending rows is meant to give."""
    return [key for key in RIVALS if key in bounds and way in BOUNDS[key].competes]
