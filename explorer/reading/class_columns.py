"""Columns of predictions that are named after classes, such as "lgbm_setosa"."""

import numpy as np

_SEPARATORS = "_:.-= "
_SUM_TOLERANCE = 0.02  # Files often keep two decimals.


def class_suffix(header: str, labels: list[str]) -> tuple[str, int] | None:
    """From "lgbm_setosa" to "lgbm" and that class's position. The longest label that fits wins."""
    for position in sorted(range(len(labels)), key=lambda i: -len(labels[i])):
        stem = header[: len(header) - len(labels[position])]
        ending = header[len(stem) :]
        is_apart = (
            not stem or stem[-1] in _SEPARATORS or (stem[-1].isalpha() and ending.isdecimal())
        )
        if is_apart and ending.casefold() == labels[position].casefold():
            return stem.rstrip(_SEPARATORS), position
    return None


def class_texts(classes: np.ndarray) -> list[str]:
    """As they are written in a header, where the class 1.0 is 1."""
    return [
        str(int(label) if isinstance(label, float) and label.is_integer() else label)
        for label in classes.tolist()
    ]


def sum_tolerance(classes: np.ndarray) -> float:
    return _SUM_TOLERANCE * np.sqrt(len(classes) / 2)
