"""One weight for each of any models, for classes or numbers, by the P-MinCq program."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.blends.classifier import BlendClassifier
    from explorer.blends.regressor import BlendRegressor

# Loaded on first use, so that a saved blend predicts without scikit-learn.
_HOMES = {"BlendClassifier": "blends.classifier", "BlendRegressor": "blends.regressor"}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
