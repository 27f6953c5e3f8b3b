"""Bounds on rows that repeat beyond chance.

No test tells copies from rows that are equal because their columns are correlated. If they are
independent draws, a bound from all the counting rows is true. If they are copies, one from the
fresh rows is: those that equal no building row, each counted once. The larger is true either way.
"""

import numpy as np

from explorer.datasets.dependence import Dependence
from explorer.datasets.twins import fresh_rows

#: Beyond this share of rows with a twin, a table is plainly made of copies.
MOSTLY_COPIES = 0.6
COPIES = (
    "Most rows have a copy, so they are not independent draws. Drop the copies, or use "
    "certified='holdout', which counts each once."
)


def is_mostly_copies(dependence: Dependence) -> bool:
    return dependence.twins is not None and dependence.twins.excess >= MOSTLY_COPIES


def fresh_among(dependence: Dependence, rows: np.ndarray, seen: np.ndarray) -> np.ndarray | None:
    """Which of `rows` are fresh, or None if no more rows repeat than chance explains."""
    return None if dependence.twins is None else fresh_rows(dependence.twins.codes, rows, seen)


def fresh_remark(n_fresh: int) -> str:
    return (
        f"Some rows repeat, so it is the larger of two bounds: from all of them, and from the "
        f"{n_fresh:,} that are no copies."
    )
