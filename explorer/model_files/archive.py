"""The model file: a zip of `model.json`, which describes it, and `model.skops`, which holds it."""

import io
import json
import os
import warnings
import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning
from sklearn.utils.validation import check_is_fitted

from explorer import __version__
from explorer.model_files.anonymising import anonymised_model, anonymised_rules, held_texts
from explorer.model_files.examples import (
    difference,
    made_up_check,
    reading_rules,
    real_check,
    remember_file,
)
from explorer.model_files.kept_rows import kept_rows_note
from explorer.model_files.own_models import under_this_series
from explorer.model_files.packing import pack, unpack
from explorer.model_files.reducing import reduced
from explorer.model_files.schema import Body, portable
from explorer.model_files.trust import UntrustedModel, foreign, is_gone
from explorer.model_files.version1 import notice_edited_weights, turn_into_arrays
from explorer.utils.checks import DamagedArrays
from explorer.utils.writing import check_writable, write_file

FORMAT = "ensemble-explorer model"
VERSION = 2
_HEADER = "model.json"
_BODY = "model.skops"
_LIBRARIES = ("scikit-learn", "numpy", "scipy", "skops")
_RULES: dict[str, type] = {
    **dict.fromkeys(("version", "width"), int),
    **dict.fromkeys(("kinds", "levels", "habits", "units"), dict),
    **dict.fromkeys(("missing", "separator", "target"), object),
}


@dataclass(frozen=True, eq=False)
class ModelFile:
    model: BaseEstimator
    #: How to read a file of new rows, for `read_rows`. None if that is not known.
    rules: dict[str, Any] | None
    #: Whatever its maker noted: `fitted_on`, a sentence, and `radius`, of its intervals.
    about: dict[str, Any]


class Written(NamedTuple):
    content: bytes
    #: What whoever saves it must be told.
    notes: list[str]


def save_model(
    model: BaseEstimator, path: str | os.PathLike, *, like: Any = None, full: bool = False
) -> None:
    """Save a fitted estimator of ours, or a `Pipeline` with one, for `load_model` and `predict`.

    The file holds what predicting needs, and no training row. If a model in it predicts from
    encoded rows, as k-NN does, a warning says how many. The file is loaded once before it is
    written, so a model that cannot be kept fails now.

    Parameters
    ----------
    like : Dataset or table, optional
        The training table. It is needed only if the model starts with a step of your own, such as
        a `ColumnTransformer`.
    full : bool, default=False
        Keep everything, the training rows included: for `with_mu`, `reweigh` and plots.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from explorer import PMinCqClassifier, load_model, save_model
    >>> vote = PMinCqClassifier("stumps").fit([[0], [1], [2], [7], [8], [9]], list("aaabbb"))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(vote, pathlib.Path(folder, "vote.model"))
    ...     load_model(pathlib.Path(folder, "vote.model")).predict([[1], [8]]).tolist()
    ['a', 'b']
    """
    if isinstance(model, str | os.PathLike):
        raise TypeError("save_model takes the model first, and then the file's name.")
    check_writable(path)
    content, notes = model_file(model, like, full)
    write_file(path, content, is_earlier_output=holds_model)
    for note in notes:
        warnings.warn(note, stacklevel=2)


def load_model(path: str | os.PathLike, *, trusted: Iterable[Any] = (), check: bool = True) -> Any:
    """Open a file from `save_model`. It runs no code from the file.

    Parameters
    ----------
    trusted : list of str or of types
        The types from outside scikit-learn that the file may hold, such as LightGBM's or your own.
        Without them, the error lists what it needs.
    check : bool, default=True
        Refuse a model that no longer gives its stored predictions, as under another scikit-learn.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from explorer import FeatureGraphRegressor, load_model, save_model
    >>> graph = FeatureGraphRegressor().fit([[x] for x in range(20)], range(20))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(graph, pathlib.Path(folder, "line.model"))
    ...     bool(load_model(pathlib.Path(folder, "line.model")).coef_ == graph.coef_)
    True
    """
    return read_model(Path(path).read_bytes(), str(path), trusted, check).model


def model_file(model: BaseEstimator, like: Any = None, full: bool = False, **about: Any) -> Written:
    import skops.io  # It imports the whole of scikit-learn, which takes a second.

    check_is_fitted(model)
    if not isinstance(full, bool):
        raise TypeError(f"full must be True or False; got {full!r}.")
    kept = model
    rules = reading_rules(model, like)
    real = real_check(model, like)
    check = real
    notes = []
    if not full:
        kept = anonymised_model(reduced(model))
        held = held_texts(kept)
        rules = anonymised_rules(rules, held)
        check = made_up_check(kept, held, model, like)
        notes.append(kept_rows_note(kept))
    if check is None:
        unchecked = "No rows that this model can read were found, so it will not check itself"
        advice = "Pass its training table as like." if real is None else "With full=True it would."
        notes.append(f"{unchecked} on loading. {advice}")
    header = {
        "format": FORMAT,
        "version": VERSION,
        "made_with": {"ensemble-explorer": __version__} | {n: version(n) for n in _LIBRARIES},
        "rules": rules,
        "about": about,
    }
    try:
        body = portable(skops.io.dumps(pack({"model": kept, "check": check}))).content
        types = skops.io.get_untrusted_types(data=body)
        if nameless := [name for name in types if name.endswith("<lambda>")]:
            raise TypeError(f"{nameless[0]} has no name. Define it with def, in a module")
        again = _load(body, types, VERSION)
        # The real rows show that nothing which predicting needs was left out.
        for rows in filter(None, [again["check"], None if full else real]):
            if fault := difference(again["model"], rows):
                raise ValueError(f"once loaded again, {fault}")
    except Exception as error:  # Other people's objects fail in ways of their own.
        raise ValueError(f"This model cannot be saved: {_sentence(error)}") from error
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zip_:
        zip_.writestr(_HEADER, json.dumps(header, indent=1))
        zip_.writestr(_BODY, body)
    return Written(file.getvalue(), [note for note in notes if note])


def read_model(
    content: bytes, source: str, trusted: Iterable[Any] = (), check: bool = True
) -> ModelFile:
    import skops.io

    if isinstance(trusted, bool):
        raise TypeError("trusted must list the types. Load without it to see which are needed.")
    header, body = _open(content, source)
    made_with = ", ".join(f"{name} {number}" for name, number in header["made_with"].items())
    advice = f"It was saved with {made_with}. Install those versions, or fit it again."
    installed = version("scikit-learn")
    is_at_risk = body.has_foreign_models and header["made_with"].get("scikit-learn") != installed
    unreadable = (
        f"{source} holds a model of your own that scikit-learn {installed} cannot read. {advice}"
    )
    try:
        types = skops.io.get_untrusted_types(data=body.content)
        if gone := [name for name in types if is_gone(name)]:
            raise ValueError(f"there is no {gone[0]}")
        if unknown := foreign(types, trusted):
            raise UntrustedModel(source, unknown)
        stored = _load(body.content, types, header["version"])
        is_checked = check and stored["check"] is not None
        fault = difference(stored["model"], stored["check"]) if is_checked else None
    except UntrustedModel:
        raise
    except DamagedArrays as error:
        raise ValueError(f"{source} is damaged: {error}. Copy or save it again.") from error
    except Exception as error:
        if is_at_risk:
            raise ValueError(f"{unreadable} The error was: {_sentence(error)}") from error
        raise ValueError(f"{source} cannot be loaded: {_sentence(error)} {advice}") from error
    if fault and is_at_risk:
        raise ValueError(f"{unreadable} Here, {fault}.")
    if fault:
        raise ValueError(f"{source} no longer gives its stored predictions: {fault}. {advice}")
    if is_at_risk and not is_checked:
        warnings.warn(f"{source} is unchecked, and may predict otherwise. {advice}", stacklevel=3)
    remember_file(stored["model"], header["rules"], stored["check"])
    return ModelFile(stored["model"], header["rules"], header["about"])


def holds_model(path: Path) -> bool:
    with zipfile.ZipFile(path) as zip_:
        return json.loads(zip_.read(_HEADER))["format"] == FORMAT


def _load(content: bytes, types: list[str], number: int) -> dict[str, Any]:
    """The model and its check, from a `portable` body of the format's version `number`."""
    import skops.io

    # The stored predictions say more than this warning, which each tree would repeat.
    with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
        stored = unpack(skops.io.loads(content, trusted=types))
    if number == 1:
        turn_into_arrays(stored["model"])
        notice_edited_weights(stored["model"])
    return stored | {"model": under_this_series(stored["model"])}


def _open(content: bytes, source: str) -> tuple[dict[str, Any], Body]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as zip_:
            header = json.loads(zip_.read(_HEADER))
            is_later = header["format"] == FORMAT and header["version"] > VERSION
            body = None if is_later or not _is_whole(header) else portable(zip_.read(_BODY))
    except Exception:  # Damage shows as an error of zipfile, zlib or json, or as a missing key.
        is_later = False
        body = None
    if is_later:
        raise ValueError(
            f"{source} has format version {header['version']}, and this release reads up to "
            f"{VERSION}. Upgrade ensemble-explorer."
        )
    if body is None:
        raise ValueError(
            f"{source} is not a model file, or is damaged. Such files come from save_model, --save "
            "or a page's Export menu. Pickles are never opened."
        )
    return header, body


def _is_whole(header: dict[str, Any]) -> bool:
    rules = header["rules"]
    return (
        header["format"] == FORMAT
        and header["version"] in range(1, VERSION + 1)
        and isinstance(header["made_with"], dict)
        and isinstance(header["about"], dict)
        and (rules is None or all(isinstance(rules[key], kind) for key, kind in _RULES.items()))
    )


def _sentence(error: Exception) -> str:
    text = str(error) or type(error).__name__
    one_line = " ".join(text.split())
    return one_line[:400].rstrip(".") + "."
