"""Repeats a public plot along μ."""

from collections.abc import Callable
from typing import TypeAlias

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike

OverlayOrSlider: TypeAlias = hv.Overlay | hv.HoloMap


def along_mu(
    mu: ArrayLike | None, mus: np.ndarray, draw: Callable[[int], hv.Overlay]
) -> OverlayOrSlider:
    """``draw`` the plot at a position in ``mus``: once, or under a slider if ``mu`` is a list."""
    if mu is None or not np.ndim(mu):
        return draw(0)
    overlays = {float(value): draw(at) for at, value in enumerate(mus)}
    return hv.HoloMap(overlays, kdims=[hv.Dimension("mu", label="μ")])
