"""The Vote page's main figures, all driven by the μ slider."""

from functools import partial

import numpy as np

from explorer.inspection.margins import VOTE_BINS
from explorer.pages.vote.compute.path import Stops, VoteResult
from explorer.plotting.cards.against_mu import VoteCurvesCard
from explorer.plotting.cards.margins import MarginsCard
from explorer.plotting.cards.surface import SurfaceCard
from explorer.plotting.cards.weights import VoterWeightsCard
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.card import Card
from explorer.plotting.parts.markup import Number, percent
from explorer.utils.shortening import shorten_all


def mu_labels(mus: np.ndarray, mu_max: float) -> list[str]:
    return [f"Drag the margin: μ = {mu:.3g} ({100 * mu / mu_max:.3g}% of μ_max)" for mu in mus]


def mu_number(stops: Stops, at: int) -> Number:
    if not stops.has_mu:
        meaning = "The mean of label × vote on the training rows. Your weights have no μ to tune."
        return Number("mu", "Mean margin", f"{stops.mean_margin:.3g}", meaning)
    mu = stops.mus[at]
    mu_max = stops.mu_max
    return Number(
        "mu",
        "Margin μ",
        f"{mu:.3g}",
        f"The vote's mean margin on the training rows; the most it can be is μ_max = {mu_max:.3g}.",
    )


class VoteBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        self.weights = VoterWeightsCard(
            "Raising μ pushes weights against ±P. Outlines are the same vote, enlarged to fit."
        )
        self.curves = VoteCurvesCard()
        self.margins = MarginsCard(
            "Rows at or left of 0 are errors. The narrower the heap at 1, the lower the C-bound."
        )
        self.surface = self.new_surface()
        self.cards = [self.weights, self.curves, self.margins]
        self.arrange(*self.order_cards())

    def new_surface(self) -> SurfaceCard:
        return SurfaceCard()

    def order_cards(self) -> list[Card]:
        return [*self.cards, self.surface]

    def show(self, result: VoteResult) -> None:
        stops = result.stops
        self.weights.show(stops.weight_path, self.frames)
        self.curves.show(result)
        self.curves.mark(stops.mus, self.frames)
        test_margins = None if stops.no_test_reason else result.test_margins
        self.margins.show(VOTE_BINS, result.training_margins, test_margins, self.frames)
        self._show_surface(result)
        scope = _scope_note(stops)
        self.show_note(f"{scope} {_noise_note(result)}".strip(), "" if scope else "test_error")
        self.frames.root.visible = stops.has_mu
        labels = mu_labels(stops.mus, stops.mu_max)
        self.show_frames(labels, stops.index, partial(_numbers, result), mu=stops.mus.tolist())

    def _show_surface(self, result: VoteResult) -> None:
        error_label = "test error"
        if result.stops.no_test_reason:
            error_label = "error when left out" if result.judged_unseen else "error"
        self.surface.show(result.surface, result.points, self.frames, error_label)
        title = "Decision surface"
        caption = "The shade is the vote at each place"
        if (variance := result.surface.variance) is not None:
            title = "A 2-D slice"
            caption = (
                f"The shade is the vote on a plane with {variance:.0%} of the variance; rows lie "
                "off it, so trust the rings"
            )
        if result.n_not_drawn:
            caption += f" ({len(result.points.places)} rows drawn)"
        self.surface.update(title, caption=f"{caption}.{ring_note(result)}")


def ring_note(result: VoteResult) -> str:
    if not result.judged_unseen:
        return ""
    return (
        " Each point is judged as if it were not there (leave-one-out), so a ring can lie on its "
        "own colour."
    )


def _one_class(stops: Stops) -> str:
    return shorten_all(stops.classes, 20)[stops.problem]


def _scope_note(stops: Stops) -> str:
    if len(stops.classes) == 2:
        return ""
    return f"The plots and the C-bound are for {_one_class(stops)} against the rest."


def _noise_note(result: VoteResult) -> str:
    if result.stops.no_test_reason:
        return ""
    n_rows = len(result.stops.test_codes)
    error = np.mean([result.test_error[result.stops.index], result.mincq_error, result.knn_error])
    # Laplace's rule, or a split with no mistakes would claim certainty.
    error = (error * n_rows + 1) / (n_rows + 2)
    points = 100 * np.sqrt(error * (1 - error) / n_rows)
    if not result.rows_are_independent:
        return (
            f"One split is noisy: {n_rows:,} independent test rows would give a standard error of "
            f"about ±{points:.1f} points. These depend on each other, so theirs is larger."
        )
    return (
        f"One split is noisy: {n_rows:,} test rows give a standard error of about "
        f"±{points:.1f} points. The Compare page averages many splits."
    )


def _numbers(result: VoteResult, at: int) -> list[Number]:
    stops = result.stops
    untested = stops.no_test_reason
    one = every = of_one = of_every = ""
    if len(stops.classes) > 2:
        one = "one class"
        every = "all classes"
        of_one = f" It is for {_one_class(stops)} against the rest, as the plots are."
        of_every = f" It counts mistakes among all {len(stops.classes)} classes."
    tests = [
        Number(
            "test_error",
            "P-MinCq test error" if stops.has_mu else "Your vote test error",
            percent(result.test_error[at], untested),
            "The share of unseen rows that the vote gets wrong; optimistic if you tune by it."
            + of_every,
            every,
        ),
        Number(
            "mincq_error",
            "MinCq test error",
            percent(result.mincq_error, untested),
            "The same voters under a uniform prior, with their own tuned μ." + of_every,
            every,
        ),
        Number(
            "knn_error",
            "k-NN test error",
            percent(result.knn_error, untested),
            f"One k-NN classifier, with k = {result.knn_k} cross-validated among 1 to 10."
            + of_every,
            every,
        ),
    ]
    return [
        mu_number(stops, at),
        Number(
            "c_bound",
            "Training C-bound",
            percent(result.c_bound[at]),
            "What P-MinCq minimises: it bounds the training error, but guarantees no more."
            + of_one,
            one,
        ),
        Number(
            "cv_error",
            "Cross-validated error",
            percent(result.cv_error[at], "too few rows" if stops.has_mu else "no folds"),
            "The error on training rows that were held out of the weighing, fold by fold."
            + of_every,
            every,
        ),
        *(tests if untested != "no test rows" else ()),
    ]
