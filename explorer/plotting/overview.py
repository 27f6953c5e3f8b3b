"""The Data page's bars of the target, as a HoloViews object."""

from collections.abc import Sequence

import holoviews as hv
import numpy as np

from explorer.plotting.overlays import OverlayBuilder
from explorer.plotting.parts.palette import BLUE
from explorer.utils.shortening import shorten, shorten_all


def target_plot(name: str, kind: str, values: Sequence[str], counts: Sequence[int]) -> hv.Overlay:
    """``counts`` are the sizes of the classes in ``values``, or a histogram between two values."""
    places = np.arange(len(counts))
    title = f"Column to predict: {shorten(name)}"
    if kind == "class":
        overlay = OverlayBuilder("rows", "")
        overlay.boxes([0, -places - 0.4, counts, -places + 0.4], BLUE, columns={"count": counts})
        ticks = {-at: label for at, label in enumerate(shorten_all(values, 24))}
        return overlay.finish(title, yticks=ticks)
    overlay = OverlayBuilder(shorten(name), "rows")
    overlay.boxes([places + 0.03, 0, places + 0.97, counts], BLUE)
    return overlay.finish(title, xticks=dict(zip((0, len(counts)), values, strict=False)))
