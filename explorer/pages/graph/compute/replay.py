"""A graph's training, step by step, as arrays for the tree and its plots."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.graphs.nodes import Node
from explorer.graphs.scaling import target_scale
from explorer.inspection.graphs import History, history_of, input_effects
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
    n_steps = len(model.history_)
    n_train = len(prepared.y_train)
    shown_step = n_steps if settings.step < 0 else min(settings.step, n_steps)
    steps = _framed_steps(fitted, shown_step)
    X = np.vstack([prepared.X_train, prepared.X_test])
    y = np.concatenate([prepared.y_train, prepared.y_test]).astype(float)
    tested = not prepared.no_test_reason
    plotted = _some(np.arange(n_train if tested else 0, len(y)), _MAX_POINTS)
    inspected = _some(np.arange(n_train), min(_MAX_POINTS, _MAX_VALUES // len(model.nodes_)))

    linear = hasattr(model, "coef_")
    unit = target_scale(y[:n_train])
    framed = set(steps.tolist())
    n_nodes = len(model.nodes_)
    weights = np.zeros(X.shape[1] + n_nodes)
    gains = np.full(n_nodes, np.nan)
    changed = set(range(n_nodes))
    errors: list[tuple[float, float]] = []
    frames = []
    outputs = []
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
        history=history_of(model, np.array([test for _, test in errors])),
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
