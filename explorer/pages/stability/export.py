"""Each view of the Stability page as a program and as tables."""

import pandas as pd

from explorer.pages.computing.code import CV, Code, call, code, data_code, folds_code, program
from explorer.pages.stability.compute.graph import (
    DEPTH_GROUP_SIZES,
    DEPTH_ROWS,
    DEPTH_TRAINING_ROWS,
    PAPER_DEPTH,
    DepthStability,
    GraphStability,
    StabilitySettings,
)
from explorer.pages.stability.compute.vote import VoteStability

_FIT = """
X_train, y_train = X_train.iloc[:$n], y_train.iloc[:$n].to_numpy()
cv = $cv
X = preprocessor.fit_transform(X_train)
X_probe, y_probe = $probe
model = $model.fit(X, y_train)
"""
_GRAPH = """
stability = leave_one_out(
    model, X, y_train, X_probe, y_probe, max_refits=$n_refits, random_state=$seed
)
print(f"Graph's change: {stability.graph.beta:.3g}")
print(f"$rival's change: {stability.svr.beta:.3g}")
print(f"Ratio: {stability.ratio:.2f}")
if stability.estimate is not None:
    print(f"Theorem 2's estimate: {stability.estimate:.3g}")
print(f"Layers: {stability.depth}")
"""
_VOTE = """
changes = vote_changes(model, X, y_train, X_probe, y_probe, max_refits=$n_refits)
print(f"Margin μ: {changes.mus[$at]:.3g}")
print(f"Vote's predictions changed: {changes.flipped[$at].mean():.1%}")
print(f"k-NN's predictions changed: {changes.knn_flipped.mean():.1%}")
moved = changes.weight_changes[$at].mean()
if np.isfinite(moved):
    print(f"Weight moved: {moved:.1%}")
print(f"$probe error: {changes.errors[$at]:.1%}")
"""
_DEPTH = """
for d in $widths:
    data = load_dataset("power_sum", n_samples=$rows, n_features=d, noise=0, seed=$seed)
    X, X_test = np.split(data.X.to_numpy(), [$m])
    y, y_test = np.split(data.y.to_numpy(), [$m])
    for size in $sizes:
        graph = FeatureGraphRegressor($training, size, random_state=$seed).fit(X, y)
        stability = leave_one_out(
            graph, X, y, X_test, y_test, max_refits=$n_refits, random_state=$seed
        )
        print(f"{d} features, groups of {size}: {stability.ratio:.2f}")
"""


def graph_program(settings: StabilitySettings, result: GraphStability) -> str:
    numbers = code(_GRAPH, rival=Code(result.rival), **settings.values())
    fit = _fit(settings, "FeatureGraphRegressor", result)
    return program(data_code(settings), fit, numbers, plots=_plots("stability"))


def vote_program(settings: StabilitySettings, result: VoteStability) -> str:
    numbers = code(_VOTE, at=result.index, probe=Code(result.probe.title()), **settings.values())
    fit = _fit(settings, "PMinCqClassifier", result)
    plots = _plots(f"changes, mu=changes.mus[{result.index}]")
    return program(data_code(settings), fit, numbers, plots=plots)


def depth_program(settings: StabilitySettings, result: DepthStability) -> str:
    sizes = {"rows": DEPTH_ROWS, "m": DEPTH_TRAINING_ROWS, "sizes": DEPTH_GROUP_SIZES}
    return program(code(_DEPTH, widths=tuple(PAPER_DEPTH), **sizes, **settings.values()))


def _fit(settings: StabilitySettings, kind: str, result: GraphStability | VoteStability) -> Code:
    tested = "preprocessor.transform(X_test), y_test.to_numpy()"
    return code(
        _FIT,
        n=settings.n_train,
        cv=folds_code(settings.split_options(), f"train[:{settings.n_train}]"),
        probe=Code(tested if result.probe == "test" else "X, y_train"),
        model=call(kind, cv=CV, **result.arguments),
    )


def _plots(measured: str) -> list[str]:
    measures = ("predictions", "weights", "error")
    return [f"stability({measured}, measure={name!r})" for name in measures]


def depth_tables(result: DepthStability) -> dict[str, pd.DataFrame]:
    index = pd.MultiIndex.from_product(
        [list(PAPER_DEPTH), DEPTH_GROUP_SIZES], names=["features", "group_size"]
    )
    columns = {name: values.ravel() for name, values in vars(result).items()}
    return {"depth": pd.DataFrame(columns, index).reset_index()}


def graph_tables(result: GraphStability) -> dict[str, pd.DataFrame]:
    stability = result.stability
    columns = {
        f"{model}_{name}": values
        for model, changes in (("graph", stability.graph), (result.rival, stability.svr))
        for name, values in vars(changes).items()
        if values is not None
    }
    return {"changes": pd.DataFrame({"row": stability.rows, **columns})}


def vote_tables(result: VoteStability) -> dict[str, pd.DataFrame]:
    changes = result.changes
    means = {
        "mu": changes.mus,
        "error": changes.errors,
        "predictions_changed": changes.flipped.mean(axis=1),
        "weight_moved": changes.weight_changes.mean(axis=1),
    }
    return {"against_mu": pd.DataFrame(means)}
