"""A whole study in one call: the public face of the protocols."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pandas as pd

from explorer.datasets import Dataset, read_table
from explorer.studies.catalogue import PROTOCOLS
from explorer.studies.cells import own_table_warnings
from explorer.studies.latex import to_latex
from explorer.studies.own_methods import own_methods, split_methods
from explorer.studies.plan import Loader, Study, make_plan, own_name
from explorer.studies.results import Results, collect
from explorer.studies.runner import run_plan
from explorer.studies.summary import Summary
from explorer.studies.tables import all_tables, describe, headline


@dataclass(frozen=True, eq=False)
class StudyResult:
    """What `run_study` found. Printing it gives the tables that the command prints.

    Attributes
    ----------
    rows : DataFrame
        One row for each method and split, as in results.csv.
    means : DataFrame
        The mean over the repeats, with a row for each dataset and a column for each method.
    guarantees : DataFrame
        The same for the guaranteed risk. It has a column for each certified vote, if any.
    headline : dict
        The overall figures of the best methods, as text, by label.
    tests : DataFrame
        Wins, losses, ties and p-values for every pair of methods, as in tests.csv.
    ranks : Series
        Each method's average rank; 1 is best.
    critical_difference : float
        Ranks further apart than this differ at the 5% level (Nemenyi). NaN for one dataset.
    """

    rows: pd.DataFrame
    means: pd.DataFrame
    headline: dict[str, str]
    tests: pd.DataFrame
    ranks: pd.Series
    critical_difference: float
    results: Results = field(repr=False)

    @property
    def guarantees(self) -> pd.DataFrame:
        summary = Summary(self.results).guarantees
        return self.means[[]] if summary is None else summary.by_case("mean")

    def to_latex(self) -> str:
        """The tables, for a document that loads the booktabs package."""
        return to_latex(all_tables(Summary(self.results.as_shown())), describe(self.results))

    def __str__(self) -> str:
        summary = Summary(self.results.as_shown())
        best = "\n".join(f"{label}: {value}" for label, value in headline(summary).items())
        return "\n\n".join([describe(self.results), *map(str, all_tables(summary)), best])


def run_study(
    name: str,
    datasets: Sequence[str | Dataset],
    methods: Sequence[Any] | Mapping[str, Any],
    *,
    repeats: int = 1,
    seed: int = 0,
    standardise: bool = True,
    test_fraction: float | None = None,
    own: Mapping[str, Any] | None = None,
    jobs: int = 1,
) -> StudyResult:
    """Run methods on datasets under a paper's protocol, as `ensemble-explorer study` does.

    A method is a built-in one's name, a scikit-learn estimator, or a (name, estimator) pair.
    ``own`` maps a name in ``datasets`` to your table: a `Dataset`, a pair (X, y), anything that
    `read_table` reads, or a function from a repeat's seed to one of these.
    A dataset or method that fails stops nothing: it is named in a warning, and the reason is in
    the rows' ``failure``.

    Repeat r uses the seed ``seed + r``. ``test_fraction=None`` keeps the papers' sizes: half and
    half, except for the letter sets (20% for training) and the graph paper's sets, whose training
    and test rows are 200/200 for power_sum, 100/60 for triazines, 500/2,607 for space_ga, 40/34 for
    pyrim and 300/206 for housing.

    Your estimator is copied for each split, and a ``random_state`` of None gets the split's seed.
    It gets the same numeric matrix as the other methods, unless it holds a `ColumnTransformer`: it
    then gets the table's own columns. A certified vote gets the raw rows, and does the study's
    preprocessing on its building rows, so that its guarantee holds. Pass such a vote itself: inside
    a `Pipeline` or a search it has none. A guarantee is recorded only if its `holds` is True.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from explorer.studies import run_study
    >>> study = run_study("votes", ["iris", "wine"], ["nn", GaussianNB()])
    >>> list(study.means.columns)
    ['NN', 'GaussianNB']
    >>> study.tests[["method", "rival"]].values.tolist()
    [['NN', 'GaussianNB'], ['GaussianNB', 'NN']]
    """
    if name not in PROTOCOLS:
        raise ValueError(f"There is no study {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    protocol = PROTOCOLS[name]
    names, estimators = split_methods(methods)
    chosen = protocol.choose(names) if names or not estimators else ()
    brought = own_methods(estimators, protocol.names_of(chosen))
    tables, loaders = _tables(datasets, own or {}, protocol.task)
    study = Study(name, tables, chosen, repeats, seed, standardise, test_fraction, brought)
    plan = make_plan(study, loaders)
    results = collect(plan, run_plan(plan, jobs=jobs))
    for line in results.failures():
        warnings.warn(line, stacklevel=2)
    summary = Summary(results)
    return StudyResult(
        results.rows,
        summary.by_case("mean"),
        headline(summary),
        summary.all_tests(),
        summary.ranks,
        summary.critical_difference,
        results,
    )


def _tables(
    datasets: Any, own: Mapping[str, Any], task: str
) -> tuple[tuple[str, ...], dict[str, Loader]]:
    entries = [datasets] if isinstance(datasets, str | Dataset) else list(datasets)
    if isinstance(datasets, str | Dataset | pd.DataFrame) or not all(
        isinstance(entry, str | Dataset) for entry in entries
    ):
        raise ValueError(
            "datasets must be lists of names and Datasets. Name any other table in own=, "
            'as in datasets=["mine"], own={"mine": (X, y)}.'
        )
    sources = {**datasets, **own} if isinstance(datasets, Mapping) else dict(own)
    names = []
    for entry in entries:
        if isinstance(entry, Dataset):
            label = own_name(entry.name, list(sources))
            sources[label] = entry
            entry = label
        names.append(entry)
    for unused in sources.keys() - set(names):
        warnings.warn(f"own has {unused!r}, which datasets does not list.", stacklevel=3)
    loaders = {name: _loader(name, source, task) for name, source in sources.items()}
    return tuple(dict.fromkeys(names)), loaders


def _loader(name: str, source: Any, task: str) -> Loader:
    if callable(source):
        return lambda seed: _as_dataset(name, source(seed), task)

    @cache
    def read() -> Dataset:
        data = _as_dataset(name, source, task)
        for doubt in own_table_warnings(data):
            warnings.warn(f"{name}: {doubt}", stacklevel=2)
        return data

    return lambda seed: read()


def _as_dataset(name: str, source: Any, task: str) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if isinstance(source, tuple) and len(source) == 2:
        return read_table(source[0], y=source[1], task=task)
    data = read_table(source, task=task)
    warnings.warn(
        f"The column of {name!r} to predict was guessed: {data.y.name!r}. To name another, pass "
        "read_table(..., target=...).",
        stacklevel=2,
    )
    return data
