"""The first step of every experiment: choose a table, split it and scale it."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from explorer.base.indexing import take_rows
from explorer.datasets import (
    Dataset,
    IndependentRows,
    load_dataset,
    make_preprocessor,
    sample_rows,
    split_rows,
    tuning_folds,
)
from explorer.datasets.dependence import Dependence
from explorer.datasets.folding import TableFolds
from explorer.datasets.preprocessing import encoded_width
from explorer.datasets.splits import dependence_under, doubts_about, split_note
from explorer.pages.computing.data_settings import (
    DRAWING,
    UPLOAD,
    DataSettings,
)
from explorer.pages.computing.drawing import drawn_dataset
from explorer.pages.computing.opened import Feed, Opened
from explorer.pages.computing.seal import SEAL
from explorer.reading.typed import unread_text_note, unread_texts
from explorer.studies.vote_limits import LIVE_ROWS
from explorer.utils.progress import Progress, silent

LIVE_CELLS = 1_000_000
_FEWEST_LIVE_ROWS = 200


class NoUpload(ValueError):
    """The settings name the visitor's own table, and there is none."""


class WrongTask(ValueError):
    """The table suits another page. ``task`` is the table's own."""

    def __init__(self, name: str, task: str, wanted: str) -> None:
        super().__init__(f"{name} is a {task} table, and this page is for {wanted}.")
        self.task = task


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
    preprocessor: BaseEstimator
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
    def cv(self) -> TableFolds | IndependentRows | int | None:
        """The ``cv`` argument for a vote or a graph."""
        return self.cv_or(10)

    def cv_or(self, usual: int | None) -> TableFolds | IndependentRows | int | None:
        """``usual`` where the estimator may look for copies by itself."""
        if self.folds:
            return self.folds
        return usual if self.is_automatic else IndependentRows()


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
        width = max(encoded_width(spread), 1)  # Free text counts for nothing in it.
        most = min(most, LIVE_CELLS // width)
    return max(_FEWEST_LIVE_ROWS, most)


def prepare(settings: DataSettings, progress: Progress = silent) -> Prepared:
    """Load, sample if need be, split, and fit the preprocessing on the training rows."""
    values = {name: getattr(settings, name) for name in DataSettings.names()}
    values.update(standardise=settings.scales, sealed=False, upload=settings.upload)
    prepared = settings.cached(_prepare, DataSettings(**values), progress=progress)
    if settings.task not in (None, prepared.data.task):
        raise WrongTask(prepared.data.name, prepared.data.task, str(settings.task))
    X = prepared.data.X
    if not (settings.takes_text or settings.opened) and len(unread_texts(X)) == X.shape[1]:
        raise ValueError("This table has only free text, which only the Blend page reads.")
    return prepared.blind if settings.sealed else prepared


def _prepare(settings: DataSettings, progress: Progress) -> Prepared:
    progress(0.0, "Preparing the table")
    whole = load_table(settings)
    opened = settings.opened
    n_train = opened.n_train if opened else None  # set only where the user made the split
    if settings.dataset == DRAWING:
        n_train = len(whole.y)
    if n_train:
        data = whole
        train, test = np.split(np.arange(len(data.y)), [n_train])
    else:
        data = sample_rows(whole, live_row_limit(whole), seed=settings.seed)
        train, test = split_rows(data, settings.test_fraction, **settings.split_options())
    preprocessor = make_preprocessor(standardise=settings.scales)
    unread = unread_texts(data.X)
    # The notes tell of unread text. The preprocessor would warn of it, even where a blend reads it.
    features = data.X.drop(columns=unread) if 0 < len(unread) < data.X.shape[1] else data.X
    X = preprocessor.fit(features.iloc[train]).transform(features)
    y = data.y.to_numpy()
    is_automatic = "by" not in settings.split_options()
    dependence = _dependence(settings, data)
    notes = [note for note in data.notes if note not in whole.notes]
    if is_automatic and dependence.rule:
        notes.append(split_note(dependence.rule, True, "choose another Split"))
    if unread:
        notes.append(unread_text_note(unread))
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
    kept = np.sort(prepared.train)
    feed = prepared.feed
    return replace(
        prepared,
        key=(prepared.key, SEAL),
        data=prepared.data.take(kept),
        train=np.searchsorted(kept, prepared.train),
        # Copies, since an empty view would keep the test rows alive.
        test=prepared.test[:0].copy(),
        X_test=prepared.X_test[:0].copy(),
        y_test=prepared.y_test[:0].copy(),
        dependence=prepared.dependence.take(kept),
        no_test_reason=SEAL,
        feed=replace(feed, test=take_rows(feed.test, slice(0))) if feed else None,
    )
