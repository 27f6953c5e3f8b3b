"""Calibration, precision and recall of one class, under a threshold slider."""

from functools import partial

import numpy as np
from bokeh.models import Plot, Range1d, Slope, VSpan

from explorer.pages.blend.compute.threshold import EDGES, ThresholdResult
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import (
    AREA,
    DASHED,
    DOT,
    LINE,
    RULE,
    Mark,
    Number,
    percent,
    table_html,
)
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE
from explorer.plotting.parts.style import (
    draw,
    new_bars,
    new_dots,
    new_figure,
    new_line,
    new_source,
    set_range,
)
from explorer.utils.shortening import shorten_all

_ROWS = {"out_of_fold": (PURPLE, "out of fold"), "test": (GREEN, "test")}


def _shares_figure(x_label: str, y_label: str) -> Plot:
    ranges = {name: Range1d(-0.03, 1.03) for name in ("x_range", "y_range")}
    return new_figure(x_label, y_label, x_percent=True, y_percent=True, height=215, **ranges)


class ThresholdBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Threshold")
        self.curves = {rows: new_source("recall", "precision", name=rows) for rows in _ROWS}
        self.here = {rows: new_source("recall", "precision", name=f"{rows} here") for rows in _ROWS}
        self.groups = {rows: new_source("predicted", "observed") for rows in _ROWS}
        self.histograms = new_source("left", "right", "other", "wanted")
        self.cut = new_source("threshold")
        self.table = text_block(name="confusion")
        self._curves_card, self._groups_card = self._build_curves(), self._build_groups()
        self._histograms_card = self._build_histograms()
        caption = "Counts of rows at this threshold. Choose it out of fold, and test it once."
        counts = Card("confusion", "Right and wrong", self.table, caption)
        self.arrange(self._curves_card, self._histograms_card, self._groups_card, counts)

    def show(self, result: ThresholdResult) -> None:
        wanted, others = _sides(result)
        self.frames.move(self.cut, threshold=result.thresholds)
        for rows in _ROWS:
            found = getattr(result, rows)
            curve = {"recall": found.recall, "precision": found.precision}
            self.curves[rows].data = curve
            self.frames.move(self.here[rows], **curve)
            self.groups[rows].data = {"predicted": found.predicted, "observed": found.observed}
        lowest = np.nanmin([0.8, *result.out_of_fold.precision, *result.test.precision])
        set_range(self._curves_card.plots[0].y_range, lowest, 1, 0.06)
        shares = dict(zip(("other", "wanted"), result.out_of_fold.histograms, strict=True))
        self.histograms.data = {"left": EDGES[:-1], "right": EDGES[1:], **shares}

        key = [Mark(LINE, *look, rows) for rows, look in _ROWS.items()][
            : 1 if result.missing else 2
        ]
        self._curves_card.update(key=[*key, Mark(DOT, GREY, "this threshold")])
        self._groups_card.update(key=[*key, Mark(DASHED, GREY, "perfect")])
        self._histograms_card.update(
            key=[
                Mark(AREA, BLUE, wanted, "wanted"),
                Mark(AREA, f"{GREY}99", others, "others"),
                Mark(RULE, ORANGE, "threshold", "threshold"),
            ]
        )
        stops = result.thresholds.tolist()
        texts = {self.table: partial(_counts_html, result)}
        labels = [f"Drag the threshold: flag “{wanted}” from {each:.4g}" for each in stops]
        self.show_frames(labels, result.index, partial(_numbers, result), texts, threshold=stops)

    def _build_curves(self) -> Card:
        plot = _shares_figure("recall", "precision")
        for rows, (colour, _) in reversed(_ROWS.items()):
            self.trace(plot, self.curves[rows], new_line("recall", "precision", colour, 2.5), rows)
            draw(plot, self.here[rows], new_dots("recall", "precision", colour, 13), rows)
        caption = "A lower threshold finds more of the class, and raises more false alarms."
        return Card("precision_recall", "Precision and recall", plot, caption)

    def _build_groups(self) -> Card:
        plot = _shares_figure("predicted probability", "observed share")
        plot.add_layout(Slope(gradient=1, y_intercept=0, line_color=GREY, line_dash="dashed"))
        for rows, (colour, _) in reversed(_ROWS.items()):
            self.trace(plot, self.groups[rows], new_line("predicted", "observed", colour, 2), rows)
            draw(plot, self.groups[rows], new_dots("predicted", "observed", colour, 7), rows)
        caption = "Each dot is a group of rows. On the dashed line, 80% means 8 times in 10."
        return Card("calibration", "Calibration", plot, caption)

    def _build_histograms(self) -> Card:
        labels = "predicted probability", "share of its rows"
        plot = new_figure(*labels, x_percent=True, y_percent=True, x_range=(0, 1), height=215)
        plot.y_range.start = 0
        draw(plot, self.histograms, new_bars("other", GREY, fill_alpha=0.5), "others")
        draw(plot, self.histograms, new_bars("wanted", BLUE, fill_alpha=0.65), "wanted")
        draw(plot, self.cut, VSpan(x="threshold", line_color=ORANGE, line_width=2), "threshold")
        caption = (
            "Out of fold. Rows right of the line are flagged; the blue ones left of it are missed."
        )
        return Card("probabilities", "Probabilities", plot, caption)


def _sides(result: ThresholdResult) -> tuple[str, str]:
    names = shorten_all(result.classes, 20)
    return names[result.wanted], names[1 - result.wanted] if len(names) == 2 else "the rest"


def _counts_html(result: ThresholdResult, at: int) -> str:
    wanted, others = _sides(result)
    sets = {"Out of fold": result.out_of_fold} | ({} if result.missing else {"Test": result.test})
    cells = {
        f"Found: {wanted}, flagged": (1, 1),
        f"Missed: {wanted}, not flagged": (1, 0),
        f"False alarm: {others}, flagged": (0, 1),
        f"Cleared: {others}, not flagged": (0, 0),
    }
    rows = [
        [label, *(found.confusion[at][cell] for found in sets.values())]
        for label, cell in cells.items()
    ]
    return table_html(["", *sets], rows)


def _numbers(result: ThresholdResult, at: int) -> list[Number]:
    wanted = _sides(result)[0]
    unseen = result.out_of_fold
    test = result.test
    missing = result.missing or "undefined"
    scope = "out of fold"
    precision = f"The share of flagged rows that really are {wanted}."
    recall = f"The share of the {wanted} rows that are flagged."
    return [
        Number(
            "threshold",
            "Threshold",
            f"{result.thresholds[at]:.4g}",
            f"A row is flagged when its probability of {wanted} is at least this. The "
            "downloads and the model file use it.",
        ),
        Number(
            "precision", "Precision", percent(unseen.precision[at], "undefined"), precision, scope
        ),
        Number("recall", "Recall", percent(unseen.recall[at], "undefined"), recall, scope),
        Number("test_precision", "Test precision", percent(test.precision[at], missing), precision),
        Number("test_recall", "Test recall", percent(test.recall[at], missing), recall),
    ]
