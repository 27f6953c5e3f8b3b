"""Margins: how far on the right side of a decision each row lies. At or below 0 it is an error."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

from explorer.blends.base import Blend
from explorer.blends.path import merits_path
from explorer.inspection.class_scores import class_scores
from explorer.inspection.subject import Rows
from explorer.votes.majority import MajorityVote


@dataclass(frozen=True)
class MarginBins:
    """The even ``edges`` of a histogram, one of which is 0, and the name of their axis."""

    edges: np.ndarray
    label: str

    def shares(self, margins: np.ndarray) -> np.ndarray:
        """From margins of shape (frames, rows), the shares of rows, of shape (frames, bins).

        A bin holds its right edge, so a tie counts as an error. The end bins take the tails.
        """
        n_frames, n_rows = margins.shape
        n_bins = len(self.edges) - 1
        if n_rows == 0:
            return np.full((n_frames, n_bins), np.nan)
        width = self.edges[1] - self.edges[0]
        bins = np.ceil(margins / width) - 1 - round(self.edges[0] / width)
        bins = np.clip(bins, 0, n_bins - 1).astype(int)
        return np.array([np.bincount(frame, minlength=n_bins) for frame in bins]) / n_rows


# In units of μ, a vote's histogram keeps its place as μ moves.
VOTE_BINS = MarginBins(np.arange(-3, 5.01, 0.25), "margin of a row, in units of μ")
PROBABILITY_BINS = MarginBins(np.arange(-16, 17) / 16, "margin of a row, in probability")


def class_margins(scores: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The score of each row's true class, less the largest of the others.

    ``scores`` has shape (frames, rows, classes), and ``codes`` holds the true classes' positions.
    """
    is_true = np.eye(scores.shape[2], dtype=bool)[codes]
    best_other = np.where(is_true, -np.inf, scores).max(axis=2)
    return scores[:, is_true] - best_other


def vote_margins(
    vote: MajorityVote, problem: int, mus: np.ndarray, rows: Rows | None = None
) -> np.ndarray:
    """Label × vote in units of μ, of shape (mus, rows); by default on the rows that weighed it."""
    binary = vote.problems_[problem]
    if rows is None:
        outputs, signs = binary.outputs, binary.signs
    else:
        outputs = vote.voter_outputs(rows.X, problem)
        signs = np.where(vote.classes_[rows.targets] == binary.positive_class, 1, -1)
    margins = binary.path.weights(mus) @ outputs.T * signs / mus[:, None]
    margins[np.abs(margins) < 1e-12] = 0  # a tie stays a tie, and so an error
    return margins


def blend_margins(blend: Blend, mus: np.ndarray, rows: Rows | None = None) -> np.ndarray:
    """`class_margins` of shape (mus, rows); by default out of fold, on the training rows."""
    if rows is None:
        return class_margins(merits_path(blend, None, mus), blend._evidence.y)
    return class_margins(merits_path(blend, rows.X, mus), rows.targets)


def classifier_margins(model: BaseEstimator, rows: Rows) -> tuple[np.ndarray, MarginBins]:
    """`class_margins` of any classifier, of shape (1, rows), and bins that suit its scores."""
    scores = class_scores(model, rows.X)
    if scores is None:
        raise TypeError(
            f"Margins need scores that agree with the predictions, and this {type(model).__name__} "
            "has none: neither predict_proba nor decision_function."
        )
    margins = class_margins(scores.values[None], rows.targets)
    reach = 1.0 if scores.are_shares else float(np.abs(margins).max()) or 1.0
    return margins, MarginBins(reach * PROBABILITY_BINS.edges, f"margin of a row, in {scores.unit}")
