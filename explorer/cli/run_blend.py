"""What `blend` reads, fits and prints."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from explorer.blends import BlendClassifier, BlendRegressor
from explorer.blends.base import Blend
from explorer.blends.scheduling import Schedule, scheduled
from explorer.blends.scoring import Metric
from explorer.cli.cores import quickest_jobs
from explorer.cli.decisions import decision_arguments
from explorer.cli.files import files_in, load_table, rows_to_predict
from explorer.cli.options import Given, answers_as_flags, file_options, number_or_word
from explorer.cli.output import print_rows, say
from explorer.cli.runner import Command, Inputs
from explorer.datasets import Dataset, sample_rows
from explorer.datasets.splits import cv_under, rule_under
from explorer.inspection.measures import Measure
from explorer.inspection.unseen_importance import Importance, blend_importance
from explorer.inspection.verdicts import blend_decimals, to_decimals, verdict, written_scores
from explorer.pages.blend.compute.fit import TestRows, held_out_rows
from explorer.reading.joining import join_new, join_training
from explorer.reading.keyed import find_column
from explorer.reading.raw import Options
from explorer.reading.reader import RowsToPredict
from explorer.utils.calls import RunCalls, WorkersLost, run_with_joblib
from explorer.utils.cluster import run_on_cluster
from explorer.utils.progress import Progress, silent, stage
from explorer.utils.writing import check_writable, write_file

_IMPORTANT_COLUMNS = 5
_REFITTED = (
    "The blend that is kept was then fitted again on all the rows. This report is about the one "
    "that was tested."
)


class BlendCommand(Command):
    """A blend of the built-in models, or of predictions in the table or in files of their own."""

    needs_test_rows = False
    blend: Blend
    leaderboard: pd.DataFrame
    n_training: int
    test: TestRows
    importance: Importance | None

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

    @property
    def _is_precomputed(self) -> bool:
        return bool(self.model_files) or self.given["voters"] == "precomputed"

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
        if given["scheduler"] is not None and self._is_precomputed:
            raise ValueError("Predictions need no model fitted, so leave out --scheduler.")
        Metric(given["scoring"], None)  # refuses an unknown scorer
        if report := given["report"]:
            if report.suffix.lower() not in (".html", ".htm"):
                raise ValueError(f"The report is a web page. Pass --report {report.stem}.html.")
            check_writable(report, inputs=self.input_files())
            if given["save"] and given["save"].resolve() == report.resolve():
                raise ValueError(f"The model and the report would both go to {report}.")

    def input_files(self) -> list[Path]:
        return [*super().input_files(), *self.model_files, *self.test_files]

    def read(self) -> Inputs:
        whole, new_rows = self._read_joined() if self.model_files else self._read_table()
        data = sample_rows(whole, self.given["max_rows"] or len(whole.y), self.given["seed"])
        return Inputs(whole, data, new_rows)

    def fit(self, data: Dataset, train: np.ndarray, test: np.ndarray, progress: Progress) -> Blend:
        self.blend = self._fit_rows(data, train, self.given, stage(progress, 0, 0.8))
        X, y = data.X, data.y.to_numpy()
        self.n_training = len(train)
        self.test = held_out_rows(self.blend, X.iloc[test], y[test], "no test rows")
        self.leaderboard = self.blend._leaderboard(self.test.new_rows, stage(progress, 0.8, 0.9))
        tested = None if self.test.missing else _labelled(self.blend, self.test)
        training = X.iloc[train], y[train]
        self.importance = blend_importance(self.blend, training, tested, stage(progress, 0.9, 1))
        return self.blend

    def description(self, data: Dataset) -> str:
        return f"by a blend of {len(self.blend.weights_)} models"

    def print_verdict(self) -> None:
        say(verdict(self.leaderboard, Measure.of(self.blend, longest_class=40)))

    def print_results(self, data: Dataset, test: np.ndarray) -> None:
        _print_leaderboard(self.blend, self.leaderboard)
        if len(test):
            _print_test(self.blend, self.test, len(test), blend_decimals(self.leaderboard))
        if self.importance is not None:
            _print_importance(self.blend, self.importance)
        if self.given["report"]:
            self._write_report(self.given["report"], data)

    def refit(self, data: Dataset, progress: Progress) -> Blend:
        given = self.given
        # The rarer class may be another among all the rows. Keep the one that was scored.
        if (scored_class := getattr(self.blend, "pos_label_", None)) is not None:
            given = given | {"pos_label": str(scored_class)}
        return self._fit_rows(data, np.arange(len(data.y)), given, progress)

    def about_model(self) -> dict[str, Any]:
        return {"id": self.id_column} if self.model_files else {}

    def _write_report(self, path: Path, data: Dataset) -> None:
        # Only a report needs Bokeh, which is slow to import.
        from explorer.pages.blend.report.writing import Findings, holds_report, report_html

        warnings = list(self.doubts)
        if self.given["refit"] and not self.test.missing:
            warnings.append(_REFITTED)
        found = Findings(
            blend=self.blend,
            data=data,
            n_training=self.n_training,
            test=self.test,
            leaderboard=self.leaderboard,
            importance=self.importance,
            rule=rule_under(data, self.split["by"], self.split["column"]),
            warnings=warnings,
        )
        write_file(path, report_html(found, silent), is_earlier_output=holds_report)
        say(f"Wrote the report to {path}")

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
            "precomputed" if self._is_precomputed else "auto",
            **decision_arguments(data, given),
            prior=given["prior"],
            mu=number_or_word(given["mu"]),
            cv=cv_under(data, rows, **self.split, n_folds=given["folds"]) or given["folds"],
            random_state=given["seed"],
        )
        if given["positive"] is not None:
            blend.set_params(positive=given["positive"])
        weights = None
        if given["weight_column"]:
            weights = _row_weights(data, given["weight_column"])[rows]
        # Without test rows, importance is measured on the folds' copies.
        schedule = Schedule(self._fitting_place(data, len(rows)), keeps_folds=True)
        try:
            with scheduled(schedule):
                return blend.fit(data.X.iloc[rows], data.y.iloc[rows], weights, progress=progress)
        except WorkersLost as error:
            raise ValueError(str(error)) from None

    def _fitting_place(self, data: Dataset, n_rows: int) -> RunCalls | None:
        given = self.given
        if self._is_precomputed:
            return None
        if given["scheduler"] is not None:
            return partial(run_on_cluster, scheduler=given["scheduler"])
        n_jobs = given["jobs"] or quickest_jobs(data, n_rows, given["folds"])
        return partial(run_with_joblib, n_jobs=n_jobs)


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
    written = written_scores(board, sign)
    columns = {
        "Best first": board.index,
        "Kind": board["kind"],
        measure: board["tied_with_best"].map({True: "* ", False: ""}) + written["score"],
        "95% range": written["range"],
    }
    details = (
        ("weight", "Weight", 2),
        ("seconds", "Seconds", 1),
        ("loss_if_dropped", "Loss if dropped", blend_decimals(board) + 1),
    )
    for key, label, decimals in details:
        if board[key].notna().any():
            columns[label] = [to_decimals(value, decimals, "") for value in board[key]]
    tuned = "weights and threshold" if blend._metric.threshold == "auto" else "weights"
    say()
    print_rows(list(columns), [list(row) for row in zip(*columns.values(), strict=True)])
    say(
        f"Each is scored on {len(blend.scored_rows_):,} rows that neither it nor its {tuned} saw; "
        f"{'higher' if sign > 0 else 'lower'} is better. * cannot be told from the best. "
        f"μ = {blend.mu_:.3g}, of at most {blend.mu_max_:.3g}."
    )


def _print_test(blend: Blend, test: TestRows, n_rows: int, decimals: int) -> None:
    measure, sign = _measure(blend)
    if unknown := n_rows - len(test.y):
        say(f"{unknown:,} test rows are left out: no training row has their class.")
    score = np.nan if test.missing else blend.evaluate(*_labelled(blend, test))
    shown = to_decimals(sign * score, decimals)
    say(f"On {len(test.y):,} test rows, counted equally, the blend's {measure} is {shown}.")


def _labelled(blend: Blend, test: TestRows) -> tuple[pd.DataFrame, np.ndarray]:
    return test.X, blend.classes_[test.y] if hasattr(blend, "classes_") else test.y


def _print_importance(blend: Blend, found: Importance) -> None:
    losses = found.columns["importance"]
    top = losses[losses > found.columns["deviation"]].head(_IMPORTANT_COLUMNS)
    listed = ", ".join(f"{name} {float(f'{loss:.2g}'):,.9g}" for name, loss in top.items())
    say(
        f"Most important columns, by the {_measure(blend)[0]} lost when each is shuffled on "
        f"{found.rows}: {listed or 'none stands out'}."
    )
