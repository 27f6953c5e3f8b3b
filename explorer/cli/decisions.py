"""The flags of `blend` that turn probabilities into classes, and what it says of the result."""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np

from explorer.blends.predictors import ClassPredictor
from explorer.cli.options import Given, number_or_word
from explorer.datasets import Dataset
from explorer.utils.checks import listed


def decision_arguments(data: Dataset, given: Given) -> dict[str, Any]:
    """The blend's `scoring`, and its `pos_label` and `threshold` or its `coverage`."""
    from sklearn.metrics import make_scorer

    from explorer.blends.positive import cost

    arguments = {"scoring": given["scoring"]}
    coverage = given["coverage"]
    threshold = _threshold(given["threshold"])
    miss_cost = given["miss_cost"]
    if data.task == "regression":
        if given["pos_label"] is not None or threshold != "auto" or miss_cost is not None:
            raise ValueError(
                f"--pos-label, --threshold and --miss-cost are for classes, and {data.y.name} is "
                "read as a number. If it holds classes, add --task classification."
            )
        return arguments if coverage is None else arguments | {"coverage": coverage}
    if coverage is not None:
        raise ValueError(f"--coverage is for numbers, and {data.y.name} holds classes.")
    labels = np.unique(data.y).tolist()
    if given["pos_label"] is not None:
        arguments["pos_label"] = _label(given["pos_label"], labels)
    elif len(labels) > 2 and (miss_cost is not None or isinstance(threshold, float)):
        raise ValueError(
            f"There are {len(labels)} classes. Name the one to find with --pos-label: one of "
            f"{listed(labels, 20)}."
        )
    if miss_cost is not None:
        if given["scoring"]:
            raise ValueError("--miss-cost makes the cost the score, so leave --scoring out.")
        if not 0 < miss_cost < math.inf:
            raise ValueError(f"--miss-cost must be a positive number; got {miss_cost:g}.")
        arguments["scoring"] = make_scorer(cost, greater_is_better=False, miss_cost=miss_cost)
    return arguments | {"threshold": threshold}


def decision_sentence(model: object) -> str | None:
    """How a blend decides, unless it just takes the most probable class."""
    if not isinstance(model, ClassPredictor):
        return None
    if model._decision.gains is not None:
        return "It predicts the class that is best for the score, which may not be the likeliest."
    if model._decision.threshold is None:
        return None
    origin = ", a threshold tuned out of fold" if model.threshold == "auto" else ""
    return (
        f"It predicts {model.pos_label_!r} where that class's probability is at least "
        f"{model.threshold_:.4g}{origin}."
    )


def _threshold(text: str) -> float | str | None:
    value = number_or_word(text.lower())
    if value == "none":
        return None
    if value != "auto" and not (isinstance(value, float) and 0 <= value <= 1):
        raise ValueError(f"--threshold must be from 0 to 1, auto or none; got {text!r}.")
    return value


def _label(text: str, labels: list[Hashable]) -> Hashable:
    """The class that is written so. Failing that, `true` finds True, and `1` finds 1.0."""
    found = [label for label in labels if str(label) == text]
    if not found:
        wanted = number_or_word(text.strip().lower())
        found = [label for label in labels if number_or_word(str(label).lower()) == wanted]
    if len(found) != 1:
        raise ValueError(f"--pos-label must be one of {listed(labels, 20)}; got {text!r}.")
    return found[0]
