"""What both views of the Guarantees page do with a sample: fit a vote, and count its errors."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.datasets import IndependentRows
from explorer.pages.computing.preparation import Prepared
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.pages.vote.compute.fit import vote_arguments
from explorer.votes.bounds.guarantees import Bound


def guarantee_arguments(
    settings: GuaranteeSettings, prepared: Prepared, rows: np.ndarray
) -> tuple[dict[str, Any], list[str]]:
    """The vote's keywords, but for ``mu`` and ``preprocessor``; and notes on them."""
    arguments, notes = vote_arguments(settings, prepared, rows)
    criterion = settings.criterion if settings.relevant("criterion") else "auto"
    arguments = {**arguments, "prior": settings.prior_argument(), "criterion": criterion}
    replaced = ["Only trees leave rows out of bag, so rows are held out instead."]
    return (
        {**arguments, "cv": IndependentRows(0 if criterion == "bound" else None)},
        [*notes, *replaced * (settings.way != settings.certified)],
    )


def needs_preprocessor(settings: GuaranteeSettings, prepared: Prepared) -> bool:
    """Only without one can Theorem 3 apply to kernel voters, or a bound be taken out of bag."""
    return settings.voters != "precomputed" and (settings.scales or not prepared.is_plain)


def quoted_bound(settings: GuaranteeSettings, bounds: Mapping[str, Bound]) -> str | None:
    """The bound to quote: chosen by its conditions, never by its value."""
    return next((key for key in settings.quotable if bounds[key].holds is not False), None)


def count_errors(vote: Any, scores: np.ndarray, y: np.ndarray, problem: int) -> np.ndarray:
    """From `decision_path`: the errors of the whole vote, and of one problem. Shape (2, n_mus).

    A tie is an error.
    """
    is_positive = y == vote.problems_[problem].positive_class
    if scores.ndim == 2:
        wrong = (np.where(is_positive, scores, -scores) <= 0) | ~np.isin(y, vote.classes_)
        return np.array([wrong.sum(axis=1)] * 2)
    is_own = y[:, None] == vote.classes_
    own, rival = (scores.max(axis=-1, where=mask, initial=-np.inf) for mask in (is_own, ~is_own))
    margins = np.where(is_positive, 1, -1) * scores[..., problem]
    return np.array([np.sum(own <= rival, axis=1), np.sum(margins <= 0, axis=1)])


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.9g}%"
