"""Other people's estimators, used as scikit-learn's own ensembles use them."""

from explorer.base.foreign.classifiers import FittedClassifier, fit_classifier
from explorer.base.foreign.metadata import RequestsMetadata, fit_estimator, takes_weights
from explorer.base.foreign.nesting import (
    estimator_name,
    is_frozen,
    nested_estimators,
    tags_of,
    unwrap,
)

__all__ = [
    "FittedClassifier",
    "RequestsMetadata",
    "estimator_name",
    "fit_classifier",
    "fit_estimator",
    "is_frozen",
    "nested_estimators",
    "tags_of",
    "takes_weights",
    "unwrap",
]
