"""The first step of every experiment: choose a table, split it and scale it."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import param
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from explorer.base.indexing import take_rows
from explorer.datasets import (
    Dataset,
    IndependentRows,
    list_datasets,
    load_dataset,
    make_preprocessor,
    sample_rows,
    split_rows,
    tuning_folds,
)
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.datasets.dependence import Dependence
from explorer.datasets.folding import TableFolds
from explorer.datasets.preprocessing import encoded_width
from explorer.datasets.splits import dependence_under, doubts_about
from explorer.pages.computing.cache import MEGABYTE, ResultCache
from explorer.pages.computing.drawing import MAX_TEXT_LENGTH, drawn_dataset, read_points
from explorer.pages.computing.opened import Feed, Opened
from explorer.pages.computing.seal import SEAL, Sealable
from explorer.pages.computing.settings import Text, slider, use
from explorer.studies.vote_limits import LIVE_ROWS
from explorer.utils.progress import Progress, silent

UPLOAD = "upload"
DRAWING = "drawing"
LIVE_CELLS = 1_000_000
_FEWEST_LIVE_ROWS = 200
_SPLIT = ("test_fraction", "split", "split_column")
# The settings that name a table, that split it, and that decide how many training rows it has.
SOURCE = ("dataset", "n_samples", "noise", "n_features", "power", "points")
SPLIT = (*_SPLIT, "seed")
ROWS = ("dataset", "n_samples", *_SPLIT)
TABLE = (*SOURCE, *SPLIT)
OWN_SPLIT = ("split", "split_column")
"""How the visitor's own table is split. Nothing but their own choice may undo it."""
_DRAWINGS = ResultCache(64 * MEGABYTE)  # apart, since the shared cache may be kept on disk


class NoUpload(ValueError):
    """The settings name the visitor's own table, and there is none."""


class WrongTask(ValueError):
    """The table suits another page. ``task`` is the table's own."""

    def __init__(self, name: str, task: str, wanted: str) -> None:
        super().__init__(f"{name} is a {task} table, and this page is for {wanted}.")
        self.task = task


class DrawingText(Text):
    """A drawing that can be read, and is within the limit."""

    def _validate(self, value: Any) -> None:
        if isinstance(value, str):
            read_points(value)
        super()._validate(value)


def dataset_setting(default: str) -> param.Selector:
    return param.Selector(
        default=default,
        objects=[*list_datasets(), *DOWNLOADABLE, UPLOAD, DRAWING],
        label="Dataset",
        doc="The table to learn from; add your own on the Data page.",
        metadata=use(place=1),
    )


def _generator_takes(option: str) -> Callable[[Any], bool]:
    return lambda s: s.dataset in CATALOGUE and option in CATALOGUE[s.dataset].options


class DataSettings(Sealable):
    """Which rows an experiment learns from, and which it is tested on."""

    task: str | None = None
    """The kind of table that the experiment takes; None for either."""

    dataset = dataset_setting("sonar")
    n_samples = param.Integer(
        300,
        bounds=(20, LIVE_ROWS),
        softbounds=(20, 2000),
        step=20,
        label="Rows",
        doc="How many rows to generate, training and test together.",
        metadata=use(place=1, when=_generator_takes("n_samples")),
    )
    noise = param.Number(
        0.2,
        **slider(0, 1, step=0.05),
        label="Noise",
        doc="How much random noise the generator adds.",
        metadata=use(place=1, when=_generator_takes("noise")),
    )
    n_features = param.Integer(
        25,
        bounds=(2, 256),
        label="Features",
        doc="How many inputs x the sum (Σx)^p runs over.",
        metadata=use(place=1, when=_generator_takes("n_features")),
    )
    power = param.Integer(
        2,
        **slider(1, 5),
        label="Power p",
        doc="The exponent in (Σx)^p.",
        metadata=use(place=1, when=_generator_takes("power")),
    )
    seed = param.Integer(
        0,
        bounds=(0, 999_999),
        label="Seed",
        doc="Fixes the split and every other random choice; change it to see what luck does.",
        metadata=use(keyword="random_state"),
    )
    points = DrawingText(
        max_length=MAX_TEXT_LENGTH,
        label="Drawn points",
        doc="The drawing as text, to edit by keyboard: x_y_class~x_y_class~…",
        metadata=use(when=lambda s: s.dataset == DRAWING),
    )
    test_fraction = param.Number(
        0.5,
        **slider(0.1, 0.9, step=0.05),
        label="Share of test rows",
        doc="These rows are kept out of scaling, tuning and fitting.",
        metadata=use(when=lambda s: s.dataset != DRAWING),
    )
    split = param.Selector(
        objects={
            "To suit the table": "auto",
            "At random": "random",
            "By group": "group",
            "In time order": "time",
        },
        label="Split",
        doc="By default, copies and a subject's rows stay together, and the latest rows are the "
        "test if the target moves with a date. Tuning folds follow suit.",
        metadata=use(when=lambda s: s.dataset == UPLOAD),
    )
    split_column = Text(
        max_length=1000,
        label="Split on column",
        doc="The column that names each row's group or gives its time.",
        metadata=use(when=lambda s: s.dataset == UPLOAD and s.split in ("group", "time")),
    )
    standardise = param.Boolean(
        True,
        label="Standardise features",
        doc="Give each feature mean 0 and spread 1, measured on the training rows only.",
    )

    @property
    def private(self) -> bool:
        return self.dataset == UPLOAD and self.upload is not None

    @property
    def opened(self) -> Opened | None:
        """The user's own estimator, if it came with the table."""
        return self.upload.opened if self.private else None

    @property
    def cache(self) -> ResultCache:
        return _DRAWINGS if self.dataset == DRAWING else super().cache

    @property
    def scales(self) -> bool:
        """Whether features are standardised: some experiments must take them as they are."""
        if self.opened:  # it gets raw rows, so this is for its rivals
            return True
        return self.standardise and self.relevant("standardise")

    def relevant(self, name: str) -> bool:
        if opened := self.opened:
            unused = {"standardise", *(_SPLIT if opened.n_train else ())}
            unused |= {SEAL} if opened.n_train == len(self.upload.data.y) else set()
            is_own = name in opened.own - {"prior"} and getattr(self, name) == opened.start[name]
            if name in unused or is_own:
                return False
        return super().relevant(name) and (name, self.dataset) != (SEAL, DRAWING)

    def at_start(self) -> Self:
        """With the settings that describe the opened estimator."""
        return self.snapshot(**{**self.upload.opened.start, "dataset": UPLOAD})

    def table_key(self) -> Hashable:
        # Another split of the same rows shares many of its test rows with this one.
        table = self.upload.data.fingerprint if self.private else None
        return table, self.dataset, tuple(self.load_options().items())

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "dataset":
            own = {f"Your table: {self.upload.data.name[:40]}": UPLOAD} if self.upload else {}
            if self.opened:
                return own
            if self.task != "regression":
                own["Draw your own"] = DRAWING
            options = {**{dataset: dataset for dataset in list_datasets(self.task)}, **own}
            if self.dataset not in options.values():
                label = "Your table (not loaded)" if self.dataset == UPLOAD else self.dataset
                options[label] = self.dataset
            return options
        if name == "split_column" and self.upload:
            columns = map(str, [*self.upload.data.aside.columns, *self.upload.data.X.columns])
            return {"(none)": "", **{column: column for column in columns}}
        return super().choices(name)

    def task_of(self, dataset: str) -> str | None:
        """The task of a dataset, where it is known without loading anything."""
        if dataset == UPLOAD:
            return self.upload.data.task if self.upload else None
        if dataset == DRAWING:
            return "classification"
        entry = CATALOGUE.get(dataset) or DOWNLOADABLE.get(dataset)
        return entry.task if entry else None

    def load_options(self) -> dict[str, Any]:
        """The keywords for `load_dataset`."""
        taken = CATALOGUE[self.dataset].options if self.dataset in CATALOGUE else ()
        options = {name: value for name, value in self.key if name in taken and name != "seed"}
        return {**options, "seed": self.seed} if options else {}

    def split_options(self) -> dict[str, Any]:
        """The keywords for `split_rows` and `tuning_folds`."""
        if not self.relevant("split"):  # The built-in tables are split as in the papers.
            return {"by": "random", "seed": self.seed}
        if self.split == "auto":
            return {"seed": self.seed}
        if self.split == "random":
            return {"by": "random", "seed": self.seed}
        return {"by": self.split, "column": self.split_column or None, "seed": self.seed}


@dataclass(frozen=True)
class Prepared:
    """A table split and scaled. ``train`` and ``test`` are row positions in ``data``.

    There are no test rows, in ``data`` either, under the seal or in a drawing: ``no_test_reason``
    then says why. ``n_test`` and ``n_unused`` count the split's rows even so.
    """

    key: Hashable
    data: Dataset
    train: np.ndarray
    test: np.ndarray
    folds: TableFolds | None
    preprocessor: Any
    feature_names: tuple[str, ...]
    X_train: np.ndarray
    X_test: np.ndarray
    y_train: np.ndarray
    y_test: np.ndarray
    n_test: int
    n_unused: int
    is_plain: bool  # all numbers, with no gaps
    no_test_reason: str
    notes: tuple[str, ...]
    is_automatic: bool  # whether the table itself settled the split
    #: Of the whole table: what it shows, or the groups or times that the user chose.
    dependence: Dependence
    feed: Feed | None = None  # for an opened estimator
    under_seal: "Prepared | None" = None

    @property
    def blind(self) -> "Prepared":
        """Without the test rows. Steps that fit take this, so unsealing refits nothing."""
        return self.under_seal or self

    @property
    def cv(self) -> Any:
        """The ``cv`` argument for a vote or a graph."""
        return self.cv_or(10)

    def cv_or(self, usual: int | None) -> Any:
        """``usual`` where the estimator may look for copies by itself."""
        return self.folds or (usual if self.is_automatic else IndependentRows())


def load_table(settings: DataSettings) -> Dataset:
    """The whole table that the settings name."""
    if settings.dataset == DRAWING:
        return drawn_dataset(settings.points)
    if settings.dataset != UPLOAD:
        return load_dataset(settings.dataset, **settings.load_options())
    if settings.upload is None:
        raise NoUpload("No table of yours is loaded. Add one on the Data page.")
    return settings.upload.data


def live_row_limit(data: Dataset) -> int:
    """How many rows a page can answer from at once. Cells are counted with categories encoded."""
    most = min(LIVE_ROWS, LIVE_CELLS // data.X.shape[1])
    if most > _FEWEST_LIVE_ROWS:
        spread = data.X.iloc[:: max(1, len(data.y) // most)]
        most = min(most, LIVE_CELLS // encoded_width(spread))
    return max(_FEWEST_LIVE_ROWS, most)


def prepare(settings: DataSettings, progress: Progress = silent) -> Prepared:
    """Load, sample if need be, split, and fit the preprocessing on the training rows."""
    values = {name: getattr(settings, name) for name in DataSettings.names()}
    values.update(standardise=settings.scales, sealed=False, upload=settings.upload)
    prepared = settings.cached(_prepare, DataSettings(**values), progress=progress)
    if settings.task not in (None, prepared.data.task):
        raise WrongTask(prepared.data.name, prepared.data.task, str(settings.task))
    return prepared.blind if settings.sealed else prepared


def _prepare(settings: DataSettings, progress: Progress) -> Prepared:
    progress(0.0, "Preparing the table")
    whole = load_table(settings)
    opened = settings.opened
    n_train = len(whole.y) if settings.dataset == DRAWING else opened and opened.n_train
    data = whole if n_train else sample_rows(whole, live_row_limit(whole), seed=settings.seed)
    if n_train:
        train, test = np.split(np.arange(len(data.y)), [n_train])
    else:
        train, test = split_rows(data, settings.test_fraction, **settings.split_options())
    preprocessor = make_preprocessor(standardise=settings.scales)
    X = preprocessor.fit(data.X.iloc[train]).transform(data.X)
    y = data.y.to_numpy()
    is_automatic = "by" not in settings.split_options()
    dependence = _dependence(settings, data)
    notes = [note for note in data.notes if note not in whole.notes]
    if is_automatic and dependence.rule:
        notes.append(
            f"The folds and test rows {dependence.rule}. To overrule this, choose another Split."
        )
    if settings.private:
        notes += doubts_about(whole)
    prepared = Prepared(
        key=settings.key,
        data=data,
        train=train,
        test=test,
        folds=tuning_folds(data, train, **settings.split_options()),
        preprocessor=preprocessor,
        feature_names=tuple(map(str, preprocessor.get_feature_names_out())),
        X_train=X[train],
        X_test=X[test],
        y_train=y[train],
        y_test=y[test],
        n_test=len(test),
        n_unused=len(y) - len(train) - len(test),
        is_plain=data.X.select_dtypes("number").notna().to_numpy().sum() == data.X.size,
        no_test_reason="" if len(test) else "no test rows",
        notes=tuple(notes),
        is_automatic=is_automatic,
        dependence=dependence,
    )
    if opened:
        prepared = _for_estimator(prepared, opened)
    return replace(prepared, under_seal=_without_test_rows(prepared)) if len(test) else prepared


def _dependence(settings: DataSettings, data: Dataset) -> Dependence:
    if settings.relevant("split_column"):
        return dependence_under(data, settings.split, settings.split_column or None)
    return dependence_under(data) if settings.private else Dependence()


def _for_estimator(prepared: Prepared, opened: Opened) -> Prepared:
    """A vote's rivals keep the page's own features. A graph's must share the graph's."""
    data = prepared.data
    feed = opened.feed(data.X, data.y.to_numpy(), prepared.train, prepared.test)
    prepared = replace(prepared, feed=feed, notes=(*opened.notes, *prepared.notes))
    if data.task == "classification":
        return prepared
    return replace(
        prepared,
        preprocessor=make_pipeline(feed.front, FunctionTransformer(np.asarray)),
        feature_names=tuple(feed.feature_names()),
        X_train=np.asarray(feed.train, float),
        X_test=np.asarray(feed.test, float),
    )


def _without_test_rows(prepared: Prepared) -> Prepared:
    kept, feed = np.sort(prepared.train), prepared.feed
    return replace(
        prepared,
        key=(prepared.key, SEAL),
        data=prepared.data.take(kept),
        train=np.searchsorted(kept, prepared.train),
        **{name: getattr(prepared, name)[:0].copy() for name in ("test", "X_test", "y_test")},
        dependence=prepared.dependence.take(kept),
        no_test_reason=SEAL,
        feed=feed and replace(feed, test=take_rows(feed.test, slice(0))),
    )
