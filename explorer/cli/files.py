"""The files that `fit`, `blend` and `predict` read and write."""

import glob
import math
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from explorer.cli.options import Given, answers_as_flags, file_options, read_file
from explorer.cli.output import say
from explorer.cli.time_left import timed_progress
from explorer.datasets import Dataset, read_rows
from explorer.model_files.archive import model_file
from explorer.model_files.container import holds_model
from explorer.pages.computing.prediction_file import holds_predictions, judged_by, predictions_csv
from explorer.reading.reader import RowsToPredict
from explorer.utils.progress import silent
from explorer.utils.writing import check_writable, write_file

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

_CSV_SUFFIXES = (".csv", ".txt", "")
#: So many are predicted in less time than it takes to start a progress bar.
_FEW_ROWS = 100


def load_table(given: Given) -> Dataset:
    from explorer.datasets import load_dataset
    from explorer.studies.plan import built_in_options

    path = Path(given["file"]).expanduser()
    built_in = built_in_options(given["file"])
    if path.is_file() or not built_in:
        return read_file(path, given, given["task"])
    if given["target"] not in (None, "target") or given["task"] or given["ignore"]:
        raise ValueError(f"{given['file']} is built in: --target, --task and --ignore are fixed.")
    name, options = built_in
    return load_dataset(name, seed=given["seed"], data_dir=given["data_dir"], **options)


def rows_to_predict(path: Path, data: Dataset, given: Given, prefix: str = "") -> RowsToPredict:
    """The second file shares the first's habits, but may be in another format."""
    options = {name: given[name] for name in ("decimal", "day_first")}
    if prefix:
        options |= file_options(given, prefix)
    try:
        with answers_as_flags(prefix):
            return read_rows(path, data, **options)
    except ValueError as error:
        raise ValueError(f"--predict {path}: {error}") from None


def files_in(places: Iterable[str | Path]) -> list[Path]:
    """Files, and those in folders or that match patterns, which Windows' shell leaves as typed."""
    files = []
    for place in (Path(one).expanduser() for one in places):
        if place.is_dir():
            found = [path for path in place.iterdir() if not path.name.startswith((".", "~$"))]
        elif place.exists():
            found = [place]
        else:
            found = [Path(match) for match in glob.glob(str(place))]  # noqa: PTH207
        found = sorted(path for path in found if not path.is_dir())
        if not found:
            raise ValueError(f"There is no file at {place}.")
        files += found
    return files


def check_outputs(given: Given, inputs: list[Path], has_tests: bool = False) -> Path:
    """Where predictions go. Whatever would stop them or the model from being written fails now."""
    predicts = given["predict"] or has_tests
    out = given["out"]
    save = given["save"]
    if out and not predicts:
        raise ValueError("--out is where predictions go, so it needs --predict FILE.")
    if given["refit"] and not (predicts or save):
        raise ValueError("--refit fits the model that is kept, so it needs --save or --predict.")
    if given["full"] and not save:
        raise ValueError("--full says what the model file keeps, so it needs --save FILE.")
    out = out or Path("predictions.csv")
    if predicts:
        check_csv(out, inputs)
    if save:
        check_writable(save, inputs=inputs)
        if predicts and save.resolve() == out.resolve():
            raise ValueError(f"The model and the predictions would both go to {out}.")
    return out


def check_csv(out: Path, inputs: list[Path], contents: str = "Predictions") -> None:
    check_writable(out, inputs=inputs)
    if out.suffix.lower() not in _CSV_SUFFIXES:
        name = out.with_name(out.stem.removesuffix(".csv") + ".csv")
        raise ValueError(
            f"{contents} are written as CSV, not as {out.suffix}. Pass --out {name}; "
            "spreadsheets open it."
        )


def write_predictions(
    out: Path,
    model: "BaseEstimator",
    rows: RowsToPredict,
    target: str,
    radius: float | None = None,
    source: str = "",
    reasons: pd.DataFrame | None = None,
) -> None:
    rows = judged_by(model, rows)
    with timed_progress() if len(rows.X) > _FEW_ROWS else nullcontext(silent) as progress:
        text = predictions_csv(
            model, rows, target, progress, math.inf if radius is None else radius, reasons
        )
    # Without the byte-order mark, Excel misreads accents.
    write_file(out, text.encode("utf-8-sig"), is_earlier_output=holds_predictions)
    for note in rows.notes:
        kind = "Warning" if rows.unfamiliar and note in rows.unfamiliar.warning else "Note"
        say(f"{kind}: {source}: {note}" if source else f"{kind}: {note}")
    say(f"Wrote {len(rows.X):,} predictions to {out}")


def write_model(
    given: Given, model: "BaseEstimator", data: Dataset, about: dict[str, Any], can_refit: bool
) -> None:
    path = given["save"]
    content, notes = model_file(model, data, given["full"], **about)
    write_file(path, content, is_earlier_output=holds_model)
    hint = " Add --refit to fit it on the test rows too." if can_refit else ""
    say(f"Saved {path}, which was fitted on {about['fitted_on']}.{hint}")
    for note in notes:
        say(f"Note: {note}")
