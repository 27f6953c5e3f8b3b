"""Classes: checked, numbered, and turned into the signs of binary problems."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import assert_all_finite


def encode_labels(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    if y is None:
        raise ValueError("This classifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series) and y.dtype.kind in "biu" and not y.hasnans:
        y = y.to_numpy(getattr(y.dtype, "numpy_dtype", None))  # scikit-learn would give floats
    y = column_or_1d(y, warn=True)
    assert_all_finite(y, input_name="y")
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    require_two_classes(classes)
    return classes, codes


def require_two_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        found = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no rows"
        raise ValueError(f"The training set has {found}. Add rows of at least two classes.")


def problem_signs(codes: np.ndarray, n_classes: int) -> np.ndarray:
    """Labels ±1 of shape (n_problems, n_rows): one problem for two classes, else one per class."""
    positive = np.arange(n_classes) if n_classes > 2 else np.array([1])
    return np.where(codes == positive[:, None], 1.0, -1.0)


def winners(scores: np.ndarray) -> np.ndarray:
    """The class chosen by scores of shape (n_problems, ...). A tie goes to the first class."""
    return (scores[0] > 0).astype(np.intp) if len(scores) == 1 else scores.argmax(axis=0)
