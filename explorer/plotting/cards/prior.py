"""A prior's median against the number of training rows, beside √(m/2) and the paper's Eq. 12."""

import numpy as np

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import DASHED, DOT, DOTTED, LINE, Mark
from explorer.plotting.parts.palette import BLUE, GREEN, ORANGE, RED
from explorer.plotting.parts.style import draw, new_dots, new_figure, new_line, new_source
from explorer.solver.priors import median_estimate

RULE_OF_THUMB = Mark(DASHED, ORANGE, "√(m/2)", "rule")
_KEY = (
    Mark(LINE, BLUE, "median", "median"),
    RULE_OF_THUMB,
    Mark(DOTTED, GREEN, "Eq. 12", "estimate"),
    Mark(DOT, RED, "this m"),
)


class MedianCard(Card):
    """Its owner fills ``marked`` with the dots to stand out: their "m", "median" and "colour"."""

    def __init__(
        self, id: str, title: str, y_label: str, caption: str = "", source_name: str | None = None
    ) -> None:
        plot = new_figure("training rows m", y_label, x_log=True, y_log=True)
        super().__init__(id, title, plot, caption, _KEY)
        self._curves = new_source("m", "median", "rule", "estimate", name=source_name)
        self.marked = new_source("m", "median", "colour")
        self.lines = {
            "median": self.trace(self._curves, new_line("m", "median", BLUE, 3), "median")
        }
        for name, colour, dash in (("rule", ORANGE, "dashed"), ("estimate", GREEN, "dotted")):
            self.lines[name] = draw(plot, self._curves, new_line("m", name, colour, 2, dash), name)
        self.dots = draw(plot, self.marked, new_dots("m", "median", "colour", 11))

    def show(self, sizes: np.ndarray, medians: np.ndarray, relative: bool = False) -> None:
        """``relative`` divides each curve by √(m/2)."""
        rule = np.sqrt(sizes / 2)
        curves = {"median": medians, "rule": rule, "estimate": median_estimate(sizes)}
        if relative:
            curves = {name: values / rule for name, values in curves.items()}
        self._curves.data = {"m": sizes, **curves}
