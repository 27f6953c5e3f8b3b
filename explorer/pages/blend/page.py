"""The Blend page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from explorer.blends.base import Blend
from explorer.blends.positive import find_positive
from explorer.inspection.measures import CLASS_SCORERS, NUMBER_SCORERS
from explorer.pages.blend import export as exports
from explorer.pages.blend.board.intervals import IntervalBoard
from explorer.pages.blend.board.main import BlendBoard, ImportanceBoard
from explorer.pages.blend.board.reasons import ReasonsBoard
from explorer.pages.blend.board.standings import standings_html
from explorer.pages.blend.board.threshold import ThresholdBoard
from explorer.pages.blend.compute.fit import fit_blend
from explorer.pages.blend.compute.importance import run_importance
from explorer.pages.blend.compute.intervals import run_intervals
from explorer.pages.blend.compute.reasons import run_reasons
from explorer.pages.blend.compute.threshold import run_threshold
from explorer.pages.blend.compute.weights import run_blend
from explorer.pages.blend.report.of_page import page_report
from explorer.pages.blend.settings import (
    OWN,
    BlendSettings,
    OwnModels,
)
from explorer.pages.computing.background import POOL
from explorer.pages.computing.preparation import load_table
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.model_page import ModelPage
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.runner import served_document
from explorer.pages.widgets.views import Shown, View
from explorer.patches.tabs import asking_tab
from explorer.plotting.parts.board import Board
from explorer.utils.progress import Progress, silent

_INTERVALS = View(run_intervals, IntervalBoard, exports.intervals_program, exports.intervals_tables)

_TAKEN_FROM_A_BLEND = [
    "voters",
    "scoring",
    "mu",
    "signs",
    "seed",
    "threshold",
    "tune_threshold",
    "coverage",
    "read_text",
]


class BlendExplorer(ModelPage, BlendSettings):
    """A blend, live, on a built-in dataset or your own table, for classes or numbers.

    Every setting is an attribute, and setting one moves the plots. `model` is the fitted blend.

    Parameters
    ----------
    data, y, target
        A dataset's name, or your table, as for `VoteExplorer`.
    voters : "auto", "simple", "precomputed" or list, default="auto"
        A list holds your own estimators, as `BlendClassifier` takes them. With "precomputed", the
        table's columns are out-of-fold predictions.
    scoring : str or scorer, default="auto"
    estimator : blend, optional
        It may also come first. The page starts at its settings, and fits a copy.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> voters = [("bayes", GaussianNB()), ("knn", KNeighborsClassifier())]
    >>> explorer = BlendExplorer("iris", voters=voters, scoring="accuracy")
    >>> explorer.tables()["weights"]["model"].tolist()
    ['bayes', 'knn']
    """

    settings_type = BlendSettings
    preview_html = staticmethod(standings_html)
    views = {
        "blend": View(run_blend, BlendBoard, exports.blend_program, exports.blend_tables),
        "mistakes": View(
            run_threshold, ThresholdBoard, exports.threshold_program, exports.threshold_tables
        ),
        "importance": View(
            run_importance, ImportanceBoard, exports.importance_program, exports.importance_tables
        ),
        "reasons": View(run_reasons, ReasonsBoard, exports.reasons_program, exports.reasons_tables),
    }

    def __init__(self, *given: Any, estimator: Any = None, **params: Any) -> None:
        if given and hasattr(given[0], "get_params"):
            estimator = given[0]
            given = given[1:]
        if estimator is not None:
            params = _settings_of(estimator) | params
        if params.get("scoring", "") is None:
            del params["scoring"]
        own = {
            n: params[n] for n in ("voters", "scoring") if not isinstance(params.get(n, ""), str)
        }
        if len(given) == 2 and isinstance(given[0], np.ndarray) and given[0].ndim == 3:
            given = _as_columns(*given), given[1]
        super().__init__(*given, **params | dict.fromkeys(own, OWN))
        if (label := getattr(estimator, "pos_label", None)) is not None:
            labels = np.unique(load_table(self).y)
            position = find_positive(label, None, labels, np.ones(len(labels)))
            self.param.update(positive_class=position)
        if hasattr(estimator, "weights_"):
            self.remark("This is a copy of your blend, fitted on the page's training rows.")
        if own:
            remarks = self.remarks
            self.upload = OwnModels(load_table(self), **own, has_table=self.private)
            self.remarks = remarks

    def fitted_pipeline(self) -> Pipeline:
        return fit_blend(self.current().settings).pipeline()

    def report(self) -> str:
        """One offline web page about the blend on screen. It holds no row of the table."""
        return page_report(self.current().settings, silent)

    @staticmethod
    def report_file(shown: Shown, progress: Progress) -> dict[str, str]:
        return {"report.html": page_report(shown.settings, progress)}

    def body(self) -> list[Any]:
        if served_document() is not None or asking_tab() is not None:
            POOL.warm_up()  # for the next table
        return super().body()

    def connect(self, board: Board) -> None:
        super().connect(board)
        if isinstance(board, ReasonsBoard):
            board.clicks.on(self._explain_row)

    def _explain_row(self, row: object) -> None:
        if type(row) is int and row in self.shown.result.rows.index:
            self.param.update(row=row)

    def view_of(self, settings: Settings) -> View:
        is_numeric = settings.view == "mistakes" and settings.is_numeric
        return _INTERVALS if is_numeric else super().view_of(settings)

    def in_force(self, shown: Shown) -> dict[str, Any]:
        unsuited = CLASS_SCORERS if shown.settings.is_numeric else NUMBER_SCORERS
        return {"scoring": "auto"} if shown.settings.scoring in unsuited else {}

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "positive_class":
            result = self.shown and self.shown.result
            classes = getattr(getattr(result, "scores", result), "classes", ())
            return {"Automatic": "auto"} | {label: at for at, label in enumerate(classes)}
        return super().choices(name)

    def in_words(self, name: str, settings: Settings | None = None) -> str:
        words = super().in_words(name, settings)
        return (CLASS_SCORERS | NUMBER_SCORERS).get(words, words) if name == "scoring" else words

    def extra_controls(self) -> list[Any]:
        tune = small_button("Tune μ again", lambda: self.param.update(mu="auto"))
        self.bind(lambda: tune.param.update(visible=self.offers("mu") and self.mu != "auto"))
        cut = small_button("Reset the threshold", lambda: self.param.update(threshold="auto"))
        self.bind(
            lambda: cut.param.update(visible=self.offers("threshold") and self.threshold != "auto")
        )
        return [tune, cut, *super().extra_controls()]


def _settings_of(blend: Any) -> dict[str, Any]:
    if not isinstance(blend, Blend):
        raise TypeError(
            f"Give a blend, or your models as voters=[...]; got {type(blend).__name__}."
        )
    given = blend.get_params(deep=False)
    usual = type(blend)().get_params(deep=False)
    given["signs"] = "positive" if given.pop("positive") else "any"
    given["seed"] = given.pop("random_state") or 0
    if given.get("threshold", "auto") is None:
        given |= {"threshold": "auto", "tune_threshold": False}
    names: list[str] = [name for name in _TAKEN_FROM_A_BLEND if name in given]
    if str(given["prior"]) == "learned":
        given["prior"] = "auto"
    if str(given["prior"]) in BlendSettings.param.prior.objects:
        names += ["prior"]
    for name in given.keys() - {*names, "n_jobs", "verbose", "pos_label"}:
        if repr(given[name]) != repr(usual[name]):
            raise ValueError(
                f"The page has no control for this blend's {name}. Leave it as it was."
            )
    return {name: given[name] for name in names}


def _as_columns(probabilities: np.ndarray, y: Any) -> pd.DataFrame:
    """From rows x models x classes."""
    n_rows, n_models, n_classes = probabilities.shape
    labels = np.unique(y)
    if n_classes != len(labels):
        raise ValueError(f"Each model has {n_classes} probabilities, and y {len(labels)} classes.")
    names = [f"model {k + 1}_{label}" for k in range(n_models) for label in labels]
    return pd.DataFrame(probabilities.reshape(n_rows, -1), columns=names)
