"""The Prior page's figures."""

from functools import partial

import numpy as np
from bokeh.models import Segment, Step

from explorer.pages.prior.compute import PriorResult
from explorer.plotting.cards.prior import RULE_OF_THUMB, MedianCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import DOT, Mark, Number
from explorer.plotting.parts.palette import BLUE, ORANGE, RED
from explorer.plotting.parts.style import draw, new_dots, new_figure, new_line, new_source


class PriorBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Training rows m")
        self.here = new_source("median", "rule")
        self.prior = new_source("k", "mass", "cumulative", name="prior")
        self.medians = MedianCard(
            "median_against_m",
            "Median against m",
            "voter k",
            "Voters 1 to k hold half the prior. For 1/k that k tracks √(m/2), the classic "
            "choice for k-NN.",
            source_name="medians",
        )
        self.ratios = MedianCard(
            "relative",
            "Relative to √(m/2)",
            "ratio to √(m/2)",
            "Eq. 12 estimates the median of 1/k and stays about 6% above √(m/2); it is no "
            "upper bound.",
        )
        self.arrange(self.medians, self.ratios, self._prior_card(), self._cumulative_card())

    def show(self, result: PriorResult) -> None:
        sizes = result.sizes
        medians = result.medians
        rule = result.rule_of_thumb
        self.medians.show(sizes, medians)
        self.ratios.show(sizes, medians, relative=True)
        self.frames.move(self.medians.marked, {"colour": [RED]}, m=sizes, median=medians)
        self.frames.move(self.ratios.marked, {"colour": [RED]}, m=sizes, median=medians / rule)
        self.frames.move(self.here, median=medians, rule=rule)
        masses = np.where(result.masses > 0, result.masses, np.nan)
        self.frames.move(self.prior, k=result.voters, mass=masses, cumulative=result.cumulative)
        labels = [f"m = {m:,}" for m in sizes]
        self.show_frames(labels, result.index, partial(_numbers, result), m=sizes.tolist())

    def _prior_card(self) -> Card:
        plot = new_figure("voter k", "prior P", x_log=True, y_log=True)
        self.trace(plot, self.prior, new_line("k", "mass", BLUE, 3))
        caption = (
            "The most weight that each voter may take. On these axes 1/k^α is a straight line."
        )
        return Card("prior", "The prior", plot, caption)

    def _cumulative_card(self) -> Card:
        plot = new_figure("voter k", "mass up to k", x_log=True, y_percent=True, y_range=(0, 1.02))
        steps = Step(x="k", y="cumulative", mode="after", line_color=BLUE, line_width=3)
        self.trace(plot, self.prior, steps)
        rule = Segment(
            x0="rule", x1="rule", y0=0, y1=1, line_color=ORANGE, line_dash="dashed", line_width=2
        )
        draw(plot, self.here, rule, "rule")
        draw(plot, self.here, new_dots("median", 0.5, RED, 11), "median")
        return Card(
            "cumulative",
            "Cumulative mass",
            plot,
            "The median is the first voter at which the curve reaches 50%.",
            (Mark(DOT, RED, "median", "median"), RULE_OF_THUMB),
        )


def _numbers(result: PriorResult, at: int) -> list[Number]:
    return [
        Number("m", "Training rows m", f"{result.sizes[at]:,}", "The prior covers voters 1 to m."),
        Number(
            "median",
            "Median of this prior",
            f"{result.medians[at]:,}",
            "The smallest k such that voters 1 to k hold half of the prior.",
        ),
        Number(
            "harmonic_median",
            "Median of 1/k",
            f"{result.harmonic_medians[at]:,}",
            "The same for the harmonic prior, which the paper proposes.",
        ),
        Number(
            "estimate",
            "Eq. 12",
            f"{result.estimates[at]:.2f}",
            "The paper's estimate of the median of 1/k: √(m·exp(−γ − 1/4m)).",
        ),
        Number(
            "rule",
            "√(m/2)",
            f"{result.rule_of_thumb[at]:.2f}",
            "The textbook choice of k for k-NN with two classes.",
        ),
    ]
