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


def answers_path(blend: Any, X: Any, mus: np.ndarray) -> np.ndarray:
    """The `answer` at each μ, stacked along a first axis."""
    outputs = model_outputs(blend, X)
    return np.array([answer(blend.with_mu(mu), outputs) for mu in mus])


def merits_path(blend: Any, X: Any, mus: np.ndarray) -> np.ndarray:
    """Like `answers_path`, but a row's highest number is for the class that `predict` gives."""
    if not hasattr(blend, "classes_"):
        return answers_path(blend, X, mus)
    outputs, blends = model_outputs(blend, X), [blend.with_mu(mu) for mu in mus]
    return np.array([each._decision.merits(answer(each, outputs)) for each in blends])
