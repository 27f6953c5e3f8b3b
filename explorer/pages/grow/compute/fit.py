"""The scikit-learn ensemble that the settings describe, and the rows that it is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explorer.datasets import with_wrong_labels
from explorer.inspection.ensemble_rows import fit_ensemble
from explorer.inspection.ensembles import ADABOOST, BAGGING, FORESTS, GRADIENT
from explorer.inspection.subject import Table
from explorer.pages.computing.preparation import Prepared
from explorer.pages.computing.steps import Made
from explorer.pages.grow.settings import USUAL, GrowSettings
from explorer.utils.progress import Progress

KINDS = {
    "bagging": BAGGING,
    "random_forest": FORESTS[:2],
    "extra_trees": FORESTS[2:],
    "adaboost": ADABOOST,
    "gradient_boosting": GRADIENT,
}
"""For each method, its classifier and its regressor."""


@dataclass(frozen=True)
class EnsembleRecipe:
    """All that makes an unfitted ensemble: a method, and the arguments that change it.

    An opened ensemble takes the place of the method, and is used as it stands if it ``is_fitted``.
    """

    method: str
    changes: dict[str, Any]
    wrong_labels: float
    seed: int
    is_fitted: bool = False

    @property
    def key(self) -> tuple[Any, ...]:
        return self.method, self.changes, self.wrong_labels, self.seed, self.is_fitted

    def unfitted(self, prepared: Prepared) -> BaseEstimator:
        return clone(template(self.method, prepared)).set_params(**self.changes)

    def labels(self, y: np.ndarray, prepared: Prepared) -> np.ndarray:
        """The targets that the ensemble learns from."""
        return with_wrong_labels(y, self.wrong_labels, task=prepared.data.task, seed=self.seed)


def template(method: str, prepared: Prepared) -> BaseEstimator:
    """The opened ensemble, or the method with scikit-learn's defaults."""
    if prepared.feed:
        return prepared.feed.opened.steps[-1]
    classifier, regressor = KINDS[method]
    return with_named_tree(classifier() if prepared.data.task == "classification" else regressor())


def features(prepared: Prepared, part: str) -> Table:
    """The rows of "train" or "test", as the ensemble takes them."""
    return getattr(prepared.feed, part) if prepared.feed else getattr(prepared, f"X_{part}")


def tree_of(model: BaseEstimator) -> BaseEstimator | None:
    """What holds the settings of the voters' trees. None if the voters are no trees."""
    if not isinstance(model, BAGGING + ADABOOST):
        return model
    is_tree = isinstance(model.estimator, DecisionTreeClassifier | DecisionTreeRegressor)
    return model.estimator if is_tree else None


def depth_of(settings: GrowSettings, prepared: Prepared) -> int | str | None:
    """The depth in force: a number or "full". None if the voters are no trees."""
    tree = tree_of(template(settings.method, prepared))
    if tree is None:
        return None
    return (tree.max_depth or "full") if settings.max_depth == USUAL else settings.max_depth


def recipe_of(settings: GrowSettings, prepared: Prepared) -> EnsembleRecipe:
    """Only what differs from the template is a change, so that equal ensembles share one fit."""
    model = template(settings.method, prepared)
    changes: dict[str, Any] = {}
    if (tree := tree_of(model)) is not None:
        depth = depth_of(settings, prepared)
        if depth != (tree.max_depth or "full"):
            name = "max_depth" if tree is model else "estimator__max_depth"
            changes[name] = None if depth == "full" else depth
    if settings.relevant("max_features") and settings.max_features != USUAL:
        changes["max_features"] = _max_features(settings.max_features, prepared)
    if settings.relevant("learning_rate") and settings.learning_rate != USUAL:
        changes["learning_rate"] = float(settings.learning_rate)

    opened = settings.opened
    if settings.view == "bias":
        changes["n_estimators"] = settings.refit_voters
    elif not opened:
        changes["n_estimators"] = settings.most_voters
    elif opened.stays_fitted(changes) and not settings.wrong_labels:
        return EnsembleRecipe(settings.method, {}, 0.0, settings.seed, is_fitted=True)
    changes["random_state"] = settings.seed
    return EnsembleRecipe(settings.method, changes, settings.wrong_labels, settings.seed)


def fit_voters(
    settings: GrowSettings, prepared: Prepared, recipe: EnsembleRecipe, progress: Progress
) -> Made[BaseEstimator]:
    return settings.made(_fit, prepared.blind, recipe, progress=progress)


def _fit(prepared: Prepared, recipe: EnsembleRecipe, progress: Progress) -> BaseEstimator:
    if recipe.is_fitted:
        return template(recipe.method, prepared)
    labels = recipe.labels(prepared.y_train, prepared)
    if prepared.data.task == "classification" and len(np.unique(labels)) < 2:
        raise ValueError(
            "The training rows all have one label. Use more rows, or fewer wrong labels."
        )
    try:
        return fit_ensemble(
            recipe.unfitted(prepared), features(prepared, "train"), labels, progress
        )
    except ValueError as error:
        raise ValueError(f"Scikit-learn cannot fit this ensemble: {error}") from error


def with_named_tree(model: BaseEstimator) -> BaseEstimator:
    """Spell out the tree that bagging and AdaBoost use by default, so that its depth can be set."""
    if isinstance(model, BAGGING + ADABOOST) and model.estimator is None:
        return model.set_params(estimator=_usual_tree(model))
    return model


def _usual_tree(model: BaseEstimator) -> BaseEstimator:
    is_boosted = isinstance(model, ADABOOST)
    if is_classifier(model):
        return DecisionTreeClassifier(max_depth=1 if is_boosted else None)
    return DecisionTreeRegressor(max_depth=3 if is_boosted else None)


def _max_features(setting: int | str, prepared: Prepared) -> int | str | None:
    if isinstance(setting, str):
        return None if setting == "all" else setting
    return min(int(setting), features(prepared, "train").shape[1])
