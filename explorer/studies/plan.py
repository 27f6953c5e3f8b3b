"""What a study is asked to do, laid out as cells and as the tasks that compute them."""

from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from importlib.metadata import version
from pathlib import Path

from explorer import __version__
from explorer.datasets import Dataset, load_dataset
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.studies.catalogue import PROTOCOLS, Protocol
from explorer.studies.cells import Key
from explorer.studies.own_methods import OwnMethod, suits
from explorer.studies.readings import Reading
from explorer.studies.tasks import Task
from explorer.utils.calls import one_line

MAX_SEED = 999_999
# Training and test rows. The paper asks 3,200 test rows of space_ga, which has 2,607 to give.
_GRAPH_SPLITS = {
    "triazines": (100, 60),
    "space_ga": (500, 3200),
    "pyrim": (40, 34),
    "housing": (300, 206),
}
_LETTERS = ("letterAB", "letterDO", "letterOQ")

Loader = Callable[[int], Dataset]
"""Gives a repeat's table from its seed."""


@dataclass(frozen=True)
class Study:
    """The settings of a study. Repeat r, counted from 0, uses the seed ``seed + r`` throughout."""

    name: str
    datasets: tuple[str, ...]
    methods: tuple[str, ...]
    repeats: int = 1
    seed: int = 0
    standardise: bool = True
    test_fraction: float | None = None
    """None follows the paper."""
    estimators: tuple[OwnMethod, ...] = ()

    def __post_init__(self) -> None:
        if not self.datasets or not self.columns:
            raise ValueError("Choose at least one dataset and one method.")
        if self.repeats < 1 or not 0 <= self.seed <= MAX_SEED + 1 - self.repeats:
            raise ValueError(
                f"A study needs at least one repeat, and seeds from 0 to {MAX_SEED:,}; "
                f"got {self.repeats} from seed {self.seed}."
            )
        if self.test_fraction is not None and not 0 < self.test_fraction < 1:
            raise ValueError(
                f"The test fraction must be between 0 and 1; got {self.test_fraction}."
            )
        for method in self.estimators:
            task = self.protocol.task
            if not suits(method, task):
                raise ValueError(f"{method.label} is not for {task}, and this study is.")

    @property
    def columns(self) -> dict[str, str]:
        """Each method's label, by what stands for it in a cell's key."""
        built_in = {key: self.protocol.methods.get(key, key) for key in self.methods}
        return built_in | {method.token: method.label for method in self.estimators}

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.name]

    @property
    def scaled(self) -> bool:
        """Histogram distances need the counts as they are; regressors scale for themselves."""
        return self.standardise if self.name == "votes" else self.name != "histograms"

    def split_size(self, dataset: str, n_rows: int) -> tuple[float, int]:
        """The share of rows that are not trained on, and how many of them at most are tested."""
        if self.test_fraction is not None:
            return self.test_fraction, n_rows
        if self.name == "graphs" and dataset in _GRAPH_SPLITS:
            n_train, n_test = _GRAPH_SPLITS[dataset]
            return 1 - n_train / n_rows, n_test
        return 0.8 if dataset in _LETTERS else 0.5, n_rows


@dataclass(frozen=True, eq=False)
class Plan:
    """Every cell of a study in the table's order, and why some datasets have none."""

    study: Study
    keys: list[Key] = field(default_factory=list)
    tables: dict[str, Dataset] = field(default_factory=dict)
    """By fingerprint."""
    unusable: dict[str, str] = field(default_factory=dict)
    readings: dict[str, Reading] = field(default_factory=dict)
    """Of the user's own tables, by their names in the study."""

    def tasks(self, done: Container[Key]) -> list[Task]:
        """What is left to do, repeat by repeat, so that an unfinished study covers every row."""
        groups = {method: group for group in self.study.protocol.together for method in group}
        batches: dict[tuple, list[Key]] = {}
        for key in sorted(self.keys, key=lambda key: key.seed):
            if key not in done:
                group = groups.get(key.method, key.method)
                batches.setdefault((key.seed, key.dataset, key.variant, group), []).append(key)
        own = {method.token: method for method in self.study.estimators}
        return [
            Task(self.tables[keys[0].fingerprint], tuple(keys), own.get(keys[0].method))
            for keys in batches.values()
        ]


def make_plan(
    study: Study, own: Mapping[str, Loader] | None = None, data_dir: Path | None = None
) -> Plan:
    """Load the tables. ``own`` holds the user's, by their names in ``study.datasets``."""
    plan = Plan(study)
    protocol = study.protocol
    seeds = range(study.seed, study.seed + study.repeats)
    for dataset in study.datasets:
        try:
            load = (own or {}).get(dataset) or _built_in(dataset, data_dir)
            tables = [load(seed) for seed in seeds]
            if tables[0].task != protocol.task:
                raise ValueError(f"It is for {tables[0].task}, and this study for {protocol.task}.")
        except (ValueError, OSError) as error:
            plan.unusable[dataset] = one_line(error)
            continue
        if dataset in (own or {}):
            reading = Reading.of(tables[0])
            if reading:
                plan.readings[dataset] = reading
        plan.tables.update({table.fingerprint: table for table in tables})
        rows = study.scaled, *study.split_size(dataset, len(tables[0].y))
        plan.keys.extend(
            Key(study.name, dataset, variant, method, seed, *rows, table.fingerprint, software())
            for variant in protocol.variants
            for method in study.columns
            for seed, table in zip(seeds, tables, strict=True)
        )
    return plan


def built_in_options(dataset: str) -> tuple[str, dict[str, int]] | None:
    """The name and options for `load_dataset`, or None. "power_sum:64" has 64 features."""
    name, _, width = dataset.partition(":")
    if name == "power_sum" and width.isdecimal():
        return name, {"n_features": int(width)}
    return (dataset, {}) if dataset in CATALOGUE or dataset in DOWNLOADABLE else None


def own_name(wanted: str, taken: Sequence[str] = ()) -> str:
    """A name for a user's table that no built-in one has, since names decide split sizes."""
    name = wanted
    number = 1
    while name in taken or built_in_options(name):
        number += 1
        name = f"{wanted} ({number})"
    return name


@cache
def software() -> str:
    """The versions of everything that computes a result."""
    libraries = (f"{name} {version(name)}" for name in ("scikit-learn", "numpy", "scipy", "numba"))
    return ", ".join([f"ensemble-explorer {__version__}", *libraries])


def _built_in(dataset: str, data_dir: Path | None) -> Loader:
    if (known := built_in_options(dataset)) is None:
        close = get_close_matches(dataset[:50], [*CATALOGUE, *DOWNLOADABLE], n=1)
        hint = f"Did you mean {close[0]}?" if close else "`ensemble-explorer datasets` lists them."
        raise ValueError(f"No dataset has this name. {hint}")
    name, options = known
    generated = name in CATALOGUE and CATALOGUE[name].options
    load = cache(lambda seed: load_dataset(name, seed=seed, data_dir=data_dir, **options))
    return lambda seed: load(seed if generated else 0)
