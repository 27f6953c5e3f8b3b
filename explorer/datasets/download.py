"""The papers' datasets that are not bundled: from a folder, or from OpenML once."""

import os
import threading
import urllib.request
from collections.abc import Callable
from concurrent.futures import Future
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import pandas as pd

from explorer.datasets.catalogue import DOWNLOADABLE
from explorer.datasets.synthetic import Table

DATA_DIR_VARIABLE = "ENSEMBLE_EXPLORER_DATA"
OPENML = "https://www.openml.org"
# OpenML's id, and the rows and features that the dataset must have.
_SOURCES = {
    "pima": (37, (768, 8)),
    "parkinsons": (1488, (195, 22)),
    "pyrim": (217, (74, 27)),
    "triazines": (206, (186, 60)),
    "space_ga": (507, (3107, 6)),
}
_PATIENCE_SECONDS = 3.0
_DOWNLOAD_SECONDS = 60.0

T = TypeVar("T")


def fetch(name: str, data_dir: str | os.PathLike | None) -> Table:
    folder = data_dir or os.environ.get(DATA_DIR_VARIABLE)
    if folder:
        folder = Path(folder).expanduser()
        if not folder.is_dir():
            raise ValueError(f"The data folder {str(folder)!r} does not exist.")
        if (folder / f"{name}.csv").is_file():
            return _read(name, folder / f"{name}.csv")

    from sklearn.datasets import get_data_home

    try:
        cached = Path(get_data_home()) / "ensemble-explorer" / f"{name}.csv"
        if not cached.is_file():
            _download(name, cached)
    except (OSError, HTTPException) as error:
        raise ValueError(
            f"{name!r} is not bundled, and could not be fetched from OpenML ({error}). Connect to "
            f"the internet, or put {name}.csv in a folder named by --data-dir "
            f"or {DATA_DIR_VARIABLE}."
        ) from error
    return _read(name, cached)


def _read(name: str, path: Path) -> Table:
    from explorer.datasets.reader import parse_table
    from explorer.datasets.reading.raw import Options

    # The papers use every column, the constant ones too.
    table = parse_table(path, Options())
    target = "target" if "target" in table.profiles else -1
    data = table.dataset(target, DOWNLOADABLE[name].task, use=list(table.profiles))
    return data.X, data.y


def _download(name: str, cached: Path) -> None:
    from sklearn.datasets import fetch_openml

    data_id, shape = _SOURCES[name]
    # A first knock fails at once when offline.
    url = f"{OPENML}/api/v1/json/data/{data_id}"
    _within(
        _PATIENCE_SECONDS, lambda: urllib.request.urlopen(url, timeout=_PATIENCE_SECONDS).close()
    )
    bunch = _within(
        _DOWNLOAD_SECONDS, lambda: fetch_openml(data_id=data_id, as_frame=True, n_retries=1)
    )
    if bunch.data.shape != shape or not isinstance(bunch.target, pd.Series):
        raise ValueError(
            f"OpenML's dataset {data_id} has shape {bunch.data.shape}, but {name!r} should have "
            f"{shape} and one target. Put {name}.csv in a folder named by --data-dir."
        )
    cached.parent.mkdir(exist_ok=True)
    # Renaming is atomic, so a parallel study never reads half a file.
    with TemporaryDirectory(dir=cached.parent) as scratch:
        written = Path(scratch) / cached.name
        bunch.data.assign(target=bunch.target).to_csv(written, index=False, encoding="utf-8")
        written.replace(cached)


def _within(seconds: float, work: Callable[[], T]) -> T:
    """Give up on ``work`` after a time. scikit-learn has no timeout, and DNS has none either."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join(seconds)
    if not outcome.done():
        raise TimeoutError(f"no answer in {seconds:g} s")
    return outcome.result()
