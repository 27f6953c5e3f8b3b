"""HoloViews plots of fitted estimators, for Bokeh and for matplotlib. See docs/plots.md."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.plotting.explanations import plot_explanation
    from explorer.plotting.graphs import plot_graph, plot_training
    from explorer.plotting.growth import plot_growth
    from explorer.plotting.margins import plot_margins
    from explorer.plotting.stability import plot_stability
    from explorer.plotting.surface import plot_surface
    from explorer.plotting.theory import plot_bounds, plot_prior
    from explorer.plotting.weights import plot_margin_path, plot_weights

# Loaded on first use, so that pages, which draw with Bokeh alone, never import HoloViews.
_HOMES = {
    "plot_bounds": "plotting.theory",
    "plot_explanation": "plotting.explanations",
    "plot_graph": "plotting.graphs",
    "plot_growth": "plotting.growth",
    "plot_margin_path": "plotting.weights",
    "plot_margins": "plotting.margins",
    "plot_prior": "plotting.theory",
    "plot_stability": "plotting.stability",
    "plot_surface": "plotting.surface",
    "plot_training": "plotting.graphs",
    "plot_weights": "plotting.weights",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
