"""How an ensemble's errors change as voters join it."""

import holoviews as hv
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier

from explorer.inspection.growth_curves import LabelledRows, growth
from explorer.inspection.subject import Table
from explorer.plotting.cards.growth import CURVES, GrowthCard
from explorer.plotting.conversion import Naming, to_overlay


def plot_growth(
    model: BaseEstimator,
    X: Table = None,
    y: ArrayLike | None = None,
    *,
    train: LabelledRows | None = None,
) -> hv.Overlay:
    """The error against the number of voters. Nothing is refitted.

    Parameters
    ----------
    model : fitted forest, bagging or boosting from scikit-learn, or a Pipeline that ends in one
    X, y : test rows and their targets
    train : (X, y), optional
        The rows that it learned from, for the training and out-of-bag errors.

    Examples
    --------
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> from explorer import load_dataset
    >>> data = load_dataset("moons")
    >>> forest = RandomForestClassifier(30).fit(data.X[::2], data.y[::2])
    >>> len(plot_growth(forest, data.X[1::2], data.y[1::2]).Curve.Test.dframe())
    30
    """
    curves = growth(model, X, y, train=train)
    card = GrowthCard()
    card.show(curves, has_classes=is_classifier(model))
    names = {card.lines[name]: Naming(label=CURVES[name].label) for name in CURVES}
    return to_overlay(card, names=names, title="Error against the number of voters")
