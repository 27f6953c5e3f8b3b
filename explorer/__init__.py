"""Weighted majority votes and feature graphs, as estimators and as live pages."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Loaded on first use, so that an estimator never pays for the dashboard.
_HOMES = {
    "list_datasets": "datasets",
    "load_dataset": "datasets",
    "read_table": "datasets",
    "margin_path": "votes",
    "MinCqClassifier": "votes",
    "PMinCqClassifier": "votes",
    "FeatureGraphRegressor": "graphs",
    "BlendClassifier": "blends",
    "BlendRegressor": "blends",
    "save_model": "model_files",
    "load_model": "model_files",
    "save_study": "pages.compare.saving",
    "Dashboard": "server.dashboard",
}
# Each page is also a widget. An import statement here would make every layer depend on `pages`.
_registry = import_module("explorer.pages.registry")
_WIDGETS = {class_name: page for page, class_name in _registry.PAGES.items()}
__all__ = [*_HOMES, *_WIDGETS]


def __getattr__(name: str) -> Any:
    if name in ("inspection", "plotting"):
        return import_module(f"explorer.{name}")
    if name in _WIDGETS:
        return _registry.page_class(_WIDGETS[name])
    if name not in _HOMES:
        raise AttributeError(f"module 'explorer' has no attribute {name!r}")
    return getattr(import_module(f"explorer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
