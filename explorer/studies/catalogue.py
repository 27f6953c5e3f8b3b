"""Which studies exist and what they compare. Imports nothing heavy, so that --help is quick."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from explorer.datasets.catalogue import PAPER_CLASSIFICATION


@dataclass(frozen=True)
class Protocol:
    """One study. Methods go by a key on the command line and in links, and by a label in results.

    The labels are the papers'. Where the pages call a method otherwise, so do the printed tables.
    """

    title: str
    task: str
    datasets: tuple[str, ...]
    methods: Mapping[str, str]
    method_sets: Mapping[str, tuple[str, ...]]
    """Names for several methods at once. The first is the default."""
    pairs: tuple[tuple[str, str], ...]
    """The comparisons that are printed: a proposed method, then its rival."""
    repeats: int
    measure: str = "error"
    measure_label: str = "test error"
    variants: Mapping[str, str] = field(default_factory=lambda: {"": ""})
    """The ways in which each dataset is run, each a row of the table, with their labels."""
    together: tuple[tuple[str, ...], ...] = ()
    """Methods that share a fit, or are too quick to be worth a task each."""
    page_names: Mapping[str, str] = field(default_factory=dict)
    """By key, where they differ from the labels."""

    @property
    def shown(self) -> dict[str, str]:
        """What a person reads for each key."""
        return {key: self.page_names.get(key, label) for key, label in self.methods.items()}

    def names_of(self, keys: Iterable[str]) -> set[str]:
        return {name for key in keys for name in (key, self.methods[key], self.shown[key])}

    def choose(self, names: Iterable[str] = ()) -> tuple[str, ...]:
        """The methods that these keys, labels or set names stand for, in the table's order."""
        known = {
            **{name.casefold(): (key,) for key in self.methods for name in self.names_of([key])},
            **self.method_sets,
            "all": tuple(self.methods),
        }
        chosen: set[str] = set()
        for name in list(names) or [next(iter(self.method_sets))]:
            if name.casefold() not in known:
                offer = ", ".join(dict.fromkeys([*self.methods, *self.method_sets, "all"]))
                raise ValueError(f"This study has no method {name[:40]!r}. Choose from {offer}.")
            chosen.update(known[name.casefold()])
        return tuple(key for key in self.methods if key in chosen)


def _against(method: str, *rivals: str) -> tuple[tuple[str, str], ...]:
    return tuple((method, rival) for rival in rivals)


REFERENCE = "svm"
"""The method that regression errors are given relative to, as their units differ by dataset."""

DELTA = 0.05
"""Guarantees hold with confidence 1 − δ."""

_NEIGHBOURS = {"nn": "NN", "snn": "SNN", "mincq": "MinCq", "p-mincq": "P-MinCq"}
_LMNN = {"lmnn": "LMNN", "lmnn-p-mincq": "LMNN + P-MinCq"}
_ENSEMBLES = {
    "rbf-svm": "RBF SVM",
    "forest": "Random forest",
    "soft-vote": "Soft vote",
    "stacking": "Stacking",
    "mixed": "Mixed vote",
}
#: By key, the `solver` that weighs a certified forest.
TREE_SOLVERS = {
    "trees-p-mincq": "path",
    "trees-prior": "prior",
    "trees-first-order": "first_order",
    "trees-tandem": "tandem",
}
_WEIGHTINGS = {
    "trees-p-mincq": "Trees, P-MinCq",
    "trees-prior": "Trees, prior",
    "trees-first-order": "Trees, first order",
    "trees-tandem": "Trees, tandem",
}
_PAPER_GRAPHS = {
    "linear": "Linear regression",
    "pca-svm": "PCA-SVM",
    "network": "Neural network",
    "fga-nn": "FGA-NN",
    "forest": "Random forest",
    "svm": "SVM",
    "fga-svm": "FGA-SVM",
    "fga-svm-orders": "FGA-SVM, 50 orders",
}
_TRAININGS = {"layered": "FGA layered", "rescaled": "FGA rescaled", "residual": "FGA residual"}
_GRAPHS = {**_PAPER_GRAPHS, **_TRAININGS, "ridge": "Ridge", "rbf-svm": "RBF SVM"}
_ON_VOTE_PAGE = {"nn": "k-NN"}
_ON_GRAPH_PAGE = {
    "linear": "Least squares",
    "pca-svm": "PCA + linear SVR",
    "svm": "Linear SVR",
    "rbf-svm": "RBF SVR",
    "fga-svm": "Loss-optimised",
    "fga-svm-orders": "Loss-optimised, 50 orders",
    **{key: key.title() for key in _TRAININGS},
}

PROTOCOLS = {
    "votes": Protocol(
        title="Majority votes on benchmark datasets",
        task="classification",
        datasets=PAPER_CLASSIFICATION,
        methods={**_NEIGHBOURS, **_LMNN, **_ENSEMBLES, **_WEIGHTINGS},
        method_sets={
            "paper": (*_NEIGHBOURS, *_LMNN),
            "neighbours": tuple(_NEIGHBOURS),
            "ensembles": tuple(_ENSEMBLES),
            "weightings": tuple(_WEIGHTINGS),
        },
        pairs=(
            *_against("p-mincq", "nn", "snn", "mincq", "lmnn"),
            *_against("mincq", "nn"),
            *_against("lmnn-p-mincq", "lmnn", "p-mincq"),
            *_against("mixed", "rbf-svm", "forest", "soft-vote", "stacking", "p-mincq"),
            *_against("trees-p-mincq", "trees-prior", "trees-first-order", "trees-tandem"),
        ),
        repeats=5,
        together=(tuple(_NEIGHBOURS), tuple(_LMNN), tuple(_WEIGHTINGS)),
        page_names=_ON_VOTE_PAGE,
    ),
    "histograms": Protocol(
        title="Majority votes on histograms",
        task="classification",
        datasets=("digits_histograms",),
        methods=_NEIGHBOURS,
        method_sets={"paper": tuple(_NEIGHBOURS)},
        pairs=_against("p-mincq", "nn", "snn", "mincq"),
        repeats=10,
        variants={"chi2": "χ²", "intersection": "intersection"},
        together=(tuple(_NEIGHBOURS),),
        page_names=_ON_VOTE_PAGE,
    ),
    "graphs": Protocol(
        title="Feature graphs against shallow models",
        task="regression",
        datasets=("power_sum", "triazines", "space_ga", "pyrim", "housing"),
        methods=_GRAPHS,
        method_sets={"all": tuple(_GRAPHS), "paper": tuple(_PAPER_GRAPHS)},
        pairs=(
            *((method, "svm") for method in ("fga-svm", "fga-svm-orders", *_TRAININGS)),
            *_against("fga-nn", "network"),
            *_against("rescaled", "ridge"),
            *_against("residual", "rbf-svm", "forest"),
        ),
        repeats=10,
        measure_label="mean squared test error",
        together=(("linear", "ridge", "svm", "fga-svm", "layered", "rescaled"),),
        page_names=_ON_GRAPH_PAGE,
    ),
    "stability": Protocol(
        title="Stability of feature graphs",
        task="regression",
        datasets=("power_sum:64", "power_sum:256"),
        methods={"svm": "SVM", "fga-svm": "FGA-SVM", **_TRAININGS},
        method_sets={"linear": ("svm", "fga-svm", "layered", "rescaled")},
        pairs=(),
        repeats=3,
        measure="change",
        measure_label="change of the test predictions when one training row is left out",
        variants={str(size): f"groups of {size}" for size in (2, 4, 8, 16, 32)},
        together=(("svm", "fga-svm"),),
        page_names=_ON_GRAPH_PAGE,
    ),
}


def split_list(text: str) -> tuple[str, ...]:
    """The distinct entries of a comma-separated list, in order."""
    return tuple(dict.fromkeys(filter(None, map(str.strip, text.split(",")))))
