"""An axis with one slot for each voter: logarithmic for k-NN, grouped by family otherwise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
from bokeh.models import Axis, ColumnDataSource, FixedTicker, Plot, Range1d, VArea

from explorer.plotting.parts.markup import AREA, Mark, canvas_text, canvas_texts
from explorer.plotting.parts.palette import BLUE, GREY, PALETTE
from explorer.plotting.parts.style import draw, new_figure, set_range

_NAMED_SLOTS = 8  # There is room for the names of this many families, or columns of votes.
_ROUND_NUMBERS = (1, 2, 5, 10, 20, 50, 100, 200, 500)


@dataclass(frozen=True)
class VoterAxis:
    edges: np.ndarray
    ticks: dict[float, str]
    label: str
    colours: list[str]
    key: list[Mark]
    names: Sequence[str]

    @classmethod
    def of(
        cls, names: Sequence[str], voter_families: Sequence[str], logarithmic: bool = True
    ) -> "VoterAxis":
        families = list(dict.fromkeys(voter_families))
        if len(families) > 1:
            return cls._by_family(names, voter_families)
        n_voters = len(names)
        is_knn = families == ["k-NN"]
        edges = np.arange(n_voters + 1) + 0.5
        if is_knn and logarithmic:
            edges = np.log10(edges)
            ticks = {float(np.log10(k)): str(k) for k in _ROUND_NUMBERS if k <= n_voters}
        elif families == ["votes"] and n_voters <= _NAMED_SLOTS:
            labels = canvas_texts(names, 60 // n_voters)
            ticks = {float(k): label for k, label in enumerate(labels, start=1)}
        else:
            step = next((size for size in _ROUND_NUMBERS if n_voters / size <= 6), n_voters // 5)
            ticks = {float(k): str(k) for k in sorted({1, *range(step, n_voters + 1, step)})}
        label = "voter: k-NN with this k" if is_knn else f"voter ({canvas_text(families[0])})"
        return cls(edges, ticks, label, [BLUE] * n_voters, [Mark(AREA, BLUE, "weight")], names)

    @classmethod
    def _by_family(cls, names: Sequence[str], voter_families: Sequence[str]) -> "VoterAxis":
        families = list(dict.fromkeys(voter_families))
        colour_of = dict(zip(families, cycle(PALETTE)))
        labels = dict(zip(families, canvas_texts(families, 10), strict=True))
        ticks = {}
        for family in families[:: math.ceil(len(families) / _NAMED_SLOTS)]:
            places = np.flatnonzero(np.array(voter_families) == family) + 1
            ticks[float(places.mean())] = labels[family]
        colours = [colour_of[family] for family in voter_families]
        edges = np.arange(len(names) + 1) + 0.5
        return cls(edges, ticks, "voters, by family", colours, [], names)

    def slots(self) -> dict[str, object]:
        """Columns for one bar a voter."""
        gap = 0.06 * np.diff(self.edges)
        return {
            "left": self.edges[:-1] + gap,
            "right": self.edges[1:] - gap,
            "colour": self.colours,
            "voter": list(self.names),
        }

    def envelope(self, prior: np.ndarray) -> dict[str, np.ndarray]:
        """Columns for the band ±P. The prior may have a row for each frame."""
        top = np.repeat(prior, 2, axis=-1)
        return {"x": np.repeat(self.edges, 2)[1:-1], "top": top, "bottom": -top}

    def apply(self, axis: Axis, axis_range: Range1d) -> None:
        set_range(axis_range, self.edges[0], self.edges[-1])
        axis.ticker.ticks = list(self.ticks)
        axis.update(major_label_overrides=self.ticks, axis_label=self.label)


def voter_figure(y_label: str, **options: Any) -> Plot:
    plot = new_figure("voter", y_label, x_range=Range1d(0, 1), **options)
    plot.xaxis.ticker = FixedTicker(ticks=[])
    plot.xgrid.visible = False
    return plot


def weights_figure(envelope: ColumnDataSource) -> Plot:
    plot = voter_figure("signed weight")
    band = VArea(x="x", y1="bottom", y2="top", fill_color=GREY, fill_alpha=0.22)
    draw(plot, envelope, band, "prior")
    return plot
