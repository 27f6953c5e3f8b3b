"""A blend's answers at many μ, from one pass of its models over the rows."""

from collections.abc import Iterator
from typing import Any

import numpy as np

_MUS_AT_ONCE = 16


def model_outputs(blend: Any, X: Any) -> np.ndarray:
    """Shape (rows, models, outputs)."""
    return blend._models.outputs(blend._features(X))


def answer(blend: Any, outputs: np.ndarray, X: Any) -> np.ndarray:
    """The predictions, or the probabilities (rows x classes), from the `model_outputs` for X."""
    return blend._combined(outputs, X)


def at_each_mu(blend: Any, mus: np.ndarray) -> Iterator[Any]:
    """What `with_mu` gives for each, but the folds' programs are solved once for many."""
    for start in range(0, len(mus), _MUS_AT_ONCE):
        some = mus[start : start + _MUS_AT_ONCE]
        path = blend._weighing.cross_validated(blend._fractions(some))
        for mu, sums in zip(some, path, strict=True):
            other = blend._changed(mu=mu)
            other._apply_mu(sums)
            yield other


def merits_path(blend: Any, X: Any, mus: np.ndarray) -> np.ndarray:
    """The predictions at each μ, stacked along a first axis; out of fold if `X` is None.

    For classes they are the probabilities, shifted so that the predicted class has the highest.
    """
    blends = list(at_each_mu(blend, mus))
    if X is None:
        path = blend.out_of_fold_path(mus)
    else:
        outputs = model_outputs(blend, X)
        path = np.array([answer(each, outputs, X) for each in blends])
    if not hasattr(blend, "classes_"):
        return path
    return np.array([each._decision.merits(own) for each, own in zip(blends, path, strict=True)])
