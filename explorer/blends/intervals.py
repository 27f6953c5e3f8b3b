"""Conformal intervals from cross-validated errors, wider where the errors have been larger."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from explorer.base.rounding import to_three_digits
from explorer.utils.checks import is_between

_BAND_ROWS = 100
_MOST_BANDS = 10
_FEWEST_ROWS = 9  # for a finite interval of 90%


@dataclass(frozen=True, eq=False)
class Errors:
    """The usual error at some `levels` of the prediction, and each row's as a multiple of it."""

    levels: np.ndarray
    usual: np.ndarray
    multiples: np.ndarray  # rising
    counts: np.ndarray  # the weight of the rows up to each, where a row weighs 1 on average

    @classmethod
    def of(cls, predicted: np.ndarray, y: np.ndarray, weights: np.ndarray) -> Self:
        sizes = np.abs(y - predicted)
        n_bands = int(np.clip(len(y) // _BAND_ROWS, 1, _MOST_BANDS))
        edges = np.quantile(predicted, np.arange(1, n_bands) / n_bands)
        band = np.unique(np.searchsorted(edges, predicted), return_inverse=True)[1]
        levels, usual = (np.bincount(band, x) / np.bincount(band) for x in (predicted, sizes))
        usual += 0.1 * sizes.mean() or 1.0
        multiples = sizes / np.interp(predicted, levels, usual)
        order = np.argsort(multiples)
        multiples = to_three_digits(multiples, np.ceil)  # so that none gives a row's target away
        return cls(levels, usual, multiples[order], np.cumsum(weights[order] / weights.mean()))

    def around(self, predicted: np.ndarray, coverage: float) -> np.ndarray:
        if not is_between(coverage, 0, 1):
            raise ValueError(f"coverage must lie strictly between 0 and 1; got {coverage!r}.")
        n_rows = len(self.multiples)
        place = np.searchsorted(self.counts, coverage * (n_rows + 1) - 1e-9)
        if place == n_rows:
            warnings.warn(
                f"{n_rows:,} rows are too few for a coverage of {coverage:g}, so the intervals are "
                "infinite. Ask for less, or fit on more rows.",
                stacklevel=3,
            )
        multiple = np.append(self.multiples, np.inf)[place]
        half = multiple * np.interp(predicted, self.levels, self.usual)
        return np.column_stack([predicted - half, predicted + half])


def latest_coverage_note(
    predicted: np.ndarray, y: np.ndarray, weights: np.ndarray, is_latest: np.ndarray
) -> str | None:
    """How intervals from the earlier folds' errors fared on the latest fold."""
    earlier = ~is_latest
    if earlier.sum() < _FEWEST_ROWS:
        return None
    errors = Errors.of(predicted[earlier], y[earlier], weights[earlier])
    low, high = errors.around(predicted[is_latest], 0.9).T
    covered = np.average((low <= y[is_latest]) & (y[is_latest] <= high), weights=weights[is_latest])
    return (
        f"In time, no interval is sure. Those for 90% covered {covered:.0%} of the latest fold's "
        f"{is_latest.sum():,} rows, and rows further ahead may fare worse than any score says."
    )
