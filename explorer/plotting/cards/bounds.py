"""Risk bounds as curves: the one that is quoted, the test error, and others."""

from collections.abc import Collection, Mapping
from itertools import cycle
from typing import Any

from bokeh.models import DataRange1d, GlyphRenderer, Range1d, VSpan

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, OLIVE, ORANGE, PURPLE, RED, SKY
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_dots,
    new_figure,
    new_line,
    new_source,
)
from explorer.votes.bounds.catalogue import BOUNDS

MAIN_CURVES = ("guarantee", "test_error")
GUARANTEE_COLOUR = BLUE
RIVALS = [key for key, declared in BOUNDS.items() if declared.competes]
_RIVAL_COLOURS = (OLIVE, GREEN, SKY, PURPLE, "#B5835A", "#8E7CF0")
COLOURS = dict(zip(RIVALS, cycle(_RIVAL_COLOURS))) | {"theorem_1": GREY, "test_set": ORANGE}
"""Each bound's colour on the Guarantees page."""


def colours_for(keys: Collection[str]) -> dict[str, str]:
    """The `COLOURS` of these bounds. One that has none there takes one that is still free."""
    taken = {COLOURS[key] for key in keys if key in COLOURS}
    free = [colour for colour in (ORANGE, *_RIVAL_COLOURS) if colour not in taken]
    spare = cycle(free or _RIVAL_COLOURS)
    return {key: COLOURS[key] if key in COLOURS else next(spare) for key in keys}


class BoundsCard(Card):
    """Its owner fills ``source`` with "x" and the ``columns``, ``rule`` with an "x", and the key.

    ``colours`` names the bounds beside the `MAIN_CURVES`. ``options`` are those of `new_figure`.
    """

    def __init__(
        self,
        id: str,
        title: str,
        x_label: str,
        colours: Mapping[str, str],
        dot_size: int = 6,
        **options: Any,
    ) -> None:
        plot = new_figure(
            x_label,
            "share of rows wrong",
            y_percent=True,
            x_range=Range1d(1, 2),
            y_range=DataRange1d(start=0, only_visible=True),
            height=205,  # The page's sentence on top takes some of the usual room.
            **options,
        )
        super().__init__(id, title, plot, "")
        self.columns = (*colours, *MAIN_CURVES)
        self.source = new_source("x", *self.columns, name=id.replace("_", " "))
        self.rule = new_source("x")
        draw(plot, self.rule, VSpan(x="x", line_color=GREY, line_width=1.5), "here")
        self.lines: dict[str, GlyphRenderer] = {}
        self.dots: dict[str, GlyphRenderer] = {}
        for key, colour, width in (("guarantee", GUARANTEE_COLOUR, 3), ("test_error", RED, 2)):
            self.lines[key] = self.trace(self.source, new_line("x", key, colour, width), key)
            self.dots[key] = draw(plot, self.source, new_dots("x", key, colour, dot_size), key)
            self.dots[key].level = "overlay"  # or the frame would halve those at 0%
        # On top, or the guarantee would hide the bound that it follows.
        for key, colour in colours.items():
            self.lines[key] = draw(plot, self.source, new_line("x", key, colour, 1.5), key)
        along = "@x{0%}" if options.get("x_percent") else "@x"
        tips = [("Guarantee", "@guarantee{0.0%}"), ("Test error", "@test_error{0.0%}")]
        add_hover(plot, [self.lines["test_error"]], [(x_label, along), *tips], mode="vline")

    def set_dashes(self, dashes: Mapping[str, str]) -> None:
        """Curves that are not named become solid."""
        for key, line in self.lines.items():
            line.glyph.line_dash = dashes.get(key, "solid")
