"""Runs `blend` for the command line: reads, fits, prints the leaderboard, and writes."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.blends import BlendClassifier, BlendRegressor
from explorer.blends.scoring import Metric
from explorer.cli.decisions import decision_arguments, decision_sentence
from explorer.cli.files import (
    check_outputs,
    files_in,
    load_table,
    rows_to_predict,
    write_model,
    write_predictions,
)
from explorer.cli.options import answers_as_flags, file_options, number_or_word, split_options
from explorer.cli.output import print_rows, say
from explorer.cli.split_notes import report_split
from explorer.cli.time_left import timed_progress
from explorer.datasets import Dataset, sample_rows, split_rows
from explorer.datasets.doubts import table_already_checked
from explorer.datasets.splits import cv_under
from explorer.pages.computing.model_file import fitted_on
from explorer.reading.joining import join_new, join_training
from explorer.reading.keyed import find_column
from explorer.reading.raw import Options
from explorer.utils.progress import Progress, stage


def run_blend(given: dict[str, Any]) -> None:
    """``given`` holds the command's parameters. Every mistake is caught before the slow part."""
    models, tests = files_in(given["predictions"] or []), files_in(given["test"] or [])
    table = Path(given["file"]).expanduser()
    models = [path for path in models if not (table.exists() and path.samefile(table))]
    _check(given, models, tests)
    out = check_outputs(given, [table, given["predict"], *models, *tests], bool(tests))
    data, new_rows, about = _read(given, models, tests)
    whole, n_rows = data, len(data.y)
    data = sample_rows(data, given["max_rows"] or n_rows, given["seed"])
    train = test = np.arange(len(data.y))
    if given["test_fraction"]:
        train, test = split_rows(data, given["test_fraction"], **split_options(given))
    is_refitted = given["refit"] and len(train) < len(data.y)
    with timed_progress() as progress, table_already_checked():
        end = 0.4 if is_refitted else 0.9
        blend = _fit(data, train, given, bool(models), stage(progress, 0, end))
        board = blend.leaderboard(progress=stage(progress, end, end + 0.1))
        final, rows = blend, train
        if is_refitted:
            rows = np.arange(len(data.y))
            if getattr(blend, "pos_label_", None) is not None:
                given = given | {"pos_label": str(blend.pos_label_)}  # the class that was scored
            final = _fit(data, rows, given, bool(models), stage(progress, 0.5, 1))

    say(f"{data.name}: {data.task} of {data.y.name} by a blend of {len(blend.weights_)} models")
    for note in data.notes:
        say(f"Note: {note}")
    report_split(whole, data, given)
    _print_leaderboard(blend, board)
    if given["test_fraction"]:
        _print_test(blend, data.take(test))
    if sentence := decision_sentence(final):
        say(sentence)
    if new_rows is not None:
        write_predictions(out, final, new_rows, str(data.y.name))
    if given["save"]:
        about["fitted_on"] = fitted_on(data.name, len(rows), len(data.y) - len(rows), n_rows)
        write_model(given, final, data, about, len(rows) < len(data.y))


def _check(given: dict[str, Any], models: list[Path], tests: list[Path]) -> None:
    if given["voters"] not in ("auto", "precomputed"):
        raise ValueError(f"--voters must be auto or precomputed; got {given['voters']!r}.")
    if not models and (tests or given["id"]):
        raise ValueError(
            f"--{'test' if tests else 'id'} goes with files of predictions: ensemble-explorer "
            "blend TABLE FILE FILE... For new rows of a table, use --predict FILE."
        )
    if models and given["predict"]:
        raise ValueError("With files of predictions, give each model's new rows with --test FILE.")
    split_options(given)
    Metric(given["scoring"], None)


def _read(given: dict[str, Any], models: list[Path], tests: list[Path]) -> tuple[Dataset, Any, Any]:
    """The training table, the rows to predict, and what `predict` must know to read more."""
    if not models:
        data = _without_row_columns(load_table(given), given)
        return (
            data,
            rows_to_predict(given["predict"], data, given) if given["predict"] else None,
            {},
        )
    table, id_column = Path(given["file"]).expanduser(), given["id"] or "id"
    options, rows = Options(**file_options(given)), None
    with answers_as_flags():
        data, names = join_training(
            table, models, id_column, given["target"], given["task"], options
        )
        if tests:
            classes = np.unique(data.y) if data.task == "classification" else None
            rows = join_new(tests, id_column, names, classes, str(data.y.name), options)
    return data, rows, {"id": id_column}


def _without_row_columns(data: Dataset, given: dict[str, Any]) -> Dataset:
    """Weights are no feature, and beside predictions neither are groups or times."""
    asked = [given["weight_column"], given["voters"] == "precomputed" and given["split_column"]]
    names = list({name for one in asked if one and (name := find_column(data.X.columns, one))})
    aside = pd.concat([data.aside, data.X[names]], axis=1)
    return replace(data, X=data.X.drop(columns=names), aside=aside)


def _fit(
    data: Dataset, rows: np.ndarray, given: dict[str, Any], is_joined: bool, progress: Progress
) -> Any:
    blend = (BlendRegressor if data.task == "regression" else BlendClassifier)(
        "precomputed" if is_joined else given["voters"],
        **decision_arguments(data, given),
        prior=given["prior"],
        mu=number_or_word(given["mu"]),
        cv=cv_under(data, rows, **split_options(given), n_folds=given["folds"]) or given["folds"],
        n_jobs=given["jobs"],
        random_state=given["seed"],
    )
    if given["positive"] is not None:
        blend.set_params(positive=given["positive"])
    weights = None
    if name := given["weight_column"]:
        column = data.column(find_column(data.aside.columns, name) or name)
        if column.dtype.kind not in "biuf" or not (column >= 0).all():
            raise ValueError(f"--weight-column {name} must hold a number, 0 or more, in every row.")
        weights = column.to_numpy(float)[rows]
    return blend.fit(data.X.iloc[rows], data.y.iloc[rows], weights, progress=progress)


def _measure(blend: Any) -> tuple[str, int]:
    """The metric as people say it, and the sign that turns a score into it."""
    name = blend.scoring_.removeprefix("neg_")
    return name + blend._metric.of_class, 1 if name == blend.scoring_ else -1


def _print_leaderboard(blend: Any, board: pd.DataFrame) -> None:
    measure, sign = _measure(blend)
    board = board.assign(score=sign * board.score)
    formats = {
        "score": (measure, "{:.5g}"),
        "weight": ("Weight", "{:+.3f}"),
        "seconds": ("Seconds", "{:.1f}"),
        "loss_if_dropped": ("Loss if dropped", "{:+.2g}"),
    }
    shown = {key: value for key, value in formats.items() if board[key].notna().any()}
    rows = [
        (
            str(name),
            row.kind,
            *(
                "" if pd.isna(row[key]) else form.format(row[key] + 0)
                for key, (_, form) in shown.items()
            ),
        )
        for name, row in board.iterrows()
    ]
    tuned = "weights and threshold" if blend._metric.threshold == "auto" else "weights"
    say()
    print_rows(["Best first", "Kind", *(label for label, _ in shown.values())], rows)
    say(
        f"Each is scored on {len(blend.scored_rows_):,} rows that neither it nor its {tuned} saw; "
        f"{'higher' if sign > 0 else 'lower'} is better. μ = {blend.mu_:.3g}, of at most "
        f"{blend.mu_max_:.3g}."
    )


def _print_test(blend: Any, test: Dataset) -> None:
    (measure, sign), y = _measure(blend), test.y.to_numpy()
    X = test.X
    if test.task == "classification" and not (is_known := np.isin(y, blend.classes_)).all():
        say(f"{np.sum(~is_known):,} test rows are left out: no training row has their class.")
        X, y = X[is_known], y[is_known]
    score = blend.evaluate(X, y) if len(y) else np.nan
    say(f"On {len(y):,} test rows, counted equally, the blend's {measure} is {sign * score:.5g}.")
