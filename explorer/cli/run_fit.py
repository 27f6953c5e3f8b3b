"""Runs `fit` for the command line: reads, fits, prints and writes predictions."""

import math
from pathlib import Path
from typing import Any

from explorer.cli.files import (
    check_outputs,
    load_table,
    rows_to_predict,
    write_model,
    write_predictions,
)
from explorer.cli.options import file_options, number_or_word, split_options
from explorer.cli.output import complain, print_rows, say
from explorer.cli.split_notes import report_split
from explorer.cli.time_left import timed_progress
from explorer.datasets import Dataset, sample_rows
from explorer.datasets.doubts import table_already_checked
from explorer.datasets.splits import dependence_under
from explorer.graphs import FeatureGraphRegressor
from explorer.pages.computing.model_file import fitted_on
from explorer.studies.holdout import COVERAGE, Holdout, hold_out, is_exchangeable, refit, weights_of
from explorer.studies.tables import number
from explorer.utils.shortening import shorten_all
from explorer.votes import PMinCqClassifier
from explorer.votes.families import FAMILIES

SHOWN_WEIGHTS = 20
_SLOW_SVM_ROWS = 4000


def run_fit(given: dict[str, Any]) -> None:
    """``given`` holds the command's parameters. Every mistake is caught before the slow part."""
    out = _check(given)
    table = load_table(given)
    data = sample_rows(table, given["max_rows"], given["seed"])
    new_rows = given["predict"] and rows_to_predict(given["predict"], data, given, "predict_")

    split, model = split_options(given), _model(data.task, given)
    _point_to_blend(data, given)
    with timed_progress() as progress, table_already_checked():
        settings = given["test_fraction"], split, given["standardise"], given["delta"]
        result = hold_out(data, model, *settings, progress)
    say(f"{data.name}: {data.task} of {data.y.name} from {data.X.shape[1]:,} features")
    for note in data.notes:
        say(f"Note: {note}")
    report_split(table, data, given)
    _print_errors(data, result)
    say(_bound_sentence(data, result, given["delta"], split))
    if result.importance is None:
        _print_weights(result, given["standardise"])
    else:
        _print_importance(result.importance)

    pipeline, counts = result.pipeline, (result.n_train, result.n_test)
    if given["refit"]:
        with timed_progress() as progress, table_already_checked():
            pipeline, counts = refit(pipeline, data, split, progress), (len(data.y), 0)
        say(f"Fitted again on all {len(data.y):,} rows. Tests and interval widths are from before.")
    radius = result.radius if math.isfinite(result.radius) else None
    if new_rows is not None:
        write_predictions(out, pipeline, new_rows, str(data.y.name), radius, given["predict"].name)
        if data.task == "regression" and radius is None:
            say("They have no intervals, which need a random split and 9 test rows or more.")
    if given["save"]:
        about = {"fitted_on": fitted_on(data.name, *counts, len(table.y)), "radius": radius}
        write_model(given, pipeline, data, about, not given["refit"])


def _check(given: dict[str, Any]) -> Path:
    if not 0 < given["delta"] < 1:
        raise ValueError(f"--delta must be between 0 and 1; got {given['delta']}.")
    if given["voters"] not in FAMILIES:
        raise ValueError(f"--voters must be one of {', '.join(FAMILIES)}; got {given['voters']!r}.")
    if (second := file_options(given, "predict_")) and not given["predict"]:
        flag = f"--predict-{next(iter(second)).replace('_', '-')}"
        raise ValueError(f"{flag} describes the file to predict, so it needs --predict FILE.")
    split_options(given)
    return check_outputs(given, [given["predict"], Path(given["file"]).expanduser()])


def _model(task: str, given: dict[str, Any]) -> Any:
    if task == "regression":
        if given["voters"] == "precomputed":
            raise ValueError(
                "--voters precomputed needs a target of two classes, and this one holds numbers. "
                "`ensemble-explorer blend` weighs predictions of numbers."
            )
        shape = given["training"], given["group_size"], given["permutation"]
        return FeatureGraphRegressor(*shape, random_state=given["seed"])
    mu = number_or_word(given["mu"])
    return PMinCqClassifier(given["voters"], given["prior"], mu, random_state=given["seed"])


def _point_to_blend(data: Dataset, given: dict[str, Any]) -> None:
    n_train = round(len(data.X) * (1 - given["test_fraction"]))
    has_svms = data.task == "classification" and given["voters"] in ("mixed", "views")
    if has_svms and n_train >= _SLOW_SVM_ROWS:
        complain(
            f"The SVMs among these voters take time that grows with the square of the {n_train:,} "
            "training rows. `ensemble-explorer blend` is faster on long tables, and so is "
            "--voters trees.",
            "Note",
        )


def _print_errors(data: Dataset, result: Holdout) -> None:
    model = result.pipeline[-1]
    if data.task == "regression":
        name, measure, write = f"Feature graph ({model.training})", "Held-out RMSE", number
    else:
        name = f"P-MinCq ({model.voters} voters, μ = {model.mu_:.3g})"
        measure, write = "Held-out error", _percent
    say()
    say(f"Fitted on {result.n_train:,} rows, and tested on {result.n_test:,} others.")
    errors = {name: result.error, **result.baseline_errors}
    print_rows(["Model", measure], [(label, write(error)) for label, error in errors.items()])


def _percent(value: float) -> str:
    return f"{value:.1%}"


def _bound_sentence(data: Dataset, result: Holdout, delta: float, split: dict[str, Any]) -> str:
    if split["by"] in ("group", "time"):
        return f"Test-set bound: none, as rows that are split by {split['by']} are not independent."
    if not is_exchangeable(data, split):
        return "Test-set bound: none, as rows that share a subject or a time are not independent."
    if math.isinf(result.bound):
        return "Test-set bound: none, as there are too few test rows."
    new_rows = "new rows"
    if not dependence_under(data, split["by"]).is_independent:
        new_rows = "new rows that equal no training row"
    if data.task == "regression":
        claim = f"{COVERAGE:.0%} of {new_rows} are predicted to within {number(result.bound)}"
    else:
        claim = f"the error on {new_rows} is at most {result.bound:.1%}"
    return (
        f"Test-set bound: with {100 * (1 - delta):g}% confidence, {claim}. This needs independent "
        "rows, and settings that were not chosen by looking at this test."
    )


def _print_importance(importance: Any) -> None:
    shown = importance.head(SHOWN_WEIGHTS)
    cut = f" (the largest {len(shown)} of {len(importance)})" * (len(shown) < len(importance))
    say()
    say(f"Importance: the rise in held-out squared error when a column is shuffled{cut}")
    shown = shown.set_axis(shorten_all(shown.index, 70))
    rows = [(name, f"{rise:+.4g}", f"{sd:.2g}") for name, rise, sd in shown.itertuples()]
    print_rows(["Column", "Rise", "±"], rows)


def _print_weights(result: Holdout, standardised: bool) -> None:
    weights = weights_of(result.pipeline)
    shown, title = weights.head(SHOWN_WEIGHTS), "Weights"
    if weights.index.name == "Feature" and standardised:
        title += ", for one standard deviation of a numeric feature"
    if len(shown) < len(weights):
        title += f" (the largest {len(shown)} of {len(weights)})"
    say()
    say(title)
    shown = shown.set_axis(shorten_all(shown.index, 70))
    rows = [(name, *(f"{value:+.4g}" for value in row)) for name, row in shown.iterrows()]
    print_rows([weights.index.name, *weights.columns], rows)
