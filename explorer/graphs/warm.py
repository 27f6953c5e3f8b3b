"""Compile, or load from the cache, every kernel that a graph or its rivals will need."""

import numpy as np

from explorer.graphs import FeatureGraphRegressor, TunedRBFSVR, leave_one_out


def warm_up() -> None:
    X = np.random.default_rng(0).uniform(size=(12, 3))
    y = X.sum(axis=1) ** 2
    graph = FeatureGraphRegressor("layered", group_size=2, C=1.0).fit(X, y)
    leave_one_out(graph, X, y, X, y, max_refits=1)
    TunedRBFSVR(C=1.0, gamma=1.0, cv=2).fit(X, y)
