"""The positive class: the one that F1, precision, recall and a threshold are about."""

import copy
from inspect import signature
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import brier_score_loss, d2_brier_score, get_scorer

from explorer.utils.checks import listed

_SAME_FOR_EITHER_CLASS = (brier_score_loss, d2_brier_score)
_LIKELIHOOD_RATIOS = ("positive_likelihood_ratio", "neg_negative_likelihood_ratio")


def find_positive(
    pos_label: Any, scoring: Any, classes: np.ndarray, counts: np.ndarray
) -> int | None:
    """Its position in `classes`. Of more than two, none is positive unless it is named."""
    labels = classes.tolist()
    own = _scorers_label(scoring)
    if pos_label is not None and own is not None and pos_label != own:
        raise ValueError(
            f"pos_label is {pos_label!r}, but the scorer's is {own!r}. Leave one of them out."
        )
    named = own if pos_label is None else pos_label
    if named is not None:
        if np.ndim(named) or named not in labels:
            raise ValueError(f"pos_label must be one of {listed(labels, 20)}; got {named!r}.")
        return labels.index(named)
    if len(labels) > 2:
        return None
    for position, label in enumerate(labels):
        if str(label).lower() in ("1", "1.0", "true"):
            return position
    return 0 if counts[0] < counts[1] else 1


def scores_one_class(scoring: Any) -> bool:
    """Whether the score depends on which class is the positive one."""
    if scoring in _LIKELIHOOD_RATIOS:
        return True
    scorer = get_scorer(scoring)
    arguments = _arguments(scorer)
    if "pos_label" not in arguments or scorer._score_func in _SAME_FOR_EITHER_CLASS:
        return False
    return scorer._response_method != "predict" or arguments.get("average", "binary") == "binary"


def with_pos_label(scorer: Any, label: Any) -> Any:
    """A copy of a scorer from `make_scorer`, which scores this class."""
    if "pos_label" not in _arguments(scorer):
        return scorer
    other = copy.copy(scorer)
    other._kwargs = scorer._kwargs | {"pos_label": label}
    return other


def cost(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    miss_cost: float,
    pos_label: Any = 1,
    sample_weight: ArrayLike | None = None,
) -> float:
    """The mean cost of a row, where a false alarm costs 1."""
    is_positive = np.asarray(y_true) == pos_label
    is_flagged = np.asarray(y_pred) == pos_label
    costs = np.where(is_positive, miss_cost, 1.0) * (is_positive != is_flagged)
    weights = None if sample_weight is None else np.asarray(sample_weight)
    return float(np.average(costs, weights=weights))


def _scorers_label(scoring: Any) -> Any:
    """The class that the user's scorer was told to score, if any. A default of 1 tells nothing."""
    if not callable(scoring) or not scores_one_class(scoring):
        return None
    label = _arguments(scoring).get("pos_label")
    return None if label == 1 and "pos_label" not in scoring._kwargs else label


def _arguments(scorer: Any) -> dict[str, Any]:
    """What a scorer from `make_scorer` passes to its metric, with the metric's defaults."""
    if not hasattr(scorer, "_score_func"):
        return {}
    parameters = signature(scorer._score_func).parameters.values()
    defaults = {p.name: None if p.default is p.empty else p.default for p in parameters}
    return defaults | scorer._kwargs
