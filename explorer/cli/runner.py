"""The steps that `fit` and `blend` share: read, split, fit, report, fit again, predict and save."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator

from explorer.cli.decisions import decision_sentence
from explorer.cli.files import check_outputs, write_model, write_predictions
from explorer.cli.options import Given, split_options
from explorer.cli.output import complain, say
from explorer.cli.time_left import timed_progress
from explorer.datasets import Dataset, split_rows
from explorer.datasets.doubts import table_already_checked
from explorer.datasets.splits import dependence_under, doubts_about, split_note
from explorer.pages.computing.model_file import fitted_on
from explorer.reading.reader import RowsToPredict
from explorer.utils.progress import Progress


@dataclass(frozen=True)
class Inputs:
    """What a command has read."""

    whole: Dataset
    data: Dataset  # the rows in use: all, or a sample of --max-rows
    new_rows: RowsToPredict | None


class Command(ABC):
    """`run` does the steps in order. A subclass says what is read, fitted and reported."""

    needs_test_rows: ClassVar[bool]

    def __init__(self, given: Given) -> None:
        self.given = given
        self.split = split_options(given)
        self.doubts: list[str] = []

    def run(self) -> None:
        """Every mistake in the flags and the files is caught before the slow part."""
        given = self.given
        self.check()
        out = check_outputs(given, self.input_files(), bool(given.get("test")))
        inputs = self.read()
        data = inputs.data
        train, test = self._split_rows(data)
        has_features = given["voters"] != "precomputed" and not given.get("predictions")
        self.doubts = doubts_about(inputs.whole, has_features)

        with _fitting() as progress:
            model = self.fit(data, train, test, progress)
        say(f"{data.name}: {data.task} of {data.y.name} {self.description(data)}")
        self.print_verdict()
        self._print_notes(inputs)
        self.print_results(data, test)

        n_fitted, n_tested = len(train), len(test)
        if given["refit"] and n_tested:
            with _fitting() as progress:
                model = self.refit(data, progress)
            self.print_refit(data)
            n_fitted, n_tested = len(data.y), 0
        if sentence := decision_sentence(model):
            say(sentence)
        if inputs.new_rows is not None:
            self.write_predictions(out, model, inputs.new_rows, data)
        if given["save"]:
            origin = fitted_on(data.name, n_fitted, n_tested, len(inputs.whole.y))
            about = {"fitted_on": origin, **self.about_model()}
            write_model(given, model, data, about, can_refit=n_tested > 0)

    @abstractmethod
    def check(self) -> None:
        """Raise ValueError for flags that cannot go together."""

    def input_files(self) -> list[Path]:
        """The files that no output may overwrite."""
        files = [Path(self.given["file"]).expanduser()]
        if self.given["predict"]:
            files.append(self.given["predict"])
        return files

    @abstractmethod
    def read(self) -> Inputs: ...

    @abstractmethod
    def fit(
        self, data: Dataset, train: np.ndarray, test: np.ndarray, progress: Progress
    ) -> BaseEstimator:
        """Fit a model of raw rows on `train`, and keep what `print_results` needs."""

    @abstractmethod
    def description(self, data: Dataset) -> str:
        """The end of the first line, such as "from 4 features"."""

    def print_verdict(self) -> None:  # noqa: B027
        """One sentence on how good the model is, ahead of all the details."""

    @abstractmethod
    def print_results(self, data: Dataset, test: np.ndarray) -> None: ...

    @abstractmethod
    def refit(self, data: Dataset, progress: Progress) -> BaseEstimator:
        """A model like that of `fit`, fitted on every row."""

    def print_refit(self, data: Dataset) -> None:  # noqa: B027 (a subclass need not say anything)
        """What must be said once the model that is kept is no longer the one that was tested."""

    def write_predictions(
        self, out: Path, model: BaseEstimator, rows: RowsToPredict, data: Dataset
    ) -> None:
        write_predictions(out, model, rows, str(data.y.name))

    @abstractmethod
    def about_model(self) -> dict[str, Any]:
        """What the model file must hold for `predict`, beside the model."""

    def _split_rows(self, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
        if self.given["test_fraction"] or self.needs_test_rows:
            return split_rows(data, self.given["test_fraction"], **self.split)
        return np.arange(len(data.y)), np.arange(0)

    def _print_notes(self, inputs: Inputs) -> None:
        """How the table was read and split, and what it cannot settle."""
        given = self.given
        for note in inputs.data.notes:
            say(f"Note: {note}")
        if given["split"] == "auto" and (rule := dependence_under(inputs.data).rule):
            remedy = "pass --split random, group or time"
            say(f"Note: {split_note(rule, bool(given['test_fraction']), remedy)}")
        for doubt in self.doubts:
            complain(doubt, "Warning")


@contextmanager
def _fitting() -> Iterator[Progress]:
    with timed_progress() as progress, table_already_checked():
        yield progress
