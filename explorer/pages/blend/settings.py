"""The settings of the Blend page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any
from uuid import uuid4

import param
from sklearn.metrics import get_scorer, get_scorer_names

from explorer.inspection.measures import CLASS_SCORERS, NUMBER_SCORERS
from explorer.pages.computing.cache import ResultCache
from explorer.pages.computing.data_settings import (
    DRAWING,
    TABLE,
    UPLOAD,
    DataSettings,
    dataset_setting,
)
from explorer.pages.computing.parameters import NumberOrWord, use, view_setting
from explorer.pages.computing.settings import Upload

OWN = "own"


@dataclass(frozen=True, eq=False)
class OwnModels(Upload):
    """A notebook's own estimators or scorer, which no plain setting can hold."""

    voters: Any = None
    scoring: Any = None
    has_table: bool = True  # if not, ``data`` is the built-in table that the page opened on
    key: str = field(default_factory=lambda: uuid4().hex)


class BlendMargin(NumberOrWord):
    def _validate(self, value: Any) -> None:
        is_number = isinstance(value, Real) and 1e-12 <= float(value) < float("inf")
        if not (is_number or (isinstance(value, str) and value in ("auto", "max"))):
            raise ValueError("μ must be a positive number (at least 1e-12), auto or max")


class Threshold(NumberOrWord):
    def _validate(self, value: Any) -> None:
        if not ((isinstance(value, Real) and 0 <= float(value) <= 1) or value == "auto"):
            raise ValueError("give a number from 0 to 1, or auto")


class ClassPosition(NumberOrWord):
    def parse(self, text: str) -> float | str:
        return int(text) if text.isdecimal() else text.lower()

    def _validate(self, value: Any) -> None:
        if not ((isinstance(value, Integral) and 0 <= int(value) <= 999) or value == "auto"):
            raise ValueError("give a whole number from 0 to 999, or auto")


class RowNumber(NumberOrWord):
    def parse(self, text: str) -> float | str:
        return int(text) if text.isdecimal() else text.lower()

    def _validate(self, value: Any) -> None:
        if not ((isinstance(value, Integral) and 0 <= int(value) < 10**9) or value == "worst"):
            raise ValueError("give a row's number, counting from 0, or worst")


def scores_classes(scoring: str) -> bool:
    """Whether a scorer's name is that of one that scores `predict`."""
    return scoring in get_scorer_names() and get_scorer(scoring)._response_method == "predict"


class BlendSettings(DataSettings):
    """A table of either task, the models to blend, and the metric that chooses μ."""

    takes_text = True
    chosen_for = {
        "mu": {*TABLE, "voters"},
        "threshold": {"dataset", "positive_class"},
        "positive_class": {"dataset"},
        "row": {*TABLE},
    }

    dataset = dataset_setting("ionosphere")
    view = view_setting(
        blend="Weights and leaderboard",
        mistakes="Mistakes",
        importance="Importance",
        reasons="Explanations",
    )
    voters = param.Selector(
        objects={
            "The default pool": "auto",
            "Four textbook models": "simple",
            "The columns are predictions": "precomputed",
            "Your own models": OWN,
        },
        label="Models",
        doc="Each is fitted on five folds, and weighed on the rows that it did not see. An upload "
        "may instead hold out-of-fold predictions, a column for each model.",
        metadata=use(place=2),
    )
    scoring = param.Selector(
        objects=["auto", *CLASS_SCORERS | NUMBER_SCORERS | dict.fromkeys(get_scorer_names()), OWN],
        label="Metric",
        doc="It chooses μ and the threshold, ranks the leaderboard and measures importance.",
        metadata=use(place=3),
    )
    mu = BlendMargin(
        "auto",
        label="Margin μ",
        doc="A larger μ holds the weights closer to the prior: a number, auto (tuned) or max.",
        metadata=use(place=4),
    )
    prior = param.Selector(
        objects={"Larger for better models": "auto", "Uniform": "uniform"},
        label="Prior P",
        doc="It caps each model's weight.",
        metadata=use(place=5),
    )
    signs = param.Selector(
        objects={"Default": "auto", "Zero or above": "positive", "Either sign": "any"},
        label="Weights",
        doc="A negative weight can cancel another model's errors, but fits noise more easily. By "
        "default only a numeric target gets them.",
        metadata=use(place=6),
    )
    positive_class = ClassPosition(
        "auto",
        label="Class to find",
        doc="The class that the threshold, F1, precision and recall are about. Of two it is by "
        "default 1 or True, and else the rarer.",
        metadata=use(place=7, when=lambda s: not s.is_numeric),
    )
    threshold = Threshold(
        "auto",
        label="Threshold",
        doc="The class to find is predicted from this probability on, in downloads too: a number, "
        "or auto, which is tuned for a metric such as F1 and is otherwise 0.5.",
        metadata=use(place=8, when=lambda s: not s.is_numeric),
    )
    tune_threshold = param.Boolean(
        True,
        label="Tune the threshold",
        doc="If off, μ and the leaderboard go by the most probable class, and so does auto.",
        metadata=use(
            when=lambda s: not s.is_numeric and (s.scoring == OWN or scores_classes(s.scoring))
        ),
    )
    row = RowNumber(
        "worst",
        label="Row to explain",
        doc="A test row's place in the table, counting from 0; or worst, for the worst mistake.",
        metadata=use(place=9, when=lambda s: s.view == "reasons"),
    )
    read_text = param.Boolean(
        True,
        label="Read free text",
        doc="The default pool reads columns of sentences, such as comments. It never reads names.",
        metadata=use(when=lambda s: s.dataset == UPLOAD and s.voters == "auto"),
    )
    coverage = param.Number(
        0.9,
        bounds=(0.01, 0.999),
        label="Coverage",
        doc="The share of new targets that the intervals should hold, in downloads too.",
        metadata=use(when=lambda s: s.is_numeric),
    )

    @property
    def is_numeric(self) -> bool:
        return self.task_of(self.dataset) == "regression"

    @property
    def own(self) -> OwnModels | None:
        """The notebook's objects, if these settings call for any."""
        if OWN not in (self.voters, self.scoring):
            return None
        given = {name: getattr(self.upload, name, None) for name in ("voters", "scoring")}
        if any(value is None and getattr(self, name) == OWN for name, value in given.items()):
            raise ValueError(
                "Your own models and scorers cannot travel in a link. In a notebook, pass them to "
                "BlendExplorer as voters= and scoring=."
            )
        return self.upload

    @property
    def cache(self) -> ResultCache:
        is_own = OWN in (self.voters, self.scoring) and self.upload is not None
        return self.upload.cache if is_own else super().cache

    def relevant(self, name: str) -> bool:
        return name != "standardise" and super().relevant(name)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        left_out = {DRAWING} | ({OWN} if getattr(self.upload, name, None) is None else set())
        if self.dataset != UPLOAD:
            left_out.add("precomputed")
        if not getattr(self.upload, "has_table", True):
            left_out.add(UPLOAD)
        options = super().choices(name)
        if name == "scoring":
            # While a link waits for its file, only the metric tells the task.
            is_unknown = self.task_of(self.dataset) is None
            is_numeric = self.scoring in NUMBER_SCORERS if is_unknown else self.is_numeric
            (_, usual), *others = (NUMBER_SCORERS if is_numeric else CLASS_SCORERS).items()
            options = {usual: "auto", **{label: key for key, label in others}, "your own": OWN}
        elif name == "view":
            mistakes = "Residuals and intervals" if self.is_numeric else "Calibration and threshold"
            options = {mistakes if v == "mistakes" else k: v for k, v in (options or {}).items()}
        return options and {label: v for label, v in options.items() if v not in left_out}
