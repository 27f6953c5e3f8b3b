"""A fitted model in, arrays out. Nothing here draws."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.inspection.explanations import explain
    from explorer.inspection.importances import importance

_HOMES = {
    "explain": "inspection.explanations",
    "importance": "inspection.importances",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
