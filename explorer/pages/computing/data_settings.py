"""The settings that choose a table and split it into training and test rows."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, Self

import param

from explorer.datasets import (
    list_datasets,
)
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.pages.computing.cache import MEGABYTE, ResultCache
from explorer.pages.computing.drawing import MAX_TEXT_LENGTH, read_points
from explorer.pages.computing.opened import Opened
from explorer.pages.computing.parameters import Text, slider, use
from explorer.pages.computing.seal import SEAL, Sealable
from explorer.studies.vote_limits import LIVE_ROWS

UPLOAD = "upload"
DRAWING = "drawing"
_SPLIT = ("test_fraction", "split", "split_column")
# The settings that name a table, that split it, and that decide how many training rows it has.
SOURCE = ("dataset", "n_samples", "noise", "n_features", "power", "points")
SPLIT = (*_SPLIT, "seed")
ROWS = ("dataset", "n_samples", *_SPLIT)
TABLE = (*SOURCE, *SPLIT)
OWN_SPLIT = ("split", "split_column")
"""How the visitor's own table is split. Nothing but their own choice may undo it."""
_DRAWINGS = ResultCache(64 * MEGABYTE)  # apart, since the shared cache may be kept on disk


class DrawingText(Text):
    """A drawing that can be read, and is within the limit."""

    def _validate(self, value: object) -> None:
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


def _generator_takes(option: str) -> Callable[["DataSettings"], bool]:
    return lambda s: s.dataset in CATALOGUE and option in CATALOGUE[s.dataset].options


class DataSettings(Sealable):
    """Which rows an experiment learns from, and which it is tested on."""

    task: str | None = None
    """The kind of table that the experiment takes; None for either."""
    takes_text = False
    """Whether the experiment can work from free text alone."""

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
        if self.opened and self._is_settled_by(self.opened, name):
            return False
        if name == SEAL and self.dataset == DRAWING:  # a drawing has no test rows
            return False
        return super().relevant(name)

    def _is_settled_by(self, opened: Opened, name: str) -> bool:
        """Whether the user's own estimator, or their own split, leaves a setting no say."""
        if name == "standardise":
            return True
        if name in _SPLIT and opened.n_train:
            return True
        if name == SEAL and opened.n_train == len(self.upload.data.y):
            return True
        return name in opened.own - {"prior"} and getattr(self, name) == opened.start[name]

    def at_start(self) -> Self:
        """With the settings that describe the opened estimator."""
        return self.snapshot(**{**self.upload.opened.start, "dataset": UPLOAD})

    def table_key(self) -> Hashable:
        # Another split of the same rows shares many of its test rows with this one.
        table = self.upload.data.fingerprint if self.private else None
        return table, self.dataset, tuple(self.load_options().items())

    def choices(self, name: str) -> Mapping[str, Any] | None:
        if name == "dataset":
            return self._datasets_on_offer()
        if name == "split_column" and self.upload:
            columns = map(str, [*self.upload.data.aside.columns, *self.upload.data.X.columns])
            return {"(none)": "", **{column: column for column in columns}}
        return super().choices(name)

    def _datasets_on_offer(self) -> dict[str, str]:
        own = {f"Your table: {self.upload.data.name[:40]}": UPLOAD} if self.upload else {}
        if self.opened:
            return own
        if self.task != "regression":
            own["Draw your own"] = DRAWING
        options = {dataset: dataset for dataset in list_datasets(self.task)} | own
        if self.dataset not in options.values():
            label = "Your table (not loaded)" if self.dataset == UPLOAD else self.dataset
            options[label] = self.dataset
        return options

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
