"""How large a vote the pages fit. The estimators themselves have no such limits."""

import math
from typing import Any

import numpy as np

from explorer.votes.families import FAMILIES

LIVE_ROWS = 4000
MAX_PAGE_CLASSES = 30
VOTE_BYTES = 64 * 2**20
"""What a fitted vote may take, so that it stays in an upload's cache beside its results."""

# For each class. A pair of voters is in 11 Gram matrices and at about five knots of the path; a
# voter has two outputs for each row, and 100 weights in each of 10 folds.
_PAIR_BYTES = 88 + 40
_ROW_BYTES = 16
_VOTER_BYTES = 8000


def voter_limit(n_rows: int, n_classes: int, voters: str = "knn", *, kept: bool = True) -> int:
    """The most voters that fit `VOTE_BYTES`, or twice that if only the vote's scores are kept.

    Trees get a lower limit, since they grow with the rows. The pages also stop at 600 voters.

    >>> for n_rows in (500, 2000, 3600):
    ...     print(n_rows, [min(600, voter_limit(n_rows, n_classes)) for n_classes in (2, 7, 30)])
    500 [600, 218, 83]
    2000 [584, 158, 48]
    3600 [511, 118, 32]
    """
    n_problems = n_classes if n_classes > 2 else 1
    square = n_problems * _PAIR_BYTES
    linear = n_problems * (_ROW_BYTES * n_rows + _VOTER_BYTES)
    linear += FAMILIES[voters].voter_bytes(n_rows, n_classes)
    budget = VOTE_BYTES if kept else 2 * VOTE_BYTES
    return max(1, int((math.sqrt(linear**2 + 4 * square * budget) - linear) / (2 * square)))


def papers_voters(n_rows: int, n_classes: int) -> int | str:
    """``n_voters`` for the paper's k = 1 … m − 1, as far as the limit allows."""
    limit = voter_limit(n_rows, n_classes, kept=False)
    return "all" if n_rows - 1 <= limit else limit


def within_limits(
    arguments: dict[str, Any], X: np.ndarray, n_classes: int
) -> tuple[dict[str, Any], tuple[str, ...]]:
    """A vote's keywords for the training rows ``X``, and a note if it gets fewer voters."""
    if n_classes > MAX_PAGE_CLASSES:
        raise ValueError(
            f"The target has {n_classes} classes, and a page takes {MAX_PAGE_CLASSES} at most. "
            "Merge some, choose another target, or use PMinCqClassifier from Python."
        )
    voters = arguments["voters"]
    limit = voter_limit(len(X), n_classes, voters)
    room = f"With {len(X):,} training rows and {n_classes} classes, a page has room for {limit:,}"
    if voters == "precomputed" and X.shape[1] > limit:
        raise ValueError(
            f"{room} voters, and the table has {X.shape[1]:,} columns of votes. Set some aside on "
            "the Data page, or use PMinCqClassifier from Python."
        )
    views = arguments.get("views")
    if isinstance(views, list) and len(views) > limit:
        raise ValueError(f"{room} voters, and you list {len(views)} views. Merge some of them.")
    if (count := FAMILIES[voters].count) is None:
        return arguments, ()
    n_varying = int(np.count_nonzero(np.ptp(X, axis=0)))
    wanted = count(arguments.get("n_voters"), _building_rows(arguments, len(X)), n_varying)
    if wanted <= limit:
        return arguments, ()
    note = f"{room} voters, not {wanted:,}. PMinCqClassifier in Python has no such limit."
    return {**arguments, "n_voters": limit}, (note,)


def _building_rows(arguments: dict[str, Any], n_rows: int) -> int:
    share = arguments.get("build_fraction", 1)
    return arguments.get("n_prototypes") or round(share * n_rows)
