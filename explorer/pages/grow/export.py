"""Each view of the Grow page as a program and as tables."""

import pandas as pd

from explorer.pages.computing.code import Code, call, code, data_code, program
from explorer.pages.grow.compute.bias import BiasResult
from explorer.pages.grow.compute.voters import GrowthResult
from explorer.pages.grow.compute.weigh import WeighResult
from explorer.pages.grow.headline import BIAS_FIGURES, Figure, growth_figures, weigh_figures
from explorer.pages.grow.settings import GrowSettings

Result = GrowthResult | BiasResult | WeighResult

_FIT = """
ensemble = $ensemble
pipeline = make_pipeline(preprocessor, ensemble)
"""
_GROWTH = """
curves = $growth
row = curves.loc[$n_voters]
print(f"Voters: {row.name}")
"""
_FRESH = """
pool, fresh = $pool, $test
preprocessor.fit(X_train)
features, labels = preprocessor.transform(pool.X), pool.y
X_test, y_test = fresh.X, fresh.y
"""
_BIAS = """
parts = $parts
row = parts.loc[$n_voters]
print(f"Voters: {row.name}")
"""
_WEIGH = """
H, prior = $voters
signs = np.where(labels == $positive, 1, -1)
mu = $share * np.mean(signs * (H @ prior))
weights = $weights
margins = np.round(signs * (H @ weights), 12)
row = {
    "mu": mu,
    "c_bound": margins.var() / np.mean(margins**2),
    "weighing_error": np.mean(margins <= 0),
}
"""
_WEIGH_TESTED = """
H_test, _ = $voters
test_signs = np.where(y_test == $positive, 1, -1)
row["test_error"] = np.mean(np.round(test_signs * (H_test @ weights), 12) <= 0)
row["own_test_error"] = np.mean(np.round(test_signs * (H_test @ prior), 12) <= 0)
"""
_ENSEMBLE = Code("ensemble")
_FEATURES = Code("features")
_LABELS = Code("labels")
_TEST_FEATURES = Code("preprocessor.transform(X_test)")


def growth_program(settings: GrowSettings, result: GrowthResult) -> str:
    tests = [] if result.no_test_reason else [_TEST_FEATURES, Code("y_test")]
    growth = call("inspection.growth", _ENSEMBLE, *tests, train=(_FEATURES, _LABELS))
    numbers = code(_GROWTH, growth=growth, n_voters=result.stops[result.index])
    figures = [figure for figure in growth_figures(result) if figure.column in result.curves]
    rows = "X_train, labels" if result.no_test_reason else "X_test, y_test"
    tested = "" if result.no_test_reason else f"{rows}, "
    plots = [f"growth(pipeline, {tested}train=(X_train, labels))", f"surface(pipeline, {rows})"]
    if result.classes:
        plots.append(f"margins(pipeline, {rows})")
    return program(*_fit(settings, result), numbers, _prints(figures), plots=plots)


def bias_program(settings: GrowSettings, result: BiasResult) -> str:
    sampling = result.sampling
    if sampling.fresh:
        pool, test = (call("load_dataset", sampling.dataset, **each) for each in sampling.fresh)
        rows = code(_FRESH, pool=pool, test=test)
    else:
        rows = _training_rows(settings)
    options: dict[str, object] = {"n_refits": sampling.n_refits, "random_state": settings.seed}
    if result.has_test_rows:
        options["test"] = _TEST_FEATURES, Code("y_test")
    if sampling.size:
        options["sample_size"] = sampling.size
    parts = call("inspection.bias_variance", _ENSEMBLE, _FEATURES, _LABELS, **options)
    return program(
        *_start(settings),
        rows,
        _wrong_labels(settings),
        f"ensemble = {_unfitted(settings, result)}",
        code(_BIAS, parts=parts, n_voters=result.stops[result.index]),
        _prints(BIAS_FIGURES),
    )


def weigh_program(settings: GrowSettings, result: WeighResult) -> str:
    arguments = dict(result.arguments)
    positive = arguments["positive_class"]
    is_own = settings.mu_share == 1
    weighing = code(
        _WEIGH,
        voters=call("inspection.voters_of", _ENSEMBLE, _FEATURES, **arguments),
        positive=positive,
        share=settings.mu_share,
        weights=Code("prior" if is_own else "margin_path(H, signs, prior).weights(mu)"),
    )
    del arguments["out_of_bag"]
    voters = call("inspection.voters_of", _ENSEMBLE, _TEST_FEATURES, **arguments)
    tests = "" if result.no_test_reason else code(_WEIGH_TESTED, voters=voters, positive=positive)
    figures = [figure for figure in weigh_figures(result) if figure.column in result.curves]
    return program(*_fit(settings, result), weighing, tests, _prints(figures))


def _start(settings: GrowSettings) -> list[str]:
    return [data_code(settings), "preprocessor = front" if settings.opened else ""]


def _training_rows(settings: GrowSettings) -> Code:
    if settings.opened and settings.opened.is_fitted:
        return Code("features, labels = preprocessor.transform(X_train), y_train")
    return Code("features, labels = preprocessor.fit_transform(X_train, y_train), y_train")


def _wrong_labels(settings: GrowSettings) -> str:
    if not settings.wrong_labels:
        return ""
    options = {"task": settings.task_of(settings.dataset), "seed": settings.seed}
    return f"labels = {call('with_wrong_labels', _LABELS, settings.wrong_labels, **options)}"


def _unfitted(settings: GrowSettings, result: Result) -> Code:
    if not settings.opened:
        return code("$model", model=result.unfitted)
    changes = dict(result.recipe.changes)
    if "estimator__max_depth" in changes:  # the user's may have left its tree unnamed
        del changes["estimator__max_depth"]
        changes["estimator"] = result.unfitted.estimator
    return call("clone(last).set_params", **changes)


def _fit(settings: GrowSettings, result: Result) -> list[str]:
    fitted = f"{_unfitted(settings, result)}.fit(features, labels)"
    fitting = code(_FIT, ensemble=Code("last" if result.recipe.is_fitted else fitted))
    return [*_start(settings), _training_rows(settings), _wrong_labels(settings), fitting]


def _prints(figures: list[Figure]) -> str:
    return "\n".join(
        f"print(f\"{figure.label}: {{row['{figure.column}']:{figure.form}}}\")"
        for figure in figures
    )


def growth_tables(result: GrowthResult) -> dict[str, pd.DataFrame]:
    return {"errors": result.curves.reset_index()}


def bias_tables(result: BiasResult) -> dict[str, pd.DataFrame]:
    tables = {"parts": result.parts.reset_index()}
    if result.by_depth:
        tables["parts_by_depth"] = pd.concat(result.by_depth, names=["depth"]).reset_index()
    return tables


def weigh_tables(result: WeighResult) -> dict[str, pd.DataFrame]:
    voters = range(1, len(result.prior) + 1)
    weights = {"voter": voters, "prior": result.prior, "weight": result.weights[result.index]}
    return {"weights": pd.DataFrame(weights), "curves": result.curves.copy()}
