"""Bias, variance and diversity: many fits at once, and the parts of their error."""

from functools import partial

import numpy as np
from bokeh.models import FixedTicker, Line, Plot, Range1d, VSpan

from explorer.inspection.decomposition import PARTS
from explorer.inspection.surfaces import LinePredictions
from explorer.pages.grow.compute.bias import DRAWN_FITS, BiasResult, Fits
from explorer.pages.grow.headline import BIAS_FIGURES
from explorer.plotting.cards.fit import ENDS, FitCard, empty, new_pieces, slice_note
from explorer.plotting.cards.growth import fit_voters_axis, voters_figure
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import DOTTED, LINE, Mark, Number
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, PURPLE, RED
from explorer.plotting.parts.style import (
    draw,
    new_figure,
    new_line,
    new_source,
    own_limits,
    set_range,
)

_ERROR = "squared error"
_COLOURS = {"error": BLUE, "bias": RED, "variance": PURPLE, "diversity": GREEN}


class FitsCard(FitCard):
    """Each refit as a faint curve or boundary, over their mean."""

    def __init__(self, id: str) -> None:
        super().__init__(id, "their mean")
        self._curves = new_source("x", "y")
        self._boundaries = new_source(*ENDS)
        faint = Line(x="x", y="y", line_color=PURPLE, line_alpha=0.6, line_width=1)
        draw(self.plot, self._curves, faint).level = "underlay"
        draw(self.plot, self._boundaries, new_pieces(PURPLE, 1.5, alpha=0.55))

    def show_fits(self, fits: Fits, frames: Frames) -> None:
        self.show_fit(fits.mean, fits.points, frames)
        empty(self._curves)
        empty(self._boundaries)
        # The rows are only there to show the table's shape.
        self.points.data = {**self.points.data, "size": np.full(len(fits.points.places), 3)}
        if isinstance(fits.mean, LinePredictions):
            n_frames, n_fits, _ = fits.each.shape
            apart = np.pad(fits.each, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
            x = np.tile(np.append(fits.mean.x, np.nan), n_fits)
            frames.move(self._curves, {"x": x}, y=apart.reshape(n_frames, -1))
        else:
            frames.move(
                self._boundaries, **dict(zip(ENDS, fits.each.transpose(2, 0, 1), strict=True))
            )
        self.update(key=[Mark(LINE, PURPLE, "one fit"), *self.key])


class PartsCard(Card):
    """The parts of the error against the column "x" of ``source``, with a rule at one place."""

    def __init__(self, id: str, title: str, plot: Plot) -> None:
        super().__init__(id, title, plot, "")
        self.source = new_source("x", *PARTS, name=id)
        self.here = new_source("x")
        self._noise = new_source("x", "y")
        draw(self.plot, self.here, VSpan(x="x", line_color=GREY, line_width=1.5))
        draw(self.plot, self._noise, new_line("x", "y", GREY, 2, "dotted"), "noise")
        for part in PARTS[::-1]:
            line = new_line("x", part, _COLOURS[part], 3.5 if part == "error" else 2)
            self.trace(self.source, line, part)

    def explain(self, result: BiasResult, highest: float, caption: str) -> None:
        parts = PARTS if result.is_averaged else PARTS[:-1]
        key = [Mark(LINE, _COLOURS[part], part, part) for part in parts]
        empty(self._noise)
        if result.noise is not None:
            self._noise.data = {"x": list(own_limits(self.plot.x_range)), "y": [result.noise] * 2}
            key.append(Mark(DOTTED, GREY, "noise", "noise"))
        self.update(key=key, caption=caption)
        set_range(self.plot.y_range, 0, 1.08 * highest)


class BiasBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Voters", playable=True)
        self.first = FitsCard("first_voter")
        self.fits = FitsCard("fits")
        self.by_voters = PartsCard("against_voters", "Against voters", voters_figure(_ERROR))
        depths = new_figure("tree depth", _ERROR, x_range=Range1d(), y_range=Range1d())
        depths.xaxis.ticker = FixedTicker(ticks=[])
        self.by_depth = PartsCard("against_depth", "Against depth", depths)
        self.arrange(self.first, self.fits, self.by_voters, self.by_depth)

    def show(self, result: BiasResult) -> None:
        self._show_fits(result)
        card = self.by_voters
        parts = result.parts
        card.source.data = {"x": parts.index.to_numpy(), **{p: parts[p].to_numpy() for p in PARTS}}
        self.frames.move(card.here, x=result.stops)
        fit_voters_axis(card.plot, len(parts))
        if result.is_averaged:
            caption = "Error = bias + variance − diversity, with one voter's bias and variance."
        else:
            caption = "Error = bias + variance, both of the whole sum. Boosting has no third part."
        card.explain(result, parts.to_numpy().max(), caption)
        self._show_depths(result)
        labels = [f"Drag to add voters: {n} of {result.stops[-1]}" for n in result.stops]
        numbers = partial(_numbers, result)
        self.show_frames(labels, result.index, numbers, n_voters=result.stops.tolist())

    def _show_fits(self, result: BiasResult) -> None:
        fits = result.fits
        n_fits = min(result.sampling.n_refits, DRAWN_FITS)
        self.fits.show_fits(fits, self.frames)
        self.fits.update(
            f"The ensemble, on {n_fits} samples",
            caption="Each thin line is a whole ensemble. Where their mean misses, that is bias."
            + slice_note(fits.mean),
        )
        # This card holds still, so it takes the first frame from a slider of its own.
        still = Frames("")
        self.first.show_fits(fits, still)
        still.select(0)
        self.first.update(
            f"One voter, on {n_fits} samples",
            caption="Each thin line is fitted on other training rows. Their spread is variance.",
        )

    def _show_depths(self, result: BiasResult) -> None:
        card = self.by_depth
        depths = list(result.by_depth)
        card.plot.visible = bool(depths)
        if result.depth is None:
            card.update(
                key=[], caption="Your ensemble's voters are no trees, so they have no depth."
            )
            return
        places = np.arange(len(depths))
        tables = np.array([table.loc[result.stops] for table in result.by_depth.values()])
        self.frames.move(card.source, {"x": places}, **dict(zip(PARTS, tables.T, strict=True)))
        card.here.data = {"x": [depths.index(result.depth)]}
        (axis,) = card.plot.xaxis
        axis.ticker.ticks = places.tolist()
        names = ["no limit" if depth == "full" else str(depth) for depth in depths]
        axis.major_label_overrides = dict(enumerate(names))
        set_range(card.plot.x_range, -0.3, len(depths) - 0.7)
        caption = "The same parts with other trees, for as many voters as the slider shows."
        card.explain(result, tables.max(), caption)


def _numbers(result: BiasResult, at: int) -> list[Number]:
    n_voters = result.stops[at]
    row = result.parts.loc[n_voters].to_dict()
    figures = BIAS_FIGURES if result.is_averaged else BIAS_FIGURES[:-1]
    return [
        Number("voters", "Voters", str(n_voters), "How many have joined each refitted ensemble."),
        *(Number(f.column, f.label, f.text(row, ""), f.explanation) for f in figures),
    ]
