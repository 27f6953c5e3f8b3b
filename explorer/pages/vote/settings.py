"""The settings of a weighted majority vote, for every page that fits one."""

import math
import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import param

from explorer.pages.computing.data_settings import ROWS, TABLE, UPLOAD, DataSettings
from explorer.pages.computing.parameters import NumberOrWord, Text, slider, use
from explorer.pages.prior.compute import SHAPES, PriorShape
from explorer.votes.families import FAMILIES

MAX_VOTERS = 600
TUNINGS = ("auto", "paper")
HISTOGRAM_METRICS = ("chi2", "intersection")
# A drawing stays the same table while its points are edited.
TABLE_AND_VOTERS = {*TABLE, "standardise", "balanced", "certified", "build_fraction"} - {"points"}
TABLE_AND_VOTERS |= {"voters", "n_voters", "output", "metric", "n_prototypes", "grouping"}
TABLE_AND_VOTERS |= {"listed_views", "gamma", "sample_size", "draw_size", "n_train"}


class Margin(NumberOrWord):
    """A positive number, or the name of a way to tune it."""

    def _validate(self, value: Any) -> None:
        is_number = isinstance(value, Real) and 1e-12 <= float(value) < math.inf
        if not (is_number or (isinstance(value, str) and value in TUNINGS)):
            raise ValueError("μ must be a positive number (at least 1e-12), auto or paper")


def _has_knn_voters(settings: Any) -> bool:
    return settings.voters == "knn"


class VoteSettings(DataSettings, PriorShape):
    """A dataset, the voters, their prior and the margin."""

    task = "classification"
    chosen_for = {"mu": TABLE_AND_VOTERS, "n_prototypes": ROWS, "positive_class": {"dataset"}}

    voters = param.Selector(
        objects={family.label: name for name, family in FAMILIES.items()},
        label="Voters",
        doc="The classifiers whose outputs are weighed.",
        metadata=use(place=2, keyword="voters"),
    )
    prior = param.Selector(
        objects={
            "Equal by family": "auto",
            **SHAPES,
            "Your mass for each family": "family",
            "Learned on held-out rows": "learned",
        },
    )
    family_prior = Text(
        max_length=1000,
        label="Mass of each family",
        doc='For example "SVM: 2, forest: 0", or "view 1: 3"; a family that is not named gets 1.',
        metadata=use(place=3, when=lambda s: s.prior == "family", lapses_with="prior"),
    )
    mu = Margin(
        "auto",
        label="Margin μ",
        doc="The mean training margin that the vote must reach: a number, auto (tuned on 100 "
        "values) or paper (on the paper's 14).",
        metadata=use(place=4),
    )
    criterion = param.Selector(
        objects={
            "Default": "auto",
            "Cross-validated error": "error",
            "Cross-validated C-bound": "c_bound",
            "PAC-Bayes bound": "bound",
            "Cautious: near 0.6 μ_max": "cautious",
        },
        label="Tune μ on",
        doc="By default the C-bound; the error for paper, the bound if certified, cautious for "
        "mixed voters and views.",
    )
    n_voters = param.Integer(
        0,
        bounds=(0, MAX_VOTERS),
        label="Most voters (0: default)",
        doc="k-NN stops at k = m/2 by default; ask for m or more to get the paper's k = 1 … m − 1.",
        metadata=use(
            when=lambda s: FAMILIES[s.voters].count is not None,
            keyword="n_voters",
            meaning={0: None},
        ),
    )
    output = param.Selector(
        objects={"Majority label": "sign", "Mean label": "mean"},
        label="A k-NN voter gives",
        doc="The mean label is smoother, but near k = m it leaks the label of the row left out.",
        metadata=use(when=_has_knn_voters, keyword="output", meaning={"sign": None}),
    )
    metric = param.Selector(
        objects={
            "Euclidean": "euclidean",
            "Manhattan": "manhattan",
            "Chebyshev": "chebyshev",
            "Cosine": "cosine",
            "χ² (histograms)": "chi2",
            "Intersection (histograms)": "intersection",
        },
        label="Distance",
        doc="How neighbours are found; the two for histograms take the features unscaled.",
        metadata=use(when=_has_knn_voters, keyword="metric", meaning={"euclidean": None}),
    )
    n_prototypes = param.Integer(
        0,
        bounds=(0, 2000),
        label="Prototypes (0: all rows)",
        doc="Look for neighbours among this many rows only; under m/2, Theorem 3 applies.",
        metadata=use(when=_has_knn_voters, keyword="n_prototypes", meaning={0: None}),
    )
    grouping = param.Selector(
        objects={
            "Correlated features": "correlated",
            "Decorrelated features": "decorrelated",
            "Columns in order": "identity",
            "At random": "random",
            "As I list them": "listed",
        },
        label="Views",
        doc="How the features are divided into about eight groups, each with one voter.",
        metadata=use(place=2, when=lambda s: s.voters == "views", keyword="views"),
    )
    listed_views = Text(
        max_length=4000,
        label="Features of each view",
        doc="One view on each line, with its features' names apart by commas.",
        metadata=use(
            place=2,
            when=lambda s: s.voters == "views" and s.grouping == "listed",
            lapses_with="grouping",
        ),
    )
    certified = param.Boolean(
        False,
        label="Certified",
        doc="Build the voters and weigh them on separate rows, so that the risk bounds hold.",
        metadata=use(keyword="certified", meaning={False: None}),
    )
    build_fraction = param.Number(
        0.5,
        **slider(0.1, 0.9, step=0.05),
        label="Share that builds the voters",
        doc="The other training rows weigh the voters, and are the m of the bounds.",
        metadata=use(when=lambda s: s.certified, keyword="build_fraction"),
    )
    balanced = param.Boolean(
        False,
        label="Balance the classes",
        doc="Weigh rows so that every class counts the same.",
        metadata=use(keyword="class_weight", meaning={True: "balanced", False: None}),
    )
    positive_class = param.Integer(
        0,
        bounds=(0, 29),
        label="Class against the rest",
        doc="With more than two classes there is one vote for each; this is the one that is drawn.",
        metadata=use(place=8),
    )

    @property
    def has_mu(self) -> bool:
        """False for an opened vote with its own solver, or with weights that were given to it."""
        return not (self.opened and "mu" in self.opened.without)

    def relevant(self, name: str) -> bool:
        if self.opened and name in self.opened.without:
            return False
        if name == "standardise":
            histograms = self.voters == "knn" and self.metric in HISTOGRAM_METRICS
            return self.voters != "precomputed" and not histograms
        return super().relevant(name)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        options = dict(super().choices(name) or {})
        if name == "view" and not self.has_mu:
            return {label: view for label, view in options.items() if view != "check"}
        if name == "voters" and self.dataset != UPLOAD:
            del options[FAMILIES["precomputed"].label]
        if name == "prior" and self.opened and "prior" in self.opened.own:
            return {"Your estimator's own": options.pop("Equal by family"), **options}
        if name == "prior" and self.voters == "knn" and self.relevant("voters"):
            # For k-NN voters the default prior is the harmonic one: offer it once, by that name.
            del options["Equal by family"], options["Your mass for each family"]
            options["1/k (harmonic)"] = "harmonic" if self.prior == "harmonic" else "auto"
        return options or None

    def prior_argument(self) -> Any:
        return (
            read_masses(self.family_prior) if self.prior == "family" else super().prior_argument()
        )

    def keywords(self) -> dict[str, Any]:
        """Those that fix the voters. A fitted vote takes its prior and μ afterwards."""
        listed = {"views": read_views(self.listed_views)} if self.relevant("listed_views") else {}
        return super().keywords() | listed


def read_masses(text: str) -> dict[str, float]:
    masses = {}
    for entry in filter(str.strip, re.split(r"[,;\n]", text)):
        # No two parts of the pattern can take the same spaces or digits, so it is quick to fail.
        match = re.fullmatch(r"(.+)[:=]\s*(-?(?:\d+(?:\.\d+)?|\.\d+))", entry.strip())
        if match is None:
            raise ValueError(f"Cannot read {entry[:30]!r}. Write a family and its mass: SVM: 2.")
        masses[match[1].strip()] = float(match[2])
    return masses


def read_views(text: str) -> list[list[str]]:
    views = [
        [name.strip() for name in line.split(",") if name.strip()] for line in text.split("\n")
    ]
    views = [view for view in views if view]
    if not 1 <= len(views) <= 40:
        raise ValueError("List 1 to 40 views: one on each line, with its features apart by commas.")
    return views
