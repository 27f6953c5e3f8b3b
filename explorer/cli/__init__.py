"""The `ensemble-explorer` command. Each subcommand imports what it needs only when it runs."""

import signal
import sys
import threading
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

from explorer import __version__
from explorer.cli import blend, datasets, fit, merge, predict, publish, serve, study
from explorer.cli.output import complain, one_line_warning

__all__ = ["main"]

app = typer.Typer(
    help="Ways of combining models: teach them, fit them to your table, and compare them.",
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command()(publish.publish)
app.command()(merge.merge)
app.command()(datasets.datasets)
app.command()(fit.fit)
app.command()(blend.blend)
app.command()(predict.predict)
app.add_typer(study.app, name="study")


@app.callback(invoke_without_command=True)
def _top(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"ensemble-explorer {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A mistake is one line on standard error."""
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            # A Windows pipe may have no μ or χ.
            stream.reconfigure(errors="replace")
    if arguments is None and threading.current_thread() is threading.main_thread():
        # So that a batch system's stop ends the worker processes too, as Ctrl+C does.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = one_line_warning
            return app(arguments, prog_name="ensemble-explorer", standalone_mode=False) or 0
    except (KeyboardInterrupt, typer.Abort):
        return 130
    except (ValueError, OSError, MemoryError) as error:
        complain(error)
        return 1
    except Exception as error:
        # Typer's releases keep their usage errors in different modules.
        if not hasattr(error, "format_message"):
            raise
        complain(f"{error.format_message()} See --help.")
        return 2
