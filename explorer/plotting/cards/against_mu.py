"""Curves against μ, with an upright line that stands at each frame's μ."""

import numpy as np
from bokeh.models import GlyphRenderer, Plot, Range1d, VSpan

from explorer.inspection.measures import Measure
from explorer.inspection.paths import VoteCurves, WeightPath
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.markup import AREA, DASHED, LINE, RULE, Mark, canvas_text
from explorer.plotting.parts.palette import GREEN, GREY, ORANGE, PALETTE, PURPLE
from explorer.plotting.parts.style import draw, new_figure, new_line, new_source, set_range
from explorer.utils.shortening import shorten_all

_MU = Mark(RULE, ORANGE, "μ", "mu")
_VOTE_CURVES = (
    ("c_bound", PURPLE, "solid"),
    ("cv_c_bound", PURPLE, "dashed"),
    ("training_error", GREEN, "solid"),
    ("cv_error", GREEN, "dashed"),
)
_VOTE_KEY = (
    Mark(AREA, PURPLE, "C-bound", "c_bound cv_c_bound"),
    Mark(AREA, GREEN, "error", "training_error cv_error"),
    Mark(LINE, GREY, "training", "c_bound training_error"),
    Mark(DASHED, GREY, "cross-validated", "cv_c_bound cv_error"),
    _MU,
)


class AgainstMuCard(Card):
    """Subclasses draw their ``lines``, by id, and then call `_draw_marker`."""

    def __init__(self, plot: Plot, caption: str = "") -> None:
        super().__init__("against_mu", "Against μ", plot, caption)
        self.lines: dict[str, GlyphRenderer] = {}
        self._marker = new_source("mu", name="marker")

    def mark(self, mus: np.ndarray, frames: Frames) -> None:
        frames.move(self._marker, mu=mus)

    def _draw_marker(self) -> None:
        self.trace(self._marker, VSpan(x="mu", line_color=ORANGE, line_width=2), "mu")


class VoteCurvesCard(AgainstMuCard):
    """A vote's C-bound and error, in training and cross-validated."""

    def __init__(self) -> None:
        plot = new_figure(
            "margin μ", x_log=True, y_percent=True, x_range=Range1d(1e-4, 1), y_range=Range1d(0, 1)
        )
        caption = "Solid lines flatter a small μ. The dashed ones are measured on held-out folds."
        super().__init__(plot, caption)
        self._source = new_source("mu", *(name for name, *_ in _VOTE_CURVES), name="curves")
        for name, colour, dash in _VOTE_CURVES:
            line = new_line("mu", name, colour, 2.5, dash)
            self.lines[name] = self.trace(self._source, line, name)
        self._draw_marker()
        self.update(key=_VOTE_KEY)

    def show(self, curves: VoteCurves) -> None:
        columns = {
            "c_bound": curves.c_bound,
            "cv_c_bound": curves.cv_c_bound,
            "training_error": curves.training_error,
            "cv_error": curves.cv_class_error,
        }
        self._source.data = {"mu": curves.mus, **columns}
        set_range(self.plot.x_range, curves.mus[0], 1.15 * curves.mus[-1])
        n_quarters = max(np.ceil(4 * np.nanmax(list(columns.values()))), 1)
        set_range(self.plot.y_range, 0, 1.02 * n_quarters / 4)


class BlendScoresCard(AgainstMuCard):
    """A blend's score: cross-validated, and on test rows beside its best model's."""

    def __init__(self) -> None:
        plot = new_figure("margin μ", "score", x_range=Range1d(), height=205)
        plot.y_range.only_visible = True
        super().__init__(plot)
        self._source = new_source("mu", "cross_validated", "test", "best", name="blend curves")
        draw(plot, self._source, new_line("mu", "best", GREY, 2, "dashed"), "best")
        for name, colour in (("test", GREEN), ("cross_validated", PURPLE)):
            self.lines[name] = self.trace(self._source, new_line("mu", name, colour, 2.5), name)
        self._draw_marker()

    def show(
        self,
        measure: Measure,
        mus: np.ndarray,
        cross_validated: np.ndarray,
        test: np.ndarray | None = None,
        best_test: float = np.nan,
    ) -> None:
        """The scores are in the ``measure``'s own sign."""
        self._source.data = {
            "mu": mus,
            "cross_validated": cross_validated,
            "test": np.full(len(mus), np.nan) if test is None else test,
            "best": np.full(len(mus), best_test),
        }
        set_range(self.plot.x_range, 0, mus[-1], 0.02)
        self.plot.yaxis.axis_label = canvas_text(measure.label, 60)
        key = [Mark(LINE, PURPLE, "cross-validated", "cross_validated")]
        if test is not None:
            key.append(Mark(LINE, GREEN, "test", "test"))
            key.append(Mark(DASHED, GREY, "best model's test", "best"))
        self.update(
            key=[*key, _MU],
            caption=f"{measure.better.capitalize()} is better. Tuning follows the "
            "cross-validated line, and never sees a test row.",
        )


class WeightSharesCard(AgainstMuCard):
    """Each voter's share of the weight. The largest have colours and names of their own."""

    def __init__(self, mus: np.ndarray, path: WeightPath) -> None:
        is_log = path.has_fixed_limits  # A blend's weights move mostly at large μ.
        x_range = Range1d(mus[0], 1.15 * mus[-1]) if is_log else Range1d(0, 1.02 * mus[-1])
        y_label = "signed share of the weight"
        plot = new_figure("margin μ", y_label, x_log=is_log, y_percent=True, x_range=x_range)
        super().__init__(plot)
        shares = path.shares().T
        labels = shorten_all(path.names, 24)
        largest_first = np.argsort(-np.abs(shares).max(axis=1), kind="stable")
        colours = [colour for colour in PALETTE if colour not in (ORANGE, GREY)]
        others = largest_first[len(colours) :]
        if len(others):
            self._draw_shares(mus, shares[others], "the others", f"{GREY}80", 1)
        for voter, colour in zip(largest_first, colours, strict=False):
            self._draw_shares(mus, shares[[voter]], labels[voter], colour, 2.5)
        self._draw_marker()
        self.update("Weights against μ", [_MU])

    def _draw_shares(
        self, mus: np.ndarray, shares: np.ndarray, label: str, colour: str, width: float
    ) -> None:
        """Several voters' curves are one line, with a gap after each."""
        x = np.tile([*mus, np.nan], len(shares))
        y = np.pad(shares, ((0, 0), (0, 1)), constant_values=np.nan).ravel()
        source = new_source()
        source.data = {"mu": x[:-1], "share": y[:-1]}
        self.lines[label] = draw(self.plot, source, new_line("mu", "share", colour, width))
