"""One voter at a time: the newest voter, the ensemble so far, its errors and its margins."""

from dataclasses import replace
from functools import partial

import numpy as np
from bokeh.models import VSpan

from explorer.inspection.ensembles import AdaBoost, GradientBoosting, reader_for
from explorer.inspection.surfaces import LinePredictions, Points, Surface
from explorer.pages.grow.compute.canvas import boundary
from explorer.pages.grow.compute.voters import GrowthResult
from explorer.pages.grow.headline import growth_figures
from explorer.plotting.cards.fit import ENDS, FitCard, cover, empty, new_pieces, slice_note
from explorer.plotting.cards.growth import GrowthCard
from explorer.plotting.cards.margins import MarginsCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.markup import AREA, DOT, LINE, Mark, Number
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE, RED
from explorer.plotting.parts.style import draw, new_dots, new_source, own_limits, set_range

_LARGEST_DOT = 22


class GrowthBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Voters", playable=True)
        self.voter = FitCard("voter", "this voter")
        self.ensemble = FitCard("ensemble", "ensemble")
        self.errors = GrowthCard()
        self.margins = MarginsCard()
        self._mislabelled = new_source("x", "y")
        crosses = new_dots("x", "y", RED, 11, marker="x", line_width=2)
        crosses.line_color = RED
        draw(self.voter.plot, self._mislabelled, crosses)
        self._here = new_source("voters", name="marker")
        draw(self.errors.plot, self._here, VSpan(x="voters", line_color=GREY, line_width=1.5))
        # A surface cannot lie behind another, so a pinned one leaves its boundary.
        self._outline = new_source(*ENDS, name="boundary")
        outline = self.ensemble.trace(self._outline, new_pieces(GREY, 2), strong=True)
        outline.visible = False
        self.ensemble.shown_when_pinned[self.ensemble.line] = False
        self._fit: Surface | LinePredictions | None = None
        self.arrange(self.voter, self.ensemble, self.errors, self.margins)

    def show(self, result: GrowthResult) -> None:
        self._fit = result.ensemble
        self._show_voter(result)
        rings = "training error" if result.no_test_reason else "test error"
        self.ensemble.show_fit(result.ensemble, result.points, self.frames, rings)
        shows_residuals = reader_for(result.unfitted) is GradientBoosting
        if isinstance(result.voter, LinePredictions) and not shows_residuals:
            set_range(self.voter.plot.y_range, *own_limits(self.ensemble.plot.y_range))
        caption = _ensemble_caption(result) + slice_note(result.ensemble)
        self.ensemble.update("The ensemble so far", caption=caption)
        self.errors.show(result.curves, bool(result.classes))
        self.errors.update(caption=_errors_caption(result))
        self.frames.move(self._here, voters=result.stops)
        self._show_margins(result)
        labels = [_slider_label(result, n_voters) for n_voters in result.stops]
        numbers = partial(_numbers, result)
        self.show_frames(labels, result.index, numbers, n_voters=result.stops.tolist())

    def pin(self, label: str) -> None:
        empty(self._outline)
        if isinstance(self._fit, Surface) and self._fit.classes:
            levels = self._fit.levels[self.frames.index]
            classes = levels > 0 if len(self._fit.classes) == 2 else levels
            self._outline.data = dict(zip(ENDS, boundary(classes, self._fit.bounds).T, strict=True))
        super().pin(label)

    def _show_voter(self, result: GrowthResult) -> None:
        card = self.voter
        points = result.points
        kind = reader_for(result.unfitted)
        assert points.targets is not None
        trained = ~points.is_test
        rows = Points(points.places[trained], points.targets[trained], ~trained[trained], None)
        is_residual = kind is GradientBoosting and not result.classes
        if is_residual:
            rows = replace(rows, targets=np.zeros(len(rows.places)))
        card.show_fit(result.voter, rows, self.frames)

        key = list(card.key)
        fixed = dict(card.points.data)
        moving = _row_looks(result, usual_size=int(fixed["size"][0]))
        if is_residual and isinstance(result.voter, LinePredictions):
            moving = {"y": result.seen.astype(np.float32)}
            key = [key[0], Mark(DOT, GREY, "residual")]
            card.plot.yaxis.axis_label = "residual"
            cover(card.plot.y_range, result.seen, result.voter.y)
        elif is_residual:
            moving["colour"] = np.where(result.seen > 0, BLUE, ORANGE)
            key = [Mark(AREA, BLUE, "up"), Mark(AREA, ORANGE, "down")]
        elif "left_out" in result.curves:
            key.append(Mark("◯", GREY, "not drawn"))
        self.frames.move(card.points, {k: fixed[k] for k in fixed if k not in moving}, **moving)

        marked = result.mislabelled & ("y" not in moving)
        self._mislabelled.data = {name: np.asarray(fixed[name])[marked] for name in "xy"}
        if marked.any():
            key.append(Mark("✕", RED, "wrong label"))
        card.update("The newest voter", key, _voter_caption(result) + slice_note(result.voter))

    def _show_margins(self, result: GrowthResult) -> None:
        card = self.margins
        card.show(result.bins, result.training_shares, result.test_shares, self.frames)
        card.bars.glyph.fill_color = "colour" if result.classes else BLUE
        if result.classes:
            caption = "A margin is the true class's share less its rival's. Left of 0 is a mistake."
            card.update("Margins", caption=caption)
            return
        key = [Mark(AREA, BLUE, "training", "training_margins")]
        if result.test_shares is not None:
            key.append(Mark(LINE, GREY, "test", "test_margins"))
        card.update("Residuals", key, "The narrower the heap at 0, the smaller the error.")


def _slider_label(result: GrowthResult, n_voters: int) -> str:
    label = f"Drag to add voters: {n_voters} of {result.stops[-1]}"
    if "left_out" in result.curves:
        label += f". The newest left out {result.curves['left_out'][n_voters]:.0%} of the rows"
    return label


def _row_looks(result: GrowthResult, usual_size: int) -> dict[str, np.ndarray]:
    """A dot's area shows how much the row counted. A row that was not drawn is hollow."""
    weights = np.abs(result.seen)
    kind = reader_for(result.unfitted)
    if kind is GradientBoosting:
        weights = 2 * weights / (weights[0].mean() or 1)
    sizes = np.clip(usual_size * np.sqrt(weights), 2, _LARGEST_DOT)
    is_left_out = (weights == 0) & ("left_out" in result.curves)
    sizes[is_left_out] = usual_size
    return {"size": np.rint(sizes).astype(np.int8), "filled": (~is_left_out).astype(np.int8)}


def _voter_caption(result: GrowthResult) -> str:
    kind = reader_for(result.unfitted)
    if kind is AdaBoost:
        return "Larger rows weighed more for this voter, since earlier voters got them wrong."
    if kind is GradientBoosting and isinstance(result.voter, LinePredictions):
        return "The dots are what the voters before it left unexplained, and it is fitted to them."
    if kind is GradientBoosting:
        return "Earlier voters missed the larger rows by more, so this one pushes their way."
    if "left_out" in result.curves:
        return "It saw a random sample: larger rows were drawn more often, and hollow ones never."
    return "It saw every training row once, and differs from the others by its random choices."


def _ensemble_caption(result: GrowthResult) -> str:
    kind = reader_for(result.unfitted)
    if kind is AdaBoost:
        way = "vote" if result.classes else "median"
        return f"A weighted {way}, in which the more accurate voters have more say."
    if kind is GradientBoosting:
        rate = result.unfitted.learning_rate
        return f"A first guess, plus each voter's step{'' if rate == 1 else f' times {rate:g}'}."
    if len(result.classes) == 2:
        return "The average of the voters so far. It is paler where they disagree."
    return "The average of the voters so far."


def _errors_caption(result: GrowthResult) -> str:
    if "out_of_bag_error" in result.curves:
        return "Out-of-bag: each training row is judged only by the voters that did not draw it."
    if result.no_test_reason:
        return "Training error flatters: only rows that no voter saw can show overfitting."
    return "A test error that rises while the training error falls is overfitting."


def _numbers(result: GrowthResult, at: int) -> list[Number]:
    n_voters = result.stops[at]
    row = result.curves.loc[n_voters].to_dict()
    numbers = [Number("voters", "Voters", str(n_voters), "How many have joined the ensemble.")]
    for figure in growth_figures(result):
        missing = "sealed" if figure.column == "test_error" else "too few rows"
        numbers.append(
            Number(figure.column, figure.label, figure.text(row, missing), figure.explanation)
        )
    return numbers
