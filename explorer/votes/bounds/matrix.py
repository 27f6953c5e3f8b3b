"""The bounds of any weights on any matrix of votes."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from explorer.solver.path import check_labelled_votes
from explorer.solver.priors import make_prior
from explorer.votes.bounds.case import MatrixCase
from explorer.votes.bounds.formulas import check_delta
from explorer.votes.bounds.own import OwnBounds, named_bounds
from explorer.votes.bounds.results import Bound, case_bounds, larger_bounds, shaped
from explorer.votes.fixed import check_weights


def vote_bounds(
    H: ArrayLike,
    y: ArrayLike,
    weights: ArrayLike,
    prior: str | ArrayLike = "uniform",
    delta: float = 0.05,
    *,
    fresh: ArrayLike | None = None,
    own: OwnBounds = None,
) -> dict[str, Bound]:
    """Bound the risk of the vote sign(H·weights), with confidence 1 − `delta`.

    The result is that of `risk_bounds` for a vote with `certified=True`. A matrix does not show
    where it came from, so `holds` is at best None, and `reason` says what is left for you to know.

    Parameters
    ----------
    H : array-like of shape (n_rows, n_voters)
        Votes in [-1, 1], on rows that the voters never saw. Left-out and out-of-fold votes do not
        qualify. For "dirichlet", the voters must give only ±1 on new rows too, or also 0 if H does.
    y : array-like of shape (n_rows,)
        Labels, -1 or +1.
    weights : array-like of shape (n_voters,)
        Signed, and chosen in any way, even from these rows. If their sizes sum to more than 1 they
        are scaled down. They are never scaled up, and tiny ones give vacuous bounds.
    prior : array-like of shape (n_voters,), "uniform", "harmonic" or "1/k^α"
        It must be fixed before the rows are seen.
    fresh : array-like of bool, of shape (n_rows,), optional
        Where the table repeats rows, those that are no copies, such as a vote's `training_fresh_`.
        Each bound is then the larger of that from all rows and that from these.
    own : function, or list or dict of functions, optional
        Bounds of your own, as in `risk_bounds`.

    Notes
    -----
    The Dirichlet bound's prior backs each column as it is given, whereas a fitted vote first turns
    round the voters that are mostly wrong on its building rows. On such voters, as among stumps,
    "dirichlet" and "tightest" differ from those of `risk_bounds`. Both are valid.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> y = rng.choice([-1, 1], 2000)
    >>> H = y[:, None] * rng.choice([-1, 1], (2000, 9), p=[0.1, 0.9])
    >>> bound = vote_bounds(H, y, np.ones(9))["tandem"]
    >>> bool(bound.value < 0.15), bound.holds
    (True, None)
    """
    check_delta(delta)
    votes, signs = check_labelled_votes(H, y)
    if votes.min() >= 0:
        warnings.warn(
            "No vote in H is negative, and 0 means that a voter abstains. If H holds probabilities "
            "or predictions of 0 and 1, pass 2 * H - 1.",
            stacklevel=2,
        )
    n_rows, n_voters = votes.shape
    given = votes, signs, make_prior(prior, n_voters), check_weights(weights, (n_voters,))
    every_row = MatrixCase(*given, slice(None))
    functions = named_bounds(own)
    verdict = None, _unchecked(every_row, knows_copies=fresh is not None)
    found = case_bounds(every_row, delta, verdict, functions, is_whole_defined=True)
    if fresh is not None:
        mask = np.asarray(fresh)
        of_fresh = None
        if mask.dtype != bool or mask.shape != (n_rows,):
            raise ValueError(f"fresh must hold True or False for each of the {n_rows} rows of H.")
        if mask.any():
            fresh_case = MatrixCase(*given, mask)
            of_fresh = case_bounds(fresh_case, delta, verdict, functions, is_whole_defined=True)
        found = larger_bounds(found, of_fresh, int(mask.sum()))
    return {key: shaped(bound, ()) for key, bound in found.items()}


def _unchecked(case: MatrixCase, knows_copies: bool) -> str:
    reason = (
        "It holds if the rows are independent draws from one distribution, and neither the voters "
        "nor the prior owe anything to them: left-out and out-of-fold votes do not qualify."
    )
    if not knows_copies:
        reason += " H cannot show which rows are copies: if any are, mark the others with fresh."
    if case.pieces:
        outputs = "−1 or +1" if case.pieces == 1 else "−1, 0 or +1"
        reason += f" The Dirichlet bound also needs every vote on a new row to be {outputs}."
    return reason
