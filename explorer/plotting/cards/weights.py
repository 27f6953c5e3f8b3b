"""Each voter's weight, inside the band that the prior allows."""

from dataclasses import replace

import numpy as np
from bokeh.models import Quad, Range1d, Span

from explorer.inspection.paths import WeightPath
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, Mark
from explorer.plotting.parts.palette import BLUE, GREY
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    name_rows,
    new_bars,
    new_source,
    rows_figure,
    set_range,
)
from explorer.plotting.parts.voter_axis import VoterAxis, weights_figure

BAND = Mark(AREA, f"{GREY}66", "allowed: ±P", "prior")
_ENLARGED = Mark("□", GREY, "enlarged", "enlarged")
_OUTLINE = {"fill_alpha": 0, "line_color": GREY, "line_alpha": 0.7}
_LEAST_HEIGHT = 205


class VoterWeightsCard(Card):
    """Upright bars along a `VoterAxis`, for any number of voters."""

    def __init__(self, caption: str = "") -> None:
        self._band = new_source("x", "top", "bottom")
        super().__init__("weights", "Voter weights", weights_figure(self._band), caption)
        self.source = new_source(
            "left", "right", "colour", "voter", "limit", "weight", "enlarged", name="weights"
        )
        outlines = draw(self.plot, self.source, new_bars("enlarged", GREY, **_OUTLINE), "enlarged")
        self.bars = self.trace(self.source, new_bars("weight", "colour"), strong=True)
        tips = [("voter", "@voter"), ("weight", "@weight"), ("prior", "@limit")]
        add_hover(self.plot, [outlines], tips, mode="vline")

    def show(self, path: WeightPath, frames: Frames) -> None:
        axis = VoterAxis.of(path.names, path.families)
        axis.apply(self.plot.xaxis[0], self.plot.x_range)
        self.plot.yaxis.axis_label = _weight_label(path)
        bars = {"weight": path.weights, "enlarged": path.enlarged()}
        if path.has_fixed_limits:
            self._band.data = axis.envelope(path.limits)
            frames.move(self.source, {**axis.slots(), "limit": path.limits}, **bars)
            self.update(key=[*axis.key, *_enlarged_marks(path), _band_mark(path)])
            return
        # At a small μ a blend's band is hundreds of times as wide as its bars.
        band = axis.envelope(np.minimum(path.limits, 1.15 * np.abs(path.weights).max()))
        bottom = band["bottom"] if path.is_signed else np.zeros_like(band["bottom"])
        frames.move(self._band, {"x": band["x"]}, top=band["top"], bottom=bottom)
        frames.move(self.source, axis.slots(), limit=path.limits, **bars)
        self.update(key=[*axis.key, _band_mark(path)])


class NamedWeightsCard(Card):
    """A row for each voter, with its name. Call `show`, then `show_band`."""

    def __init__(self, caption: str = "") -> None:
        plot = rows_figure("weight", x_range=Range1d())
        super().__init__("weights", "Weights", plot, caption)
        self._band = new_source("bottom", "top", "least", "most", name="limits")
        self.source = new_source(
            "bottom", "top", "voter", "limit", "weight", "enlarged", name="blend weights"
        )
        row = Quad(bottom="bottom", top="top", left=0, line_color=None)
        band = row.clone(left="least", right="most", fill_color=GREY, fill_alpha=0.22)
        draw(plot, self._band, band, "prior")
        draw(
            plot, self.source, row.clone(right="enlarged", fill_color=GREY, **_OUTLINE), "enlarged"
        )
        bar = row.clone(right="weight", fill_color=BLUE)
        self.bars = self.trace(self.source, bar, "bars", strong=True)
        plot.add_layout(Span(location=0, dimension="height", line_color=GREY))
        add_hover(plot, [self.bars], [("model", "@voter"), ("weight", "@weight")], mode="hline")

    def show(self, path: WeightPath, frames: Frames) -> None:
        name_rows(self.plot, path.names, _LEAST_HEIGHT)
        self.plot.xaxis.axis_label = _weight_label(path)
        key = [Mark(AREA, BLUE, "weight", "bars"), _band_mark(path)]
        if path.has_fixed_limits:
            key[1:1] = _enlarged_marks(path)
            high = max(path.limits.max(), np.abs(path.weights).max())
            low = -high
        else:  # At a small μ a blend's band is hundreds of times as wide as its bars.
            low, high = min(0, path.weights.min()), max(0, path.weights.max())
        set_range(self.plot.x_range, low, high, 0.08)
        self.update(key=key)
        places = np.arange(len(path.names))
        rows = {"bottom": places + 0.3, "top": places - 0.3, "voter": list(path.names)}
        limits = np.broadcast_to(path.limits, path.weights.shape)
        frames.move(self.source, rows, weight=path.weights, enlarged=path.enlarged(), limit=limits)

    def show_band(self, path: WeightPath, frames: Frames, ends: tuple[float, float]) -> None:
        """The band is cut at the axis' ``ends``, which a pinned result may have widened."""
        start, end = ends
        limits = np.broadcast_to(path.limits, path.weights.shape)
        least = np.maximum(-limits, start) if path.is_signed else np.zeros(limits.shape)
        places = np.arange(len(path.names))
        rows = {"bottom": places + 0.45, "top": places - 0.45}
        frames.move(self._band, rows, least=least, most=np.minimum(limits, end))


def _enlarged_marks(path: WeightPath) -> list[Mark]:
    return [_ENLARGED] if path.is_confined else []


def _band_mark(path: WeightPath) -> Mark:
    if not path.is_confined:
        return replace(BAND, label="prior: ±P")
    if path.has_fixed_limits:
        return BAND
    allowed = "±P" if path.is_signed else "0 to P"
    return replace(BAND, label=f"allowed: {allowed}, to scale")


def _weight_label(path: WeightPath) -> str:
    return "signed weight" if path.has_fixed_limits else "weight in the blend"
