"""One file of predictions for each model, joined on an id into the table that a blend takes.

Beside the id, a file holds one column or one for each class. A single column is a number, a
predicted class, or the probability of the second of two classes. A name that ends in the first
class, such as p_no or p_0, turns that round; model_0 and a bare 0 do not. A column named fold or
kfold and a saved index are ignored, and a column of the target must agree with the first file.

A model is named after its file or else its folder, less words such as oof, test and preds. Test
files are paired with the models by that name, or by their order if no name matches.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.reading.cells import level_key, level_text
from explorer.reading.class_columns import class_suffix, class_texts, sum_tolerance
from explorer.reading.dataset import Dataset, quoted
from explorer.reading.keyed import Keyed, find_column, naming, read_keyed
from explorer.reading.raw import Options, counted
from explorer.reading.reader import RowsToPredict
from explorer.reading.roles import FOLD
from explorer.reading.table import Table
from explorer.utils.progress import silent

# Words in a file's name that say which rows it holds, and not which model made it.
_ROLES = re.compile(
    r"(?i)(?<![a-z\d])(?:oof|train(?:ing)?|test|val(?:id(?:ation)?)?|cv|sub(?:missions?)?"
    r"|pred(?:iction)?s?|probas?|csv|tsv|txt|parquet|xlsx?|gz)(?![a-z\d])"
)
_PROBABILITY = re.compile(
    r"(?i)(?:.*[\W_])?(?:pr?|proba?s?|probability|class)(?:[\W_]of)?(?:[\W_]?(?:class|y))?"
    r"[\W_]*[a-z]?\d+"
)


def join_training(
    table: Path,
    files: Sequence[Path],
    id_column: str,
    target: str | None,
    task: str | None,
    options: Options,
) -> tuple[Dataset, list[str]]:
    """The target of `table` beside the files' predictions, and the models' names.

    Where every file, `table` too, holds the target beside its predictions, each is a model.
    """
    labels = read_keyed(table, id_column, options)
    keyed = [read_keyed(path, id_column, options) for path in files]
    with naming(table):
        parsed = Table.parse(labels.raw, options, table.name, silent, task)
        data = parsed.dataset(target, task, use=[labels.id_column])
    rows = np.flatnonzero(parsed.frame[data.y.name].notna())
    classes = np.unique(data.y) if data.task == "classification" else None
    width = len(labels.raw.columns)
    if width > 2 and all(_truth_column(one.raw.columns, data.y.name) for one in keyed):
        keyed = [labels, *keyed] if {len(one.raw.columns) for one in keyed} == {width} else keyed
    names = model_names([one.path for one in keyed])
    blocks = []
    notes = [note for note in data.notes if note.startswith(("Took", "Left out", "Classes"))]
    for one in keyed:
        with naming(one.path):
            order = one.positions(labels, rows)
            columns = one.others().iloc[order].reset_index(drop=True)
            columns = _without_truth(columns, data.y, one.ids.iloc[order], table)
            blocks.append(_predictions(columns, classes, one.ids.iloc[order], notes, one.path))
    aside = pd.concat([data.aside, data.X], axis=1)
    return replace(data, X=_side_by_side(blocks, names, classes), aside=aside, notes=notes), names


def join_new(
    files: Sequence[Path],
    id_column: str,
    names: list[str],
    classes: np.ndarray | None,
    target: str,
    options: Options,
) -> RowsToPredict:
    """The same models' predictions of new rows, in the order of the first file."""
    notes: list[str] = []
    keyed = {path: read_keyed(path, id_column, options) for path in files}
    first: Keyed = keyed[files[0]]
    blocks = []
    for path in _in_models_order(files, names, notes):
        one = keyed[path]
        with naming(one.path):
            columns = one.others().iloc[one.positions(first)]
            columns = columns.drop(columns=_truth_column(_without_folds(columns), target, 1) or [])
            blocks.append(_predictions(columns, classes, first.ids, notes, one.path))
    return RowsToPredict(_side_by_side(blocks, names, classes), first.ids.to_frame(), notes)


def model_names(files: Sequence[Path]) -> list[str]:
    """From "oof/lgbm_oof.csv" or "lgbm/oof.csv" to "lgbm"."""
    if repeated := [p for p, count in Counter(map(Path.resolve, files)).items() if count > 1]:
        raise ValueError(f"{repeated[0]} is given twice.")
    for naming_parts in ((-1,), (-2, -1)):
        texts = ["/".join(path.absolute().parts[i] for i in naming_parts) for path in files]
        words = [re.sub(r"([\s_./-])[\s_./-]+", r"\1", _ROLES.sub("", text)) for text in texts]
        names = [word.strip(" _./-") for word in words]
        if all(names) and len(set(map(str.casefold, names))) == len(names):
            return names
    return [str(path) for path in files]


def _in_models_order(files: Sequence[Path], names: list[str], notes: list[str]) -> list[Path]:
    found = dict(zip(map(_loosely, model_names(files)), files, strict=True))
    wanted = [_loosely(name) for name in names]
    if set(found) == set(wanted) and len(files) == len(set(wanted)):
        return [found[name] for name in wanted]
    if len(files) == len(names) and not set(found) & set(wanted):
        pairs = ", ".join(f"{path} for {name}" for name, path in zip(names, files, strict=True))
        notes.append(f"The files' names match no model's, so they are taken in order: {pairs}.")
        return list(files)
    faults = [f"There is no file for {name!r}." for name in names if _loosely(name) not in found]
    faults += [f"{path} belongs to no model." for name, path in found.items() if name not in wanted]
    raise ValueError(
        f"Each of the models {quoted(names)} needs one file of new rows, named after it. "
        + " ".join(faults[:4])
    )


def _loosely(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.casefold())


def _truth_column(names: Iterable[str], target: object, others: int = 2) -> str | None:
    """A column named as the target holds it only beside others. Alone, it holds predictions."""
    kept = [name for name in names if not FOLD.fullmatch(name)]
    return find_column(kept, str(target)) if len(kept) > others else None


def _without_folds(columns: pd.DataFrame) -> pd.DataFrame:
    return columns[[name for name in columns if not FOLD.fullmatch(name)]]


def _without_truth(
    columns: pd.DataFrame, y: pd.Series, ids: pd.Series, table: Path
) -> pd.DataFrame:
    if (name := _truth_column(columns, y.name, 1)) is None:
        return columns
    own = columns[name]
    if y.dtype.kind == "f":
        is_same = np.isclose(pd.to_numeric(own, errors="coerce"), y, 1e-4, 1e-3 * y.std())
    else:
        is_same = _label_keys(own) == _label_keys(y)
    if differing := ids[~is_same].tolist():
        raise ValueError(
            f"its column {name!r} differs from the target in {table} for "
            f"{counted(len(differing), 'id')}: {quoted(differing, 4)}."
        )
    return columns.drop(columns=name)


def _label_keys(labels: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(labels.astype(object), use_na_sentinel=False)
    keys = [level_key(level_text(label)) for label in distinct]
    # The class 01 is read as 1 among predictions.
    return np.array([re.sub(r"^0+(?=\d+$)", "", key) for key in keys], object)[codes]


def _predictions(
    columns: pd.DataFrame, classes: np.ndarray | None, ids: pd.Series, notes: list[str], path: Path
) -> np.ndarray:
    """Rows x 1 of numbers, or rows x classes of probabilities."""
    columns = _without_folds(columns)
    if classes is None:
        if columns.shape[1] != 1:
            raise ValueError(
                f"it needs one column of predictions beside the id; got {quoted(list(columns))}."
            )
        return _numbers(columns, ids)
    labels = class_texts(classes)
    places = {name: _class_of(name, classes) for name in columns}
    if columns.shape[1] == 1:
        [(name, place)] = places.items()
        codes = pd.Index(_label_keys(pd.Series(classes))).get_indexer(_label_keys(columns[name]))
        if (codes >= 0).all() and not (len(classes) == 2 and _PROBABILITY.fullmatch(name)):
            return np.eye(len(classes))[codes]
        if columns[name].dtype.kind not in "iuf" and (codes >= 0).any():
            odd = columns[name][codes < 0].unique().tolist()
            raise ValueError(f"it predicts {quoted(odd, 4)}, but the classes are {quoted(labels)}.")
        if len(classes) == 2:
            shares = _shares(columns, ids)
            # "0" and "model_0" are seldom about the class 0.
            if place == 0 and (_PROBABILITY.fullmatch(name) or not name[-1].isdecimal()):
                notes.append(f"{path}: read {name!r} as the probability of {labels[0]!r}.")
                return np.hstack([shares, 1 - shares])
            return np.hstack([1 - shares, shares])
    named = {name: place for name, place in places.items() if place is not None}
    strays = [name for name in columns if name not in named and columns[name].dtype.kind == "f"]
    if sorted(named.values()) != list(range(len(classes))) or strays:
        single = f", or one column of the probability of {labels[1]!r}" if len(classes) == 2 else ""
        raise ValueError(
            f"its columns {quoted(list(columns))} do not match the classes {quoted(labels)}. It "
            f"needs a column for each class, whose name ends in the class{single}."
        )
    shares = _shares(columns[sorted(named, key=named.__getitem__)], ids)
    if odd := ids[np.abs(shares.sum(axis=1) - 1) > sum_tolerance(classes)].tolist():
        raise ValueError(
            f"the probabilities of {quoted(labels)} do not add up to 1 for "
            f"{counted(len(odd), 'id')}: {quoted(odd, 4)}."
        )
    return shares / shares.sum(axis=1, keepdims=True)


def _class_of(header: str, classes: np.ndarray) -> int | None:
    spellings = [class_texts(classes), list(map(str, classes.tolist()))]
    if classes.dtype == bool:
        spellings.append(["0", "1"])
    found = (class_suffix(header, labels) for labels in spellings)
    return next((pair[1] for pair in found if pair), None)


def _numbers(columns: pd.DataFrame, ids: pd.Series) -> np.ndarray:
    numbers = columns.astype(object).apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if odd := ids[~np.isfinite(numbers).all(axis=1)].tolist():
        raise ValueError(
            f"{quoted(list(columns))} must hold numbers, but there is none for "
            f"{counted(len(odd), 'id')}: {quoted(odd, 4)}."
        )
    return numbers


def _shares(columns: pd.DataFrame, ids: pd.Series) -> np.ndarray:
    shares = _numbers(columns, ids)
    if shares.min() < -1e-6 or shares.max() > 1 + 1e-6:
        raise ValueError(
            f"{quoted(list(columns))} must hold probabilities from 0 to 1, or the classes; got "
            f"{shares.min():g} to {shares.max():g}."
        )
    return shares.clip(0, 1)


def _side_by_side(
    blocks: list[np.ndarray], names: list[str], classes: np.ndarray | None
) -> pd.DataFrame:
    if classes is None or len(classes) == 2:
        return pd.DataFrame(np.column_stack([block[:, -1] for block in blocks]), columns=names)
    headers = [f"{name}={label}" for name in names for label in class_texts(classes)]
    return pd.DataFrame(np.hstack(blocks), columns=headers)
