"""What the order of features does: one search in detail, and all strategies over several splits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from explorer.base.grouping import correlations
from explorer.graphs.permutations import adjacent_p_values
from explorer.pages.computing.preparation import Prepared
from explorer.pages.graph.compute.fit import (
    SVR_NAME,
    GraphScores,
    errors_of,
    fit_and_score,
    fit_graph,
    ratio,
    rival_errors,
)
from explorer.pages.graph.settings import STRATEGIES
from explorer.utils.progress import Progress, stage

SIGNIFICANCE = 0.05
_MAP_SIDE = 256


@dataclass(frozen=True)
class Improvement:
    """A row of the paper's Table 4. The p-values are the significant ones among neighbours."""

    trial: int
    error: float
    count: int
    total: float
    mean: float


@dataclass(frozen=True)
class OrderResult:
    """Trial 0 is the order from which the search began.

    Where the graph's own order was not ``searched``, it is trial 0 and random orders follow.
    """

    scores: GraphScores
    names: tuple[str, ...]  # in tree order
    group_size: int
    correlations: np.ndarray  # in tree order; a wide table keeps the strongest of each block
    within: float  # mean absolute correlation inside groups
    between: float
    searched: bool
    final_held_out: float | None  # if orders are judged out of fold: the finished graph's error
    errors: np.ndarray
    improvements: tuple[Improvement, ...]
    notes: tuple[str, ...]


def run_order(settings: Any, progress: Progress) -> OrderResult:
    fitted, scores = fit_and_score(settings, stage(progress, 0, 0.6))
    model = fitted.model
    prepared = fitted.prepared
    size = fitted.model.group_size
    X = prepared.X_train
    trials = model.search_
    in_order = prepared.X_train[:, model.order_]
    if not trials:
        X = in_order
        searching = stage(progress, 0.6, 1)
        trials = settings.cached(_random_orders, prepared.blind, fitted.graph, progress=searching)
    improvements = []
    for at, trial in enumerate(trials):
        if trial.kept:
            p = adjacent_p_values(X, trial.order, size)
            p = p[p < SIGNIFICANCE]
            mean = p.mean() if len(p) else np.nan
            improvements.append(Improvement(at, trial.error, len(p), p.sum(), mean))

    matrix = correlations(in_order)
    groups = np.arange(len(matrix)) // size
    together = groups[:, None] == groups
    within = np.abs(matrix[np.triu(together, 1)])
    between = np.abs(matrix[~together])
    return OrderResult(
        scores=scores,
        names=tuple(prepared.feature_names[column] for column in model.order_),
        group_size=size,
        correlations=_strongest_in_blocks(matrix),
        within=float(within.mean()) if within.size else np.nan,
        between=float(between.mean()) if between.size else np.nan,
        searched=bool(model.search_),
        final_held_out=model.history_[-1].held_out_error,
        errors=np.array([trial.error for trial in trials]),
        improvements=tuple(improvements),
        notes=prepared.notes,
    )


def _random_orders(prepared: Prepared, model: Any, progress: Progress) -> Any:
    rival = clone(model).set_params(permutation="random", C=model.C_ or "auto")
    return rival.fit(prepared.X_train[:, model.order_], prepared.y_train, progress=progress).search_


def _strongest_in_blocks(matrix: np.ndarray) -> np.ndarray:
    starts = np.unique(np.linspace(0, len(matrix), _MAP_SIDE, endpoint=False).astype(int))
    high, low = (
        pick.reduceat(pick.reduceat(matrix, starts, axis=0), starts, axis=1)
        for pick in (np.maximum, np.minimum)
    )
    return np.where(high >= -low, high, low).astype(np.float32)


@dataclass(frozen=True)
class StrategiesResult:
    """Errors (methods x splits) relative to each split's tuned linear SVR."""

    methods: tuple[str, ...]  # the strategies, then the shallow models
    seeds: tuple[int, ...]
    training: np.ndarray
    test: np.ndarray
    notes: tuple[str, ...]


def split_seeds(settings: Any) -> tuple[int, ...]:
    return tuple((settings.seed + split) % 1_000_000 for split in range(settings.n_splits))


def run_strategies(settings: Any, progress: Progress) -> StrategiesResult:
    settings.need_test_rows("This view's other splits would use the sealed rows.")
    if settings.opened and settings.opened.n_train:
        raise ValueError("This view makes its own splits. Open an unfitted graph, without test=.")
    seeds = split_seeds(settings)
    splits = []
    for at, seed in enumerate(seeds):
        report = stage(progress, at / len(seeds), (at + 1) / len(seeds))
        errors = {}
        for k, (label, strategy) in enumerate(STRATEGIES.items()):
            one = settings.snapshot(seed=seed, permutation=strategy, view="tree")
            fitted = fit_graph(one, stage(report, k / 6, (k + 1) / 6))
            errors[label] = errors_of(fitted.model, fitted.prepared)
        errors |= rival_errors(one, stage(report, 5 / 6, 1))
        splits.append([list(map(ratio, pair, errors[SVR_NAME])) for pair in errors.values()])
    training, test = np.array(splits).T
    notes = fitted.prepared.notes
    folds = fitted.prepared.folds
    if folds and folds.dependence.times is not None:
        notes += ("A split in time order ignores the seed, so only the searches vary here.",)
    return StrategiesResult(tuple(errors), seeds, training, test, notes)
