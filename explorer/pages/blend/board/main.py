"""The Blend page's main figures: the weights and the metric follow the μ slider."""

from functools import partial

import numpy as np
from bokeh.models import FixedTicker, Image, LinearColorMapper, Quad, Range1d, Span, VSpan
from bokeh.palettes import Cividis256

from explorer.pages.blend.compute.importance import ImportanceResult
from explorer.pages.blend.compute.scores import BlendScores
from explorer.pages.blend.compute.weights import BlendResult
from explorer.pages.vote.board.main import mu_labels
from explorer.plotting.cards.importance import ShufflingBoard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import (
    AREA,
    DASHED,
    LINE,
    RULE,
    Mark,
    Number,
    canvas_text,
    significant,
    template,
)
from explorer.plotting.parts.palette import BLUE, GREEN, GREY, ORANGE, PURPLE
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    name_rows,
    new_figure,
    new_line,
    new_source,
    rows_figure,
    set_range,
)
from explorer.utils.shortening import shorten, shorten_all

_HEIGHT = 205
_TABLE_CSS = f"""
th, td {{ padding: 0 6px; font-size: 12.5px; line-height: 16px; white-space: nowrap; }}
tr > :not(:first-child) {{ text-align: right; }}
.blend {{ font-weight: 700; background: {BLUE}22; }}
.rival, .constant {{ font-style: italic; }}
"""
_LEADERBOARD = template("""
<div class="scroll" tabindex="0"><table>
  <tr><th></th><th>Out of fold</th>{% if tested %}<th>Test</th>{% endif %}
    <th>Weight</th><th>Lost without it</th>{% if timed %}<th>Seconds</th>{% endif %}</tr>
  {% for name, row in table.iterrows() %}
    <tr class="{{ row.kind }}"><td title="{{ name }}">{{ labels[loop.index0] }}</td>
      <td>{{ figure(row.score, "undefined") }}</td>
      {% if tested %}<td>{{ figure(row.test, "undefined") }}</td>{% endif %}
      {% set is_model = row.kind == "model" %}
      <td>{{ "{:z.2f}".format(row.weight) if is_model else "" }}</td>
      <td>{{ "{:z.{}f}".format(row.loss_if_dropped, decimals) if is_model else "" }}</td>
      {% if timed %}<td>{{ "{:.2f}".format(row.seconds) if is_model else "" }}</td>{% endif %}
    </tr>
  {% endfor %}
</table></div>""")


def figure(value: float, missing: str) -> str:
    return significant(value, 4) if np.isfinite(value) else missing


def score_numbers(scores: BlendScores, at: int) -> list[Number]:
    label, way = scores.measure.label, f"{scores.measure.better.capitalize()} is better."
    return [
        Number(
            "mu",
            "Margin μ",
            f"{scores.mus[at]:.3g}",
            f"At μ_max = {scores.mu_max:.3g} the weights are in proportion to the prior.",
        ),
        Number(
            "cross_validated",
            f"Cross-validated {label}",
            figure(scores.cross_validated[at], "undefined"),
            "On training rows that the weights did not see, read off the line between the values "
            f"that tuning tried. Its best is a little flattering. {way}",
        ),
        Number(
            "test",
            f"Blend's test {label}",
            figure(scores.test[at], scores.missing),
            f"On rows that nothing has seen; optimistic if you pick μ by it. {way}",
        ),
        Number(
            "best",
            "Best single model",
            figure(scores.best_test, scores.missing),
            f"The test {label} of {shorten(scores.best_name, 120)}, which was best out of fold.",
            "test",
        ),
        Number(
            "mean",
            "Plain mean",
            figure(scores.mean_test, scores.missing),
            f"The test {label} of the models' average.",
            "test",
        ),
    ]


class BlendBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        self.weights = new_source("bottom", "top", "model", "weight", name="blend weights")
        self.limits = new_source("bottom", "top", "least", "most", name="limits")
        self.curves = new_source("mu", "cross_validated", "test", "best", name="blend curves")
        self.marker = new_source("mu")
        self.agreement = new_source("correlations", "size", name="error correlations")
        self.table = text_block(name="leaderboard", stylesheets=[_TABLE_CSS])
        self._weights_card, self._curves_card = self._build_weights(), self._build_curves()
        self._table_card = Card("leaderboard", "Leaderboard, as tuned", self.table, "")
        self._agreement_card = self._build_agreement()
        self.arrange(self._weights_card, self._curves_card, self._table_card, self._agreement_card)

    def show(self, result: BlendResult) -> None:
        scores, places = result.scores, np.arange(len(result.names))
        (plot,) = self._weights_card.plots
        name_rows(plot, result.names, _HEIGHT)
        low, high = min(0, result.weights.min()), max(0, result.weights.max())
        set_range(plot.x_range, low, high, 0.08)
        # At a small μ the limits are hundreds of times the plot's width.
        start, end = self.ghosts[plot].limits("x")
        most = np.minimum(result.limits, end)
        least = np.maximum(-result.limits, start) * (not result.positive)
        allowed = f"allowed: {'0 to P' if result.positive else '±P'}, to scale"
        self._weights_card.update(
            key=[Mark(AREA, BLUE, "weight", "bars"), Mark(AREA, f"{GREY}66", allowed, "prior")]
        )
        noise = f"One split is noisy: on {scores.n_test:,} test rows, a close order can be chance."
        self.show_note(noise * (scores.n_test > 0), "test")
        self._show_curves(scores)
        self._show_leaderboard(result)
        self._show_agreement(result)
        bars = {"bottom": places + 0.3, "top": places - 0.3, "model": result.names}
        band = {"bottom": places + 0.45, "top": places - 0.45}
        self.frames.move(self.weights, bars, weight=result.weights)
        self.frames.move(self.limits, band, least=least, most=most)
        self.frames.move(self.marker, mu=scores.mus)
        labels, numbers = mu_labels(scores.mus, scores.mu_max), partial(score_numbers, scores)
        self.show_frames(labels, scores.index, numbers, mu=scores.mus.tolist())

    def _show_curves(self, scores: BlendScores) -> None:
        (plot,), tested = self._curves_card.plots, scores.n_test > 0
        self.curves.data = {
            "mu": scores.mus,
            "cross_validated": scores.cross_validated,
            "test": scores.test,
            "best": np.full(len(scores.mus), scores.best_test),
        }
        set_range(plot.x_range, 0, scores.mu_max, 0.02)
        plot.yaxis.axis_label = canvas_text(scores.measure.label, 60)
        tests = [Mark(LINE, GREEN, "test", "test"), Mark(DASHED, GREY, "best model's test", "best")]
        self._curves_card.update(
            key=[
                Mark(LINE, PURPLE, "cross-validated", "cross_validated"),
                *tests * tested,
                Mark(RULE, ORANGE, "μ", "mu"),
            ],
            caption=f"{scores.measure.better.capitalize()} is better. Tuning follows the "
            "cross-validated line, and never sees a test row.",
        )

    def _show_leaderboard(self, result: BlendResult) -> None:
        table, measure = result.leaderboard, result.scores.measure
        size = np.nanmax([*table["score"].abs().head(1), 1e-12])
        self.table.text = _LEADERBOARD(
            table=table,
            tested=result.scores.n_test > 0,
            timed=table["seconds"].notna().any(),
            decimals=int(np.clip(3 - np.floor(np.log10(size)), 0, 8)),
            figure=figure,
            labels=shorten_all(table.index, 24),
        )
        self._table_card.update(
            caption=f"By {measure.label} on training rows that the entry did not see. In italics: "
            "other ways to combine the models, and the best constant."
        )

    def _show_agreement(self, result: BlendResult) -> None:
        (plot,), n = self._agreement_card.plots, len(result.names)
        numbered = [f"{name} ({at})" for at, name in enumerate(shorten_all(result.names, 19), 1)]
        name_rows(plot, numbered, _HEIGHT + 10)
        set_range(plot.x_range, 0.5, n + 0.5)
        plot.xaxis.ticker.ticks = list(range(1, n + 1, n // 20 + 1))
        lowest = float(np.nanmin([*result.agreement.ravel(), 0.99]))
        self._shades.update(low=lowest, high=1)
        self.agreement.data = {"correlations": [result.agreement.astype(np.float32)], "size": [n]}
        shades = [(0, lowest), (128, (1 + lowest) / 2), (255, 1)]
        self._agreement_card.update(
            key=[Mark(AREA, Cividis256[at], f"{value:z.2f}") for at, value in shades]
        )

    def _build_weights(self) -> Card:
        plot = rows_figure("weight in the blend", x_range=Range1d())
        rows = {"bottom": "bottom", "top": "top", "line_color": None}
        band = Quad(**rows, left="least", right="most", fill_color=GREY, fill_alpha=0.22)
        draw(plot, self.limits, band, "prior")
        bars = draw(
            plot, self.weights, Quad(**rows, left=0, right="weight", fill_color=BLUE), "bars"
        )
        plot.add_layout(Span(location=0, dimension="height", line_color=GREY))
        add_hover(plot, [bars], [("model", "@model"), ("weight", "@weight")], mode="hline")
        self.show_when_pinned(plot, bars, strong=True)
        caption = "Raising μ closes the band in on the weights, until they follow the prior."
        return Card("weights", "Weights", plot, caption)

    def _build_curves(self) -> Card:
        plot = new_figure("margin μ", "score", x_range=Range1d(), height=_HEIGHT)
        plot.y_range.only_visible = True
        draw(plot, self.curves, new_line("mu", "best", GREY, 2, "dashed"), "best")
        for column, colour in (("test", GREEN), ("cross_validated", PURPLE)):
            self.trace(plot, self.curves, new_line("mu", column, colour, 2.5), column)
        self.trace(plot, self.marker, VSpan(x="mu", line_color=ORANGE, line_width=2), "mu")
        return Card("against_mu", "Against μ", plot, "")

    def _build_agreement(self) -> Card:
        plot = rows_figure("", x_range=Range1d())
        plot.xaxis.ticker, plot.grid.visible = FixedTicker(), False
        self._shades = LinearColorMapper(palette=Cividis256, nan_color="#00000000")
        image = Image(image="correlations", x=0.5, y=-0.5, dw="size", dh="size")
        image.color_mapper = self._shades
        tips = [("correlation", "@correlations{0.00}")]
        add_hover(plot, [draw(plot, self.agreement, image)], tips)
        caption = "The correlation of two models' errors. A blend gains most from dark pairs."
        return Card("agreement", "Agreement", plot, caption)


class ImportanceBoard(ShufflingBoard):
    def __init__(self) -> None:
        super().__init__()
        self.show_when_pinned(self.plot, self.bars, strong=True)

    def show(self, result: ImportanceResult) -> None:
        measure = result.scores.measure
        self.show_numbers(score_numbers(result.scores, 0))
        change = f"{'rise' if measure.sign < 0 else 'fall'} in {canvas_text(measure.label, 60)}"
        self.show_columns(result.columns, change, result.tested)
