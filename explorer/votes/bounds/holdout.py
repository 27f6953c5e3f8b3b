"""The hold-out certificate of any classifier: fit on some rows, count errors on the others.

An estimator splits its rows with `split_rows`, fits all that it has on the first part, and keeps
`certify(...)` as its attribute `_certificate`, and its `fingerprint` as `_fingerprint`.
`risk_bounds` then works on it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.datasets.dependence import Dependence
from explorer.utils.checks import is_between
from explorer.votes.bounds.provenance import Verdict, weakest


@dataclass(frozen=True)
class Certificate:
    """A fixed classifier's errors on rows that it never saw, and whether that is proven."""

    errors: int
    rows: int
    verdict: Verdict
    #: Where rows repeat, the same two counts among the rows that are no copies.
    fresh: tuple[int, int] | None = None


def split_rows(
    rows: np.ndarray, build_fraction: Any, seed: int, dependence: Dependence | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The building rows in random order, and the certifying rows in their own.

    The draw ignores the labels: stratifying would make the two parts depend on each other.
    Under a `dependence`, groups stay whole, and the earlier rows build.
    """
    if not is_between(build_fraction, 0, 1):
        raise ValueError(
            f"build_fraction must lie strictly between 0 and 1; got {build_fraction!r}."
        )
    shuffled = np.random.default_rng([seed, 1]).permutation(rows)
    cut = min(max(round(build_fraction * len(rows)), 1), len(rows) - 1)
    if dependence is not None and not dependence.is_independent:
        order = dependence.times
        if order is None:
            order = pd.factorize(np.asarray(dependence.groups)[shuffled])[0]
        else:
            order = order[shuffled]
        shuffled = shuffled[np.argsort(order, kind="stable")]
        edges = np.flatnonzero(np.diff(np.sort(order))) + 1
        if len(edges):
            cut = edges[np.abs(edges - cut).argmin()]
    return shuffled[:cut], np.sort(shuffled[cut:])


def certify(
    y_building: ArrayLike,
    y_held: ArrayLike,
    predicted: ArrayLike,
    audited: Verdict,
    fresh: np.ndarray | None = None,
) -> Certificate:
    """Count the errors among the held-out rows. `audited` comes from `provenance.audit`."""
    wrong = np.asarray(predicted) != np.asarray(y_held)
    verdict = weakest(audited, separation(y_building, y_held))
    second = None if fresh is None else (int(wrong[fresh].sum()), int(fresh.sum()))
    return Certificate(int(wrong.sum()), len(wrong), verdict, second)


def separation(y_building: ArrayLike, y_held: ArrayLike) -> Verdict:
    """The held-out rows must not even have told the model which classes there are."""
    building = np.asarray(y_building)
    held = np.asarray(y_held)
    if unseen := np.setdiff1d(held, building).tolist():
        return None, (
            f"The class {unseen[0]!r} has no building row, so it holds if the list of classes was "
            "known beforehand. Build on more rows."
        )
    return True, (
        f"Everything was fitted on {len(building):,} rows, and {len(held):,} others only count "
        "errors."
    )
