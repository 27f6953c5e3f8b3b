"""What both views of the Guarantees page do with a sample: fit a vote, and quote a bound."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from explorer.datasets import IndependentRows
from explorer.pages.computing.preparation import Prepared
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.pages.vote.compute.fit import vote_arguments
from explorer.votes.bounds.results import Bound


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


def confidence(delta: float) -> str:
    return f"{100 * (1 - delta):.9g}%"
