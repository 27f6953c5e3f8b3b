"""From a fitted model to a copy with only what predicting needs, for a default file."""

import copy
import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from explorer.base.foreign.nesting import unfitted
from explorer.model_files.names import Omitted
from explorer.model_files.walking import Rewrite, parts_of, rewriter
from explorer.utils.keeping import ListsWhatToKeep
from explorer.votes.solvers import RIVALS, solver_name

# Scikit-learn's forests keep these for each training row, and predict without them.
_ROW_BY_ROW = ("oob_decision_function_", "oob_prediction_", "_sample_weight")


def reduced(model: BaseEstimator) -> Any:
    """The model itself is left as it was."""
    return rewriter(_reduced)(model)


def _reduced(part: Any, reduce: Rewrite) -> Any:
    if isinstance(part, ListsWhatToKeep):
        return _with_listed_attributes(part, reduce)
    if not isinstance(part, BaseEstimator):
        return None
    state = vars(part)
    if not (_names_rows(state.get("cv")) or any(name in state for name in _ROW_BY_ROW)):
        return None
    other = copy.copy(part)
    other.__dict__ = _without_folds({k: v for k, v in state.items() if k not in _ROW_BY_ROW})
    return reduce(other)


def _with_listed_attributes(whole: ListsWhatToKeep, reduce: Rewrite) -> Any:
    kept = whole._kept_state()
    state = reduce(kept)
    if isinstance(whole, BaseEstimator):
        names = inspect.signature(type(whole)).parameters
        parameters = _without_folds({name: getattr(whole, name) for name in names})
        state = reduce(_without_idle_models(_without_own_solver(parameters), kept)) | state
    other = object.__new__(type(whole))
    missing = {*vars(whole), *vars(whole).get("_not_kept", ())} - {*state, "_not_kept"}
    vars(other).update(state, _not_kept=sorted(missing))
    return other


def _without_folds(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"cv": Omitted("cv")} if _names_rows(state.get("cv")) else state


def _without_own_solver(parameters: dict[str, Any]) -> dict[str, Any]:
    """It goes before levels are sealed, or those that it holds would count as known."""
    solver = parameters.get("solver")
    if not callable(solver) or solver in RIVALS.values():
        return parameters
    return parameters | {"solver": Omitted(solver_name(solver))}


def _names_rows(cv: Any) -> bool:
    """As a list of folds does, and a `PredefinedSplit`."""
    return any(isinstance(part, list | np.ndarray | pd.Series | pd.Index) for part in parts_of(cv))


def _without_idle_models(parameters: dict[str, Any], kept: dict[str, Any]) -> dict[str, Any]:
    """A model among the parameters may be fitted, although nothing predicts with it."""
    in_use = {id(part) for part in parts_of(kept) if isinstance(part, FrozenEstimator)}

    def omit(part: Any, _: Rewrite) -> Any:
        if not isinstance(part, FrozenEstimator):
            return None
        return part if id(part) in in_use else Omitted("A frozen model of weight 0")

    return rewriter(omit)(unfitted(parameters))
