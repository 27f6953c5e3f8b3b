"""Feature graphs: trees of small regressors over groups of features."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.graphs.bounds import generalisation_bounds
    from explorer.graphs.estimator import FeatureGraphRegressor
    from explorer.graphs.shallow import TunedLinearSVR, TunedRBFSVR, baselines
    from explorer.graphs.stability import leave_one_out

# Loaded on first use, so that a saved blend's graph predicts without scikit-learn.
_HOMES = {
    "FeatureGraphRegressor": "graphs.estimator",
    "TunedLinearSVR": "graphs.shallow",
    "TunedRBFSVR": "graphs.shallow",
    "baselines": "graphs.shallow",
    "generalisation_bounds": "graphs.bounds",
    "leave_one_out": "graphs.stability",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
