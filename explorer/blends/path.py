"""A blend's answers at many μ, from one pass of its models over the rows."""

from typing import Any

import numpy as np


def model_outputs(blend: Any, X: Any, wanted: np.ndarray | None = None) -> np.ndarray:
    """Shape (rows, models, outputs). Fitted models that are not `wanted` give zeros."""
    table = blend._features(X)
    if wanted is None or blend.voters == "precomputed":
        return blend._models.outputs(table)
    return blend._models.outputs(table, wanted)


def answer(blend: Any, outputs: np.ndarray) -> np.ndarray:
    """The predictions, or the probabilities (rows x classes), for these `model_outputs`."""
    return blend._decided(blend._weighted(outputs))[0]


def merits_path(blend: Any, X: Any, mus: np.ndarray) -> np.ndarray:
    """The predictions at each μ, stacked along a first axis; out of fold if `X` is None.

    For classes they are the probabilities, shifted so that the predicted class has the highest.
    """
    blends = [blend.with_mu(mu) for mu in mus]
    if X is None:
        path = blend.out_of_fold_path(mus)
    else:
        outputs = model_outputs(blend, X)
        path = np.array([answer(each, outputs) for each in blends])
    if not hasattr(blend, "classes_"):
        return path
    return np.array([each._decision.merits(own) for each, own in zip(blends, path, strict=True)])
