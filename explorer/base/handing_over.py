"""A table in a form that a user's model survives."""

from typing import Any

import pandas as pd

from explorer.reading.frames import is_frame, to_pandas


def safe_for(model: Any, X: Any) -> Any:
    """X as it was given, except that LightGBM gets a polars or Arrow frame as a pandas one.

    Given their text, categories or dates, it aborts the whole process. From pandas it takes
    categories, and refuses the others with an error.
    """
    is_arrow = is_frame(X) and not isinstance(X, pd.DataFrame)
    return to_pandas(X) if is_arrow and _reaches_lightgbm(model) else X


def _reaches_lightgbm(model: Any) -> bool:
    """Whether the model is LightGBM's, or may pass its input on to one that is."""
    if isinstance(model, list | tuple | dict):
        return any(map(_reaches_lightgbm, model.values() if isinstance(model, dict) else model))
    if isinstance(model, type) or not hasattr(model, "get_params"):
        return False
    if any(kind.__module__.startswith("lightgbm") for kind in type(model).__mro__):
        return True
    parameters = model.get_params(deep=False)
    if "steps" in parameters:  # Of a pipeline, only the first step gets the input.
        parameters = [step for _, step in parameters["steps"] if hasattr(step, "fit")][:1]
    return _reaches_lightgbm(parameters)
