"""Settings in, plain results out: single experiments and the papers' protocols."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that importing one experiment never pays for the others.
_HOMES = {
    "error_floor": "majority",
    "four_features": "graph_theory",
    "majority_error": "majority",
    "run_study": "protocols.study",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *_HOMES])
