"""`ensemble-explorer predict`: a saved model on new rows."""

from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from explorer.cli import options
from explorer.cli.output import say

if TYPE_CHECKING:
    from pandas import DataFrame
    from sklearn.base import BaseEstimator

    from explorer.model_files.archive import ModelFile
    from explorer.reading.reader import RowsToPredict

_MOST_UNCOMPILED_ROWS = 20


@options.reads_files
def predict(
    model: Annotated[
        Path, Argument(exists=True, dir_okay=False, help="From --save, Export or save_model.")
    ],
    files: Annotated[
        list[Path],
        Argument(
            exists=True,
            help="The rows to predict. For a blend of files of predictions, one for each model.",
        ),
    ],
    out: options.Out = None,
    explain: Annotated[
        int,
        Option(help="Add each row's main reasons: this many columns, with their effects.", min=0),
    ] = 0,
    trust: Annotated[
        list[str] | None,
        Option(help="Types from outside scikit-learn that the model may hold: a,b,…"),
    ] = None,
    check: Annotated[
        bool, Option(help="Refuse a model that no longer gives its stored predictions.")
    ] = True,
    **file_format: Any,
) -> None:
    """Predict a file with a saved model. The file is read as the training table was."""
    given = locals() | file_format
    from explorer.cli.decisions import decision_sentence
    from explorer.cli.files import check_csv, files_in, write_predictions
    from explorer.model_files.halves import is_half
    from explorer.utils.compiling import uncompiled

    files = files_in(files)
    out = out or Path("predictions.csv")
    check_csv(out, [model, *files])
    trusted = [name.strip() for names in trust or [] for name in names.split(",")]
    saved = _load(model, trusted, check, only_to_predict=not explain)
    if saved.rules is None:
        raise ValueError(
            f"{model} does not know the types of its columns. Save it again with "
            "save_model(model, path, like=training_table), or use load_model in Python."
        )
    target = saved.rules["target"] or "target"
    rows = _read(saved, files, target, given)
    if fitted_on := saved.about.get("fitted_on"):
        say(f"{model} was fitted on {fitted_on}.")
    # A pipeline of one step would hide a blend's intervals.
    fitted = saved.model[0] if len(getattr(saved.model, "steps", ())) == 1 else saved.model
    if sentence := decision_sentence(fitted):
        say(sentence)
    reasons = _reasons(fitted, rows.X, explain) if explain else None
    is_small = is_half(fitted) and len(rows.X) <= _MOST_UNCOMPILED_ROWS
    with uncompiled() if is_small else nullcontext():
        write_predictions(out, fitted, rows, target, saved.about.get("radius"), reasons=reasons)


def _reasons(model: "BaseEstimator", X: "DataFrame", count: int) -> "DataFrame":
    from explorer.base.tables import unchecked_rows
    from explorer.cli.time_left import timed_progress
    from explorer.inspection.explanations import explain, main_reasons
    from explorer.inspection.mixing import keeps_background

    background = None
    if not keeps_background(model):
        say("Note: This model keeps no summary of its table, so rows are compared with each other.")
        background = X
    with timed_progress() as progress, unchecked_rows():
        explained = explain(model, X, background=background, progress=progress)
    moved = "the prediction"
    labels = explained.attrs["labels"]
    if labels is not None:
        is_one = len(set(labels)) == 1
        moved = f"the probability of {repr(labels[0]) if is_one else 'the predicted class'}"
    error = explained.attrs["error"]
    within = f", to within about {error:.1g}" if error else ""
    say(f"Each effect is how far that column moves {moved} from the usual one{within}.")
    return main_reasons(explained, count)


def _load(path: Path, trusted: list[str], check: bool, only_to_predict: bool) -> "ModelFile":
    from explorer.model_files.archive import read_model
    from explorer.model_files.trust import UntrustedModel

    try:
        saved = read_model(
            path.read_bytes(), str(path), trusted, check, only_to_predict=only_to_predict
        )
    except UntrustedModel as error:
        raise ValueError(
            f"{error.warning} pass --trust {','.join([*trusted, *error.types])}"
        ) from None
    if not hasattr(saved.model, "predict"):
        raise ValueError(f"{path} transforms rows, and does not predict. Use load_model in Python.")
    return saved


def _read(
    saved: "ModelFile", files: list[Path], target: str, given: options.Given
) -> "RowsToPredict":
    from dataclasses import replace

    from explorer.datasets import AmbiguousTable, read_rows
    from explorer.model_files.first_step import as_fitted
    from explorer.reading.joining import join_new
    from explorer.reading.raw import Options

    assert saved.rules is not None
    model = saved.model
    settings = options.file_options(given)
    with options.answers_as_flags():
        if id_column := saved.about.get("id"):
            classes = getattr(model, "classes_", None)
            return join_new(
                files, id_column, model.voter_names_, classes, target, Options(**settings)
            )
        if len(files) > 1:
            raise ValueError(f"This model predicts one file at a time; got {len(files)}.")
        try:
            rows = read_rows(files[0], saved.rules, **settings)
        except AmbiguousTable:
            raise  # `answers_as_flags` words it.
        except ValueError as error:
            raise ValueError(f"{files[0]}: {error}") from None
    return replace(rows, X=as_fitted(model, rows.X))
