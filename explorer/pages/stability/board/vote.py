"""How much a vote moves when a row is left out, driven by the μ slider."""

from functools import partial

from explorer.pages.stability.compute.vote import VoteStability
from explorer.pages.vote.board.main import mu_labels
from explorer.plotting.cards.stability import VoteChangeCards
from explorer.plotting.parts.board import SliderBoard
from explorer.plotting.parts.markup import Number, percent


class VoteStabilityBoard(SliderBoard):
    def __init__(self) -> None:
        super().__init__("Margin μ")
        cards = self._cards = VoteChangeCards()
        self.arrange(cards.predictions, cards.weights, cards.flips, cards.errors)

    def show(self, result: VoteStability) -> None:
        changes = result.changes
        self._cards.show(changes, result.probe, self.frames)
        labels = mu_labels(changes.mus, changes.mu_max)
        self.show_frames(labels, result.index, partial(_numbers, result), mu=changes.mus.tolist())


def _numbers(result: VoteStability, at: int) -> list[Number]:
    changes = result.changes
    return [
        Number("mu", "Margin μ", f"{changes.mus[at]:.3g}", f"Tuning chooses {changes.tuned:.3g}."),
        Number(
            "flipped",
            "Vote's predictions changed",
            percent(changes.flipped[at].mean()),
            f"The mean over {changes.flipped.shape[1]} refits, each without one training row.",
        ),
        Number(
            "knn",
            "k-NN's predictions changed",
            percent(changes.knn_flipped.mean()),
            f"The same for k-NN with k = {changes.k}, chosen by cross-validation.",
        ),
        Number(
            "moved",
            "Weight moved",
            percent(changes.weight_changes[at].mean(), "not comparable"),
            "The mean share of the vote's weight that goes to other voters, or changes sign.",
        ),
        Number(
            "error",
            f"{result.probe.title()} error",
            percent(changes.errors[at]),
            "With every training row: a stable vote need not be a good one.",
        ),
    ]
