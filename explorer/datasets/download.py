"""The papers' datasets that are not bundled: from a folder, or from OpenML once.

A download goes into scikit-learn's data folder. If OpenML fails or is silent for 15 seconds, it is
asked three times in all. Offline, the error comes at once.
"""

import os
import threading
import time
import urllib.request
import warnings
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from typing import Any, TypeVar
from urllib.error import HTTPError, URLError

import pandas as pd

from explorer.datasets.catalogue import DOWNLOADABLE
from explorer.datasets.synthetic import Generated
from explorer.utils import writing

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
# For each try: until OpenML's first answer, and then for the whole download.
_PATIENCE_SECONDS = 15.0
_DOWNLOAD_SECONDS = 60.0
_PAUSES = (1.0, 3.0)
_FAILING = (TimeoutError, ConnectionResetError)

T = TypeVar("T")


def fetch(name: str, data_dir: str | os.PathLike | None) -> Generated:
    folder = data_dir or os.environ.get(DATA_DIR_VARIABLE)
    if folder:
        folder = Path(folder).expanduser()
        if not folder.is_dir():
            raise ValueError(f"The data folder {str(folder)!r} does not exist.")
        if (folder / f"{name}.csv").is_file():
            return _read(name, folder / f"{name}.csv")

    from sklearn.datasets import get_data_home

    cached = None
    with suppress(OSError):
        cached = Path(get_data_home()) / "ensemble-explorer" / f"{name}.csv"
        if cached.is_file():
            return _read(name, cached)
    content = _download(name)
    try:
        if cached is None:
            raise OSError("its folder cannot be made")
        cached.parent.mkdir(exist_ok=True)
        writing.write_file(cached, content, is_earlier_output=writing.always)
    except (OSError, ValueError) as error:
        warnings.warn(
            f"The download of {name!r} could not be kept ({error}). To keep it, set "
            "SCIKIT_LEARN_DATA to a folder that can be written.",
            stacklevel=3,
        )
    return _read(name, content)


def _read(name: str, source: Path | bytes) -> Generated:
    from explorer.reading.raw import Options
    from explorer.reading.reader import parse_table

    # The papers use every column, the constant ones too.
    table = parse_table(source, Options())
    target = "target" if "target" in table.profiles else -1
    data = table.dataset(target, DOWNLOADABLE[name].task, use=list(table.profiles))
    return data.X, data.y


def _download(name: str) -> bytes:
    """The dataset as CSV."""
    data_id, shape = _SOURCES[name]
    for tries, pause in enumerate((*_PAUSES, None), 1):
        try:
            bunch = _ask_openml(data_id)
            break
        # scikit-learn raises ValueError at a download that is cut short, or at a page of excuses.
        except (OSError, HTTPException, ValueError) as error:
            reason = getattr(error, "reason", error)
            is_offline = type(error) is URLError and not isinstance(reason, _FAILING)
            is_final = isinstance(error, HTTPError) and error.code < 500 and error.code != 429
            if pause is None or is_offline or is_final:
                advice = (
                    "Connect to the internet"
                    if is_offline
                    else f"OpenML is failing or slow (asked {tries}×). Try again later"
                )
                raise ValueError(
                    f"{name!r} is not bundled, and could not be fetched from OpenML ({error}). "
                    f"{advice}, or put {name}.csv in a folder named by --data-dir "
                    f"or {DATA_DIR_VARIABLE}."
                ) from error
            time.sleep(pause)
    if bunch.data.shape != shape or not isinstance(bunch.target, pd.Series):
        raise ValueError(
            f"OpenML's dataset {data_id} has shape {bunch.data.shape}, but {name!r} should have "
            f"{shape} and one target. Put {name}.csv in a folder named by --data-dir."
        )
    return bunch.data.assign(target=bunch.target).to_csv(index=False).encode()


def _ask_openml(data_id: int) -> Any:
    from sklearn.datasets import fetch_openml

    # A first knock fails at once when offline.
    url = f"{OPENML}/api/v1/json/data/{data_id}"
    _within(
        _PATIENCE_SECONDS, lambda: urllib.request.urlopen(url, timeout=_PATIENCE_SECONDS).close()
    )
    return _within(
        _DOWNLOAD_SECONDS,
        lambda: fetch_openml(data_id=data_id, as_frame=True, n_retries=1, cache=False),
    )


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
