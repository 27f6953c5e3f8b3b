"""A study's folder: who may write to it, and the four files that it gets."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from explorer.studies.latex import FIRST_LINE, to_latex
from explorer.studies.results import COLUMNS, Results
from explorer.studies.study import StudyResult
from explorer.studies.summary import Summary
from explorer.studies.tables import all_tables, describe
from explorer.utils.safe_csv import safe_csv
from explorer.utils.writing import cannot_write, check_writable, whole_file

JOURNAL = "cells.jsonl"
REPORT_TITLE = "Ensemble Explorer study"
# What each file holds near its start, if a study wrote it.
_MARKS = {
    "results.csv": ",".join(COLUMNS),
    "tests.csv": "method,rival,wins,losses,ties,",
    "table.tex": FIRST_LINE,
    "report.html": f"<title>{REPORT_TITLE}</title>",
}


@contextmanager
def claimed(folder: Path, inputs: Sequence[Path] = ()) -> Iterator[None]:
    """Make the folder this study's, for as long as it runs. Any obstacle is found now."""
    if not (folder / JOURNAL).exists():
        for path in (folder / name for name in _MARKS):
            if path.exists():
                raise ValueError(f"{path} would be overwritten. Choose another --out.")
    with _locked(folder):
        for name in (*_MARKS, JOURNAL):
            check_writable(folder / name, inputs=inputs)
        (folder / JOURNAL).touch()
        yield


def save_study(study: StudyResult, folder: str | os.PathLike) -> list[Path]:
    """Write what `run_study` found as the command does, and return the files' paths.

    The report is one page with tables, tests and plots, and needs no network. The Compare page
    opens results.csv.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from explorer import save_study
    >>> from explorer.studies import run_study
    >>> study = run_study("votes", ["iris"], ["nn", "snn"])
    >>> with TemporaryDirectory() as folder:
    ...     [path.name for path in save_study(study, folder)]
    ['results.csv', 'tests.csv', 'table.tex', 'report.html']
    """
    folder = Path(folder).expanduser()
    with _locked(folder):
        return write_study(study.results, folder)


def write_study(results: Results, folder: Path) -> list[Path]:
    """No file takes an earlier one's place until all four are written."""
    from explorer.pages.compare.board.report import report_html  # Bokeh takes a second to import

    shown = Summary(results.as_shown())
    texts = {
        "results.csv": results.to_csv(),
        "tests.csv": safe_csv(Summary(results).all_tests()),
        "table.tex": to_latex(all_tables(shown), describe(results)),
        "report.html": report_html(shown),
    }
    with ExitStack() as files:
        for name, text in texts.items():
            earlier = partial(_is_a_studys, name)
            file = files.enter_context(whole_file(folder / name, is_earlier_output=earlier))
            file.write(text.encode())
            file.flush()
    return [folder / name for name in texts]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system lifts the lock when its process ends, however it ends."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / ".lock").acquire(blocking=False)
    except Timeout:
        raise ValueError(
            f"Another study is running in {folder}. Wait for it, or choose another folder."
        ) from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    with lock:
        yield


def _is_a_studys(name: str, path: Path) -> bool:
    with path.open("rb") as file:
        return _MARKS[name].encode() in file.read(1000)
