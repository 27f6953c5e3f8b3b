"""A fitted model in, arrays out. Nothing here draws."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.inspection.decomposition import bias_variance
    from explorer.inspection.ensemble_votes import voters_of
    from explorer.inspection.explanations import explain
    from explorer.inspection.growth_curves import growth
    from explorer.inspection.importances import importance

_HOMES = {
    "bias_variance": "inspection.decomposition",
    "explain": "inspection.explanations",
    "growth": "inspection.growth_curves",
    "importance": "inspection.importances",
    "voters_of": "inspection.ensemble_votes",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
