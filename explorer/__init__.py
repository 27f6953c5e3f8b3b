"""Weighted majority votes and feature graphs, as estimators and as live pages."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that an estimator never pays for the dashboard.
_HOMES = {
    "list_datasets": "explorer.datasets",
    "load_dataset": "explorer.datasets",
    "read_table": "explorer.datasets",
    "margin_path": "explorer.votes",
    "MinCqClassifier": "explorer.votes",
    "PMinCqClassifier": "explorer.votes",
    "FeatureGraphRegressor": "explorer.graphs",
    "BlendClassifier": "explorer.blends",
    "BlendRegressor": "explorer.blends",
    "save_model": "explorer.model_files",
    "load_model": "explorer.model_files",
    "save_study": "explorer.pages.compare.saving",
    "Dashboard": "explorer.server.dashboard",
    "BlendExplorer": "explorer.pages.blend.page",
    "CompareExplorer": "explorer.pages.compare.page",
    "DataExplorer": "explorer.pages.data.page",
    "GraphExplorer": "explorer.pages.graph.page",
    "GuaranteesExplorer": "explorer.pages.guarantees.page",
    "LessonsExplorer": "explorer.teaching.lessons.page",
    "PriorExplorer": "explorer.pages.prior.page",
    "StabilityExplorer": "explorer.pages.stability.page",
    "VoteExplorer": "explorer.pages.vote.page",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("inspection", "plotting"):
        return import_module(f"explorer.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
