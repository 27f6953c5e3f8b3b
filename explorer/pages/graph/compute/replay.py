"""A graph's training, step by step, as arrays for the tree and its plots."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.graphs.graph import Graph
from explorer.graphs.nodes import Node
from explorer.graphs.scaling import target_scale, z_scores
from explorer.pages.graph.compute.fit import (
    FittedGraph,
    GraphScores,
    fit_and_score,
    rivals_are_ready,
)
from explorer.utils.progress import Progress, stage

_MAX_FRAMES = 200
_MAX_POINTS = 300
# Frames times edges, and nodes times points: this bounds what a browser is sent.
_MAX_VALUES = 40_000


@dataclass(frozen=True)
class History:
    """One value for the start, then one for each step. Errors are mean squared."""

    node: np.ndarray  # -1 at the start
    sweep: np.ndarray  # 0 at the start, and for the residual training's last step
    accepted: np.ndarray
    candidate: np.ndarray
    training: np.ndarray
    held_out: np.ndarray  # NaN but for the residual training
    test: np.ndarray  # NaN if sealed


@dataclass(frozen=True)
class Replay:
    """``steps`` are the positions in ``history`` that have a frame; ``index`` is the one to show.

    Edges are numbered by their source: the features by column, then the nodes but the root.
    """

    scores: GraphScores
    feature_names: tuple[str, ...]
    order: np.ndarray
    nodes: tuple[Node, ...]
    training: str
    linear: bool
    history: History
    steps: np.ndarray
    index: int
    selected: int
    weights: np.ndarray  # frames x edges: the effect on a node of one deviation of its input
    gains: np.ndarray  # frames x nodes: fall in training error so far; NaN if not yet retrained
    actual: np.ndarray  # some test rows, or training rows if sealed
    predicted: np.ndarray  # frames x those rows
    targets: np.ndarray  # some training rows
    outputs: np.ndarray  # (start, end) x nodes x those rows
    notes: tuple[str, ...]


def draft_replay(settings: Any, progress: Progress) -> Replay | None:
    """The graph without its slow rival, unless that is at hand."""
    return None if rivals_are_ready(settings, progress) else run_replay(settings, progress, True)


def run_replay(settings: Any, progress: Progress, draft: bool = False) -> Replay:
    fitted, scores = fit_and_score(settings, stage(progress, 0, 0.9), draft)
    model, prepared = fitted.model, fitted.prepared
    n_steps, n_train = len(model.history_), len(prepared.y_train)
    shown_step = n_steps if settings.step < 0 else min(settings.step, n_steps)
    steps = _framed_steps(fitted, shown_step)
    X = np.vstack([prepared.X_train, prepared.X_test])
    y = np.concatenate([prepared.y_train, prepared.y_test]).astype(float)
    tested = not prepared.no_test_reason
    plotted = _some(np.arange(n_train if tested else 0, len(y)), _MAX_POINTS)
    inspected = _some(np.arange(n_train), min(_MAX_POINTS, _MAX_VALUES // len(model.nodes_)))

    linear, unit, framed = hasattr(model, "coef_"), target_scale(y[:n_train]), set(steps.tolist())
    n_nodes = len(model.nodes_)
    weights, gains = np.zeros(X.shape[1] + n_nodes), np.full(n_nodes, np.nan)
    changed = set(range(n_nodes))
    errors: list[tuple[float, float]] = []
    frames, outputs = [], []
    for at, graph in enumerate(model._replay(X)):
        progress(0.9 + 0.1 * at / (n_steps + 1), "Replaying the training")
        losses = np.square(graph.prediction - y)
        errors.append((losses[:n_train].mean(), losses[n_train:].mean() if tested else np.nan))
        if at and model.history_[at - 1].accepted:
            node = model.history_[at - 1].node
            gains[node] = np.nan_to_num(gains[node]) + errors[-2][0] - errors[-1][0]
            changed.update([node, *graph.tree.ancestors(node)])
        if at in framed:
            for node in changed:
                weights[graph.tree.inputs(node)] = (
                    input_effects(graph, node, n_train, linear) / unit
                )
            changed.clear()
            frames.append((weights[:-1].copy(), gains.copy(), graph.prediction[plotted]))
        if at in (0, n_steps):
            outputs.append(graph.outputs[:, inspected])

    frame_weights, frame_gains, predicted = map(np.array, zip(*frames, strict=True))
    best = int(np.argmax([node.gain for node in model.nodes_]))
    return Replay(
        scores=scores,
        feature_names=prepared.feature_names,
        order=model.order_,
        nodes=tuple(model.nodes_),
        training=model.training,
        linear=linear,
        history=_history(model, np.array(errors)),
        steps=steps,
        index=int(np.searchsorted(steps, shown_step)),
        selected=settings.inspect if 0 <= settings.inspect < n_nodes else best,
        weights=frame_weights,
        gains=frame_gains,
        actual=y[plotted],
        predicted=predicted,
        targets=y[inspected],
        outputs=np.array([outputs[0], outputs[-1]]),
        notes=prepared.notes,
    )


def _some(values: np.ndarray, limit: int) -> np.ndarray:
    """At most ``limit`` values, evenly spread."""
    return values[np.linspace(0, len(values) - 1, min(limit, len(values))).round().astype(int)]


def _framed_steps(fitted: FittedGraph, shown_step: int) -> np.ndarray:
    """Every step if there is room; else accepted ones first, as only they change the tree."""
    model = fitted.model
    accepted = np.array([True, *(step.accepted for step in model.history_)])
    room = min(_MAX_FRAMES, _MAX_VALUES // (model.n_features_in_ + len(model.nodes_)))
    if len(accepted) <= room:
        return np.arange(len(accepted))
    kept = _some(np.flatnonzero(accepted), 3 * room // 4)
    rejected = _some(np.flatnonzero(~accepted), room - len(kept))
    return np.unique([*kept, *rejected, shown_step, len(accepted) - 1])


def input_effects(graph: Graph, node: int, n_train: int, linear: bool) -> np.ndarray:
    """A node's weights on its standardised inputs; if non-linear, those of the nearest plane."""
    inputs, output = graph.inputs(node)[:n_train], graph.outputs[node, :n_train]
    function: Any = graph.functions[node]
    if linear:
        return function.weights * inputs.std(axis=0, ddof=1)
    return np.linalg.lstsq(z_scores(inputs), output - output.mean(), rcond=1e-6)[0]


def _history(model: Any, errors: np.ndarray) -> History:
    def column(name: str, first: Any, dtype: type) -> np.ndarray:
        return np.array([first, *(getattr(step, name) for step in model.history_)], dtype=dtype)

    return History(
        node=column("node", -1, int),
        sweep=column("sweep", 0, int),
        accepted=column("accepted", False, bool),
        candidate=column("candidate_error", None, float),
        training=errors[:, 0],
        held_out=column("held_out_error", model._training.start_held_out_error, float),
        test=errors[:, 1],
    )
