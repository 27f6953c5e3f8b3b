"""The residual training's last step: a gated kernel model that sees all the features."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from explorer.graphs.copies import Copy, judge
from explorer.graphs.graph import Graph
from explorer.graphs.kernels import Basis, KernelModel, matern
from explorer.graphs.relevance import learn_relevance
from explorer.graphs.scaling import location_and_scale
from explorer.utils.progress import Progress, stage

CENTRES = 1_200
_RELEVANCE_ROWS = 300
_STANDARD_ERRORS = 1.0
# The share of the SVR in the base, the share of the nodes' corrections, and the gate.
_OPTIONS = list(product((0.0, 1.0), (0.0, 0.5, 1.0), (0.25, 0.5, 0.75, 1.0)))


@dataclass(frozen=True, eq=False)
class LastStep:
    """Moves the root, by `gate`, towards a base plus a kernel model of what the base misses.

    The base keeps a share of the starting SVR, and a share of what the nodes added to it.
    """

    model: KernelModel
    start_share: float
    nodes_share: float
    gate: float

    def apply(self, graph: Graph, node: int) -> None:
        base = _parts(graph) @ [self.start_share, self.nodes_share]
        graph.add(node, self.gate * (base + self.model(graph.features) - graph.prediction))


def _parts(graph: Graph) -> np.ndarray:
    return np.column_stack([graph.start, graph.prediction - graph.start])


def _fit(copy: Copy, progress: Progress) -> tuple[Basis, np.ndarray, np.ndarray]:
    """Kernel fits to y and to the graph's two parts. Being linear, they mix to fit any base."""
    progress(0.0, "")
    X = copy.graph.features[: copy.n_fit]
    targets = np.column_stack([copy.y, _parts(copy.graph)])[: copy.n_fit]
    mean, scale = location_and_scale(X)
    # Each copy learns its own lengths: shared ones would have seen its held-out rows.
    sample = copy.sample(_RELEVANCE_ROWS)
    missed = targets[sample, 0] - targets[sample, 1]
    relevance, penalty = learn_relevance((X[sample] - mean) / scale, missed)
    scale /= relevance
    # They are most of a model file, which stores them in single precision if that loses nothing.
    centres = ((X[copy.sample(CENTRES)] - mean) / scale).astype(np.float32)
    basis = Basis(matern, mean, scale, centres.astype(float))
    levels = targets.mean(axis=0)
    return basis, basis.fit(X, targets - levels, [penalty], progress)[:, 0], levels


def take_last_step(
    copies: list[Copy], whole: Copy, progress: Progress
) -> tuple[float, LastStep | None]:
    """The best option's out-of-fold error, and its update if the graph took it."""
    changes, share = [], 1 / (len(copies) + 1)
    for index, copy in enumerate(copies):
        basis, coefficients, levels = _fit(
            copy, stage(progress, index * share, (index + 1) * share)
        )
        unseen = slice(copy.n_fit, None)
        fits = basis.evaluate(copy.graph.features[unseen], coefficients) + levels
        parts, now = _parts(copy.graph)[unseen], copy.graph.prediction[unseen]
        options = [gate * (parts @ [a, b] + fits @ [1, -a, -b] - now) for a, b, gate in _OPTIONS]
        changes.append(np.column_stack(options))
    best, error, clear = judge(copies, changes, _STANDARD_ERRORS)
    if not clear:
        return error, None

    for copy, change in zip(copies, changes, strict=True):
        copy.graph.prediction[copy.n_fit :] += change[:, best]
    a, b, gate = _OPTIONS[best]
    basis, coefficients, levels = _fit(whole, stage(progress, 1 - share, 1.0))
    mix = np.array([1, -a, -b])
    update = LastStep(KernelModel(basis, coefficients @ mix, float(levels @ mix)), a, b, gate)
    update.apply(whole.graph, whole.graph.tree.n_nodes - 1)
    return error, update
