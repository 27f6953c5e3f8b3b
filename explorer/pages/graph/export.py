"""Each view of the Graph page as a program and as tables."""

from collections.abc import Iterable
from dataclasses import asdict

import numpy as np
import pandas as pd

from explorer.inspection.importances import quick_limits
from explorer.pages.computing.code import (
    CV,
    FIT,
    ROUNDED,
    Code,
    call,
    code,
    cv_or_code,
    data_code,
    opened_code,
    program,
)
from explorer.pages.computing.preparation import prepare
from explorer.pages.graph.compute.fit import GraphScores, fit_arguments
from explorer.pages.graph.compute.importance import GraphImportance
from explorer.pages.graph.compute.orders import OrderResult, StrategiesResult
from explorer.pages.graph.compute.replay import Replay
from explorer.pages.graph.compute.theory import ORDERS, BoundsResult, FourFeatures
from explorer.pages.graph.settings import STRATEGIES, GraphSettings

_FIT = """
graph = $graph
pipeline = make_pipeline(preprocessor, graph)$fit
A_train, predict = preprocessor.transform(X_train), $predict
print("Order:", *$order)
print("Graph training MSE:", rounded(mean_squared_error(y_train, predict(A_train))))
"""
_TEST = """
A_test = preprocessor.transform(X_test)
print("Graph test MSE:", rounded(mean_squared_error(y_test, predict(A_test))))
for name, rival in $rivals.items():
    error = mean_squared_error(y_test, rival.fit(A_train, y_train).predict(A_test))
    print(f"{name}: {rounded(error)}")
"""
_RETRAINED = """
retrained = {step.node for step in graph.history_[:$step] if step.accepted}
print(f"Nodes retrained: {len(retrained)} of {len(graph.nodes_)}")
"""
_BOUNDS = """
bounds = generalisation_bounds(graph, A_train, y_train, $rows, delta=$delta, norm=$norm)
print(f"Eq. 3: {rounded(bounds.gap_bound)}")
print(f"Eq. 4: {rounded(bounds.risk_bound)}")
"""
_IMPORTANCE = """
columns = $shuffle
for name, rise in columns["importance"].items():
    print(f"Rise in MSE, {name}: {rounded(rise)}")
"""
_STRATEGIES = """
ratios = []
for seed in $seeds:
    $data
    A_train, A_test = preprocessor.fit_transform(X_train, y_train), preprocessor.transform(X_test)
    models = {
        name: $graph
        for name, strategy in $strategies.items()
    } | $rivals
    errors = {
        name: mean_squared_error(y_test, rival.fit(A_train, y_train).predict(A_test))
        for name, rival in models.items()
    }
    ratios.append([error / errors["Linear SVR"] for error in errors.values()])
for name, ratio in zip(models, np.mean(ratios, axis=0)):
    print(f"{name}: {ratio:.3f}")
"""
_FOUR_FEATURES = """
X, y = four_features($correlation, seed=$seed)
for name, order in $orders.items():
    graph = FeatureGraphRegressor("layered", 2, order, C=1.0).fit(X, y)
    overlap = np.corrcoef(graph.node_outputs(X)[:, :2].T)[0, 1]
    print(f"Overlap, {name}: {overlap:z.2f}")
    print(f"Error, {name}: {1 - graph.score(X, y):.1%}")
"""


def replay_program(settings: GraphSettings, result: Replay) -> str:
    step = result.steps[result.index]
    predict = "graph.predict"
    if step < result.steps[-1]:
        predict = f"lambda A: list(graph.staged_predict(A))[{step}]"
    tested = "" if prepare(settings).no_test_reason else ", X_test, y_test"
    plots = "graph(pipeline, X_train)", f"training(pipeline{tested})"
    return program(*_fit(settings, predict), code(_RETRAINED, step=step), plots=plots)


def order_program(settings: GraphSettings, result: OrderResult) -> str:
    return program(*_fit(settings))


def importance_program(settings: GraphSettings, result: GraphImportance) -> str:
    names = list(prepare(settings).data.X.columns)
    max_rows, n_repeats = quick_limits(len(names))
    part = "test" if result.tested else "train"
    model = Code("pipeline")
    X = Code(f"X_{part}")
    if settings.opened and not settings.opened.takes_tables:
        # The rows are an array here, and the result must name its columns as the page does.
        model = Code("make_pipeline(FunctionTransformer(np.asarray), pipeline)")
        X = call("pd.DataFrame", X, columns=names)
    shuffle = call(
        "inspection.importance",
        model,
        X,
        Code(f"y_{part}"),
        n_repeats=n_repeats,
        max_rows=max_rows,
        random_state=settings.seed,
    )
    return program(*_fit(settings), code(_IMPORTANCE, shuffle=shuffle))


def bounds_program(settings: GraphSettings, result: BoundsResult) -> str:
    rows = Code("A_train, y_train" if prepare(settings).no_test_reason else "A_test, y_test")
    bounds = code(_BOUNDS, rows=rows, delta=settings.delta, norm=settings.norm)
    return program(*_fit(settings), bounds)


def strategies_program(settings: GraphSettings, result: StrategiesResult) -> str:
    seed = Code("seed")
    one_graph = settings.snapshot(permutation="random", view="tree")
    graph, _ = _graph(one_graph, permutation=Code("strategy"), random_state=seed)
    parts = {
        "data": data_code(settings, seed),
        "graph": graph,
        "rivals": _rivals(settings, seed),
    }
    return program(code(_STRATEGIES, seeds=result.seeds, strategies=STRATEGIES, **parts))


def four_features_program(settings: GraphSettings, result: FourFeatures) -> str:
    correlation = result.correlations[result.index]
    return program(code(_FOUR_FEATURES, correlation=correlation, seed=settings.seed, orders=ORDERS))


def _fit(settings: GraphSettings, predict: str = "graph.predict") -> list[str]:
    graph, fit = _graph(settings)
    order = "preprocessor.get_feature_names_out()[graph.order_]"
    if settings.opened:
        order = "graph.order_"
    blocks: list[str] = [
        data_code(settings),
        ROUNDED,
        code(_FIT, graph=graph, fit=fit, order=Code(order), predict=Code(predict)),
    ]
    if not prepare(settings).no_test_reason:
        blocks.append(code(_TEST, rivals=_rivals(settings, settings.seed)))
    return blocks


def _graph(settings: GraphSettings, **changes: object) -> tuple[Code, Code]:
    """The graph, and the call that fits it."""
    arguments = fit_arguments(settings, prepare(settings)) | changes
    if settings.opened:
        return opened_code(settings, arguments)
    return call("FeatureGraphRegressor", cv=CV, **arguments), FIT


def _rivals(settings: GraphSettings, seed: int | Code) -> Code:
    return call("baselines", cv_or_code(settings, None), random_state=seed)


def four_features_tables(result: FourFeatures) -> dict[str, pd.DataFrame]:
    columns = {"overlap": result.overlap, "error": result.errors}
    return {"four_features": _long("correlation", result.correlations, "order", ORDERS, columns)}


def strategies_tables(result: StrategiesResult) -> dict[str, pd.DataFrame]:
    columns = {"training_ratio": result.training, "test_ratio": result.test}
    return {"strategies": _long("method", result.methods, "seed", result.seeds, columns)}


def bounds_tables(result: BoundsResult) -> dict[str, pd.DataFrame]:
    row = {**asdict(result.bounds), "unmet": "; ".join(result.bounds.unmet)}
    return {"errors": _errors(result.scores), "bounds": pd.DataFrame([row])}


def importance_tables(result: GraphImportance) -> dict[str, pd.DataFrame]:
    return {"errors": _errors(result.scores), "importance": result.columns.reset_index()}


def order_tables(result: OrderResult) -> dict[str, pd.DataFrame]:
    return {
        "errors": _errors(result.scores),
        "order": pd.DataFrame({"feature": result.names}),
        "search": pd.DataFrame({"error": result.errors}).reset_index(names="trial"),
        "improvements": pd.DataFrame(map(asdict, result.improvements)),
    }


def replay_tables(result: Replay) -> dict[str, pd.DataFrame]:
    nodes = [
        {
            "node": node.index,
            "layer": node.layer,
            "features": ", ".join(result.feature_names[column] for column in node.features),
            "retrained": node.retrained,
            "gain": node.gain,
        }
        for node in result.nodes
    ]
    return {
        "errors": _errors(result.scores),
        "nodes": pd.DataFrame(nodes),
        "history": pd.DataFrame(asdict(result.history)).reset_index(names="step"),
    }


def _errors(scores: GraphScores) -> pd.DataFrame:
    errors = pd.DataFrame({"training_mse": scores.training, "test_mse": scores.test})
    return errors.reset_index(names="model")


def _long(
    outer: str, rows: Iterable, inner: str, columns: Iterable, values: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Arrays of ``rows`` x ``columns`` as one table, with a line for each cell."""
    index = pd.MultiIndex.from_product([list(rows), list(columns)], names=[outer, inner])
    cells = {name: table.ravel() for name, table in values.items()}
    return pd.DataFrame(cells, index).reset_index()
