"""A blend's worst mistakes on the test rows, and why one row got its prediction."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explorer.base.tables import unchecked_rows
from explorer.blends.path import answer, model_outputs
from explorer.inspection.explanations import explain
from explorer.pages.blend.compute.fit import FittedBlend, fit_blend, training_rows
from explorer.pages.blend.compute.importance import MOST_COLUMNS
from explorer.pages.blend.settings import BlendSettings
from explorer.utils.progress import Progress, stage

_NO_TEST_ROWS = (
    "With no test rows to look at, these are the training rows, which the blend has seen."
)


@dataclass(frozen=True)
class ReasonsResult:
    """`rows` has `actual`, `predicted` and `miss` by the row's number, the worst first.

    A miss is the size of the error, or the probability that went to the wrong classes.
    """

    rows: pd.DataFrame
    has_classes: bool
    tested: bool
    chosen: int
    position: int  # of the chosen row among the test or training rows
    cells: dict[Any, Any]
    explained: pd.DataFrame
    arguments: dict[str, Any]
    decision: dict[str, Any]
    notes: tuple[str, ...]


def run_reasons(settings: BlendSettings, progress: Progress) -> ReasonsResult:
    fitted = fit_blend(settings, stage(progress, 0, 0.8))
    X = fitted.prepared.data.X
    if X.shape[1] > MOST_COLUMNS:
        raise ValueError(
            f"The page explains up to {MOST_COLUMNS} columns, and this table has {X.shape[1]:,}. "
            "Export the model, and pass it to explorer.inspection.explain."
        )
    in_order = _misses(fitted)
    rows = in_order.sort_values("miss", ascending=False, kind="stable")
    tested = not fitted.test.missing
    notes = list(fitted.notes) if tested else [*fitted.notes, _NO_TEST_ROWS]
    chosen = int(rows.index[0])
    if settings.row in rows.index:
        chosen = int(settings.row)
    elif settings.row != "worst":
        notes.append(f"Row {settings.row} is not among these rows, so the worst one is shown.")
    with unchecked_rows():
        explained = explain(fitted.model, X.iloc[[chosen]], progress=stage(progress, 0.8, 1))
    return ReasonsResult(
        rows=rows,
        has_classes=not settings.is_numeric,
        tested=tested,
        chosen=chosen,
        position=in_order.index.get_loc(chosen),
        cells=X.iloc[[chosen]].astype(object).iloc[0].to_dict(),
        explained=explained,
        arguments=fitted.arguments,
        decision=fitted.decision,
        notes=tuple(notes),
    )


def _misses(fitted: FittedBlend) -> pd.DataFrame:
    blend, prepared = fitted.model, fitted.prepared
    if fitted.test.missing:
        X, labels = training_rows(prepared)
        numbers = prepared.train
        y = blend._read_truth(labels)
        outputs = model_outputs(blend, X)
    else:
        numbers = prepared.test
        X, y = fitted.test.X, fitted.test.y
        outputs = fitted.test.outputs
        if hasattr(blend, "classes_"):
            numbers = numbers[pd.Index(blend.classes_).get_indexer(prepared.y_test) >= 0]
    answers, decided = blend._decided(answer(blend, outputs, X))
    if decided is None:
        columns = {"actual": y, "predicted": answers, "miss": np.abs(y - answers)}
    else:
        miss = 1 - answers[np.arange(len(y)), y]
        columns = {"actual": blend.classes_[y], "predicted": blend.classes_[decided], "miss": miss}
    return pd.DataFrame(columns, pd.Index(numbers, name="row"))
