"""The training rows: their target and weights, and the folds that hold each of them out."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.base.folds import Folds, lacking_class_note
from explorer.datasets.folding import group_folds, strata_of
from explorer.reading.typed import TypedColumns
from explorer.utils.checks import listed

_FEWEST_PARTS = 3
_USUAL_PARTS = 5
MOST_PARTS = 10


@dataclass(frozen=True, eq=False)
class BlendRows:
    """Arrays have a value for each row of X. Only `rows` may be learned from."""

    X: Any
    y: np.ndarray  # numbers, or positions in `classes`
    classes: np.ndarray | None
    weights: np.ndarray | None
    groups: np.ndarray | None
    rows: np.ndarray
    seed: int
    #: A frame's columns, typed once for all the folds.
    typed: TypedColumns | None = None

    @property
    def features(self) -> Any:
        """What the encoders read."""
        return self.X if self.typed is None else self.typed.features

    @property
    def n_outputs(self) -> int:
        return 1 if self.classes is None or len(self.classes) == 2 else len(self.classes)

    def truth(self, rows: np.ndarray) -> np.ndarray:
        """What a perfect model would output (rows x outputs)."""
        y = self.y[rows, None]
        return (
            y
            if self.classes is None
            else 1.0 * (y == np.arange(len(self.classes))[-self.n_outputs :])
        )

    def dealt(self, rows: np.ndarray, n_folds: int) -> Folds:
        """Shuffled folds that, like dealt cards, share out every class."""
        strata = strata_of(self.y[rows], self.classes is not None)
        order = np.random.default_rng(self.seed).permutation(len(rows))
        dealt = np.empty(len(rows), np.intp)
        dealt[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(rows)) % n_folds
        return [(rows[dealt != f], rows[dealt == f]) for f in range(min(n_folds, len(rows)))]

    def parts(self, folds: Folds) -> np.ndarray:
        """Each row's part, or -1 if it is never held out. Weights are tried part by part."""
        parts = np.full(len(self.y), -1)
        for index, (_, held) in reversed(list(enumerate(folds))):
            parts[held] = index
        covered = np.flatnonzero(parts >= 0)
        found, parts[covered] = np.unique(parts[covered], return_inverse=True)
        if len(found) > MOST_PARTS:
            parts[covered] %= MOST_PARTS
        elif len(found) < _FEWEST_PARTS:
            if len(covered) < 2:
                raise ValueError("cv holds out only one row, which is too few to weigh models on.")
            for index, (_, held) in enumerate(self.shuffled(covered, _USUAL_PARTS)):
                parts[held] = index
        return parts

    def lacking_class(self, n_folds: int | None, folds: Folds) -> str | None:
        """A warning, if some fold must predict a class that it never saw."""
        if self.classes is None:
            return None
        single = np.bincount(self.y[self.rows], minlength=len(self.classes)) == 1
        if n_folds and single.any():
            return (
                f"There is only one row of {listed(self.classes[single].tolist())}, so no model "
                "can be tested on that class. Add rows, or merge it with another."
            )
        return lacking_class_note(folds, self.classes, self.y)

    def shuffled(self, rows: np.ndarray, n_folds: int) -> Folds:
        """As `dealt`, but they keep groups whole if there are two."""
        if self.groups is not None:
            strata = strata_of(self.y[rows], self.classes is not None)
            folds = group_folds(self.groups[rows], strata, n_folds, self.seed)
            if folds:
                return [(rows[fit], rows[held]) for fit, held in folds]
        return self.dealt(rows, n_folds)
