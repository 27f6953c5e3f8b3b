"""Predictions a few rows at a time, so that progress is reported and Cancel works."""

from collections.abc import Callable
from typing import Any

import numpy as np

from explorer.base.indexing import take_rows
from explorer.pages.computing.preparation import Prepared
from explorer.utils.progress import Progress

# Kernel voters compare each row with every training row. A comparison costs a step for each
# feature, and about 30 besides.
_BATCH_STEPS = 10**8
_KERNEL_STEPS = 30


def in_batches(
    predict: Callable[[Any], np.ndarray],
    X: Any,
    prepared: Prepared,
    progress: Progress,
    axis: int = 0,
) -> np.ndarray:
    """``predict(X)``, for a model fitted on ``prepared``. The answer has its rows on ``axis``."""
    n_train, n_features = prepared.X_train.shape
    size = max(50, _BATCH_STEPS // (n_train * (n_features + _KERNEL_STEPS)))
    parts = []
    for start in range(0, len(X), size):
        progress(start / len(X), "Predicting")
        parts.append(predict(take_rows(X, slice(start, start + size))))
    return np.concatenate(parts, axis)
