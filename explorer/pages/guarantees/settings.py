"""The settings of the Guarantees page."""

from collections.abc import Mapping
from typing import Any

import param

from explorer.pages.computing.data_settings import ROWS, dataset_setting
from explorer.pages.computing.parameters import FOLDED, use, view_setting
from explorer.pages.computing.preparation import LIVE_ROWS
from explorer.pages.vote.settings import VoteSettings

WAYS = {
    "Hold some out": "holdout",
    "Weigh on separate rows": True,
    "Out of bag: hold none out": "out_of_bag",
    "No rows kept apart": False,
}


def _draws_samples(settings: Any) -> bool:
    return settings.view == "samples"


class GuaranteeSettings(VoteSettings):
    """A vote, how it spends its rows, and the confidence of its bounds."""

    places = {"n_prototypes": 4} | dict.fromkeys(
        ("mu", "prior", "alpha", "custom_prior", "family_prior", "grouping", "listed_views"), FOLDED
    )
    chosen_for = {**VoteSettings.chosen_for, "sample_size": ROWS, "gamma": {"dataset"}}

    view = view_setting(guarantees="The guarantee", samples="Many samples")
    dataset = dataset_setting("letterAB")
    voters = param.Selector(default="trees", objects=VoteSettings.param.voters.get_range())
    certified = param.Selector(
        default=True,
        objects=WAYS,
        label="How the rows are spent",
        doc="A guarantee needs rows that the voters did not learn from. The less those rows may "
        "choose, the tighter it is.",
        metadata=use(place=3),
    )
    build_fraction = param.Number(
        0.5,
        label="Share for building",
        doc="The other training rows are held out from the voters, and pay for the guarantee.",
        metadata=use(place=4, when=lambda s: s.holds_rows_out, keyword="build_fraction"),
    )
    quoted = param.Selector(
        objects={"The tightest": "tightest", "The best classic one": "classic"},
        label="Bound to quote",
        doc="The classic bounds are looser, and are about one class against the rest.",
        metadata=use(when=lambda s: isinstance(s.certified, bool)),
    )
    delta = param.Number(
        0.05,
        bounds=(1e-9, 0.5),
        step=0.01,
        label="Risk of failure δ",
        doc="A valid bound may be wrong on this share of the samples that could have been drawn.",
        metadata=use(place=6),
    )
    sample_size = param.Integer(
        0,
        bounds=(0, LIVE_ROWS),
        step=50,
        label="Training rows (0: all)",
        doc="Learn from a random part of the training rows, to see what more data buys.",
        metadata=use(place=6, when=lambda s: not _draws_samples(s)),
    )
    draws = param.Integer(
        50,
        bounds=(1, 300),
        step=10,
        label="Samples",
        doc="How many times to draw rows, fit a vote and bound its error.",
        metadata=use(place=6, when=_draws_samples),
    )
    draw_size = param.Integer(
        100,
        bounds=(20, 500),
        step=20,
        label="Rows in each sample",
        doc="They are drawn, with replacement, from the training rows.",
        metadata=use(place=6, when=_draws_samples),
    )
    criterion = param.Selector(
        default="bound",
        objects=VoteSettings.param.criterion.get_range(),
        metadata=use(when=lambda s: s.way != "holdout"),
    )
    gamma = param.Number(
        0,
        bounds=(0, 1000),
        step=0.01,
        label="Kernel γ (0: from the data)",
        doc="With γ fixed and the features unscaled, each kernel voter depends on one row only.",
        metadata=use(place=5, when=lambda s: s.voters == "rbf", keyword="gamma", meaning={0: None}),
    )

    @property
    def way(self) -> bool | str:
        """`certified`, as far as the voters allow."""
        is_impossible = self.certified == "out_of_bag" and self.voters != "trees"
        return "holdout" if is_impossible else self.certified

    @property
    def holds_rows_out(self) -> bool:
        return self.way in (True, "holdout")

    @property
    def is_classic(self) -> bool:
        return self.relevant("quoted") and self.quoted == "classic"

    @property
    def quotable(self) -> tuple[str, ...]:
        """The first of these bounds whose conditions do not fail is the guarantee."""
        return ("best", "theorem_3") if self.is_classic else ("tightest",)

    def relevant(self, name: str) -> bool:
        if name == "standardise" and self.way == "out_of_bag":
            return False  # Trees need no scaling, and it would show them every row.
        if name == "positive_class":
            return isinstance(self.certified, bool) and not _draws_samples(self)
        return super().relevant(name)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "certified" and self.voters != "trees" and self.certified != "out_of_bag":
            return {label: way for label, way in WAYS.items() if way != "out_of_bag"}
        return super().choices(name)

    def keywords(self) -> dict[str, Any]:
        return super().keywords() | {"certified": self.way}
