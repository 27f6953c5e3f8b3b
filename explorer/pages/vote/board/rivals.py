"""The vote beside other weightings and the paper's other methods, on one split."""

import numpy as np
from bokeh.models import FactorRange, Segment
from scipy.stats import beta

from explorer.pages.vote.compute.details import OWN_VOTE, RivalsResult
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import DOT, LINE, Mark, Number, percent, slug, table_html
from explorer.plotting.parts.palette import BLUE, ORANGE
from explorer.plotting.parts.style import draw, new_dots, new_figure, new_source

_METHODS = {
    OWN_VOTE: "Your voters, with your own weights.",
    "P-MinCq": "The vote with your voters, prior and μ.",
    "Plain prior": "The same voters, each weighing its prior.",
    "First order": "The same voters, weighed to minimise the first-order bound.",
    "Tandem": "The same voters, weighed to minimise the tandem bound.",
    "MinCq": "The same voters under a uniform prior.",
    "k-NN": "One nearest-neighbour classifier, k from 1 to 10.",
    "SNN": "Symmetric NN: rows that count the point as a neighbour also vote.",
    "LMNN": "k-NN under a distance learned to separate the classes.",
    "LMNN + P-MinCq": "The paper's vote, under LMNN's distance if LMNN validates better.",
}


class RivalsBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.errors = new_source("method", "test", "low", "high", "cv", name="rivals")
        self.table = text_block()
        plot = self._plot = new_figure("error", x_percent=True, y_range=FactorRange(), height=340)
        span = Segment(x0="low", x1="high", y0="method", y1="method", line_color=BLUE, line_width=2)
        draw(plot, self.errors, span, "interval")
        self.trace(plot, self.errors, new_dots("test", "method", BLUE, 11), "test_error")
        held_out = new_dots("cv", "method", ORANGE, 11, marker="triangle")
        self.trace(plot, self.errors, held_out, "cv_error")
        key = (
            Mark(DOT, BLUE, "test", "test_error"),
            Mark(LINE, BLUE, "95% interval", "interval"),
            Mark("▲", ORANGE, "cross-validated", "cv_error"),
        )
        self.arrange(
            Card(
                "errors",
                "Errors",
                plot,
                "One split rarely separates methods; the Compare page runs many.",
                key,
            ),
            Card(
                "tuned",
                "What was tuned",
                self.table,
                "Every choice is made on the training rows alone.",
            ),
        )

    def show(self, result: RivalsResult) -> None:
        missed = np.rint(result.test_errors * result.n_test)
        n = result.n_test
        self._plot.y_range.factors = list(result.methods)[::-1]
        self.errors.data = {
            "method": list(result.methods),
            "test": result.test_errors,
            "low": np.where(missed == 0, 0, beta.ppf(0.025, missed, n - missed + 1)),
            "high": np.where(missed == n, 1, beta.ppf(0.975, missed + 1, n - missed)),
            "cv": result.cv_errors,
        }
        self.table.text = table_html(
            ["Method", "What it is", "Choice"],
            [
                (m, _METHODS[m], tuned)
                for m, tuned in zip(result.methods, result.tuned, strict=True)
            ],
        )
        self.show_numbers(
            Number(
                slug(method),
                method,
                percent(error, result.no_test_reason),
                f"Test error. {_METHODS[method]}",
                "test error",
            )
            for method, error in zip(result.methods, result.test_errors, strict=True)
        )
