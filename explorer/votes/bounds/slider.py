"""A vote's hold-out bound, for every μ at once.

The building rows fix the tuned μ, the stops of `mu_grid_` and the gaps between them. Half of δ goes
to the first, and a quarter is spread over each of the others. In a gap, a row counts as an error if
the vote gets it wrong anywhere in the gap, so one count covers all of its values of μ.

A vote with no μ has one count, which gets all of δ.
"""

from typing import Any

import numpy as np

from explorer.solver.program import Program, check_margins
from explorer.votes.bounds.case import VoteCase
from explorer.votes.bounds.formulas import Terms, binomial_upper
from explorer.votes.tuning import USUAL_FRACTION, vote_scores

_TIE = 1e-9
_FLOATS = 2.0**63  # How many values μ can take at all.


def holdout_terms(case: VoteCase, delta: float) -> Terms:
    errors, shares = case.once(_errors_and_shares)
    rows = len(case.vote.held_out_rows_[case.counted_held_out])
    value = binomial_upper(errors, rows, delta * shares)
    return {"errors": errors, "rows": rows, "spent": delta * shares, "value": value}


def _errors_and_shares(case: VoteCase) -> tuple[np.ndarray, np.ndarray]:
    """At each μ, the errors that count and the share of δ."""
    vote = case.vote
    mus = check_margins(case.mus, case.vote.mu_max_)
    ties = _TIE * np.abs(vote._record.held_outputs).max(axis=(0, 2))
    if not vote._has_mu:
        weights = vote._weighing.weights(mus[:1], scaled=True)
        scores = vote_scores(vote._record.held_outputs, weights)[:, 0]
        errors = _count_errors(case, [np.array([score, score]) for score in scores], ties)
        return np.full(len(mus), errors), np.ones(len(mus))
    grid = vote.mu_grid_
    gaps = np.searchsorted(grid, mus * (1 - 1e-12))
    is_stop = np.isclose(mus, grid[gaps], rtol=1e-12, atol=0)
    is_tuned = np.isclose(mus, _tuned_mu(vote), rtol=1e-12, atol=0)
    shares = np.where(is_tuned, 1 / 2, 1 / (4 * len(grid)))

    spans = [(mu, mu) for mu in mus]
    for at in np.flatnonzero(~(is_stop | is_tuned)):
        if all(len(path.knots) for path in case.paths):
            spans[at] = (grid[gaps[at] - 1] if gaps[at] else 0.0, grid[gaps[at]])
        else:  # CVXPY's weights follow no known path.
            shares[at] = 1 / (4 * _FLOATS)
    problems = list(zip(case.paths, vote._record.held_outputs, strict=True))
    counts = {}
    for span in set(spans):
        ranges = [_score_range(path, outputs, *span) for path, outputs in problems]
        counts[span] = _count_errors(case, ranges, ties)
    return np.array([counts[span] for span in spans]), shares


def _tuned_mu(vote: Any) -> float:
    """The μ of "auto". Only one can have this share, whichever the vote stands at now."""
    if vote.cv_curves_ is None and vote.criterion != "bound":
        return USUAL_FRACTION * vote.mu_max_
    return vote._choose_mu("auto")[0]


def _count_errors(case: VoteCase, ranges: list[np.ndarray], ties: np.ndarray) -> int:
    """The held-out rows that may be wrong or tied, from each problem's `_score_range`."""
    vote = case.vote
    codes = vote._training.codes[vote.held_out_rows_]
    if len(ranges) == 1:  # The first class scores 0.
        ranges.insert(0, np.zeros_like(ranges[0]))
    least, most = np.stack(ranges, axis=1)
    own = (codes, np.arange(len(codes)))
    most[own] = -np.inf
    is_wrong = least[own] - most.max(axis=0) <= ties
    return int(is_wrong[case.counted_held_out].sum())


def _score_range(path: Program, outputs: np.ndarray, low: float, high: float) -> np.ndarray:
    """Limits on each row's score over a span of μ: shape (2, n_rows).

    On the labels' scale the score is Hw/μ times μ²/m₂. Between knots the first factor is monotone,
    as w is linear in μ. The second is 1 less the C-bound, which only rises with μ.
    """
    knots = path.knots
    mus = np.array([low or high, *knots[(low < knots) & (knots < high)], high])
    weights = path.weights(mus) / mus[:, None]
    votes = weights @ outputs.T
    scales = 1 / path.moments(weights)[1]
    corners = np.multiply.outer([scales.min(), scales.max()], [votes.min(0), votes.max(0)])
    return np.array([corners.min(axis=(0, 1)), corners.max(axis=(0, 1))])
