"""A feature graph's errors at each step of its training, and each candidate's."""

import numpy as np
from bokeh.models import Range1d, Scatter, Segment, Span, Step

from explorer.inspection.graphs import History
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import DASHED, DOT, LINE, Mark
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import add_hover, draw, new_figure, new_source, set_range

_CURVES = (
    Mark(LINE, BLUE, "training", "training"),
    Mark(LINE, PURPLE, "out of fold", "held_out"),
    Mark(LINE, ORANGE, "test", "test"),
)
_MOST_MARKS = 80  # beyond this many steps, the rejected candidates would bury the curves


class TrainingCard(Card):
    def __init__(self) -> None:
        plot = new_figure(
            "step", "MSE ÷ start", y_percent=True, height=185, x_range=Range1d(), y_range=Range1d()
        )
        super().__init__("errors", "Error", plot, "")
        self._errors = new_source("step", "training", "held_out", "test", name="errors")
        self.candidates = new_source(
            "step", "error", "shown", "colour", "marker", "node", name="candidates"
        )
        self._marker = new_source("step", "low", "high", name="marker")
        self._floor = Span(dimension="width", line_color=GREY, line_dash="dashed", line_width=2)
        self._floor.tags = ["least_squares"]
        plot.add_layout(self._floor)
        now = Segment(x0="step", x1="step", y0="low", y1="high")
        now.update(line_color=GREY, line_width=6, line_alpha=0.35)
        draw(plot, self._marker, now)
        self.lines = {}
        for mark in reversed(_CURVES):
            line = Step(x="step", y=mark.curves, mode="after", line_color=mark.colour, line_width=2)
            self.lines[mark.curves] = self.trace(self._errors, line, mark.curves)
        dots = Scatter(x="step", y="shown", marker="marker")
        dots.update(fill_color="colour", line_color="colour", line_width=1.5)
        self.dots = draw(plot, self.candidates, dots, "candidates")
        add_hover(plot, [self.dots], [("node", "@node"), ("candidate's MSE", "@error")])

    def show(
        self, history: History, least_squares: float | None = None, every_candidate: bool = False
    ) -> None:
        """``least_squares`` is the training error below which a linear graph cannot go."""
        steps = np.arange(len(history.training))
        errors = {"training": history.training, "held_out": history.held_out, "test": history.test}
        # Each error is drawn relative to its own start, or a large test error would flatten all.
        curves = {name: values / (values[0] or 1.0) for name, values in errors.items()}
        self._errors.data = {"step": steps, **curves}
        is_out_of_fold = bool(np.isfinite(history.held_out).any())
        start = (history.held_out if is_out_of_fold else history.training)[0] or 1.0
        heights = list(curves.values())
        if least_squares is not None:
            self._floor.location = least_squares / start
            heights.append(np.array([least_squares / start]))

        is_crowded = len(steps) > _MOST_MARKS
        hides_rejected = is_crowded and not every_candidate
        candidates = history.candidate / start
        if hides_rejected:
            candidates = np.where(history.accepted, candidates, np.nan)
        low, high = _reach(np.concatenate(heights), candidates)
        set_range(self.plot.x_range, 0, steps[-1], 0.04)
        set_range(self.plot.y_range, low, high, 0.08)
        is_beyond = candidates > high
        markers = np.select([history.accepted, is_beyond], ["circle", "triangle"], "x")
        self.candidates.data = {
            "step": steps,
            "node": history.node,
            "error": history.candidate,
            "shown": np.minimum(candidates, high),
            "colour": np.where(history.accepted, GREEN, RED).tolist(),
            "marker": markers.tolist(),
        }
        self.dots.glyph.size = 3 if is_crowded else 7

        key = [mark for mark in _CURVES if np.isfinite(curves[mark.curves]).any()]
        key.append(Mark(DOT, GREEN, "kept", "candidates"))
        if not hides_rejected:
            key.append(Mark("✕", RED, "rejected", "candidates"))
        if is_beyond.any():
            key.append(Mark("▲", RED, "off the scale", "candidates"))
        if least_squares is not None:
            key.append(Mark(DASHED, GREY, "least squares, training", "least_squares"))
        caption = "Each mark is the training error that one node's candidate would give."
        if is_out_of_fold:
            caption = "A candidate is kept only if it clearly lowers the out-of-fold error."
        elif least_squares is not None:
            caption += " No linear graph's training error falls below least squares'."
        if hides_rejected:
            caption += f" The {(~history.accepted[1:]).sum():,} rejected ones are not drawn."
        self.update(key=key, caption=caption)

    def mark_steps(self, steps: np.ndarray, frames: Frames) -> None:
        """After `show`, stand an upright line at each frame's step."""
        ends = {"low": [self.plot.y_range.start], "high": [self.plot.y_range.end]}
        frames.move(self._marker, ends, step=steps)


def _reach(curves: np.ndarray, candidates: np.ndarray) -> tuple[float, float]:
    """The axis holds the curves, and the candidates unless they lie far above them."""
    low, high = np.nanmin(curves), np.nanmax(curves)
    room = (high - low) or abs(high) or 1.0
    return np.nanmin([low, *candidates]), min(np.nanmax([high, *candidates]), high + 0.4 * room)
