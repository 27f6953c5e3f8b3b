"""The check: a few rows with a model's answers to them, which it must give again once loaded."""

from typing import Any

import numpy as np

from explorer.base.tables import unchecked_rows

_METHODS = ("predict", "predict_proba", "decision_function")

Check = dict[str, Any]
"""Some "rows", and a model's "answers" to them by method."""


def difference(model: object, check: Check) -> str | None:
    """How the model's answers differ from the stored ones, if they do."""
    now = answers_of(model, check["rows"])
    for method, then in check["answers"].items():
        if method not in now or now[method].shape != then.shape:
            return f"{method} gives another shape"
        if then.dtype.kind != "f":
            if not np.array_equal(now[method], then):
                return f"{method} gives other classes"
        elif not np.allclose(now[method], then, 1e-9, 1e-5 * (np.ptp(then) or 1), equal_nan=True):
            return f"{method} is off by up to {np.abs(now[method] - then).max():.3g}"
    return None


def shortened(check: Check, n_rows: int) -> Check:
    answers = {method: answer[:n_rows] for method, answer in check["answers"].items()}
    return {"rows": check["rows"][:n_rows], "answers": answers}


def answers_of(model: object, rows: Any) -> dict[str, np.ndarray]:
    methods = [name for name in _METHODS if hasattr(model, name)] or ["transform"]
    with unchecked_rows():
        answers = {name: getattr(model, name)(rows) for name in methods}
    return {name: _dense(answer) for name, answer in answers.items()}


def _dense(answer: Any) -> np.ndarray:
    return np.asarray(answer.toarray() if hasattr(answer, "toarray") else answer)
