"""`ensemble-explorer fit`: the options. `run_fit` does the work."""

from typing import Annotated, Any

from typer import Argument, Option

from explorer.cli import options
from explorer.cli.options import under
from explorer.votes.families import FAMILIES

_VOTE = "Classification: a majority vote"
_GRAPH = "Regression: a feature graph"
_TEST = "Testing"
_SECOND = "Reading the file to predict (worked out if left out)"


@options.reads_files
def fit(
    file: Annotated[str, Argument(help="Your table, or the name of a built-in dataset.")],
    target: options.Target = None,
    task: options.TaskOption = None,
    predict: options.Predict = None,
    out: options.Out = None,
    save: options.Save = None,
    full: options.Full = False,
    refit: options.Refit = False,
    standardise: options.Standardise = True,
    max_rows: Annotated[
        int, Option(min=10, help="Use a seeded sample of a larger table.")
    ] = 10_000,
    seed: options.Seed = 0,
    data_dir: options.DataDir = None,
    voters: Annotated[str, under(_VOTE, f"One of {', '.join(FAMILIES)}.")] = "mixed",
    prior: Annotated[str, under(_VOTE, "auto, harmonic, uniform, learned, or 1/k^0.5.")] = "auto",
    mu: Annotated[str, under(_VOTE, "The margin: a number, auto or paper.")] = "auto",
    training: Annotated[
        str, under(_GRAPH, "rescaled, residual, loss_optimised or layered.")
    ] = "rescaled",
    group_size: Annotated[int, under(_GRAPH, "Inputs to each node.")] = 4,
    permutation: Annotated[
        str, under(_GRAPH, "identity, random, correlated, decorrelated or swaps.")
    ] = "identity",
    test_fraction: Annotated[float, under(_TEST, "The share of rows that is held out.")] = 0.25,
    split: Annotated[str, under(_TEST, "auto, random, group or time.")] = "auto",
    split_column: Annotated[str | None, under(_TEST, "The column of groups or times.")] = None,
    delta: Annotated[float, under(_TEST, "The chance that the bound is wrong.")] = 0.05,
    use: options.Use = "",
    ignore: options.Ignore = "",
    predict_sheet: Annotated[str | None, under(_SECOND, "Its sheet, by name.")] = None,
    predict_separator: Annotated[str | None, under(_SECOND, "Its character between cells.")] = None,
    predict_encoding: Annotated[str | None, under(_SECOND, "Its text encoding.")] = None,
    predict_header: Annotated[
        bool | None,
        under(_SECOND, "Whether it has a header.", "--predict-header/--no-predict-header"),
    ] = None,
    predict_decimal: Annotated[
        str | None, under(_SECOND, "Its decimal mark, if not the first file's.")
    ] = None,
    predict_day_first: Annotated[
        bool | None,
        under(
            _SECOND,
            "Its order of day and month, if not the first file's.",
            "--predict-day-first/--no-predict-day-first",
        ),
    ] = None,
    **file_format: Any,
) -> None:
    """Fit a vote or a feature graph to a table, test it beside baselines, and predict new rows."""
    given = locals() | file_format
    from explorer.cli.run_fit import FitCommand

    FitCommand(given).run()
