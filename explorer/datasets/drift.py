"""Find a date column that the target moves with: by a trend, by seasons, or from day to day.

A date counts if it explains 2% of the target's variance, and chance would do so less than once in
10,000 times. A column of numbers is a date only under a name such as "date", so a year is none.
"""

import re

import numpy as np
import pandas as pd
from scipy.special import fdtrc, ndtr

# A birthday says how old someone is, and not when the row was recorded.
_BIRTH = re.compile(r"(?i)birth|(?<![a-z])(?:born|dob)(?![a-z])|geburt|naissance|nacimiento")
# Such as 20200131, Unix seconds or a spreadsheet's serial number. A "time" may be a duration.
_DATE = re.compile(
    r"(?i:(?<![a-z])(?:date|datetime|timestamp|datum)$|^date[\s_.])|[a-z]Date$|ed_at$"
)
_FEWEST_ROWS = 24
_FEWEST_DATES = 4
_BLOCKS = 10
_CHANCE = 1e-4
_LEAST_SHARE = 0.02  # of the target's variance


def find_time(
    columns: pd.DataFrame, y: np.ndarray, has_classes: bool, groups: np.ndarray | None
) -> tuple[str, np.ndarray] | None:
    """The name of the date that explains most, and each row's rank in it: −1 without a date."""
    found = None
    most = _LEAST_SHARE
    for position, (name, dtype) in enumerate(zip(map(str, columns), columns.dtypes, strict=True)):
        if not (dtype.kind == "M" or (dtype.kind in "iuf" and _DATE.search(name))):
            continue
        ranks = pd.factorize(columns.iloc[:, position], sort=True)[0]
        dated = np.flatnonzero(ranks >= 0)
        if _BIRTH.search(name) or len(dated) < len(y) / 2:
            continue
        own = None if groups is None else groups[dated]
        share = _share_explained(ranks[dated], _signals(y[dated], has_classes), own)
        if share > most:
            found = (name, ranks)
            most = share
    return found


def has_one_early_class(ranks: np.ndarray, y: np.ndarray) -> bool:
    """Then earlier rows can teach nothing, as where each class was collected in its own period."""
    is_early = (ranks >= 0) & (ranks < np.quantile(ranks[ranks >= 0], 0.8))
    return len(pd.unique(y[is_early])) < 2


def time_blocks(ranks: np.ndarray, n_blocks: int = _BLOCKS) -> np.ndarray:
    """Each row's block, of about equal ones in time order. Equal times share a block."""
    earlier = np.searchsorted(np.sort(ranks), ranks)
    return np.unique(earlier * n_blocks // len(ranks), return_inverse=True)[1]


def _signals(y: np.ndarray, has_classes: bool) -> np.ndarray:
    """Rows x signals: a 0/1 column for the commonest classes, or ranks, which no outlier sways."""
    if not has_classes:
        return pd.Series(y).rank(pct=True).to_numpy()[:, None]
    codes = pd.factorize(y)[0]
    counts = np.bincount(codes)
    common = np.argsort(-counts, kind="stable")[: 1 if len(counts) == 2 else 10]
    # The tests below would be too eager on a handful of rows.
    is_testable = np.minimum(counts[common], len(y) - counts[common]) >= 10
    return 1.0 * (codes[:, None] == common[is_testable])


def _share_explained(ranks: np.ndarray, signals: np.ndarray, groups: np.ndarray | None) -> float:
    """A subject's rows are alike and often close in time, which must not pass for a trend."""
    if groups is None:
        return _share_by_time(ranks, signals)
    shuffled = np.random.default_rng(0).permutation(len(groups))
    one_each = shuffled[np.unique(groups[shuffled], return_index=True)[1]]
    within = signals - pd.DataFrame(signals).groupby(groups).transform("mean").to_numpy()
    # Copies of a row would count as agreement between neighbours in time.
    distinct = ~pd.DataFrame({"group": groups, "time": ranks}).duplicated().to_numpy()
    part_within = within.var(axis=0).sum() / (signals.var(axis=0).sum() or 1.0)
    return max(
        _share_by_time(ranks[one_each], signals[one_each]),
        _share_by_time(ranks[distinct], within[distinct]) * part_within,
    )


def _share_by_time(ranks: np.ndarray, signals: np.ndarray) -> float:
    """The most of a signal's variance that time explains; 0 if chance could explain as much."""
    dates = np.unique(ranks, return_inverse=True)[1]
    if len(dates) < _FEWEST_ROWS or dates.max() + 1 < _FEWEST_DATES:
        return 0.0
    shares = [0.0]
    for signal in signals.T[signals.std(axis=0) > 1e-9]:
        standard = (signal - signal.mean()) / signal.std()
        shares += [_between_blocks(dates, standard), _from_date_to_date(dates, standard)]
    return max(shares)


def _between_blocks(dates: np.ndarray, standard: np.ndarray) -> float:
    """An analysis of variance, which finds trends and shifts."""
    blocks = time_blocks(dates, int(np.clip(len(dates) // 10, 3, _BLOCKS)))
    n_rows = len(blocks)
    n_blocks = blocks.max() + 1
    if n_blocks < 2:
        return 0.0
    share = np.sum(np.bincount(blocks, standard) ** 2 / np.bincount(blocks)) / n_rows
    ratio = share / (n_blocks - 1) / max((1 - share) / (n_rows - n_blocks), 1e-300)
    is_real = fdtrc(n_blocks - 1, n_rows - n_blocks, ratio) < _CHANCE
    return float(share - (n_blocks - 1) / n_rows) if is_real else 0.0


def _from_date_to_date(dates: np.ndarray, standard: np.ndarray) -> float:
    """The correlation between rows of one date and of the next, which finds short cycles too."""
    sums = np.bincount(dates, standard)
    counts = np.bincount(dates)
    products = sums[1:] * sums[:-1]
    n_pairs = counts[1:] @ counts[:-1]
    # With a rare class, a few lucky neighbours must not count for more than a few.
    spread = max(np.sqrt(n_pairs), np.linalg.norm(products) / 1.5)
    return float(products.sum() / n_pairs) if ndtr(-products.sum() / spread) < _CHANCE else 0.0
