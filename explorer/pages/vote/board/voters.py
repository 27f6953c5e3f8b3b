"""The Vote page's view of its voters, and of its mistakes on the test rows."""

from functools import partial

import numpy as np
from bokeh.models import FixedTicker, Image, LinearColorMapper, Range1d, Segment
from bokeh.palettes import Cividis256

from explorer.pages.vote.board.main import mu_labels, mu_number
from explorer.pages.vote.compute.details import FALSE_ALARMS, VotersResult
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import AREA, DASHED, LINE, Mark, Number, percent, table_html
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    new_bars,
    new_figure,
    new_line,
    new_source,
)
from explorer.plotting.parts.voter_axis import VoterAxis, voter_figure
from explorer.utils.shortening import shorten_all

_MOST_CLASSES_IN_TABLE = 10


class VotersBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        self.agreement = new_source("shares", "size", name="agreement")
        self.own = new_source("left", "right", "colour", "voter", "margin", name="own margins")
        self.level = new_source("left", "right", "mu")
        self.roc = new_source("alarms", "hits", name="roc")
        self.confusion = text_block(name="confusion")
        self._agreement_card = self._build_agreement()
        self._roc_card = self._build_roc()
        confusion = Card(
            "confusion",
            "Confusion matrix",
            self.confusion,
            "Counts of test rows: each line is a true class, each column a prediction.",
        )
        self.arrange(self._agreement_card, self._build_own(), confusion, self._roc_card)

    def show(self, result: VotersResult) -> None:
        stops = result.stops
        n = len(result.voter_margins)
        even = VoterAxis.of(stops.voter_names, stops.voter_families, logarithmic=False)
        plot = self._agreement_plot
        even.apply(plot.xaxis[0], plot.x_range)
        even.apply(plot.yaxis[0], plot.y_range)
        plot.yaxis.axis_label = "voter"
        lowest = min(float(result.agreement.min()), 0.99)
        self._colours.update(low=lowest, high=1)
        self.agreement.data = {"shares": [result.agreement.astype(np.float32)], "size": [n]}
        shades = [(0, lowest), (128, (1 + lowest) / 2), (255, 1)]
        self._agreement_card.update(
            key=[Mark(AREA, Cividis256[at], f"{share:.0%}") for at, share in shades]
        )

        axis = VoterAxis.of(stops.voter_names, stops.voter_families)
        axis.apply(self._own_plot.xaxis[0], self._own_plot.x_range)
        self.own.data = {**axis.slots(), "margin": result.voter_margins}
        self._roc_plot.visible = not stops.no_test_reason
        negative, positive = shorten_all(stops.sides, 30)
        self._roc_card.update(
            caption=f"Not drawn: {stops.no_test_reason}."
            if stops.no_test_reason
            else f"How well the vote ranks {positive} above {negative} at "
            "any threshold. The area under it is the AUC."
        )
        self.frames.move(
            self.level, {"left": axis.edges[:1], "right": axis.edges[-1:]}, mu=stops.mus
        )
        self.frames.move(self.roc, {"alarms": FALSE_ALARMS}, hits=result.hit_rates)
        labels = mu_labels(stops.mus, stops.mu_max)
        numbers = partial(_numbers, result)
        texts = {self.confusion: partial(_confusion_html, result)}
        self.frames.root.visible = stops.has_mu
        self.show_frames(labels, stops.index, numbers, texts, mu=stops.mus.tolist())

    def _build_agreement(self) -> Card:
        plot = self._agreement_plot = voter_figure("voter", y_range=Range1d(0, 1))
        plot.yaxis.ticker = FixedTicker(ticks=[])
        self._colours = LinearColorMapper(palette=Cividis256)
        image = Image(
            image="shares", x=0.5, y=0.5, dw="size", dh="size", color_mapper=self._colours
        )
        add_hover(plot, [draw(plot, self.agreement, image)], [("agreement", "@shares{0.0%}")])
        return Card(
            "agreement",
            "Agreement",
            plot,
            "How often two voters agree on training rows. A vote gains from those that differ. "
            "A voter that abstains agrees by half, even with itself.",
        )

    def _build_own(self) -> Card:
        plot = self._own_plot = voter_figure("own margin")
        bars = self.trace(plot, self.own, new_bars("margin", "colour"))
        level = Segment(x0="left", x1="right", y0="mu", y1="mu", line_color=ORANGE, line_width=2)
        draw(plot, self.level, level, "mu")
        add_hover(plot, [bars], [("voter", "@voter"), ("margin", "@margin")], mode="vline")
        return Card(
            "own_margins",
            "Each voter's own margin",
            plot,
            "1 is always right, 0 is chance, and a voter below 0 is useful with a negative weight.",
            (Mark(LINE, ORANGE, "μ", "mu"),),
        )

    def _build_roc(self) -> Card:
        plot = self._roc_plot = new_figure(
            "false positive rate", "true positive rate", x_range=(0, 1), y_range=(0, 1.02)
        )
        draw(plot, self.roc, new_line("alarms", "alarms", GREY, 1, "dashed"), "chance")
        self.trace(plot, self.roc, new_line("alarms", "hits", BLUE, 3), "vote")
        key = (Mark(LINE, BLUE, "vote", "vote"), Mark(DASHED, GREY, "chance", "chance"))
        return Card("roc", "ROC curve", plot, "", key)


def _confusion_html(result: VotersResult, at: int) -> str:
    if result.confusion is None:
        return f"Not shown: {result.stops.no_test_reason}."
    names = shorten_all(result.stops.classes, 20)
    counts = result.confusion[at]
    if len(names) > _MOST_CLASSES_IN_TABLE:
        chosen = np.arange(len(names)) == result.stops.problem
        sides = np.array([~chosen, chosen]).astype(int)
        names = list(result.stops.sides)
        counts = sides @ counts @ sides.T
    return table_html(
        ["true ↓ predicted →", *names],
        [[name, *row] for name, row in zip(names, counts, strict=True)],
    )


def _numbers(result: VotersResult, at: int) -> list[Number]:
    stops = result.stops
    untested = stops.no_test_reason or "undefined"
    auc = result.auc[at]
    return [
        mu_number(stops, at),
        Number(
            "voters",
            "Voters",
            str(len(stops.prior)),
            "How many classifiers take part in the vote.",
        ),
        Number(
            "best_margin",
            "Best own margin",
            f"{np.abs(result.voter_margins).max():.3f}",
            "The strongest single voter's mean of label × output on the training rows.",
        ),
        Number(
            "balanced_accuracy",
            "Balanced accuracy",
            percent(result.balanced_accuracy[at], untested),
            "The share of a class's test rows that the vote gets right, averaged over classes.",
        ),
        Number(
            "auc",
            "AUC",
            untested if np.isnan(auc) else f"{auc:.3f}",
            "The chance that a random positive test row scores above a random negative one.",
        ),
    ]
