"""`ensemble-explorer study`: the options. `run_study` does the work."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from explorer.cli import options
from explorer.studies.catalogue import PROTOCOLS

app = typer.Typer(help="Rerun the papers' experiments, on their datasets or on yours.")

_HELP = {
    "votes": "P-MinCq against NN, SNN, LMNN and MinCq (section 6.1), or the mixed vote against "
    "scikit-learn's ensembles.",
    "histograms": "P-MinCq under the χ² and intersection distances (section 6.2).",
    "graphs": "Feature graphs against shallow models (Table 1 and Figure 2).",
    "stability": "How far feature graphs move when a row is left out (Tables 2 and 3).",
}
_Seed = Annotated[int, Option(min=0, help="The first repeat's seed; the next has seed + 1.")]
_Jobs = Annotated[int, Option(help="Processes to use; -1 for one on each core.")]
_Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this dask.distributed cluster.")
]


def _command(name: str) -> Callable[..., None]:
    protocol = PROTOCOLS[name]
    methods_help = (
        f"Any of {', '.join(protocol.methods)}; or a set: "
        f"{', '.join(dict.fromkeys([*protocol.method_sets, 'all']))}."
    )

    @options.reads_files
    def study(
        datasets: Annotated[
            str,
            Option(
                help="Names or files, separated by commas; by default the paper's. Write ./sonar "
                "for a file that has a built-in name."
            ),
        ] = "",
        methods: Annotated[str, Option(help=methods_help)] = next(iter(protocol.method_sets)),
        repeats: Annotated[
            int, Option(min=1, max=1000, help="Random splits of each dataset.")
        ] = protocol.repeats,
        seed: _Seed = 0,
        standardise: Annotated[
            bool,
            Option(
                "--standardise/--raw",
                help="Scale features by the training rows, or leave them, as the paper does.",
                hidden=name != "votes",
            ),
        ] = True,
        test_fraction: Annotated[
            float | None, Option(help="The share of test rows. By default the paper's.")
        ] = None,
        max_rows: Annotated[
            int | None, Option(min=1, help="Each split samples at most this many rows of a file.")
        ] = None,
        data_dir: options.DataDir = None,
        jobs: _Jobs = -1,
        scheduler: _Scheduler = None,
        out: Annotated[
            Path, Option(file_okay=False, help="The folder to write to, and to resume from.")
        ] = Path("results", name),
        target: options.Target = None,
        use: options.Use = "",
        ignore: options.Ignore = "",
        **file_format: Any,
    ) -> None:
        given = locals() | file_format
        from explorer.cli.run_study import study_from_options

        raise typer.Exit(study_from_options(name, given))

    return study


for _name, _text in _HELP.items():
    app.command(_name, help=_text)(_command(_name))


@app.command("all")
def all_studies(
    repeats: Annotated[
        int | None, Option(min=1, max=1000, help="By default, each study's own.")
    ] = None,
    seed: _Seed = 0,
    data_dir: options.DataDir = None,
    jobs: _Jobs = -1,
    scheduler: _Scheduler = None,
    out: Annotated[
        Path, Option(file_okay=False, help="Each study gets a folder inside this one.")
    ] = Path("results"),
) -> None:
    """Both papers: the four studies on the papers' datasets, the votes on raw features."""
    from explorer.cli.run_study import run_study
    from explorer.studies.plan import Study, make_plan

    statuses = []
    for name, protocol in PROTOCOLS.items():
        study = Study(
            name, protocol.datasets, protocol.choose(), repeats or protocol.repeats, seed, False
        )
        statuses.append(run_study(make_plan(study, data_dir=data_dir), out / name, jobs, scheduler))
    raise typer.Exit(max(statuses))
