"""The Compare page's settings: a study that a visitor may ask for."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import param

from explorer.datasets import list_datasets
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.datasets.download import DATA_DIR_VARIABLE
from explorer.pages.computing.data_settings import UPLOAD
from explorer.pages.computing.parameters import NOWHERE, Text, slider, use
from explorer.pages.computing.preparation import NoUpload
from explorer.pages.computing.seal import Sealable
from explorer.studies.catalogue import PROTOCOLS, split_list
from explorer.studies.own_methods import OwnMethod, own_methods, split_methods
from explorer.studies.plan import MAX_SEED, Study, own_name
from explorer.studies.results import Results

MAX_REPEATS = 10
# Small enough to open on. The votes run on the eight smallest bundled sets of the paper's twenty.
_OPENING = {
    "votes": ("colon,glass,haberman,heart,ionosphere,liver,sonar,wpbc", "neighbours"),
    "histograms": ("digits_histograms", "paper"),
    "graphs": ("power_sum,housing,diabetes,concrete", "svm,fga-svm,rescaled,residual,ridge"),
    "stability": ("power_sum:64", "linear"),
}
# A setting is plain text, so a user's estimator is written in it as its token.
_BROUGHT: WeakValueDictionary[str, OwnMethod] = WeakValueDictionary()


class CompareSettings(Sealable):
    """A study that a visitor may ask for. Empty lists stand for the study's opening choice."""

    study = param.Selector(
        objects={
            "Majority votes": "votes",
            "Votes on histograms": "histograms",
            "Feature graphs": "graphs",
            "Stability of graphs": "stability",
        },
        label="Study",
        doc="Which of the papers' protocols to follow.",
        metadata=use(place=1),
    )
    datasets = Text(
        max_length=600,
        label="Datasets",
        doc="The table's rows; add your own on the Data page.",
        metadata=use(place=NOWHERE),
    )
    methods = Text(
        max_length=1000, label="Methods", doc="The table's columns.", metadata=use(place=NOWHERE)
    )
    repeats = param.Integer(
        3,
        **slider(1, MAX_REPEATS),
        label="Splits of each dataset",
        doc="Every method is tuned and tested on the same random splits.",
        metadata=use(place=2),
    )
    method = Text(
        "auto",
        label="Plot this method",
        doc="The method on the scatter plot's x axis.",
        metadata=use(place=2),
    )
    rival = Text(
        "auto",
        label="Against",
        doc="The method on the scatter plot's y axis.",
        metadata=use(place=2),
    )
    standardise = param.Boolean(
        True,
        label="Standardise features",
        doc="Give each feature mean 0 and spread 1 on the training rows; the paper does not.",
        metadata=use(place=2, when=lambda s: s.study == "votes"),
    )
    first_seed = param.Integer(
        0,
        bounds=(0, MAX_SEED + 1 - MAX_REPEATS),
        label="Seed of the first split",
        doc="Each further split takes the next seed.",
    )
    opened_split = param.Integer(
        1,
        bounds=(1, 1000),
        label="Split that a click opens",
        doc="A cell is a mean over splits, and another page shows one split at a time.",
    )

    @property
    def private(self) -> bool:
        return self.upload is not None and UPLOAD in self.chosen("datasets")

    def chosen(self, name: str) -> tuple[str, ...]:
        """The entries of ``datasets`` or ``methods``, with sets of methods spelled out."""
        opening = _OPENING[self.study][name == "methods"]
        entries = split_list(getattr(self, name) or opening)
        if name == "datasets":
            return entries
        names = [entry for entry in entries if entry not in _BROUGHT]
        built_in = PROTOCOLS[self.study].choose(names) if names else ()
        return (*built_in, *(entry for entry in entries if entry not in names))

    def estimators(self) -> tuple[OwnMethod, ...]:
        """The user's own among the chosen methods."""
        return tuple(_BROUGHT[entry] for entry in split_list(self.methods) if entry in _BROUGHT)

    def on_offer(self, name: str) -> dict[str, str]:
        """The labels and values that ``datasets`` or ``methods`` may list."""
        protocol = PROTOCOLS[self.study]
        if name == "methods":
            return {label: key for key, label in protocol.shown.items()}
        names = [*list_datasets(protocol.task), *filter(is_local, DOWNLOADABLE)]
        names = [n for n in names if (CATALOGUE | DOWNLOADABLE)[n].task == protocol.task]
        if self.study == "histograms":
            names = list(protocol.datasets)
        elif self.study == "stability":
            names = [*protocol.datasets, *names]
        suits = self.upload is not None and self.upload.data.task == protocol.task
        own = {f"Your table: {self.upload.data.name[:40]}": UPLOAD} if suits else {}
        return {**own, **{dataset: dataset for dataset in names}}

    def own_name(self) -> str:
        return own_name(self.upload.data.name, [UPLOAD]) if self.upload else UPLOAD

    def study_key(self) -> Hashable:
        """Equal for settings that differ only in how the results are viewed."""
        return self.as_study(), self.upload.data.fingerprint if self.private else None

    def as_study(self) -> Study:
        """Raises a ValueError if the settings ask for anything that is not on offer."""
        self.need_test_rows("A study is made of test errors.")
        datasets = self.chosen("datasets")
        offered = self.on_offer("datasets").values()
        if UPLOAD in datasets and self.upload is None:
            raise NoUpload("No table of yours is loaded. Add one on the Data page.")
        if unknown := [dataset for dataset in datasets if dataset not in offered]:
            shown = "your table" if unknown[0] == UPLOAD else repr(unknown[0][:40])
            raise ValueError(f"This study cannot take {shown}. Choose from the list of datasets.")
        return Study(
            self.study,
            tuple(self.own_name() if dataset == UPLOAD else dataset for dataset in datasets),
            tuple(key for key in self.chosen("methods") if key not in _BROUGHT),
            self.repeats,
            self.first_seed,
            self.standardise or not self.relevant("standardise"),
            estimators=self.estimators(),
        )


def is_local(dataset: str) -> bool:
    """Whether a built-in dataset loads without a download."""
    folder = os.environ.get(DATA_DIR_VARIABLE)
    in_folder = bool(folder and Path(folder, f"{dataset}.csv").expanduser().is_file())
    return in_folder or dataset not in DOWNLOADABLE


def listed_methods(methods: Iterable[Any]) -> tuple[str, tuple[OwnMethod, ...]]:
    """Names and estimators as the setting's text, which holds while the estimators are kept."""
    names, estimators = split_methods(methods)
    taken = {name for study in PROTOCOLS.values() for name in study.names_of(study.methods)}
    brought = own_methods(estimators, taken)
    _BROUGHT.update({method.token: method for method in brought})
    return ",".join([*names, *(method.token for method in brought)]), brought


def settings_of(results: Results, upload: Any) -> tuple[dict[str, Any], frozenset[str]]:
    """The settings nearest to a saved study's, and the names of those that cannot match it."""
    saved = results.settings()
    rows = results.rows
    offered = CompareSettings(study=saved.name, upload=upload).on_offer("datasets").values()
    fingerprint = upload.data.fingerprint if UPLOAD in offered else None
    mine = set(rows["dataset"][rows["fingerprint"] == fingerprint])
    datasets = [UPLOAD if name in mine - {*offered} else name for name in saved.datasets]
    methods = [results.keys.get(label) for label in rows["method"].unique()]
    pairs = {
        "datasets": (datasets, [name for name in datasets if name in offered]),
        "methods": (methods, list(filter(None, methods))),
        "repeats": (rows["seed"].nunique(), min(saved.repeats, MAX_REPEATS)),
        "first_seed": (saved.seed, min(saved.seed, CompareSettings.param.first_seed.bounds[1])),
    }
    values = {name: ",".join(v) if isinstance(v, list) else v for name, (_, v) in pairs.items()}
    values.update(study=saved.name, method="auto", rival="auto", opened_split=1)
    values.update({"standardise": saved.standardise} if saved.name == "votes" else {})
    return values, frozenset(name for name, (true, near) in pairs.items() if true != near)
