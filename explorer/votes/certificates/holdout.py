"""The hold-out certificate of any classifier: fit on some rows, count errors on the others.

An estimator splits its rows with `split_rows`, fits all that it has on the first part, and keeps
`certify(...)` as its attribute `_certificate`. `risk_bounds` then works on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from explorer.base.checks import is_between
from explorer.base.folds import Folds, given_folds
from explorer.votes.certificates.provenance import PLAIN_SPLITTERS, Verdict, weakest


@dataclass(frozen=True)
class Certificate:
    """A fixed classifier's errors on rows that it never saw, and whether that is proven."""

    errors: int
    rows: int
    verdict: Verdict


def split_rows(rows: np.ndarray, build_fraction: Any, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The building rows in random order, and the certifying rows in their own.

    The draw ignores the labels: stratifying would make the two parts depend on each other.
    """
    if not is_between(build_fraction, 0, 1):
        raise ValueError(
            f"build_fraction must lie strictly between 0 and 1; got {build_fraction!r}."
        )
    shuffled = np.random.default_rng([seed, 1]).permutation(rows)
    cut = min(max(round(build_fraction * len(rows)), 1), len(rows) - 1)
    return shuffled[:cut], np.sort(shuffled[cut:])


def folds_without(
    held_out: np.ndarray, cv: Any, X: Any, codes: np.ndarray, groups: Any, seed: int
) -> Folds | None:
    """A splitter must not see held-out rows: a stratified one would read their labels."""
    if not (len(held_out) and type(cv) in PLAIN_SPLITTERS):
        return given_folds(cv, X, codes, groups, seed)
    rows = np.delete(np.arange(len(codes)), held_out)
    splits = cv.split(rows, codes[rows], None if groups is None else groups[rows])
    return [(rows[fit], rows[held]) for fit, held in splits]


def certify(
    y_building: ArrayLike, y_held: ArrayLike, predicted: ArrayLike, audited: Verdict
) -> Certificate:
    """Count the errors among the held-out rows. `audited` comes from `provenance.audit`."""
    wrong = np.asarray(predicted) != np.asarray(y_held)
    verdict = weakest(audited, separation(y_building, y_held))
    return Certificate(int(wrong.sum()), len(wrong), verdict)


def separation(y_building: ArrayLike, y_held: ArrayLike) -> Verdict:
    """The held-out rows must not even have told the model which classes there are."""
    building, held = np.asarray(y_building), np.asarray(y_held)
    if unseen := np.setdiff1d(held, building).tolist():
        return None, (
            f"The class {unseen[0]!r} has no building row, so it holds if the list of classes was "
            "known beforehand. Build on more rows."
        )
    return True, (
        f"Everything was fitted on {len(building):,} rows, and {len(held):,} others only count "
        "errors."
    )
