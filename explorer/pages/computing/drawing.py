"""Points drawn by hand, written compactly enough to travel in a link."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from explorer.datasets import Dataset

CLASSES = ("A", "B")
EXTENT = 3.0
"""The drawing board runs from -EXTENT to EXTENT on both axes."""
MAX_POINTS = 500
MAX_TEXT_LENGTH = 14 * MAX_POINTS

Point = tuple[float, float, str]

STARTER = (
    "-2_1.4_A~-1.3_2_A~-1.6_0.4_A~-0.7_1.1_A~-2.2_-0.6_A~-0.2_1.9_A~-1_-0.3_A~0.6_1.2_A~"
    "-1.7_-1.5_A~0.9_-0.9_A~2_-1.4_B~1.3_-2_B~1.6_-0.4_B~0.3_-1.3_B~2.2_0.6_B~-0.4_-2_B~"
    "0.8_0.1_B~1.7_1.6_B~-0.1_-0.4_B~-0.3_0.5_B"
)
"""What the board holds before anything is drawn, so that the page opens on a result."""


def write_points(points: Iterable[Point]) -> str:
    """Round to two decimals, on the board. An empty board is "-", as "" means the starter."""
    points = list(points)
    if len(points) > MAX_POINTS:
        raise ValueError(f"A drawing holds at most {MAX_POINTS} points. Erase some first.")

    def place(value: float) -> str:
        return f"{round(min(max(value, -EXTENT), EXTENT), 2):g}"

    return "~".join(f"{place(x)}_{place(y)}_{label}" for x, y, label in points) or "-"


def read_points(text: str) -> list[Point]:
    """The inverse of `write_points`."""
    if (count := text.count("~") + 1) > MAX_POINTS:
        raise ValueError(f"A drawing holds at most {MAX_POINTS} points, and this has {count:,}.")
    if text == "-":
        return []
    return [_read_point(entry) for entry in (text or STARTER).split("~")]


def _read_point(entry: str) -> Point:
    try:
        x, y, label = entry.split("_")
        if label in CLASSES and abs(float(x)) <= EXTENT and abs(float(y)) <= EXTENT:
            return float(x), float(y), label
    except ValueError:
        pass
    raise ValueError(
        f"{entry[:30]!r} is not a drawn point. Write x_y_A or x_y_B, x and y within ±{EXTENT:g}."
    )


def points_table(text: str) -> pd.DataFrame:
    return pd.DataFrame(read_points(text), columns=["x1", "x2", "class"])


def drawn_dataset(text: str) -> Dataset:
    table = points_table(text)
    for label in CLASSES:
        if (table["class"] == label).sum() < 2:
            raise ValueError(f"Draw at least two points of class {label} to fit a vote.")
    return Dataset(
        X=table[["x1", "x2"]], y=table["class"], task="classification", name="Your drawing"
    )


def to_board(standardised: np.ndarray, labels: np.ndarray) -> list[Point]:
    """Two standardised features and their classes, as points that leave room to add more."""
    rows = zip(standardised[:, :2].tolist(), labels.tolist(), strict=True)
    return [(x, y, label) for (x, y), label in rows][: MAX_POINTS - 100]
