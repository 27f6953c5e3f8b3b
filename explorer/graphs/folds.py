"""Cross-validation folds, and their restriction to a sample of a large table."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import get_routing_for_object

from explorer.base.folds import Folds, fold_count
from explorer.base.indexing import as_table
from explorer.base.rows import TrainingRows, examine_rows
from explorer.datasets.folding import Fold, IndependentRows
from explorer.reading.typed import TypedColumns


class RoutesGroups:
    """Under metadata routing, `fit` asks for `groups` exactly when its splitter does."""

    cv: Any

    def get_metadata_routing(self) -> Any:
        request = get_routing_for_object(super().get_metadata_routing())  # type: ignore[misc]
        if request.fit.requests.get("groups") is None:
            wanted = get_routing_for_object(self.cv).consumes("split", ["groups"])
            request.fit.add_request(param="groups", alias=bool(wanted))
        return request


def plan_folds(
    estimator: BaseEstimator,
    given: Any,
    typed: TypedColumns | None,
    X: np.ndarray,
    y: np.ndarray,
    groups: Any,
    index: Any = None,
) -> tuple[TrainingRows, Folds | int]:
    """The rows, and their folds or the number of shuffled ones. `given` is X as `fit` got it."""
    table = as_table(given)
    rows = examine_rows(estimator.cv, table, typed, y, False, groups, index=index)
    seed = estimator.random_state if isinstance(estimator.random_state, Integral) else 0
    folds = rows.folds(estimator, X, np.arange(len(y)), int(seed))
    if folds:
        return rows, folds
    return rows, fold_count(estimator) or 0


def as_cv(folds: Folds | int) -> Folds | IndependentRows:
    """What makes an inner estimator use these very folds."""
    return IndependentRows(folds) if isinstance(folds, int) else folds


def sample_folds(
    folds: Folds | int,
    n_rows: int,
    rng: np.random.RandomState,
    max_rows: int,
) -> list[Fold]:
    """(fit, held-out) positions that use at most `max_rows` rows, drawn at random.

    `folds` is a number of shuffled folds, or the folds of all the rows.
    """
    shuffled = rng.permutation(n_rows)
    sample = shuffled[:max_rows]
    if isinstance(folds, int):
        parts = np.array_split(sample, min(folds, len(sample)))
        return [(np.setdiff1d(sample, held_out), np.sort(held_out)) for held_out in parts]
    if n_rows <= max_rows:
        return folds
    kept = np.argsort(shuffled) < max_rows

    def sampled(side: np.ndarray) -> np.ndarray:
        # A side that the sample misses is small, so it can stay whole.
        return side[kept[side]] if kept[side].any() else side

    return [(sampled(fit), sampled(held_out)) for fit, held_out in folds]
