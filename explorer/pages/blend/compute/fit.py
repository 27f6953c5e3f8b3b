"""Fits the blend that the settings describe. Only a new table or new models fit models again."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from explorer.blends import BlendClassifier, BlendRegressor
from explorer.blends.leaderboard import NewRows
from explorer.blends.path import model_outputs
from explorer.blends.scheduling import Schedule, scheduled
from explorer.blends.scoring import ScoredRows
from explorer.datasets import make_preprocessor
from explorer.inspection.measures import CLASS_SCORERS, NUMBER_SCORERS
from explorer.pages.blend.compute.standings import Scorekeeper
from explorer.pages.blend.settings import (
    OWN,
    BlendSettings,
    OwnModels,
)
from explorer.pages.computing.background import POOL
from explorer.pages.computing.preparation import Prepared, prepare
from explorer.pages.computing.previews import preview_listener, previews_through
from explorer.pages.computing.steps import Made
from explorer.reading.typed import unread_text_note, unread_texts
from explorer.utils.progress import Progress, silent, stage

MOST_MODELS = 100


def simple_models(is_numeric: bool, seed: int) -> dict[str, Any]:
    """Each takes rows that are already encoded and scaled."""
    if is_numeric:
        return {
            "linear": Ridge(),
            "tree": DecisionTreeRegressor(max_depth=5, random_state=seed),
            "nearest 10": KNeighborsRegressor(10),
            "nearest 1": KNeighborsRegressor(1),
        }
    return {
        "linear": LogisticRegression(max_iter=1000),
        "tree": DecisionTreeClassifier(max_depth=3, random_state=seed),
        "nearest 10": KNeighborsClassifier(10),
        "naive Bayes": GaussianNB(),
    }


@dataclass(frozen=True)
class TestRows:
    """``y`` holds positions among the blend's classes, or numbers. There may be no rows."""

    X: pd.DataFrame
    y: np.ndarray
    outputs: np.ndarray  # of the models
    missing: str  # why there are no rows; empty if there are

    @property
    def new_rows(self) -> NewRows | None:
        return None if self.missing else NewRows(ScoredRows(self.y, self.X), self.outputs)


@dataclass(frozen=True)
class FittedBlend:
    """``tuned`` is at its own μ and threshold, and ``at_mu`` at the settings' μ.

    ``arguments`` make ``at_mu``. Reweighing it by ``decision``, which holds the settings'
    threshold if they have one, makes ``model``.
    """

    prepared: Prepared
    tuned: Made[Any]
    at_mu: Any
    model: Any
    made_test: Made[TestRows]
    arguments: dict[str, Any]
    decision: dict[str, Any]
    notes: tuple[str, ...]

    @property
    def test(self) -> TestRows:
        return self.made_test.value

    def pipeline(self) -> Pipeline:
        """A private copy. The blend takes raw rows itself."""
        return Pipeline([("blend", copy.deepcopy(self.model))])


def fit_blend(settings: BlendSettings, progress: Progress = silent) -> FittedBlend:
    """A μ above μ_max is lowered to it, and a metric of the other task dropped, with a note."""
    own = settings.own
    prepared = prepare(settings, progress)
    if settings.voters == "precomputed":
        per_model = 1 if settings.is_numeric else prepared.blind.data.y.nunique()
        if prepared.data.X.shape[1] > MOST_MODELS * (per_model if per_model > 2 else 1):
            raise ValueError(
                f"The page blends up to {MOST_MODELS} models, and the table has "
                f"{prepared.data.X.shape[1]:,} columns. Use the blend command, or BlendClassifier."
            )
    scoring, notes = _scoring(settings, prepared)
    arguments = {"scoring": scoring, "prior": settings.prior}
    if settings.signs != "auto":
        arguments["positive"] = settings.signs == "positive"
    reads_text = settings.read_text or not settings.relevant("read_text")
    inputs = prepared.blind, settings.voters, settings.seed, own, scoring == OWN, reads_text
    # The blend says itself whether it leaves any text unread.
    unread = unread_text_note(unread_texts(prepared.data.X))
    table_notes = tuple(note for note in prepared.notes if note != unread)
    make_blend = partial(_unfitted_blend, settings, arguments)
    scorekeeper = Scorekeeper(prepared.data.name, table_notes, make_blend)
    with previews_through(scorekeeper.standings):
        fitted = settings.made(_fit_models, *inputs, progress=stage(progress, 0, 0.9))
    if not settings.is_numeric:
        arguments |= _class_arguments(settings, fitted.value.classes_.tolist())
    weighing = stage(progress, 0.9, 0.95)
    tuned = settings.made(_reweigh, fitted, arguments, progress=weighing, beside=fitted.value)
    test = settings.made(_test_rows, fitted, prepared, progress=stage(progress, 0.95, 1))
    if not tuned.value.mu_max_:
        raise ValueError(
            "No model beats chance on the rows that it did not see, so there is nothing to blend. "
            "Check the column to predict, or use more training rows."
        )
    mu = settings.mu
    notes = [*table_notes, *tuned.value.notes_, *notes]
    if mu == "max":
        mu = tuned.value.mu_max_
    elif mu != "auto" and mu > tuned.value.mu_max_ * (1 + 1e-9):
        mu = tuned.value.mu_max_
        notes.append(
            f"μ = {settings.mu:.4g} is out of reach, so it is lowered to μ_max = {mu:.4g}."
        )
    if unknown := len(prepared.test) - len(test.value.y):
        notes.append(f"{unknown:,} test rows are left out: no training row has their class.")
    arguments = {**arguments, "mu": mu}
    if not reads_text:
        arguments["read_text"] = False
    model = at_mu = tuned.value.with_mu(mu)
    decision = {}
    if settings.is_numeric:
        n_rows = len(model.scored_rows_)
        most = np.floor(100 * n_rows / (n_rows + 1)) / 100
        model.coverage = settings.coverage
        if settings.coverage > n_rows / (n_rows + 1):
            model.coverage = float(most)
            notes.append(f"{n_rows} training rows allow a coverage of {most:.0%} at most.")
        arguments["coverage"] = model.coverage
    elif settings.threshold != "auto":
        label = model.classes_.tolist()[class_to_find(settings, model)]
        decision = {"pos_label": label, "threshold": settings.threshold}
        # μ stays, so that the probabilities are the same at every stop of the threshold's slider.
        model = at_mu.reweigh(mu=at_mu.mu_, **decision)
    return FittedBlend(prepared, tuned, at_mu, model, test, arguments, decision, tuple(notes))


def class_to_find(settings: BlendSettings, blend: Any) -> int:
    """Its position among the blend's classes. Of more than two, it is by default the second."""
    if settings.positive_class != "auto":
        return min(int(settings.positive_class), len(blend.classes_) - 1)
    return 1 if blend.pos_label_ is None else blend.classes_.tolist().index(blend.pos_label_)


def _class_arguments(settings: BlendSettings, labels: list[Any]) -> dict[str, Any]:
    """With more than two classes, a metric stays a mean over them all where it can."""
    arguments: dict[str, Any] = {}
    if len(labels) == 2:
        is_named = settings.positive_class != "auto"
    else:  # A threshold names a class, and the average precision is then that class's.
        is_named = settings.scoring == "average_precision" and settings.threshold != "auto"
    if is_named:
        position = 1 if settings.positive_class == "auto" else settings.positive_class
        arguments["pos_label"] = labels[min(position, len(labels) - 1)]
    if settings.relevant("tune_threshold") and not settings.tune_threshold:
        arguments["threshold"] = None
    return arguments


def _unfitted_blend(
    settings: BlendSettings, arguments: dict[str, Any], classes: np.ndarray | None
) -> Any:
    """One that scores its models as the finished blend will."""
    if settings.own and arguments["scoring"] == OWN:
        arguments = arguments | {"scoring": settings.own.scoring}
    if classes is None:
        return BlendRegressor(**arguments)
    return BlendClassifier(**arguments | _class_arguments(settings, classes.tolist()))


def training_rows(prepared: Prepared) -> tuple[pd.DataFrame, np.ndarray]:
    return prepared.data.X.iloc[prepared.train], prepared.y_train


def _scoring(settings: BlendSettings, prepared: Prepared) -> tuple[str | None, list[str]]:
    foreign = CLASS_SCORERS if settings.is_numeric else NUMBER_SCORERS
    if settings.scoring in foreign:
        return None, [
            f"{foreign[settings.scoring]} does not suit this table, so the default is used."
        ]
    if settings.scoring == "f1" and prepared.blind.data.y.nunique() > 2:
        return "f1_macro", []
    return None if settings.scoring == "auto" else settings.scoring, []


def _fit_models(
    prepared: Prepared,
    voters: Any,
    seed: int,
    own: OwnModels | None,
    by_own_scorer: bool,
    reads_text: bool,
    progress: Progress,
) -> Any:
    is_numeric = prepared.data.task == "regression"
    watcher = preview_listener()
    # The user's own models may keep state, or use every core, so they stay in this process.
    schedule = Schedule(
        POOL.share if watcher and voters != OWN else None, watcher, keeps_folds=True
    )
    if own and voters == OWN:
        voters = own.voters
    elif voters == "simple":
        models = simple_models(is_numeric, seed).items()
        voters = [(name, make_pipeline(make_preprocessor(), model)) for name, model in models]
    blend = (BlendRegressor if is_numeric else BlendClassifier)(
        voters,
        scoring=own.scoring if own and by_own_scorer else None,
        cv=prepared.cv_or(5),
        read_text=reads_text,
        random_state=seed,
    )
    with scheduled(schedule):
        return blend.fit(*training_rows(prepared), progress=progress)


def _reweigh(blend: Any, arguments: dict[str, Any], progress: Progress) -> Any:
    changes = {
        name: value for name, value in arguments.items() if (name, value) != ("scoring", OWN)
    }
    return blend.reweigh(**changes, progress=progress)


def _test_rows(blend: Any, prepared: Prepared, progress: Progress) -> TestRows:
    X, y = prepared.data.X.iloc[prepared.test], prepared.y_test
    progress(0, "Predicting the test rows")
    return held_out_rows(blend, X, y, prepared.no_test_reason or "no test rows")


def held_out_rows(blend: Any, X: pd.DataFrame, y: np.ndarray, missing: str) -> TestRows:
    """Without those of a class that the blend never saw. ``missing`` says why none may be left."""
    if hasattr(blend, "classes_"):
        y = pd.Index(blend.classes_).get_indexer(y)
        X, y = X[y >= 0], y[y >= 0]
    if not len(y):
        return TestRows(X, y, np.empty(0), missing)
    return TestRows(X, y, model_outputs(blend, X), "")
