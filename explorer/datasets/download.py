"""The papers' datasets that are not bundled."""

import os
from pathlib import Path

import pandas as pd

from explorer.datasets.synthetic import Table


def fetch(name: str, data_dir: str | os.PathLike | None) -> Table:
    folder = data_dir or os.environ.get("ENSEMBLE_EXPLORER_DATA")
    if not folder or not (Path(folder) / f"{name}.csv").is_file():
        raise ValueError(f"{name!r} is not bundled. Name a folder with {name}.csv as data_dir.")
    frame = pd.read_csv(Path(folder) / f"{name}.csv", encoding="utf-8")
    return frame.iloc[:, :-1], frame.iloc[:, -1]
