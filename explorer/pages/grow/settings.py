"""The Grow page's settings."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import param

from explorer.pages.computing.data_settings import DataSettings, dataset_setting
from explorer.pages.computing.parameters import NumberOrWord, slider, use, view_setting

MOST_VOTERS = 300
USUAL = "auto"
"""In place of a value: scikit-learn's default for the method, or an opened ensemble's own."""
METHODS = {
    "Bagging": "bagging",
    "Random forest": "random_forest",
    "Extra trees": "extra_trees",
    "AdaBoost": "adaboost",
    "Gradient boosting": "gradient_boosting",
}
DEPTHS: dict[str, int | str] = {"1 (stumps)": 1, "2": 2, "3": 3, "5": 5, "8": 8, "No limit": "full"}
_MENUS: dict[str, dict[str, Any]] = {
    "max_depth": DEPTHS,
    "max_features": {"1": 1, "2": 2, "5": 5, "√ of their number": "sqrt", "All": "all"},
    "learning_rate": {"0.01": 0.01, "0.03": 0.03, "0.1": 0.1, "0.3": 0.3, "1": 1.0},
}


class CountOrWord(NumberOrWord):
    """A whole number from 1, or one of some ``words``."""

    __slots__ = ["words"]

    def __init__(self, default: str = USUAL, *, words: tuple[str, ...] = (), **params: Any) -> None:
        self.words = (USUAL, *words)
        super().__init__(default=default, **params)

    def parse(self, text: str) -> int | str:
        return int(text) if text.isdecimal() else text.lower()

    def _validate(self, value: Any) -> None:
        if not ((isinstance(value, Integral) and 1 <= int(value) <= 1000) or value in self.words):
            raise ValueError(f"give a whole number from 1 to 1000, or {' or '.join(self.words)}")


class Rate(NumberOrWord):
    def _validate(self, value: Any) -> None:
        if not ((isinstance(value, Real) and 0.001 <= float(value) <= 2) or value == USUAL):
            raise ValueError(f"give a learning rate from 0.001 to 2, or {USUAL}")


class GrowSettings(DataSettings):
    """A table, a way to make voters for it, and how many to make."""

    chosen_for = {"positive_class": {"dataset"}}

    view = view_setting(
        voters="One voter at a time",
        bias="Bias, variance and diversity",
        weigh="Weigh them again",
    )
    dataset = dataset_setting("moons")
    method = param.Selector(
        objects=METHODS,
        label="Method",
        doc="Bagging and forests average trees that are fitted apart; boosting fits each tree to "
        "mend those before it.",
        metadata=use(place=2),
    )
    max_depth = CountOrWord(
        words=("full",),
        label="Tree depth",
        doc="How many questions a tree may ask in a row; a stump asks one.",
        metadata=use(place=3),
    )
    max_features = CountOrWord(
        words=("sqrt", "all"),
        label="Features per split",
        doc="Each split chooses among this many features, drawn at random; fewer make the trees "
        "differ more.",
        metadata=use(place=3, when=lambda s: s.method not in ("bagging", "adaboost")),
    )
    learning_rate = Rate(
        USUAL,
        label="Learning rate",
        doc="Scales each voter's say; smaller steps need more voters.",
        metadata=use(place=3, when=lambda s: s.method in ("adaboost", "gradient_boosting")),
    )
    wrong_labels = param.Number(
        0.0,
        **slider(0, 0.4, step=0.05),
        label="Share of wrong labels",
        doc="These training rows get another class, or another row's number; test rows stay right.",
        metadata=use(place=4),
    )
    # An opened ensemble may have more voters than the page would fit.
    n_voters = param.Integer(
        40,
        bounds=(1, 100_000),
        label="Voters",
        doc="How many of the voters have joined the ensemble.",
        metadata=use(place=5),
    )
    most_voters = param.Integer(
        MOST_VOTERS,
        bounds=(1, MOST_VOTERS),
        label="Voters to fit",
        doc="Where the slider ends; fewer are quicker on a large table.",
        metadata=use(when=lambda s: s.view != "bias" and not s.opened),
    )
    n_refits = param.Integer(
        12,
        bounds=(2, 50),
        label="Samples",
        doc="How many training samples the ensemble is refitted on.",
        metadata=use(when=lambda s: s.view == "bias"),
    )
    refit_voters = param.Integer(
        40,
        bounds=(1, MOST_VOTERS),
        label="Voters in each refit",
        doc="Where the slider ends; the time grows with it.",
        metadata=use(when=lambda s: s.view == "bias"),
    )
    mu_share = param.Number(
        1.0,
        bounds=(1e-4, 1),
        step=0.05,
        label="μ, as a share of the ensemble's",
        doc="The mean margin that P-MinCq must keep; 1 shows the ensemble's own weights.",
        metadata=use(when=lambda s: s.view == "weigh"),
    )
    positive_class = param.Integer(
        0,
        bounds=(0, 29),
        label="Class against the rest",
        doc="P-MinCq weighs a vote between two sides; this class is one of them.",
        metadata=use(place=8, when=lambda s: s.view == "weigh"),
    )

    def relevant(self, name: str) -> bool:
        return name != "standardise" and super().relevant(name)  # trees ignore a feature's scale

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name not in _MENUS:
            return super().choices(name)
        usual = "Your ensemble's own" if self.opened else f"Usual: {self._usual(name)}"
        menu = {usual: USUAL, **_MENUS[name]}
        value = getattr(self, name)
        return menu if value in menu.values() else {**menu, f"{value:g}": value}

    def _usual(self, name: str) -> str:
        """Scikit-learn's default, in words."""
        has_classes = self.task_of(self.dataset) != "regression"
        if name == "learning_rate":
            return "1" if self.method == "adaboost" else "0.1"
        if name == "max_features":
            return (
                "√ of their number" if has_classes and self.method != "gradient_boosting" else "all"
            )
        if self.method == "adaboost" and has_classes:
            return "1 (stumps)"
        return "3" if self.method in ("adaboost", "gradient_boosting") else "no limit"
