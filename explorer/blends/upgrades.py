"""Blends from model files that were written before a blend had a threshold, ranges or text."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.blends.decision_rule import Decision

State = dict[str, Any]


def classifier_state(state: State) -> State:
    return {"read_text": False} | _with_decision(state)


def regressor_state(state: State) -> State:
    return {"read_text": False} | _with_least(state)


def _with_decision(state: State) -> State:
    """It predicted the most probable class, and a named scorer scored 1 or the second class."""
    if "_scoring_terms" in state or "classes_" not in state:
        return state
    from explorer.blends.positive import find_positive  # Later files open without scikit-learn.

    labels = state["classes_"].tolist()
    scoring = state["_scoring"]
    positive = None
    if len(labels) == 2:
        positive = find_positive(None, scoring, state["classes_"], counts=np.ones(2))
    label = None if positive is None else labels[positive]
    return state | {
        "pos_label": label,
        "pos_label_": label,
        "threshold": None,
        "threshold_": None if positive is None else 0.5,
        "_decision": Decision(),
        "_scoring_terms": {"positive": positive, "threshold": None, "least": -np.inf},
        "_scoring_notes": [],
    }


def _with_least(state: State) -> State:
    """Its lowest prediction followed from the scorer's name."""
    if "_scoring_terms" in state or "scoring_" not in state:
        return state
    least = -np.inf
    y = state["_evidence"].y
    if state["scoring_"].endswith(("squared_log_error", "_deviance")):
        least = max(y.min(), 1e-3 * y.mean())
    terms = {"positive": None, "threshold": None, "least": least}
    return state | {"_scoring_terms": terms, "_scoring_notes": []}


def with_range_columns(saved: pd.DataFrame) -> pd.DataFrame:
    """A copy of a saved leaderboard. If it is from before ranges, they and the ties are unknown."""
    board = saved.copy()
    if "low" not in board:
        for position, name in enumerate(("low", "high", "tied_with_best", "tied_with_blend"), 2):
            board.insert(position, name, np.nan)
    return board
