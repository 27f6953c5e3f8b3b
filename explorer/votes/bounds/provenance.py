"""Whether a model can have learned from anything but the rows that it was given to learn from.

The verdict is True only if every part, at any depth, is of a kind known to start afresh when it is
cloned and to treat each row alone. Whatever is not recognised leaves the question open.
"""

import sys
from collections.abc import Iterator, Mapping
from numbers import Number
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from sklearn import model_selection
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_selector

from explorer.base.folds import PLAIN_SPLITTERS
from explorer.datasets.dependence import Dependence
from explorer.datasets.folding import IndependentRows

#: Whether conditions hold (None: it cannot be checked), and why.
Verdict = tuple[bool | None, str]

PROVEN: Verdict = (True, "")

_LIBRARIES = ("explorer", "sklearn", "xgboost", "lightgbm")
# Other library functions, such as `scale` or `cumsum`, would let rows see each other.
_SCORING_MODULES = ("sklearn.metrics", "sklearn.feature_selection")
_PLAIN = (type(None), type(pd.NA), str, Number, np.generic, np.dtype, range, slice, PurePath)
_RANDOM = (np.random.RandomState, np.random.Generator)
_LEARNED_SETTINGS = ("prefit", "vocabulary", "forcedsplits_filename", "forcedbins_filename")
_DEPENDENT_SPLITTERS = (
    model_selection.GroupKFold,
    model_selection.StratifiedGroupKFold,
    model_selection.GroupShuffleSplit,
    model_selection.LeaveOneGroupOut,
    model_selection.LeavePGroupsOut,
    model_selection.TimeSeriesSplit,
)
DEPENDENT_ROWS = "Rows that share a group, or follow each other in time, are not independent."


def audit(model: Any, sample_weight: Any, dependence: Dependence) -> Verdict:
    """Whether the rows are a plain sample, and all that `model` knows is what `fit` taught it.

    Call it in `fit`, and keep the verdict: parameters may be set again afterwards.
    """
    is_weighted = sample_weight is not None and np.ptp(np.asarray(sample_weight, float)) > 0
    if is_weighted or getattr(model, "class_weight", None) is not None:
        return False, "With class or sample weights the rows are not a plain sample."
    cv = getattr(model, "cv", None)
    if dependence.is_beyond_twins or isinstance(cv, _DEPENDENT_SPLITTERS):
        return False, DEPENDENT_ROWS
    if not isinstance(cv, Number | IndependentRows | None) and type(cv) not in PLAIN_SPLITTERS:
        return None, (
            "It holds if the folds that you gave stand for no groups or time order, and owe "
            "nothing to the certifying rows."
        )
    return origin(model)


def origin(part: Any) -> Verdict:
    """Whether a clone of `part` knows nothing until it is fitted."""
    doubt = next(_doubts(part, type(part).__name__), None)
    return PROVEN if doubt is None else (None, f"It holds if {doubt}.")


def weakest(*verdicts: Verdict) -> Verdict:
    """The first that fails, or else the first that cannot be checked, or else the last."""
    for holds in (False, None):
        for verdict in verdicts:
            if verdict[0] is holds:
                return verdict
    return verdicts[-1]


def _doubts(part: Any, name: str) -> Iterator[str]:
    """What would have to be true of each unrecognised piece of the parameter `name`."""
    if isinstance(part, str) and part in ("precomputed", "prefit"):
        yield f"what was computed elsewhere ({name}={part!r}) never saw the certifying rows"
    elif name in _LEARNED_SETTINGS and part is not None and part is not False:
        yield f"the given {name} owes nothing to the certifying rows"
    elif isinstance(part, _PLAIN + _RANDOM) or _is_known_helper(part):
        return
    elif isinstance(part, Mapping):
        for key, value in part.items():
            yield from _doubts(value, str(key).rpartition("__")[2])
    elif name == "views" or (name == "pooling_func" and part is np.mean):
        return
    elif _is_table_of_floats(part):
        yield f"the table of numbers given as {name} owes nothing to the certifying rows"
    elif isinstance(part, list | tuple | set | frozenset):
        for item in part:
            yield from _doubts(item, name)
    elif hasattr(part, "__array__") and np.ndim(part) == 1:
        if np.asarray(part).dtype == object:
            yield from _doubts(list(part), name)
    elif hasattr(part, "get_params") and not isinstance(part, type):
        yield from _estimator_doubts(part)
    else:
        label = getattr(part, "__name__", type(part).__name__)
        yield f"{label}, given as {name}, knows nothing of the certifying rows"


def _estimator_doubts(estimator: Any) -> Iterator[str]:
    kind = type(estimator)
    fresh_clone = BaseEstimator.__sklearn_clone__
    if not _comes_from(kind, _LIBRARIES):
        yield f"{kind.__name__}, whose code cannot be checked, learns only from what fit gives it"
    elif getattr(kind, "__sklearn_clone__", fresh_clone) is not fresh_clone:
        inner = type(getattr(estimator, "estimator", estimator)).__name__
        yield f"the ready-made {inner} never saw the certifying rows"
    elif getattr(estimator, "warm_start", False) and hasattr(estimator, "n_features_in_"):
        yield f"the warm start of {kind.__name__} never saw the certifying rows"
    else:
        yield from _doubts(estimator.get_params(deep=False), kind.__name__)


def _is_known_helper(part: Any) -> bool:
    """Splitters, column selectors, number types, scores, and distributions to search over."""
    if isinstance(part, type):
        return part in (bool, int, float, str, object) or issubclass(part, np.generic)
    if isinstance(part, np.ufunc):
        is_own = any(getattr(module, part.__name__, None) is part for module in (np, special))
        return is_own and part.signature is None
    scorer = getattr(part, "_score_func", part)
    return (
        type(part) in (*PLAIN_SPLITTERS, IndependentRows, make_column_selector)
        or _comes_from(scorer, _SCORING_MODULES)
        or _comes_from(part, ("explorer.votes.solvers",))
        or (hasattr(part, "rvs") and _comes_from(type(part), ("scipy.stats",)))
    )


def _comes_from(thing: Any, packages: tuple[str, ...]) -> bool:
    """Whether a class or function is the very one that a module of these packages defines."""
    module = getattr(thing, "__module__", None) or ""
    name = getattr(thing, "__name__", "")
    is_inside = any(f"{module}.".startswith(f"{package}.") for package in packages)
    return is_inside and getattr(sys.modules.get(module), name, None) is thing


def _is_table_of_floats(part: Any) -> bool:
    """Such as cluster centres or a covariance. A flat list of numbers counts as a setting."""
    if isinstance(part, list | tuple):
        rows = [row for row in part if isinstance(row, list | tuple | np.ndarray)]
        return 0 < len(rows) == len(part) and all(isinstance(x, float) for r in rows for x in r)
    return isinstance(part, np.ndarray) and part.ndim > 1
