"""The step of a model that reads the rows first, and what it keeps of the file that it is from."""

from typing import Any

import pandas as pd

from explorer.base.tables import gate_of
from explorer.model_files.check import Check
from explorer.reading.raw import clean_names
from explorer.utils.keeping import ListsWhatToKeep


def first_step(model: Any) -> Any:
    if "steps" in getattr(model, "__dict__", ()):
        return first_step(next(step for _, step in model.steps if hasattr(step, "fit")))
    for name in ("best_estimator_", "preprocessor_"):
        if getattr(model, name, None) is not None:
            return first_step(getattr(model, name))
    gate = gate_of(model)
    if gate and gate.encoder and not (gate.passes_given or hasattr(model, "_reading_rules")):
        return gate.encoder
    return model


def as_fitted(model: object, rows: pd.DataFrame) -> pd.DataFrame:
    """With the columns' names as the model knows them, before the reader tidied them.

    A model that was fitted without names would warn of them, so it gets numbered columns.
    """
    names = getattr(first_step(model), "feature_names_in_", None)
    if names is None:
        return rows.set_axis(range(rows.shape[1]), axis=1)
    untidied = dict(zip(clean_names(list(names)), names, strict=True))
    return rows.rename(columns=untidied) if {*rows.columns} == {*untidied} else rows


def remember_file(model: object, rules: dict[str, Any] | None, check: Check | None) -> None:
    """A model that lacks its training rows needs its file's rules and rows to be saved again."""
    first = first_step(model)
    if _lacks_its_rows(first):
        first._from_file = {"rules": rules, "rows": check["rows"] if check else None}


def from_its_file(step: Any, key: str) -> Any:
    return vars(step).get("_from_file", {}).get(key) if _lacks_its_rows(step) else None


def _lacks_its_rows(step: Any) -> bool:
    return isinstance(step, ListsWhatToKeep) and any(map(step._lacks, ("_training", "_evidence")))
