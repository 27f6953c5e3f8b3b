"""Pages that take a notebook's table and estimator, and those whose model can be taken away."""

from typing import Any

from panel.viewable import Viewable
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from explorer.pages.computing.seal import without_seal
from explorer.pages.framework.live_page import LivePage
from explorer.pages.runtime.own_data import data_params
from explorer.pages.runtime.own_model import model_params
from explorer.pages.widgets.controls import folded


class TablePage(LivePage):
    """Takes a built-in dataset's name or the user's own table, after an estimator if there is one.

    Parameters
    ----------
    data : str, DataFrame, array, path or Dataset, optional
        A name from `list_datasets`, or anything that `read_table` reads.
    y : array-like, optional
        The target, where ``data`` holds only the features.
    target : str or int, optional
        The target's column in ``data``; guessed if not given.
    estimator : estimator or Pipeline, optional
        Your own, which may also come first: ``(estimator, X, y)``. A fitted one is shown as it is,
        on the rows that it learned from. An unfitted one is fitted on the page's training rows.
    test : (X, y), optional
        With an estimator, the test rows. All of ``data`` is then for training.
    **params
        Any of the page's settings. They are also attributes, and setting one moves the plots.
    """

    opening_params = staticmethod(model_params)
    """Turns an estimator and its rows into the page's parameters."""

    def __init__(
        self,
        *given: Any,
        target: str | int | None = None,
        estimator: BaseEstimator | None = None,
        test: Any = None,
        **params: Any,
    ) -> None:
        if given and hasattr(given[0], "get_params"):
            estimator = given[0]
            given = given[1:]
        by_keyword = {name: params.pop(name) for name in ("data", "y") if name in params}
        data, y = _data_and_target(*given, **by_keyword)
        if estimator is not None:
            data = params.pop("dataset", None) if data is None else data
            opening = self.opening_params(self.settings_type(), estimator, data, y, target, test)
            params = opening | params
        elif test is not None:
            raise ValueError("test= goes with an estimator. Without one, set test_fraction.")
        else:
            params |= data_params(data, y, target, self.task)
        super().__init__(**params)
        if self.opened:
            self.start = dict(self.opened.start)

    def reset(self) -> None:
        if self.opened:
            self.param.update(without_seal(self.at_start().values()))
        else:
            super().reset()


class ModelPage(TablePage):
    """A page that fits one model of ours, which predicts other files and can be saved."""

    @property
    def estimator(self) -> Pipeline:
        """A copy of the fitted pipeline on screen. It takes raw rows."""
        return self.fitted_pipeline()

    @property
    def model(self) -> BaseEstimator:
        """The last step of `estimator`."""
        return self.estimator[-1]

    def fitted_pipeline(self) -> Pipeline:
        raise NotImplementedError

    def extra_controls(self) -> list[Viewable]:
        def build() -> Viewable:
            from explorer.pages.widgets.predictions import Predictions

            return Predictions(self).view

        section = folded("Predict a second file", build)
        self.bind(lambda: section.param.update(visible=self.private))
        return [section]


def _data_and_target(data: Any = None, y: Any = None) -> tuple[Any, Any]:
    """Lets Python match the arguments, and complain of one that is given twice."""
    return data, y
