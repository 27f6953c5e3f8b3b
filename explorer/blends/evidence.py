"""All that a blend keeps of its training rows, which is enough to weigh its models again."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.blends.moments import Moments, Reader, add_up, blocks
from explorer.blends.rows import BlendRows
from explorer.datasets.dependence import Dependence
from explorer.reading.trends import time_blocks

_PERIODS = 5
_MOST_ROWS = 50_000
_FEWEST_ROWS = 2_000
_MOST_CELLS = 4_000_000


@dataclass(frozen=True, eq=False)
class BlendEvidence:
    """The moments of all the rows, which set the weights, and a sample, which scores them."""

    moments: Moments
    classes: np.ndarray | None
    rows: np.ndarray
    predictions: np.ndarray
    y: np.ndarray
    parts: np.ndarray
    weights: np.ndarray | None
    #: The sampled rows of X, for a scoring function that reads them.
    X: Any = None
    #: The factor in `weights` that undoes a sample's extra rows of rare classes, if it has any.
    rarity: np.ndarray | None = None
    #: Rows of one unit depend on each other: they share a group, or a period.
    units: np.ndarray | None = None

    @property
    def is_weighted(self) -> bool:
        """Whether the user gave weights that differ."""
        if self.weights is None:
            return False
        given = self.weights if self.rarity is None else self.weights / self.rarity
        return not np.allclose(given, given[0], atol=0)

    @property
    def is_typical(self) -> np.ndarray:
        """Marks rows among which each class has its true share, for a scorer without weights."""
        is_kept = np.ones(len(self.y), bool)
        if self.rarity is not None:
            for code in np.unique(self.y):
                rows = np.flatnonzero(self.y == code)
                count = int(np.ceil(len(rows) * self.rarity[rows[0]] / self.rarity.max()))
                is_kept[np.random.default_rng(0).permutation(rows)[count:]] = False
        return is_kept

    @property
    def all_parts(self) -> np.ndarray:
        return np.arange(len(self.moments.masses))

    def counts(self, inside: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How many rows each row stands for: its weight, unless weights are under 1 on average."""
        if self.weights is None:
            return np.ones(len(self.y))[inside]
        return self.weights[inside] / min(1.0, self.weights.mean())


def gather(training: BlendRows, read: Reader, parts: np.ndarray) -> BlendEvidence:
    covered = np.flatnonzero(parts >= 0)
    weights = np.ones(len(parts)) if training.weights is None else training.weights
    moments = add_up(read, training.truth, covered, parts, weights)
    size = int(np.clip(_MOST_CELLS // moments.origin.size, _FEWEST_ROWS, _MOST_ROWS))
    rows, rarity = _sample(training, covered, size)
    predictions = np.concatenate([read(block) for block in blocks(rows, moments.origin.size)])
    kept = None if training.weights is None else weights[rows]
    if rarity is not None:
        kept = weights[rows] * rarity
    y = training.y[rows]
    return BlendEvidence(
        moments, training.classes, rows, predictions, y, parts[rows], kept, rarity=rarity
    )


def units_of(evidence: BlendEvidence, dependence: Dependence, usable: np.ndarray) -> np.ndarray:
    """What the folds keep whole: periods, groups or single rows. `usable` rows were learned."""
    rows, parts = evidence.rows, evidence.parts
    if dependence.times is not None:
        return time_blocks(dependence.times[rows], _PERIODS)
    if dependence.groups is not None:
        return pd.factorize(dependence.groups[rows])[0]
    # A splitter such as TimeSeriesSplit holds out runs of rows in turn, and never the first.
    follows_the_order = rows[0] > usable[0] and bool((np.diff(parts) >= 0).all())
    return parts if follows_the_order else np.arange(len(rows))


def _sample(
    training: BlendRows, rows: np.ndarray, size: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """About `size` rows. If rare classes keep more than their share, weights that undo it."""
    if len(rows) <= size:
        return rows, None
    rng = np.random.default_rng(training.seed)
    if training.classes is None:
        return np.sort(rng.choice(rows, size, replace=False)), None
    y = training.y[rows]
    counts = np.bincount(y)
    shares = np.ceil(counts * size / len(rows)).astype(int)
    taken = np.maximum(shares, np.minimum(counts, size // (10 * len(counts))))
    drawn = [rng.choice(rows[y == code], count, replace=False) for code, count in enumerate(taken)]
    sample = np.sort(np.concatenate(drawn))
    if np.array_equal(taken, shares):
        return sample, None
    return sample, (counts / np.maximum(taken, 1))[training.y[sample]]
