"""`ensemble-explorer blend`: the options. `run_blend` does the work."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from explorer.cli import options
from explorer.cli.options import under

_BLEND = "The blend"
_FILES = "One file of predictions for each model"
_TEST = "Testing"
_DECIDING = "Deciding"


@options.reads_files
def blend(
    file: Annotated[str, Argument(help="Your table, or the name of a built-in dataset.")],
    predictions: Annotated[
        list[Path] | None,
        Argument(
            exists=True,
            help="Out-of-fold predictions, a file for each model, or their folder. The table then "
            "only gives each id's target.",
        ),
    ] = None,
    target: options.Target = None,
    task: options.TaskOption = None,
    scoring: Annotated[
        str | None,
        Option(help="A scikit-learn scorer, such as roc_auc. By default log loss or RMSE."),
    ] = None,
    predict: options.Predict = None,
    out: options.Out = None,
    save: options.Save = None,
    report: Annotated[
        Path | None, Option(help="Write one offline web page about the blend, such as report.html.")
    ] = None,
    full: options.Full = False,
    refit: options.Refit = False,
    seed: options.Seed = 0,
    data_dir: options.DataDir = None,
    pos_label: Annotated[
        str | None,
        under(_DECIDING, "The class to find. By default 1 or True, and else the rarer of two."),
    ] = None,
    threshold: Annotated[
        str,
        under(
            _DECIDING,
            "The probability from which that class is predicted; auto, to tune it for the score; "
            "or none, for the most probable class.",
        ),
    ] = "auto",
    miss_cost: Annotated[
        float | None,
        under(_DECIDING, "Score by cost: a miss costs as much as this many false alarms."),
    ] = None,
    coverage: Annotated[
        float | None,
        under(_DECIDING, "For numbers: the share of targets that intervals hold. By default 0.9."),
    ] = None,
    id: Annotated[
        str | None, under(_FILES, "The column that joins the files. By default id.")
    ] = None,
    test: Annotated[
        list[str] | None,
        under(
            _FILES, "A model's predictions of new rows. Repeat it, or give a folder or 'a*.csv'."
        ),
    ] = None,
    voters: Annotated[
        str, under(_BLEND, "auto, or precomputed if the table's columns are predictions.")
    ] = "auto",
    prior: Annotated[str, under(_BLEND, "auto, uniform or learned.")] = "auto",
    mu: Annotated[str, under(_BLEND, "The margin: a number, or auto.")] = "auto",
    positive: Annotated[
        bool | None,
        under(_BLEND, "No negative weights. The default for classes.", "--positive/--signed"),
    ] = None,
    folds: Annotated[int, under(_BLEND, "The number of folds.", min=2)] = 5,
    weight_column: Annotated[str | None, under(_BLEND, "The column of row weights.")] = None,
    jobs: Annotated[
        int | None,
        under(
            _BLEND,
            "How many models are fitted at once. By default one on each core, unless the table is "
            "too small to gain by it.",
            min=1,
        ),
    ] = None,
    scheduler: Annotated[
        str | None,
        under(_BLEND, "Fit the models on this dask.distributed cluster.", metavar="ADDRESS"),
    ] = None,
    max_rows: Annotated[
        int | None, under(_BLEND, "Use a seeded sample of a larger table.", min=10)
    ] = None,
    test_fraction: Annotated[
        float, under(_TEST, "A share of rows to hold out, beyond the folds.", min=0)
    ] = 0,
    split: Annotated[str, under(_TEST, "auto, random, group or time; folds follow it.")] = "auto",
    split_column: Annotated[str | None, under(_TEST, "The column of groups or times.")] = None,
    use: options.Use = "",
    ignore: options.Ignore = "",
    **file_format: Any,
) -> None:
    """Blend strong models on a table, or your own models' predictions, and rank them all."""
    given = locals() | file_format
    from explorer.cli.run_blend import BlendCommand

    BlendCommand(given).run()
