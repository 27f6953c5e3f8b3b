"""Ranks and paired tests. Lower scores are better."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import stats

# Means of equal error counts can differ by rounding, and must still tie.
_DECIMALS = 9


@dataclass(frozen=True)
class PairedTest:
    """A method against a rival. A p-value is NaN where there are too few pairs to give one."""

    wins: int
    losses: int
    ties: int
    difference: float
    """The mean of the method's score minus the rival's."""
    t_test: float
    """Two-sided."""
    sign_test: float
    """One-sided, as in the P-MinCq paper: small when the method wins more often."""


def paired_test(scores: np.ndarray, rivals: np.ndarray, overlap: float = 0.0) -> PairedTest:
    """Compare paired scores.

    Where the pairs are splits of one table, pass its test rows over its training rows as
    ``overlap``: the t-test then has Nadeau and Bengio's correction for the shared rows.
    """
    gaps = np.round(np.asarray(scores, dtype=float) - rivals, _DECIMALS)
    wins = int((gaps < 0).sum())
    losses = int((gaps > 0).sum())
    return PairedTest(
        wins=wins,
        losses=losses,
        ties=len(gaps) - wins - losses,
        difference=float(gaps.mean()),
        t_test=_t_test(gaps, overlap),
        sign_test=sign_test(wins, losses) if len(gaps) > 1 else math.nan,
    )


def sign_test(wins: int, losses: int) -> float:
    """The chance of at least this many wins from a fair coin. Ties are left out."""
    return float(stats.binom.sf(wins - 1, wins + losses, 0.5))


def average_ranks(scores: np.ndarray) -> np.ndarray:
    """Each column's mean rank over the rows, from 1. Tied columns share their ranks."""
    return stats.rankdata(np.round(scores, _DECIMALS), axis=1).mean(axis=0)


@cache
def critical_difference(n_methods: int, n_datasets: int, level: float = 0.05) -> float:
    """Nemenyi's test: average ranks that are further apart than this differ significantly."""
    if min(n_methods, n_datasets) < 2:
        return math.nan
    quantile = stats.studentized_range.ppf(1 - level, n_methods, np.inf) / math.sqrt(2)
    return float(quantile * math.sqrt(n_methods * (n_methods + 1) / (6 * n_datasets)))


def _t_test(gaps: np.ndarray, overlap: float) -> float:
    n = len(gaps)
    if n < 2:
        return math.nan
    if np.ptp(gaps) == 0:
        return 1.0 if gaps[0] == 0 else math.nan
    standard_error = math.sqrt((1 / n + overlap) * gaps.var(ddof=1))
    return float(2 * stats.t.sf(abs(gaps.mean()) / standard_error, n - 1))
