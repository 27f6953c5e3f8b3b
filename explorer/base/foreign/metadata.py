"""Row weights and groups reach an estimator through its wrappers, with routing on or off."""

from contextlib import suppress
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import get_scorer
from sklearn.pipeline import Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from explorer.base.foreign.nesting import is_frozen, nested_estimators, tags_of
from explorer.base.handing_over import safe_for

WEIGHTS = "sample_weight"
GROUPS = "groups"


def fit_estimator(
    estimator: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
) -> Any:
    """A fitted clone, given whichever of the weights and groups it can use.

    Weights go to the model at the end of a pipeline, and groups to a search that splits by them.
    Under metadata routing, the estimator's own requests come first.
    """
    model = clone(estimator)
    X = safe_for(model, X)
    if sample_weight is not None and _would_break(model):
        sample_weight = None
    given = {WEIGHTS: sample_weight, GROUPS: groups}
    given = {key: value for key, value in given.items() if value is not None}
    if not given:
        model.fit(X, y)
        return model
    is_weighted = WEIGHTS in given
    routed = get_config()["enable_metadata_routing"] and (
        not is_weighted or WEIGHTS in _requested(model) or _declines_weights(model)
    )
    if not routed and is_weighted and not _keyword(model, WEIGHTS):
        routed = _request_weights(model)
    if routed:
        keywords = {key: key for key in _requested(model)}
    else:
        keywords = {key: keyword for key in given if (keyword := _keyword(model, key))}
    with config_context(enable_metadata_routing=routed):
        model.fit(X, y, **{keywords[key]: given[key] for key in given if key in keywords})
    return model


def takes_weights(estimator: Any) -> bool:
    """False if `fit_estimator` would have to fit some model in it without the row weights."""
    if _would_break(estimator):
        return False
    if not (_keyword(estimator, WEIGHTS) or _request_weights(clone(estimator))):
        return is_frozen(estimator)
    # Bagging and the like draw rows by their weights, whatever their members take.
    return has_fit_parameter(estimator, WEIGHTS) or all(
        has_fit_parameter(model, WEIGHTS) for model in _innermost(estimator)
    )


class RequestsMetadata:
    """Under metadata routing, asks for what its `cv` and its `voters` ask for, as a router does."""

    def get_metadata_routing(self) -> Any:
        """The estimator's requests. `set_fit_request` overrides them."""
        routing = super().get_metadata_routing()  # type: ignore[misc]
        parts = nested_estimators(getattr(self, "voters", None))
        wanted = {key for part in parts for key in _requested(part)}
        wanted |= _requested(getattr(self, "cv", None), "split")
        # Groups that are meant for an outer splitter pass by. Weights must not, unless told to.
        for key in wanted | {GROUPS}:
            if routing.fit.requests.get(key, False) is None:
                routing.fit.add_request(param=key, alias=key in wanted)
        return routing


def _keyword(estimator: Any, key: str) -> str | None:
    """The argument of `fit` that carries `key` when routing is off."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        inner = _keyword(last, key)
        return inner and f"{name}__{inner}"
    if _is_search(estimator) and key == GROUPS and _requested(estimator.cv, "split"):
        return key
    if _is_search(estimator):
        inner = _keyword(estimator.estimator, key)
        return None if inner == GROUPS else inner
    return key if has_fit_parameter(estimator, key) else None


def _is_search(estimator: Any) -> bool:
    return hasattr(estimator, "error_score") and hasattr(estimator, "estimator")


def _would_break(estimator: Any) -> bool:
    """Weights cannot follow rows that a step resamples, nor go to only some of the candidates."""
    if has_fit_parameter(estimator, WEIGHTS):
        return False
    return any(
        hasattr(part, "fit_resample")
        or (_is_search(part) and not all(has_fit_parameter(m, WEIGHTS) for m in _innermost(part)))
        for part in _changing(estimator)
    )


def _requested(consumer: Any, method: str = "fit") -> set[str]:
    try:
        return get_routing_for_object(consumer).consumes(method, [WEIGHTS, GROUPS])
    except NotImplementedError:  # AdaBoost and a few others do not route.
        return set()


def _request_weights(model: Any) -> bool:
    """Have each predictor in `model` ask for the weights. False if they would reach none.

    This is the only way into wrappers such as `OneVsRestClassifier`.
    """
    takers = [part for part in _predictors(model) if has_fit_parameter(part, WEIGHTS)]
    if not takers:
        return False
    with config_context(enable_metadata_routing=True):
        for part in _changing(model):
            if has_fit_parameter(part, WEIGHTS) and hasattr(part, "set_fit_request"):
                part.set_fit_request(sample_weight=any(part is taker for taker in takers))
            if hasattr(part, "set_score_request") and any(part is taker for taker in takers):
                part.set_score_request(sample_weight=True)
            scoring = getattr(part, "scoring", None)
            if isinstance(scoring, str) and hasattr(part, "cv"):
                part.scoring = get_scorer(scoring).set_score_request(sample_weight=True)
            elif scoring is not None and hasattr(part, "cv"):
                return False
        try:
            get_routing_for_object(model).route_params(caller="fit", params={WEIGHTS: 1})
        except (AttributeError, NotImplementedError, ValueError):
            return False
    return WEIGHTS in _requested(model)


def _declines_weights(model: Any) -> bool:
    """Whether some model in it could take the weights, but is set not to ask for them."""
    for part in _innermost(model):
        if has_fit_parameter(part, WEIGHTS) and WEIGHTS not in _requested(part):
            mapping = MethodMapping().add(caller="fit", callee="fit")
            router = MetadataRouter("vote").add(part=part, method_mapping=mapping)
            with suppress(UnsetMetadataPassedError, NotImplementedError):
                router.route_params(caller="fit", params={WEIGHTS: 1})
                return True
    return False


def _changing(estimator: Any) -> list[Any]:
    """The estimators in it that a fit changes. Frozen ones are the user's own objects."""
    parts = list(nested_estimators(estimator))
    frozen = nested_estimators([part for part in parts if isinstance(part, FrozenEstimator)])
    fixed = set(map(id, frozen))
    return [part for part in parts if id(part) not in fixed]


def _predictors(estimator: Any) -> list[Any]:
    kinds = ("classifier", "regressor")
    return [part for part in _changing(estimator) if tags_of(part).estimator_type in kinds]


def _innermost(estimator: Any) -> list[Any]:
    return [part for part in _predictors(estimator) if len(list(nested_estimators(part))) == 1]
