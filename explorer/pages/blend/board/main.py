"""The Blend page's main figures: the weights and the metric follow the μ slider."""

from functools import partial

import numpy as np
from bokeh.models import FixedTicker, Image, LinearColorMapper, Range1d
from bokeh.palettes import Cividis256

from explorer.inspection.verdicts import to_decimals, verdict
from explorer.pages.blend.compute.importance import ImportanceResult
from explorer.pages.blend.compute.scores import BlendScores
from explorer.pages.blend.compute.weights import BlendResult
from explorer.pages.vote.board.main import mu_labels
from explorer.plotting.cards.against_mu import BlendScoresCard
from explorer.plotting.cards.importance import ShufflingBoard
from explorer.plotting.cards.leaderboard import LeaderboardCard
from explorer.plotting.cards.weights import NamedWeightsCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import (
    AREA,
    Mark,
    Number,
    canvas_text,
    significant,
)
from explorer.plotting.parts.style import (
    add_hover,
    draw,
    name_rows,
    new_source,
    rows_figure,
    set_range,
)
from explorer.utils.shortening import shorten, shorten_all

_HEIGHT = 205


def figure(value: float, missing: str) -> str:
    return significant(value, 4) if np.isfinite(value) else missing


def score_numbers(scores: BlendScores, at: int) -> list[Number]:
    label = scores.measure.label
    way = f"{scores.measure.better.capitalize()} is better."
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
            to_decimals(scores.cross_validated[at], scores.decimals, "undefined"),
            "On training rows that the weights did not see, read off the line between the values "
            f"that tuning tried. Its best is a little flattering. {way}",
        ),
        Number(
            "test",
            f"Blend's test {label}",
            to_decimals(scores.test[at], scores.decimals, scores.missing),
            "On rows that nothing has seen; optimistic if you pick μ by it. One split is noisy, so "
            f"a close order can be chance. {way}",
        ),
        Number(
            "best",
            "Best single model",
            to_decimals(scores.best_test, scores.decimals, scores.missing),
            f"The test {label} of {shorten(scores.best_name, 120)}, which was best out of fold.",
            "test",
        ),
        Number(
            "mean",
            "Plain mean",
            to_decimals(scores.mean_test, scores.decimals, scores.missing),
            f"The test {label} of the models' average.",
            "test",
        ),
    ]


class BlendBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        self.weights = NamedWeightsCard(
            "Raising μ closes the band in on the weights, until they follow the prior."
        )
        self.curves = BlendScoresCard()
        self.agreement = new_source("correlations", "size", name="error correlations")
        self.leaderboard = LeaderboardCard("Leaderboard, as tuned")
        self._agreement_card = self._build_agreement()
        self.arrange(self.weights, self.curves, self.leaderboard, self._agreement_card)

    def show(self, result: BlendResult) -> None:
        scores = result.scores
        self.weights.show(result, self.frames)
        self.weights.show_band(result, self.frames, self.ghosts[self.weights.plot].limits("x"))
        test = scores.test if scores.n_test else None
        self.curves.show(scores.measure, scores.mus, scores.cross_validated, test, scores.best_test)
        self.curves.mark(scores.mus, self.frames)
        # The numbers above it are of test rows, at the slider's μ, so it says how it differs.
        sentence = verdict(result.ranking, scores.measure, "As tuned, and scored out of fold")
        self.show_note(sentence, about="test", tells="test")
        self.leaderboard.show(result.ranking, scores.measure)
        self._show_agreement(result)
        labels = mu_labels(scores.mus, scores.mu_max)
        numbers = partial(score_numbers, scores)
        self.show_frames(labels, scores.index, numbers, mu=scores.mus.tolist())

    def _show_agreement(self, result: BlendResult) -> None:
        (plot,) = self._agreement_card.plots
        n = len(result.names)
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

    def _build_agreement(self) -> Card:
        plot = rows_figure("", x_range=Range1d())
        plot.xaxis.ticker = FixedTicker()
        plot.grid.visible = False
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
