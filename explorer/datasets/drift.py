"""Find a date column that the target moves with, as `explorer.reading.trends` tests that.

A column of numbers is a date only under a name such as "date", so a year is none.
"""

import re

import numpy as np
import pandas as pd

from explorer.reading.trends import LEAST_SHARE, share_by_time, signals_of

# A birthday says how old someone is, and not when the row was recorded.
_BIRTH = re.compile(r"(?i)birth|(?<![a-z])(?:born|dob)(?![a-z])|geburt|naissance|nacimiento")
# Such as 20200131, Unix seconds or a spreadsheet's serial number. A "time" may be a duration.
_DATE = re.compile(
    r"(?i:(?<![a-z])(?:date|datetime|timestamp|datum)$|^date[\s_.])|[a-z]Date$|ed_at$"
)


def find_time(
    columns: pd.DataFrame, y: np.ndarray, has_classes: bool, groups: np.ndarray | None
) -> tuple[str, np.ndarray] | None:
    """The name of the date that explains most, and each row's rank in it: −1 without a date."""
    found = None
    most = LEAST_SHARE
    for position, (name, dtype) in enumerate(zip(map(str, columns), columns.dtypes, strict=True)):
        if not (dtype.kind == "M" or (dtype.kind in "iuf" and _DATE.search(name))):
            continue
        ranks = pd.factorize(columns.iloc[:, position], sort=True)[0]
        dated = np.flatnonzero(ranks >= 0)
        if _BIRTH.search(name) or len(dated) < len(y) / 2:
            continue
        own = None if groups is None else groups[dated]
        share = _share_explained(ranks[dated], signals_of(y[dated], has_classes), own)
        if share > most:
            found = (name, ranks)
            most = share
    return found


def has_one_early_class(ranks: np.ndarray, y: np.ndarray) -> bool:
    """Then earlier rows can teach nothing, as where each class was collected in its own period."""
    is_early = (ranks >= 0) & (ranks < np.quantile(ranks[ranks >= 0], 0.8))
    return len(pd.unique(y[is_early])) < 2


def _share_explained(ranks: np.ndarray, signals: np.ndarray, groups: np.ndarray | None) -> float:
    """A subject's rows are alike and often close in time, which must not pass for a trend."""
    if groups is None:
        return share_by_time(ranks, signals)
    shuffled = np.random.default_rng(0).permutation(len(groups))
    one_each = shuffled[np.unique(groups[shuffled], return_index=True)[1]]
    within = signals - pd.DataFrame(signals).groupby(groups).transform("mean").to_numpy()
    # Copies of a row would count as agreement between neighbours in time.
    distinct = ~pd.DataFrame({"group": groups, "time": ranks}).duplicated().to_numpy()
    part_within = within.var(axis=0).sum() / (signals.var(axis=0).sum() or 1.0)
    return max(
        share_by_time(ranks[one_each], signals[one_each]),
        share_by_time(ranks[distinct], within[distinct]) * part_within,
    )
