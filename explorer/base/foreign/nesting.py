"""Finding the estimators inside pipelines, searches and other wrappers."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, TargetTags, get_tags


def nested_estimators(estimator: Any) -> Iterator[Any]:
    """`estimator` and each one among its parameters at any depth, a search's candidates too."""
    if isinstance(estimator, list | tuple | dict):
        for value in estimator.values() if isinstance(estimator, dict) else estimator:
            yield from nested_estimators(value)
    elif hasattr(estimator, "get_params") and not isinstance(estimator, type):
        yield estimator
        yield from nested_estimators(estimator.get_params(deep=False))


def unfitted(value: Any) -> Any:
    """With a clone for each estimator in it. A frozen one is its own clone."""
    if type(value) in (list, tuple):
        return type(value)(map(unfitted, value))
    if isinstance(value, dict):
        return {key: unfitted(part) for key, part in value.items()}
    return clone(value) if hasattr(value, "get_params") and not isinstance(value, type) else value


def is_frozen(estimator: Any) -> bool:
    """Whether its predictions come, at any depth, from a model that was fitted elsewhere."""
    parts = nested_estimators(estimator)
    return any(isinstance(part, FrozenEstimator) and hasattr(part, "predict") for part in parts)


def deciding_chain(model: Any) -> list[Any]:
    """The fitted `model`, the one whose scores it passes on, and so on inwards."""
    if isinstance(model, FrozenEstimator):
        return [model, *deciding_chain(model.estimator)]
    if isinstance(model, Pipeline):
        return [model, *deciding_chain(model[-1])]
    for name in ("best_estimator_", "final_estimator_", "estimator_"):
        if hasattr(model, name):
            return [model, *deciding_chain(getattr(model, name))]
    return [model]


def unwrap(model: Any) -> tuple[list[Any], Any]:
    """Look inside pipelines, fitted searches and frozen models.

    Returns the steps that the rows pass first, and the model that they reach.
    """
    steps: list[Any] = []
    while True:
        if isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1] if hasattr(step, "transform")]
            model = model[-1]
        elif isinstance(model, FrozenEstimator):
            model = model.estimator
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return steps, model


def estimator_name(estimator: Any) -> str:
    """The name of its class, or of the one that it freezes or ends in."""
    return type(unwrap(estimator)[1]).__name__


def tags_of(estimator: Any) -> Tags:
    """Its scikit-learn tags, or the plainest ones if it declares none."""
    try:
        return get_tags(estimator)
    except (AttributeError, TypeError):  # The second is for a class in place of an instance.
        return Tags(estimator_type=None, target_tags=TargetTags(required=True))
