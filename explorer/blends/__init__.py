"""One weight for each of any models, for classes or numbers, by the P-MinCq program."""

from explorer.blends.classifier import BlendClassifier
from explorer.blends.regressor import BlendRegressor

__all__ = ["BlendClassifier", "BlendRegressor"]
