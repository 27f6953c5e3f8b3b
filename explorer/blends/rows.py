"""The training rows: their target and weights, and the folds that hold each of them out."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from explorer.base.checks import check_count, listed
from explorer.base.folds import Folds, folds_within, group_folds, lacking_class_note
from explorer.votes.certificates.holdout import folds_without

_FEWEST_PARTS, _USUAL_PARTS, MOST_PARTS = 3, 5, 10


@dataclass(frozen=True, eq=False)
class Training:
    """Arrays have a value for each row of X. Only `rows` may be learned from."""

    X: Any
    y: np.ndarray  # numbers, or positions in `classes`
    classes: np.ndarray | None
    weights: np.ndarray | None
    groups: np.ndarray | None
    rows: np.ndarray
    seed: int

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

    def folds(self, cv: Any) -> Folds:
        if isinstance(cv, Integral):
            return self._dealt(self.rows, check_count("cv", cv, 2))
        if cv is None or isinstance(cv, str | float):
            raise ValueError(f"cv must be a number of folds, a splitter or a list; got {cv!r}.")
        unused = np.delete(np.arange(len(self.y)), self.rows)
        given = folds_without(unused, cv, self.X, self.y, self.groups, self.seed)
        if any(np.intersect1d(fit, held).size for fit, held in given or []):
            raise ValueError("A fold of cv holds out rows that it also learns from.")
        if not (folds := folds_within(self.rows, given, self.y, self.seed)):
            raise ValueError(
                "cv holds no folds. Give a list, as a generator can be read only once."
            )
        return folds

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
            for index, (_, held) in enumerate(self._dealt(covered, _USUAL_PARTS, lenient=True)):
                parts[held] = index
        return parts

    def lacking_class(self, cv: Any, folds: Folds) -> str | None:
        """A warning, if some fold must predict a class that it never saw."""
        if self.classes is None:
            return None
        single = np.bincount(self.y[self.rows], minlength=len(self.classes)) == 1
        if isinstance(cv, Integral) and single.any():
            return (
                f"There is only one row of {listed(self.classes[single].tolist())}, so no model "
                "can be tested on that class. Add rows, or merge it with another."
            )
        return lacking_class_note(folds, self.classes, self.y)

    def _dealt(self, rows: np.ndarray, n_folds: int, lenient: bool = False) -> Folds:
        """Shuffled folds that keep groups whole and, like dealt cards, share out every class."""
        strata = np.zeros(len(rows), np.intp) if self.classes is None else self.y[rows]
        if self.groups is not None and not (lenient and len(np.unique(self.groups[rows])) < 2):
            # A class of fewer rows than folds must not cost folds: it joins the commonest.
            counts = np.bincount(strata)
            strata = np.where(counts[strata] < n_folds, counts.argmax(), strata)
            codes = np.unique(strata, return_inverse=True)[1]
            folds = group_folds(codes, self.groups[rows], n_folds, self.seed)
            return [(rows[fit], rows[held]) for fit, held in folds]
        order = np.random.default_rng(self.seed).permutation(len(rows))
        dealt = np.empty(len(rows), np.intp)
        dealt[order[np.argsort(strata[order], kind="stable")]] = np.arange(len(rows)) % n_folds
        return [(rows[dealt != f], rows[dealt == f]) for f in range(min(n_folds, len(rows)))]
