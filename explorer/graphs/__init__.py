"""Feature graphs: trees of small regressors over groups of features."""

from explorer.graphs.bounds import generalisation_bounds
from explorer.graphs.estimator import FeatureGraphRegressor
from explorer.graphs.shallow import TunedLinearSVR, TunedRBFSVR, baselines
from explorer.graphs.stability import leave_one_out

__all__ = [
    "FeatureGraphRegressor",
    "TunedLinearSVR",
    "TunedRBFSVR",
    "baselines",
    "generalisation_bounds",
    "leave_one_out",
]
