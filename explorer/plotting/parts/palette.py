"""Colours for marks, on white and on the dark theme alike. Text needs more contrast: `as_ink`."""

from collections.abc import Sequence

import numpy as np

# Okabe and Ito's palette for colour-blind readers, with the blue lightened for dark backgrounds.
BLUE = "#1E88D2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PURPLE = "#CC79A7"
SKY = "#56B4E9"
OLIVE = "#A39B1F"
GREY = "#85898F"
CLEAR = "#00000000"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY, OLIVE, GREY)
MARKERS = ("circle", "triangle", "square", "diamond", "inverted_triangle", "star", "hex", "plus")
MARKER_SYMBOLS = ("●", "▲", "■", "◆", "▼", "★", "⬢", "✚")


def as_ink(colour: str) -> str:
    """CSS for text in a colour. Mixed with the text around it, it can be read in either theme."""
    # Chromium does not always mix anew when `currentColor` changes, so this takes Panel's variable.
    return f"color-mix(in srgb, {colour} 55%, var(--mdc-theme-on-background, CanvasText))"


def shades_of(values: np.ndarray, palette: Sequence[str], low: float, high: float) -> np.ndarray:
    """The colour of each value, on a scale that spreads the palette from ``low`` to ``high``."""
    steps = np.linspace(low, high, len(palette) + 1)[1:-1]
    return np.array(palette)[np.searchsorted(steps, values)]
