"""The majority simulator's figures, all driven by the number of voters."""

from functools import partial

import numpy as np
from bokeh.models import ColumnDataSource, Image, LinearColorMapper, Plot, Span

from explorer.pages.majority.compute import (
    CORRELATIONS,
    MAX_JURY,
    N_QUESTIONS,
    MajorityResult,
)
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import AREA, DASHED, DOT, DOTTED, LINE, Mark, Number, percent
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, RED, SKY
from explorer.plotting.parts.style import draw, new_bars, new_dots, new_figure, new_line, new_source

_RIGHT = f"{SKY}55"
_MAJORITY = Mark(LINE, BLUE, "majority", "majority")
_ONE_VOTER = Mark(DOTTED, GREY, "one voter", "one_voter")
_HERE = Mark(DOT, ORANGE, "this jury")


class MajorityBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Number of voters")
        self.answers = new_source("right", "height", name="answers")
        self.verdicts = new_source("x", "size", name="verdicts")
        self.tallies = new_source("left", "right", "chance", "colour", name="tallies")
        self.by_jury = new_source("jury", "error", "independent", "alone", name="errors")
        self.by_correlation = new_source("correlation", "error", "alone")
        self.here = new_source("jury", "correlation", "error")
        self.arrange(
            self._answers_card(), self._tallies_card(), self._jury_card(), self._correlation_card()
        )

    def show(self, result: MajorityResult) -> None:
        juries = result.juries[:, None]
        alone = 1 - result.accuracy
        self.by_jury.data = {
            "jury": result.juries,
            "error": result.errors,
            "independent": result.independent_errors,
            "alone": np.full(len(juries), alone),
        }
        tally = np.arange(MAX_JURY + 1)
        drawn = np.minimum(tally, juries) / juries
        half_bar = 0.4 / np.maximum(juries, 9)
        move = self.frames.move
        # The image holds every voter, and is stretched until only the jury is in sight.
        move(self.answers, {"right": [result.right.astype(np.uint8)]}, height=MAX_JURY / juries)
        sizes = np.where(result.majority_right, 0, 9)
        move(self.verdicts, {"x": np.arange(N_QUESTIONS) + 0.5}, size=sizes)
        bars = {"left": drawn - half_bar, "right": drawn + half_bar, "chance": result.tallies}
        move(self.tallies, **bars, colour=np.where(2 * tally < juries, RED, BLUE))
        one_voter = {"correlation": CORRELATIONS, "alone": np.full(len(CORRELATIONS), alone)}
        move(self.by_correlation, one_voter, error=result.errors_by_correlation)
        move(self.here, {"correlation": [result.correlation]}, jury=juries, error=result.errors)
        labels = [f"Drag the number of voters: {jury}" for jury in result.juries]
        numbers = partial(_numbers, result)
        self.show_frames(labels, result.index, numbers, jury=result.juries.tolist())

    def _answers_card(self) -> Card:
        plot = new_figure("question", "voters", x_range=(0, N_QUESTIONS), y_range=(-0.1, 1))
        plot.grid.visible = False
        plot.yaxis.ticker = []
        colours = LinearColorMapper(palette=[RED, _RIGHT], low=0, high=1)
        answers = Image(image="right", x=0, y=0, dw=N_QUESTIONS, dh="height", color_mapper=colours)
        draw(plot, self.answers, answers)
        draw(plot, self.verdicts, new_dots("x", -0.05, RED, "size", marker="triangle"))
        return Card(
            "answers",
            "Who is right",
            plot,
            f"One row for each voter, on {N_QUESTIONS} simulated questions; the hard ones, if "
            "any, are on the left.",
            (Mark(AREA, _RIGHT, "right"), Mark(AREA, RED, "wrong"), Mark("▲", RED, "vote lost")),
        )

    def _tallies_card(self) -> Card:
        plot = new_figure(
            "share of the voters who are right",
            "share of questions",
            x_percent=True,
            y_percent=True,
            x_range=(-0.05, 1.05),
        )
        plot.y_range.start = 0
        self.trace(plot, self.tallies, new_bars("chance", "colour"))
        plot.add_layout(Span(location=0.5, dimension="height", line_color=GREY))
        return Card(
            "tallies",
            "How many are right",
            plot,
            "The bars left of 50% add up to the majority's error.",
            (Mark(AREA, BLUE, "vote won"), Mark(AREA, RED, "vote lost")),
        )

    def _jury_card(self) -> Card:
        plot = self._error_figure("number of voters", self.by_jury, "jury")
        line = new_line("jury", "independent", GREEN, 2, "dashed")
        draw(plot, self.by_jury, line, "independent")
        return Card(
            "against_voters",
            "Error against voters",
            plot,
            "The gap between the solid and the dashed line is the price of correlation.",
            (_MAJORITY, Mark(DASHED, GREEN, "independent", "independent"), _ONE_VOTER, _HERE),
        )

    def _correlation_card(self) -> Card:
        return Card(
            "against_correlation",
            "Error against correlation",
            self._error_figure("correlation", self.by_correlation, "correlation"),
            "At correlation 1 the voters are copies, and the majority is one voter.",
            (_MAJORITY, _ONE_VOTER, _HERE),
        )

    def _error_figure(self, label: str, source: ColumnDataSource, x: str) -> Plot:
        plot = new_figure(label, "error", y_percent=True)
        plot.y_range.start = 0
        self.trace(plot, source, new_line(x, "error", BLUE, 3), "majority")
        draw(plot, source, new_line(x, "alone", GREY, 2, "dotted"), "one_voter")
        draw(plot, self.here, new_dots(x, "error", ORANGE, 11))
        return plot


def _numbers(result: MajorityResult, at: int) -> list[Number]:
    return [
        Number(
            "voters",
            "Voters",
            str(result.juries[at]),
            "Each has one vote, and the majority decides.",
        ),
        Number(
            "one_voter",
            "Error of one voter",
            percent(1 - result.accuracy),
            "The share of questions that a voter gets wrong on its own.",
        ),
        Number(
            "majority",
            "Error of the majority",
            percent(result.errors[at]),
            "The exact chance that most voters are wrong on a question.",
        ),
        Number(
            "floor",
            "With endless voters",
            percent(result.floor),
            "Where the majority's error ends up, however many such voters are added.",
        ),
    ]
