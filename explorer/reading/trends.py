"""Whether a target moves with a date: by a trend, by seasons, or from day to day.

It does if the date explains 2% of the target's variance, and chance would do so less than once in
10,000 times. Folds follow a date that it moves with in any way. New rows' dates are checked only
under a trend, which a model cannot carry on.

scipy is imported only when a test is made, since the `predict` command does without it.
"""

import numpy as np
import pandas as pd

LEAST_SHARE = 0.02  # of the target's variance
_CHANCE = 1e-4
_FEWEST_ROWS = 24
_FEWEST_DATES = 4
_BLOCKS = 10


def has_trend(days: np.ndarray, y: np.ndarray, has_classes: bool) -> bool:
    """Whether the target, or the share of some class, rises or falls with these dates."""
    ranks = pd.Series(days).rank().to_numpy()
    if len(ranks) < 3 or np.ptp(ranks) == 0:
        return False
    shares = [np.mean(own * _standard(ranks)) ** 2 for own in _varying(signals_of(y, has_classes))]
    share = max(shares, default=0.0)
    return share > LEAST_SHARE and _is_beyond_chance(share, 1, len(ranks))


def share_by_time(ranks: np.ndarray, signals: np.ndarray) -> float:
    """The most of a signal's variance that time explains; 0 if chance could explain as much."""
    dates = np.unique(ranks, return_inverse=True)[1]
    if len(dates) < _FEWEST_ROWS or dates.max() + 1 < _FEWEST_DATES:
        return 0.0
    shares = [0.0]
    for standard in _varying(signals):
        shares += [_between_blocks(dates, standard), _from_date_to_date(dates, standard)]
    return max(shares)


def time_blocks(ranks: np.ndarray, n_blocks: int = _BLOCKS) -> np.ndarray:
    """Each row's block, of about equal ones in time order. Equal times share a block."""
    earlier = np.searchsorted(np.sort(ranks), ranks)
    return np.unique(earlier * n_blocks // len(ranks), return_inverse=True)[1]


def signals_of(y: np.ndarray, has_classes: bool) -> np.ndarray:
    """Rows x signals: a 0/1 column for the commonest classes, or ranks, which no outlier sways."""
    if not has_classes:
        return pd.Series(y).rank(pct=True).to_numpy()[:, None]
    codes = pd.factorize(y)[0]
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else 10]
    # The tests below would be too eager on a handful of rows.
    is_testable = np.minimum(counts[common], len(y) - counts[common]) >= 10
    return 1.0 * (codes[:, None] == common[is_testable])


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / values.std()


def _varying(signals: np.ndarray) -> list[np.ndarray]:
    return [_standard(signal) for signal in signals.T if signal.std() > 1e-9]


def _is_beyond_chance(share: float, n_terms: int, n_rows: int) -> bool:
    """The F test of a fit with this many terms beside the mean, which explains this `share`."""
    from scipy.special import fdtrc

    left = n_rows - n_terms - 1
    return bool(fdtrc(n_terms, left, share / n_terms / max((1 - share) / left, 1e-300)) < _CHANCE)


def _between_blocks(dates: np.ndarray, standard: np.ndarray) -> float:
    """An analysis of variance, which finds trends and shifts."""
    blocks = time_blocks(dates, int(np.clip(len(dates) // 10, 3, _BLOCKS)))
    n_rows = len(blocks)
    n_blocks = blocks.max() + 1
    if n_blocks < 2:
        return 0.0
    share = np.sum(np.bincount(blocks, standard) ** 2 / np.bincount(blocks)) / n_rows
    is_real = _is_beyond_chance(share, n_blocks - 1, n_rows)
    return float(share - (n_blocks - 1) / n_rows) if is_real else 0.0


def _from_date_to_date(dates: np.ndarray, standard: np.ndarray) -> float:
    """The correlation between rows of one date and of the next, which finds short cycles too."""
    from scipy.special import ndtr

    sums = np.bincount(dates, standard)
    counts = np.bincount(dates)
    products = sums[1:] * sums[:-1]
    n_pairs = counts[1:] @ counts[:-1]
    # With a rare class, a few lucky neighbours must not count for more than a few.
    spread = max(np.sqrt(n_pairs), np.linalg.norm(products) / 1.5)
    return float(products.sum() / n_pairs) if ndtr(-products.sum() / spread) < _CHANCE else 0.0
