"""Saving and loading. What only saving needs, or only some files, is imported when it is used."""

import os
import warnings
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from explorer import __version__
from explorer.model_files.check import difference
from explorer.model_files.container import Contents, holds_model, unzipped, zipped
from explorer.model_files.first_step import remember_file
from explorer.model_files.halves import is_default_blend, is_half, predicting_half
from explorer.model_files.trust import UntrustedModel, foreign, is_gone
from explorer.model_files.unpacking import unpack
from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import uncompiled
from explorer.utils.writing import check_writable, write_file

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

VERSION = 3
_LIBRARIES = ("scikit-learn", "numpy", "scipy", "skops")


@dataclass(frozen=True, eq=False)
class ModelFile:
    model: Any
    #: How to read a file of new rows, for `read_rows`. None if that is not known.
    rules: dict[str, Any] | None
    #: Whatever its maker noted: `fitted_on`, a sentence, and `radius`, of its intervals.
    about: dict[str, Any]


class Written(NamedTuple):
    content: bytes
    #: What whoever saves it must be told.
    notes: list[str]


def save_model(
    model: "BaseEstimator", path: str | os.PathLike, *, like: Any = None, full: bool = False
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


def model_file(
    model: "BaseEstimator", like: Any = None, full: bool = False, **about: Any
) -> Written:
    from explorer.model_files.packing import pack
    from explorer.model_files.selection import select

    selected = select(model, like, full)
    header = {
        "version": VERSION,
        "made_with": {"ensemble-explorer": __version__} | {n: _installed(n) for n in _LIBRARIES},
        "rules": selected.rules,
        "about": about,
    }
    try:
        content = zipped(header, pack({"model": selected.model, "check": selected.check}))
        again = _load(unzipped(content, "it", VERSION), _refuse_lambdas)
        for rows in filter(None, [again["check"], selected.private_check]):
            if fault := difference(again["model"], rows):
                raise ValueError(f"once loaded again, {fault}")
    except Exception as error:  # Other people's objects fail in ways of their own.
        raise ValueError(f"This model cannot be saved: {_sentence(error)}") from error
    return Written(content, selected.notes)


def read_model(
    content: bytes,
    source: str,
    trusted: Iterable[Any] = (),
    check: bool = True,
    *,
    only_to_predict: bool = False,
) -> ModelFile:
    """With `only_to_predict`, a default blend is opened as its half that needs no scikit-learn."""
    if isinstance(trusted, bool):
        raise TypeError("trusted must list the types. Load without it to see which are needed.")
    contents = unzipped(content, source, VERSION)
    header = contents.header
    made_with = ", ".join(f"{name} {number}" for name, number in header["made_with"].items())
    advice = f"It was saved with {made_with}. Install those versions, or fit it again."
    risk = _risk(contents, source)
    try:
        stored = _load(contents, partial(_refuse_untrusted, source, trusted), only_to_predict)
        is_checked = check and stored["check"] is not None
        with uncompiled() if is_half(stored["model"]) else nullcontext():
            fault = difference(stored["model"], stored["check"]) if is_checked else None
    except UntrustedModel:
        raise
    except DamagedArrays as error:
        raise ValueError(f"{source} is damaged: {error}. Copy or save it again.") from error
    except Exception as error:
        if risk:
            raise ValueError(f"{risk} {advice} The error was: {_sentence(error)}") from error
        raise ValueError(f"{source} cannot be loaded: {_sentence(error)} {advice}") from error
    if fault and risk:
        raise ValueError(f"{risk} {advice} Here, {fault}.")
    if fault:
        raise ValueError(f"{source} no longer gives its stored predictions: {fault}. {advice}")
    if risk and not is_checked:
        warnings.warn(f"{source} is unchecked, and may predict otherwise. {advice}", stacklevel=3)
    remember_file(stored["model"], header["rules"], stored["check"])
    return ModelFile(stored["model"], header["rules"], header["about"])


def _load(
    contents: Contents, vet: Callable[[list[str]], None], only_to_predict: bool = False
) -> dict[str, Any]:
    """The model and its check. `vet` sees the foreign types first, and raises to refuse them."""

    @cache
    def foreign_objects() -> Any:
        assert contents.foreign is not None
        types = contents.foreign.types()
        vet(types)
        return contents.foreign.loaded(types)

    packed = foreign_objects() if contents.packed is None else contents.packed
    if only_to_predict and contents.packed is not None and is_default_blend(packed["model"]):
        return predicting_half(packed, foreign_objects)
    stored = unpack(packed, foreign_objects)
    if contents.header["version"] == 1:
        from explorer.model_files.version1 import notice_edited_weights, turn_into_arrays

        turn_into_arrays(stored["model"])
        notice_edited_weights(stored["model"])
    if contents.foreign is not None:
        from explorer.model_files.own_models import under_this_series

        stored["model"] = under_this_series(stored["model"])
    return stored


def _refuse_untrusted(source: str, trusted: Iterable[Any], types: list[str]) -> None:
    if gone := [name for name in types if is_gone(name)]:
        raise ValueError(f"there is no {gone[0]}")
    if unknown := foreign(types, trusted):
        raise UntrustedModel(source, unknown)


def _refuse_lambdas(types: list[str]) -> None:
    if nameless := [name for name in types if name.endswith("<lambda>")]:
        raise TypeError(f"{nameless[0]} has no name. Define it with def, in a module")


def _risk(contents: Contents, source: str) -> str | None:
    """What to blame for a failure, if the file has models of another scikit-learn."""
    if contents.foreign is None or not contents.foreign.has_models:
        return None
    installed = _installed("scikit-learn")
    if contents.header["made_with"].get("scikit-learn") == installed:
        return None
    return f"{source} holds a model of your own that scikit-learn {installed} cannot read."


@cache
def _installed(library: str) -> str:
    from importlib.metadata import version

    return version(library)


def _sentence(error: Exception) -> str:
    text = str(error) or type(error).__name__
    one_line = " ".join(text.split())
    return one_line[:400].rstrip(".") + "."
