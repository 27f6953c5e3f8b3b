"""The paper's bounds beside what is measured, and Theorem 3 on four features."""

from functools import partial

import numpy as np
from bokeh.models import Span

from explorer.pages.graph.board.main import figure, score_numbers
from explorer.pages.graph.compute.theory import ORDERS, BoundsResult, FourFeatures
from explorer.plotting.parts.board import Board, SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import (
    DASHED,
    DOT,
    LINE,
    Mark,
    Number,
    significant,
    slug,
    table_html,
    template,
)
from explorer.plotting.parts.palette import BLUE, GREY, ORANGE, PURPLE, RED
from explorer.plotting.parts.style import draw, new_dots, new_figure, new_line, new_source

_COLOURS = (BLUE, ORANGE)
_CONDITIONS = template("""
<ul><li>Met: every node is linear.</li>
  <li>Not met: r and the scaling must be fixed in advance, but are read from the training rows
    . Both figures are therefore <b>estimates</b>.</li>
  {% for text in unmet %}<li>Not met: {{ text }}.</li>{% endfor %}</ul>""")
_FORMULAS = template("""
{% macro live(first, k, total) %}
  {{ "= %.3g + %d·(%g + 2·%.3g·%.3g/√%d·(1 + √(ln(%d/%g)/2))) = " % (
    first, k, result.epsilon, bounds.radius, bounds.norm_limit, bounds.n_rows, k, result.delta) }}
  <b>{{ figure(total) }}</b>
{% endmacro %}
<p>B(k) = k·(ε + 2rΛ/√m·(1 + √(ln(k/δ)/2)))
  , where r is the longest standardised row and Λ limits the weights' norm.</p>
<p><b>Eq. 3</b> R<sub>graph</sub> − R<sub>SVR</sub> ≤ training gap + B(|V|)<br>
  {{ live(bounds.training_gap, bounds.n_nodes, bounds.gap_bound) }}</p>
<p><b>Eq. 4</b> R<sub>graph</sub> ≤ training error + B(|V| + 1)<br>
  {{ live(bounds.training_risk, bounds.n_nodes + 1, bounds.risk_bound) }}</p>""")


class BoundsBoard(Board):
    def __init__(self) -> None:
        super().__init__()
        self.curve = new_source("m", "bound", "trivial", "test", name="bounds")
        self.here = new_source("m", "bound")
        self.table = text_block()
        self.formula = text_block()
        self.conditions = text_block()
        plot = new_figure("training rows m", "absolute error", x_log=True, y_log=True)
        self.trace(plot, self.curve, new_line("m", "bound", PURPLE, 3), "eq_4")
        draw(plot, self.curve, new_line("m", "trivial", GREY, 2, "dashed"), "trivial")
        draw(plot, self.curve, new_line("m", "test", BLUE, 2), "test")
        draw(plot, self.here, new_dots("m", "bound", RED, 11))
        key = (
            Mark(LINE, PURPLE, "Eq. 4", "eq_4"),
            Mark(DOT, RED, "now"),
            Mark(DASHED, GREY, "predicting the mean", "trivial"),
            Mark(LINE, BLUE, "test error", "test"),
        )
        self.curve_card = Card("against_m", "With more rows", plot, "", key)
        self.arrange(
            Card(
                "bounds",
                "Bound beside measurement",
                self.table,
                "Errors are mean absolute, in standard deviations of the target, as the bounds "
                "do not cover squared error.",
            ),
            self.curve_card,
            Card(
                "formulas",
                "The formulas",
                self.formula,
                "δ is shared among the |V| nodes, and for Eq. 4 the SVR too.",
            ),
            Card(
                "conditions",
                "Conditions",
                self.conditions,
                "A bound is a guarantee only where all of its conditions hold.",
            ),
        )

    def show(self, result: BoundsResult) -> None:
        bounds = result.bounds
        unit = "deviations of y"  # unlike the squared errors beside them
        gap = Number(
            "eq_3",
            "Eq. 3",
            figure(bounds.gap_bound),
            "Bounds the graph's risk minus the SVR's.",
            unit,
        )
        risk = Number(
            "eq_4",
            "Eq. 4",
            figure(bounds.risk_bound),
            "Bounds the graph's mean absolute error.",
            unit,
        )
        self.show_numbers([gap, risk, *score_numbers(result.scores)])
        self.curve.data = {
            "m": result.sizes,
            "bound": result.risk_bounds,
            "trivial": np.full(len(result.sizes), bounds.trivial_risk or np.nan),
            "test": np.full(len(result.sizes), bounds.test_risk or np.nan),
        }
        self.here.data = {"m": [bounds.n_rows], "bound": [bounds.risk_bound]}
        outlook = "No number of rows would bring it below predicting the mean: each node adds ε."
        if np.isfinite(result.rows_needed):
            outlook = f"It would beat predicting the mean from {figure(result.rows_needed)} rows."
        self.curve_card.update(caption=f"Eq. 4 if only m changed. {outlook}")
        self.table.text = table_html(
            ["", "Training", "Test", "Bound", "Verdict"],
            [
                (
                    "Graph minus SVR (Eq. 3)",
                    *map(figure, (bounds.training_gap, bounds.test_gap, bounds.gap_bound)),
                    "the graph is better" if bounds.gap_bound < 0 else "shows no gain",
                ),
                (
                    "Graph (Eq. 4)",
                    *map(figure, (bounds.training_risk, bounds.test_risk, bounds.risk_bound)),
                    f"{'vacuous' if bounds.vacuous else 'informative'}: predicting the mean "
                    f"gives {significant(bounds.trivial_risk)}",
                ),
            ],
        )
        self.formula.text = _FORMULAS(result=result, bounds=bounds, figure=figure)
        self.conditions.text = _CONDITIONS(unmet=bounds.unmet)


class FourFeaturesBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Correlation ρ")
        columns = ("rho", "overlap0", "overlap1", "error0", "error1")
        self.curves = new_source(*columns, name="theorem")
        self.here = new_source(*columns)
        self.outputs = new_source("left0", "right0", "left1", "right1", name="outputs")
        self.table = text_block()
        self.arrange(
            self._outputs_card(),
            self._curve_card(
                "overlap",
                "Overlap of the root's inputs",
                "Splitting the correlated pairs (13 | 24) passes their correlation up to the root.",
            ),
            Card(
                "sum",
                "The theorem's sum",
                self.table,
                "For unit vectors, ‖Y − X − X′‖² = 3 − 2K − 2K′ + 2·overlap. Theorem 3 assumes all "
                "four K equal, and then less overlap means less error. Real fits do not keep them "
                "equal, so it is a heuristic.",
            ),
            self._curve_card(
                "error",
                "Error of the layered graph",
                "As a share of the variance of y = 2x₁ − x₂ + x₃ + 2x₄ + noise. Near ρ = 1 a pair "
                "is one feature, so splitting it loses little.",
            ),
        )

    def show(self, result: FourFeatures) -> None:
        curves = {"rho": result.correlations}
        outputs: dict[str, np.ndarray] = {}
        for k in range(2):
            curves |= {f"overlap{k}": result.overlap[:, k], f"error{k}": result.errors[:, k]}
            outputs |= {f"left{k}": result.outputs[:, k, 0], f"right{k}": result.outputs[:, k, 1]}
        self.curves.data = curves
        self.frames.move(self.here, {}, **curves)
        self.frames.move(self.outputs, {}, **outputs)
        stops = result.correlations.tolist()
        labels = [f"Drag the correlation of x₁ with x₂, and x₃ with x₄: ρ = {r:.2f}" for r in stops]
        numbers = partial(_four_numbers, result)
        texts = {self.table: partial(_four_table, result)}
        self.show_frames(labels, result.index, numbers, texts, correlation=stops)

    def _outputs_card(self) -> Card:
        plot = new_figure(
            "first node", "second node", x_range=(-3.5, 3.5), y_range=(-3.5, 3.5), height=200
        )
        for k, colour in enumerate(_COLOURS):
            draw(plot, self.outputs, new_dots(f"left{k}", f"right{k}", colour, 5, fill_alpha=0.6))
        key = [
            Mark(DOT, colour, f"groups {name}")
            for name, colour in zip(ORDERS, _COLOURS, strict=True)
        ]
        caption = "Two nodes read two features each. A narrow cloud means that both say the same."
        return Card("outputs", "What the root is given", plot, caption, key)

    def _curve_card(self, column: str, title: str, caption: str) -> Card:
        plot = new_figure("correlation ρ", column, y_percent=column == "error", height=200)
        plot.add_layout(Span(location=0, dimension="width", line_color=GREY))
        key = [Mark(LINE, c, name, slug(name)) for name, c in zip(ORDERS, _COLOURS, strict=True)]
        for k, mark in enumerate(key):
            line = new_line("rho", f"{column}{k}", mark.colour, 3)
            self.trace(plot, self.curves, line, mark.curves)
            draw(plot, self.here, new_dots("rho", line.y, mark.colour, 11), mark.curves)
        return Card(column, title, plot, caption, key)


def _four_numbers(result: FourFeatures, at: int) -> list[Number]:
    numbers = []
    for k, name in enumerate(ORDERS):
        numbers += [
            Number(
                f"overlap_{slug(name)}",
                f"Overlap, {name}",
                f"{result.overlap[at, k]:z.2f}",
                "The correlation between the two nodes' outputs.",
            ),
            Number(
                f"error_{slug(name)}",
                f"Error, {name}",
                f"{result.errors[at, k]:.1%}",
                "Training MSE over the variance of y.",
            ),
        ]
    return numbers


def _four_table(result: FourFeatures, at: int) -> str:
    rows = []
    for k, name in enumerate(ORDERS):
        values = (
            *result.with_target[at, k],
            result.overlap[at, k],
            result.equal_weight_errors[at, k],
        )
        rows.append([name, *(f"{value:z.2f}" for value in values)])
    header = ["Groups", "K: first node with Y", "K′: second with Y", "Overlap", "‖Y − X − X′‖²"]
    return table_html(header, rows)
