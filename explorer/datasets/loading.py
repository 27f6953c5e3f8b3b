"""Load a dataset by its name in the catalogue."""

import os
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.datasets import synthetic
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE
from explorer.datasets.synthetic import Generated
from explorer.reading import limits
from explorer.reading.dataset import Dataset, mark_as_chosen

_RANGES = {
    "n_samples": (4, limits.MAX_ROWS),
    "n_features": (1, limits.MAX_COLUMNS),
    "noise": (0, 100),
    "power": (0, 20),
    "seed": (0, 2**63),
}
_WHOLE = ("n_samples", "n_features", "seed")


def load_dataset(
    name: str,
    *,
    n_samples: int | None = None,
    noise: float | None = None,
    n_features: int | None = None,
    power: float | None = None,
    seed: int = 0,
    data_dir: str | os.PathLike | None = None,
) -> Dataset:
    """Load one of `list_datasets()`, or a papers' dataset that is not bundled.

    Parameters
    ----------
    n_samples, noise, seed
        Size, noise and seed of a generated dataset.
    n_features, power
        Shape of "power_sum".
    data_dir : path, optional
        A folder with `<name>.csv` for datasets that are not bundled; by default the environment
        variable ENSEMBLE_EXPLORER_DATA. What it lacks is downloaded from OpenML and cached.

    Examples
    --------
    >>> load_dataset("sonar")
    <Dataset 'sonar': classification, 208 rows, 60 features>
    >>> load_dataset("moons", n_samples=50, noise=0.3).X.shape
    (50, 2)
    """
    # Only a catalogue key ever becomes part of a path.
    entry = (CATALOGUE | DOWNLOADABLE).get(name) if isinstance(name, str) else None
    if entry is None:
        raise ValueError(_unknown(str(name)))
    given = {"n_samples": n_samples, "noise": noise, "n_features": n_features, "power": power}
    options = {key: value for key, value in given.items() if value is not None}
    if refused := [key for key in options if key not in entry.options]:
        takes = ", ".join(entry.options) or "no options, as it is real data"
        raise ValueError(f"{name!r} has no option {refused[0]}; it takes {takes}.")

    if name in DOWNLOADABLE:
        from explorer.datasets.download import fetch

        return _described(name, fetch(name, data_dir))
    if entry.options:
        return _described(name, _generate(name, entry.defaults | options | {"seed": seed}))
    data = _built_in(name)
    # A copy, so that one caller's edits never reach the next.
    return replace(data, X=data.X.copy(), y=data.y.copy(), notes=list(data.notes))


def _unknown(name: str) -> str:
    close = get_close_matches(name[:50], [*CATALOGUE, *DOWNLOADABLE], n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(CATALOGUE)}."
    return f"There is no dataset named {name[:80]!r}. {hint} For a file, use read_table."


def _described(name: str, table: Generated) -> Dataset:
    X, y = table
    entry = (CATALOGUE | DOWNLOADABLE)[name]
    gaps = int(X.isna().to_numpy().sum())
    notes = [f"{gaps:,} gaps are filled with the training rows' medians."] if gaps else []
    # Copying gathers the columns into one block, which makes row selection quick.
    X = X.copy()
    mark_as_chosen(X)
    return Dataset(X, y.rename("target"), entry.task, notes, name, entry.description, entry.credit)


def _generate(name: str, options: dict[str, Any]) -> Generated:
    for key, value in options.items():
        low, high = _RANGES[key]
        kind = "a whole number" if key in _WHOLE else "a number"
        in_range = isinstance(value, Real) and low <= float(value) <= high
        if not in_range or (key in _WHOLE and value % 1):
            raise ValueError(f"{key} must be {kind} from {low:,} to {high:,}; got {value!r}.")
    options = {key: int(value) if key in _WHOLE else value for key, value in options.items()}
    limits.check_shape(options["n_samples"], options.get("n_features", 2))
    if name in synthetic.TOYS:
        return synthetic.toy(name, **options)
    return synthetic.curve(**options) if name == "curve" else synthetic.power_sum(**options)


@cache
def _built_in(name: str) -> Dataset:
    if name in ("diabetes", "digits_histograms", "iris", "wine"):
        return _described(name, _from_scikit_learn(name))
    package = Path(__file__).resolve().parent
    # A wheel carries the files inside the package; a checkout keeps them at its top.
    folder = package / "bundled" if (package / "bundled").is_dir() else package.parents[1] / "data"
    frame = pd.read_csv(folder / f"{name}.csv", encoding="utf-8")
    return _described(name, (frame.drop(columns="target"), frame["target"]))


def _from_scikit_learn(name: str) -> Generated:
    from sklearn import datasets

    if name == "diabetes":
        return datasets.load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    if name == "digits_histograms":
        digits = datasets.load_digits()
        kept = (digits.target == 3) | (digits.target == 8)
        labels = pd.Series(digits.target[kept]).map({3: "three", 8: "eight"})
        return synthetic.patch_histograms(digits.images[kept]), labels
    bunch = (datasets.load_iris if name == "iris" else datasets.load_wine)(as_frame=True)
    return bunch.data, pd.Series(bunch.target_names[bunch.target])
