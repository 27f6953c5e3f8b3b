"""Leave-one-out stability: of a graph against its SVR, against depth, and of a vote against μ."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from explorer.datasets import load_dataset, make_preprocessor
from explorer.datasets.splits import cv_under
from explorer.graphs import FeatureGraphRegressor, leave_one_out
from explorer.graphs.stability import Stability
from explorer.graphs.trainings import TRAININGS
from explorer.pages.computing.data_settings import DataSettings, dataset_setting
from explorer.pages.computing.parameters import FOLDED, use, view_setting
from explorer.pages.computing.preparation import WrongTask, prepare
from explorer.pages.graph.settings import GraphSettings
from explorer.pages.vote.settings import TABLE_AND_VOTERS, Margin, VoteSettings
from explorer.utils.progress import Progress, stage
from explorer.votes.families import FAMILIES

DEPTH_GROUP_SIZES = (2, 4, 8, 16, 32)
DEPTH_TRAINING_ROWS = 50
DEPTH_ROWS = 250
# The paper's Tables 2 and 3: the graph's figure for each group size, and the SVM's.
PAPER_DEPTH = {
    64: ((0.02948, 0.02000, 0.01714, 0.01441, 0.01740), 0.009765),
    256: ((0.009216, 0.009644, 0.008501, 0.003544, 0.007390), 0.001873),
}
_OF_THE_GRAPH = set(GraphSettings.names()) - set(DataSettings.names())


class StabilitySettings(GraphSettings):
    """A model, and how many of its training rows to leave out, one at a time."""

    task = None
    places = dict.fromkeys(("n_samples", "noise", "power", "permutation", "order"), FOLDED)
    chosen_for = {**GraphSettings.chosen_for, "mu": TABLE_AND_VOTERS}

    dataset = dataset_setting("power_sum")
    view = view_setting(graph="Graph against SVR", depth="Against depth", vote="Vote against μ")
    n_train = param.Integer(
        50,
        bounds=(10, 1000),
        softbounds=(10, 300),
        step=10,
        label="Training rows used",
        doc="The paper uses 50; the more rows, the less any one of them matters.",
        metadata=use(place=5),
    )
    n_refits = param.Integer(
        50,
        bounds=(5, 200),
        label="Rows to leave out",
        doc="Each is left out once; with more training rows than this, a seeded sample is.",
    )
    voters = param.Selector(
        objects={
            label: family
            for label, family in VoteSettings.param.voters.get_range().items()
            if not FAMILIES[family].needs_layout
        },
        label=VoteSettings.param.voters.label,
        doc=VoteSettings.param.voters.doc,
        metadata=use(place=3, when=lambda s: s.view == "vote", keyword="voters"),
    )
    mu = Margin(
        "auto",
        label=VoteSettings.param.mu.label,
        doc=VoteSettings.param.mu.doc,
        metadata=use(place=4, when=lambda s: s.view == "vote"),
    )

    def relevant(self, name: str) -> bool:
        if self.view == "depth":
            return name in ("view", "training", "seed", "n_refits")
        if name == "standardise":
            return self.view == "vote"
        return (self.view == "graph" or name not in _OF_THE_GRAPH) and super().relevant(name)

    def choices(self, name: str) -> Mapping[str, Any] | None:
        options = dict(super().choices(name) or {})
        if name == "training" and self.view == "depth":
            return {
                k: v for k, v in options.items() if not TRAININGS[v].own_nodes or v == self.training
            }
        return options or None


@dataclass(frozen=True)
class StabilityRows:
    """The first `n_train` training rows, and the rows on which changes are measured."""

    feature_names: tuple[str, ...]
    X: np.ndarray
    y: np.ndarray
    cv: Any
    X_probe: np.ndarray
    y_probe: np.ndarray
    probe: str  # "test", or "training" where there are no test rows to look at
    n_available: int  # the split's training rows
    notes: tuple[str, ...]


def stability_rows(settings: StabilitySettings, task: str, progress: Progress) -> StabilityRows:
    prepared = prepare(settings, progress)
    data = prepared.data
    train = prepared.train[: settings.n_train]
    if data.task != task:
        raise WrongTask(data.name, data.task, task)
    tested = not prepared.no_test_reason
    probe = prepared.test if tested else train
    preprocessor = make_preprocessor(standardise=settings.scales).fit(data.X.iloc[train])
    X, y = preprocessor.transform(data.X), data.y.to_numpy()
    notes = prepared.notes
    if len(train) < settings.n_train:
        notes += (f"There are only {len(train):,} training rows, so all of them are used.",)
    if not tested:
        notes += ("With no test rows to look at, changes are measured on the training rows.",)
    return StabilityRows(
        feature_names=tuple(map(str, preprocessor.get_feature_names_out())),
        X=X[train],
        y=y[train],
        cv=cv_under(data, train, **settings.split_options()) or 10,
        X_probe=X[probe],
        y_probe=y[probe],
        probe="test" if tested else "training",
        n_available=len(prepared.train),
        notes=notes,
    )


@dataclass(frozen=True)
class GraphStability:
    stability: Stability
    rival: str  # the shallow model that the graph starts from
    probe: str
    arguments: dict[str, Any]
    n_available: int
    notes: tuple[str, ...]


def run_graph_stability(settings: StabilitySettings, progress: Progress) -> GraphStability:
    rows = stability_rows(settings, "regression", progress)
    arguments = settings.graph_arguments(rows.feature_names)
    graph = FeatureGraphRegressor(**arguments, cv=rows.cv)
    graph.fit(rows.X, rows.y, progress=stage(progress, 0, 0.1))
    stability = leave_one_out(
        graph,
        *(rows.X, rows.y, rows.X_probe, rows.y_probe),
        max_refits=settings.n_refits,
        random_state=settings.seed,
        progress=stage(progress, 0.1, 1),
    )
    rival = "ridge" if graph.C_ is None else "SVR"
    return GraphStability(stability, rival, rows.probe, arguments, rows.n_available, rows.notes)


@dataclass(frozen=True)
class DepthStability:
    """Arrays are `PAPER_DEPTH`'s numbers of features x `DEPTH_GROUP_SIZES`, relative to the SVR."""

    depths: np.ndarray
    measured: np.ndarray
    estimated: np.ndarray
    paper: np.ndarray


def run_depth(settings: StabilitySettings, progress: Progress) -> DepthStability:
    if TRAININGS[settings.training].own_nodes:
        raise ValueError("Stability against depth is for linear graphs: choose another training.")
    found: list[Any] = []
    n_runs = len(PAPER_DEPTH) * len(DEPTH_GROUP_SIZES)
    for n_features in PAPER_DEPTH:
        data = load_dataset(
            "power_sum", n_samples=DEPTH_ROWS, n_features=n_features, noise=0, seed=settings.seed
        )
        X, X_test = np.split(data.X.to_numpy(), [DEPTH_TRAINING_ROWS])
        y, y_test = np.split(data.y.to_numpy(), [DEPTH_TRAINING_ROWS])
        for size in DEPTH_GROUP_SIZES:
            report = stage(progress, len(found) / n_runs, (len(found) + 1) / n_runs)
            graph = FeatureGraphRegressor(settings.training, size, random_state=settings.seed)
            stability = leave_one_out(
                graph.fit(X, y),
                *(X, y, X_test, y_test),
                max_refits=settings.n_refits,
                random_state=settings.seed,
                progress=report,
            )
            estimate = (stability.estimate or 0.0) / stability.svr.beta
            found.append((stability.depth, stability.ratio, estimate))
    depths, measured, estimated = np.array(found).T.reshape(3, len(PAPER_DEPTH), -1)
    paper = np.array([np.array(graphs) / svm for graphs, svm in PAPER_DEPTH.values()])
    return DepthStability(depths.astype(int), measured, estimated, paper)
