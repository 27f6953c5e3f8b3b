"""What `blend` reads, fits and prints."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.blends import BlendClassifier, BlendRegressor
from explorer.blends.base import Blend
from explorer.blends.scoring import Metric
from explorer.cli.decisions import decision_arguments
from explorer.cli.files import files_in, load_table, rows_to_predict
from explorer.cli.options import Given, answers_as_flags, file_options, number_or_word
from explorer.cli.output import print_rows, say
from explorer.cli.runner import Inputs, Runner
from explorer.datasets import Dataset, sample_rows
from explorer.datasets.splits import cv_under
from explorer.reading.joining import join_new, join_training
from explorer.reading.keyed import find_column
from explorer.reading.raw import Options
from explorer.reading.reader import RowsToPredict
from explorer.utils.progress import Progress, stage


class BlendRunner(Runner):
    """A blend of the built-in models, or of predictions in the table or in files of their own."""

    needs_test_rows = False
    blend: Blend
    leaderboard: pd.DataFrame

    def __init__(self, given: Given) -> None:
        super().__init__(given)
        self.table_file = table = Path(given["file"]).expanduser()
        # A folder of predictions may hold the table too.
        self.model_files = [
            path
            for path in files_in(given["predictions"] or [])
            if not (table.exists() and path.samefile(table))
        ]
        self.test_files = files_in(given["test"] or [])
        self.id_column = given["id"] or "id"

    def check(self) -> None:
        given = self.given
        if given["voters"] not in ("auto", "precomputed"):
            raise ValueError(f"--voters must be auto or precomputed; got {given['voters']!r}.")
        if not self.model_files and (self.test_files or given["id"]):
            flag = "--test" if self.test_files else "--id"
            raise ValueError(
                f"{flag} goes with files of predictions: ensemble-explorer "
                "blend TABLE FILE FILE... For new rows of a table, use --predict FILE."
            )
        if self.model_files and given["predict"]:
            raise ValueError(
                "With files of predictions, give each model's new rows with --test FILE."
            )
        Metric(given["scoring"], None)  # refuses an unknown scorer

    def input_files(self) -> list[Path]:
        return [*super().input_files(), *self.model_files, *self.test_files]

    def read(self) -> Inputs:
        whole, new_rows = self._read_joined() if self.model_files else self._read_table()
        data = sample_rows(whole, self.given["max_rows"] or len(whole.y), self.given["seed"])
        return Inputs(whole, data, new_rows)

    def fit(self, data: Dataset, train: np.ndarray, test: np.ndarray, progress: Progress) -> Blend:
        self.blend = self._fit_rows(data, train, self.given, stage(progress, 0, 0.9))
        self.leaderboard = self.blend.leaderboard(progress=stage(progress, 0.9, 1))
        return self.blend

    def description(self, data: Dataset) -> str:
        return f"by a blend of {len(self.blend.weights_)} models"

    def print_results(self, data: Dataset, test: np.ndarray) -> None:
        _print_leaderboard(self.blend, self.leaderboard)
        if len(test):
            _print_test(self.blend, data.take(test))

    def refit(self, data: Dataset, progress: Progress) -> Blend:
        given = self.given
        # The rarer class may be another among all the rows. Keep the one that was scored.
        if (scored_class := getattr(self.blend, "pos_label_", None)) is not None:
            given = given | {"pos_label": str(scored_class)}
        return self._fit_rows(data, np.arange(len(data.y)), given, progress)

    def about_model(self) -> dict[str, Any]:
        return {"id": self.id_column} if self.model_files else {}

    def _read_table(self) -> tuple[Dataset, RowsToPredict | None]:
        given = self.given
        data = _without_row_columns(load_table(given), given)
        if not given["predict"]:
            return data, None
        return data, rows_to_predict(given["predict"], data, given)

    def _read_joined(self) -> tuple[Dataset, RowsToPredict | None]:
        given = self.given
        options = Options(**file_options(given))
        with answers_as_flags():
            data, names = join_training(
                self.table_file,
                self.model_files,
                self.id_column,
                given["target"],
                given["task"],
                options,
            )
            if not self.test_files:
                return data, None
            classes = np.unique(data.y) if data.task == "classification" else None
            target = str(data.y.name)
            return data, join_new(self.test_files, self.id_column, names, classes, target, options)

    def _fit_rows(self, data: Dataset, rows: np.ndarray, given: Given, progress: Progress) -> Blend:
        kind = BlendRegressor if data.task == "regression" else BlendClassifier
        blend = kind(
            "precomputed" if self.model_files else given["voters"],
            **decision_arguments(data, given),
            prior=given["prior"],
            mu=number_or_word(given["mu"]),
            cv=cv_under(data, rows, **self.split, n_folds=given["folds"]) or given["folds"],
            n_jobs=given["jobs"],
            random_state=given["seed"],
        )
        if given["positive"] is not None:
            blend.set_params(positive=given["positive"])
        weights = None
        if given["weight_column"]:
            weights = _row_weights(data, given["weight_column"])[rows]
        return blend.fit(data.X.iloc[rows], data.y.iloc[rows], weights, progress=progress)


def _without_row_columns(data: Dataset, given: Given) -> Dataset:
    """Weights are no feature, and beside predictions neither are groups or times."""
    asked = [given["weight_column"]]
    if given["voters"] == "precomputed":
        asked.append(given["split_column"])
    found = {find_column(data.X.columns, name) for name in asked if name}
    names = [name for name in data.X.columns if name in found]
    aside = pd.concat([data.aside, data.X[names]], axis=1)
    return replace(data, X=data.X.drop(columns=names), aside=aside)


def _row_weights(data: Dataset, name: str) -> np.ndarray:
    column = data.column(find_column(data.aside.columns, name) or name)
    if column.dtype.kind not in "biuf" or not (column >= 0).all():
        raise ValueError(f"--weight-column {name} must hold a number, 0 or more, in every row.")
    return column.to_numpy(float)


def _measure(blend: Blend) -> tuple[str, int]:
    """The metric as people say it, and the sign that turns a score into it."""
    name = blend.scoring_.removeprefix("neg_")
    sign = 1 if name == blend.scoring_ else -1
    return name + blend._metric.of_class, sign


def _print_leaderboard(blend: Blend, board: pd.DataFrame) -> None:
    measure, sign = _measure(blend)
    board = board.assign(score=sign * board.score)
    columns = [
        ("score", measure, ".5g"),
        ("weight", "Weight", "+.3f"),
        ("seconds", "Seconds", ".1f"),
        ("loss_if_dropped", "Loss if dropped", "+.2g"),
    ]
    cells = pd.DataFrame({"Best first": board.index, "Kind": board["kind"].to_numpy()})
    for key, label, number_format in columns:
        if board[key].notna().any():
            cells[label] = [_cell(value, number_format) for value in board[key]]
    tuned = "weights and threshold" if blend._metric.threshold == "auto" else "weights"
    say()
    print_rows(list(cells.columns), cells.to_numpy().tolist())
    say(
        f"Each is scored on {len(blend.scored_rows_):,} rows that neither it nor its {tuned} saw; "
        f"{'higher' if sign > 0 else 'lower'} is better. μ = {blend.mu_:.3g}, of at most "
        f"{blend.mu_max_:.3g}."
    )


def _cell(value: float, number_format: str) -> str:
    return "" if pd.isna(value) else format(value + 0, number_format)  # + 0 turns -0 into 0


def _print_test(blend: Blend, test: Dataset) -> None:
    measure, sign = _measure(blend)
    X, y = test.X, test.y.to_numpy()
    if test.task == "classification" and not (is_known := np.isin(y, blend.classes_)).all():
        say(f"{np.sum(~is_known):,} test rows are left out: no training row has their class.")
        X, y = X[is_known], y[is_known]
    score = blend.evaluate(X, y) if len(y) else np.nan
    say(f"On {len(y):,} test rows, counted equally, the blend's {measure} is {sign * score:.5g}.")
