"""An axis with one slot for each voter: logarithmic for k-NN, grouped by family otherwise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import Axis, ColumnDataSource, FixedTicker, Plot, Range1d, VArea

from explorer.plotting.parts.markup import AREA, Mark, canvas_text, canvas_texts
from explorer.plotting.parts.palette import BLUE, GREY, PALETTE
from explorer.plotting.parts.style import draw, new_figure, set_range

_NAMED_SLOTS = 8  # The user's own columns of votes are named on the axis if there is room.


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
        n = len(names)
        families = list(dict.fromkeys(voter_families))
        if len(families) > 1:
            colour = {family: PALETTE[at % len(PALETTE)] for at, family in enumerate(families)}
            members = np.array(voter_families)
            labels = dict(zip(families, canvas_texts(families, 10), strict=True))
            ticks = {
                float(np.flatnonzero(members == family).mean() + 1): labels[family]
                for family in families[:: -(-len(families) // 8)]
            }
            colours = [colour[family] for family in voter_families]
            edges = np.arange(n + 1) + 0.5
            return cls(edges, ticks, "voters, by family", colours, [], names)
        is_knn = families == ["k-NN"]
        place = np.log10 if is_knn and logarithmic else np.asarray
        rounds = [1, 2, 5, 10, 20, 50, 100, 200, 500]
        if place is np.asarray:
            step = next(size for size in rounds if n / size <= 6)
            rounds = sorted({1, *range(step, n + 1, step)})
        ticks = {float(place(k)): str(k) for k in rounds if k <= n}
        if families == ["votes"] and n <= _NAMED_SLOTS:
            ticks = {float(k): name for k, name in enumerate(canvas_texts(names, 60 // n), start=1)}
        label = "voter: k-NN with this k" if is_knn else f"voter ({canvas_text(families[0])})"
        edges = place(np.arange(n + 1) + 0.5)
        return cls(edges, ticks, label, [BLUE] * n, [Mark(AREA, BLUE, "weight")], names)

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
