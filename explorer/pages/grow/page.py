"""The Grow page."""

import copy
from collections.abc import Mapping
from functools import partial
from typing import Any

from panel.viewable import Viewable
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from explorer.pages.computing.data_settings import DRAWING
from explorer.pages.computing.preparation import prepare
from explorer.pages.framework.model_page import TablePage
from explorer.pages.grow import export as exports
from explorer.pages.grow.board.bias import BiasBoard
from explorer.pages.grow.board.voters import GrowthBoard
from explorer.pages.grow.board.weigh import WeighBoard
from explorer.pages.grow.compute.bias import run_bias
from explorer.pages.grow.compute.fit import fit_voters, recipe_of
from explorer.pages.grow.compute.voters import run_growth
from explorer.pages.grow.compute.weigh import run_weigh
from explorer.pages.grow.opening import ensemble_params
from explorer.pages.grow.settings import GrowSettings
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.views import View
from explorer.utils.progress import silent


class GrowExplorer(TablePage, GrowSettings):
    """Bagging, forests and boosting, live: ``GrowExplorer("moons", method="adaboost")``.

    It takes classes or numbers: a dataset's name, or ``GrowExplorer(df, target="outcome")``.
    To open a scikit-learn ensemble of your own, fitted or not, give it first:
    ``GrowExplorer(forest, X, y, test=(X_test, y_test))``. Every setting is an attribute.

    >>> from explorer import GrowExplorer
    >>> explorer = GrowExplorer("moons", method="adaboost", most_voters=20)
    >>> explorer.tables()["errors"]["voters"].tolist()[-3:]
    [18, 19, 20]
    """

    settings_type = GrowSettings
    opening_params = staticmethod(ensemble_params)
    views = {
        "voters": View(run_growth, GrowthBoard, exports.growth_program, exports.growth_tables),
        "bias": View(run_bias, BiasBoard, exports.bias_program, exports.bias_tables),
        "weigh": View(run_weigh, WeighBoard, exports.weigh_program, exports.weigh_tables),
    }

    @property
    def estimator(self) -> Pipeline:
        """A copy of the fitted pipeline, with all the slider's voters. It takes raw rows."""
        settings = self.current().settings.snapshot(view="voters")
        prepared = prepare(settings)
        fitted = fit_voters(settings, prepared, recipe_of(settings, prepared), silent)
        front = prepared.feed.front if prepared.feed else prepared.preprocessor
        return copy.deepcopy(Pipeline([("prepare", front), ("ensemble", fitted.value)]))

    @property
    def model(self) -> BaseEstimator:
        """The last step of `estimator`."""
        return self.estimator[-1]

    def offers(self, name: str) -> bool:
        return super().offers(name) and (name != "positive_class" or len(self._classes()) > 2)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "positive_class":
            return {label: at for at, label in enumerate(self._classes())}
        return super().choices(name)

    def extra_controls(self) -> list[Viewable]:
        if self.visitor.go_to is None:
            return []
        draw = partial(self.visitor.go_to, "vote", dataset=DRAWING, view="vote")
        button = small_button("Edit the points on the Vote page", draw)

        def update() -> None:
            button.visible = self.dataset == DRAWING and self.offers("dataset")

        self.bind(update)
        return [button]

    def _classes(self) -> tuple[str, ...]:
        return getattr(self.shown and self.shown.result, "classes", ())
