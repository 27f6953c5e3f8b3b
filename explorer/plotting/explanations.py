"""Why a model gave one row its prediction."""

from collections.abc import Hashable

import holoviews as hv
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from explorer.base.indexing import take_rows
from explorer.inspection.explanations import explain
from explorer.inspection.mixing import as_dense
from explorer.plotting.cards.explanation import ExplanationCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.reading.frames import is_frame, to_pandas


def plot_explanation(
    model: BaseEstimator,
    X: ArrayLike,
    row: int = 0,
    *,
    label: Hashable | None = None,
    background: ArrayLike | None = None,
) -> hv.Overlay:
    """One prediction as steps from the baseline, the column of largest effect first.

    `row` is a position in `X`. The other arguments are those of `inspection.explain`.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, load_dataset
    >>> data = load_dataset("diabetes")
    >>> plot = plot_explanation(FeatureGraphRegressor().fit(data.X, data.y), data.X, row=3)
    >>> len(plot.Effects.I)
    10
    """
    table = as_dense(X)
    if not -len(table) <= row < len(table):
        raise ValueError(f"row must be a position among the {len(table):,} rows of X; got {row}.")
    one = take_rows(table, np.array([row % len(table)]))
    cells = to_pandas(one).astype(object).iloc[0].to_dict() if is_frame(one) else {}
    card = ExplanationCard()
    card.show(explain(model, one, label=label, background=background), cells)
    naming = Naming("Effects", columns={"column": "column", "effect": "effect"})
    return to_overlay(card, names={card.bars: naming})
