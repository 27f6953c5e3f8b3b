"""The preprocessor's numbers, with the columns that they came from.

In `make_pipeline(make_preprocessor(), vote)` the identifiers and dates are gone before the vote
makes its folds. It finds them here.
"""

from typing import Any

import numpy as np

from explorer.reading.typed import TypedColumns


class EncodedRows(np.ndarray):
    """A slice or a copy has no `source`, since its rows may be others."""

    source: TypedColumns | None = None

    def __array_wrap__(self, array: np.ndarray, *arguments: Any, **keywords: Any) -> Any:
        """Sums and products are plain numbers and arrays."""
        return np.asarray(array)[()]


def with_source(numbers: np.ndarray, source: TypedColumns) -> EncodedRows:
    rows = numbers.view(EncodedRows)
    rows.source = source
    return rows
