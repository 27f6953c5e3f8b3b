"""The Data page's bars of the target, as a HoloViews object."""

import holoviews as hv
import numpy as np

from explorer.pages.data.compute.overview import Column
from explorer.plotting.parts.palette import BLUE
from explorer.plotting.sheet import Sheet
from explorer.utils.shortening import shorten, shorten_all


def target_plot(target: Column) -> hv.Overlay:
    counts, places = np.array(target.counts), np.arange(len(target.counts))
    title = f"Column to predict: {shorten(target.name)}"
    if target.kind == "class":
        sheet = Sheet("rows", "")
        sheet.boxes([0, -places - 0.4, counts, -places + 0.4], BLUE, count=counts)
        names = {-at: name for at, name in enumerate(shorten_all(target.values, 24))}
        return sheet.finish(title, yticks=names)
    sheet = Sheet(shorten(target.name), "rows")
    sheet.boxes([places + 0.03, 0, places + 0.97, counts], BLUE)
    return sheet.finish(title, xticks=dict(zip((0, len(counts)), target.values, strict=False)))
