"""What `fit` reads, fits and prints."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from explorer.cli.files import load_table, rows_to_predict, write_predictions
from explorer.cli.holdout import Holdout, hold_out, is_exchangeable, refit, weights_of
from explorer.cli.options import Given, file_options, number_or_word
from explorer.cli.output import complain, print_rows, say
from explorer.cli.runner import Command, Inputs
from explorer.datasets import Dataset, sample_rows
from explorer.datasets.splits import dependence_under
from explorer.graphs import FeatureGraphRegressor
from explorer.inspection.error_limits import COVERAGE
from explorer.reading.reader import RowsToPredict
from explorer.studies.tables import number
from explorer.utils.progress import Progress
from explorer.utils.shortening import shorten_all
from explorer.votes import PMinCqClassifier
from explorer.votes.families import FAMILIES

_SHOWN_ROWS = 20
_LONGEST_NAME = 70
_SLOW_SVM_ROWS = 4000


class FitCommand(Command):
    """A vote for classes, or a feature graph for numbers."""

    needs_test_rows = True
    result: Holdout

    def check(self) -> None:
        given = self.given
        if not 0 < given["delta"] < 1:
            raise ValueError(f"--delta must be between 0 and 1; got {given['delta']}.")
        if given["voters"] not in FAMILIES:
            raise ValueError(
                f"--voters must be one of {', '.join(FAMILIES)}; got {given['voters']!r}."
            )
        format_to_predict = list(file_options(given, "predict_"))
        if format_to_predict and not given["predict"]:
            flag = f"--predict-{format_to_predict[0].replace('_', '-')}"
            raise ValueError(f"{flag} describes the file to predict, so it needs --predict FILE.")

    def read(self) -> Inputs:
        given = self.given
        whole = load_table(given)
        data = sample_rows(whole, given["max_rows"], given["seed"])
        new_rows = None
        if given["predict"]:
            new_rows = rows_to_predict(given["predict"], data, given, "predict_")
        return Inputs(whole, data, new_rows)

    def fit(
        self, data: Dataset, train: np.ndarray, test: np.ndarray, progress: Progress
    ) -> BaseEstimator:
        model = _model(data.task, self.given)
        _point_to_blend(data, self.given)
        self.result = hold_out(
            data,
            model,
            train,
            test,
            split=self.split,
            standardise=self.given["standardise"],
            delta=self.given["delta"],
            progress=progress,
        )
        return self.result.pipeline

    def description(self, data: Dataset) -> str:
        return f"from {data.X.shape[1]:,} features"

    def print_results(self, data: Dataset, test: np.ndarray) -> None:
        _print_errors(data, self.result)
        say(_bound_sentence(data, self.result, self.given["delta"], self.split))
        if self.result.importance is None:
            _print_weights(self.result, self.given["standardise"])
        else:
            _print_importance(self.result.importance)

    def refit(self, data: Dataset, progress: Progress) -> BaseEstimator:
        return refit(self.result.pipeline, data, self.split, progress)

    def print_refit(self, data: Dataset) -> None:
        say(f"Fitted again on all {len(data.y):,} rows. Tests and interval widths are from before.")

    def write_predictions(
        self, out: Path, model: BaseEstimator, rows: RowsToPredict, data: Dataset
    ) -> None:
        source = self.given["predict"].name
        write_predictions(out, model, rows, str(data.y.name), self._radius, source)
        if data.task == "regression" and self._radius is None:
            say("They have no intervals, which need a random split and 9 test rows or more.")

    def about_model(self) -> dict[str, Any]:
        return {"radius": self._radius}

    @property
    def _radius(self) -> float | None:
        return self.result.radius if math.isfinite(self.result.radius) else None


def _model(task: str, given: Given) -> PMinCqClassifier | FeatureGraphRegressor:
    if task == "regression":
        if given["voters"] == "precomputed":
            raise ValueError(
                "--voters precomputed needs a target of two classes, and this one holds numbers. "
                "`ensemble-explorer blend` weighs predictions of numbers."
            )
        return FeatureGraphRegressor(
            given["training"], given["group_size"], given["permutation"], random_state=given["seed"]
        )
    mu = number_or_word(given["mu"])
    return PMinCqClassifier(given["voters"], given["prior"], mu, random_state=given["seed"])


def _point_to_blend(data: Dataset, given: Given) -> None:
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
        name = f"Feature graph ({model.training})"
        measure = "Held-out RMSE"
        write = number
    else:
        name = f"P-MinCq ({model.voters} voters, μ = {model.mu_:.3g})"
        measure = "Held-out error"
        write = _percent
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


def _print_importance(importance: pd.DataFrame) -> None:
    title = "Importance: the rise in held-out squared error when a column is shuffled"
    _print_largest(title, importance, ["Column", "Rise", "±"], ["+.4g", ".2g"])


def _print_weights(result: Holdout, standardised: bool) -> None:
    weights = weights_of(result.pipeline)
    title = "Weights"
    if weights.index.name == "Feature" and standardised:
        title += ", for one standard deviation of a numeric feature"
    header = [weights.index.name, *weights.columns]
    _print_largest(title, weights, header, ["+.4g"] * weights.shape[1])


def _print_largest(title: str, table: pd.DataFrame, header: list[str], formats: list[str]) -> None:
    """The first rows of a sorted table, with one of ``formats`` for each column."""
    shown = table.head(_SHOWN_ROWS)
    if len(shown) < len(table):
        title += f" (the largest {len(shown)} of {len(table)})"
    say()
    say(title)
    names = shorten_all(shown.index, _LONGEST_NAME)
    rows = [
        (name, *map(format, values, formats))
        for name, values in zip(names, shown.to_numpy(), strict=True)
    ]
    print_rows(header, rows)
