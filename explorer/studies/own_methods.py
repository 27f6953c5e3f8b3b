"""Any scikit-learn estimator as a method of a study."""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from explorer.base.foreign import estimator_name
from explorer.studies.cells import Key, Outcome, SplitData
from explorer.studies.certified import certificate, for_raw_rows, is_certified_vote


@dataclass(frozen=True)
class OwnMethod:
    """A user's estimator, under its name in the tables."""

    label: str
    estimator: Any = field(compare=False)
    token: str = field(default_factory=lambda: secrets.token_hex(8))
    """Stands for the estimator in keys. Its parameters would not do: a class can be redefined."""

    @property
    def text(self) -> str:
        return " ".join(repr(self.estimator).split())


def split_methods(methods: Any) -> tuple[list[str], list[tuple[str | None, Any]]]:
    """The built-in methods' names, and the estimators, each with its name if it has one."""
    if isinstance(methods, str) or hasattr(methods, "fit") or not isinstance(methods, Iterable):
        raise ValueError("methods must be lists of names and estimators, not a single one.")
    entries = list(methods.items() if isinstance(methods, Mapping) else methods)
    names = [entry for entry in entries if isinstance(entry, str)]
    others = (entry for entry in entries if not isinstance(entry, str))
    return names, [e if isinstance(e, tuple) and len(e) == 2 else (None, e) for e in others]


def own_methods(
    estimators: Iterable[tuple[str | None, Any]], taken: Collection[str]
) -> tuple[OwnMethod, ...]:
    """Unfitted copies, under names that differ from each other and from those ``taken``."""
    methods: dict[str, OwnMethod] = {}
    for name, estimator in estimators:
        _check(estimator)
        label = wanted = " ".join(str(name or "").split()) or estimator_name(estimator)
        number = 1
        while label in taken or label in methods:
            number += 1
            label = f"{wanted} ({number})"
        methods[label] = OwnMethod(label, clone(estimator))
    return tuple(methods.values())


def suits(method: OwnMethod, task: str) -> bool:
    is_other = is_regressor if task == "classification" else is_classifier
    with suppress(AttributeError):
        return not is_other(method.estimator)
    return True  # it has no tags, and so is taken on trust


def measure_own(method: OwnMethod, split: SplitData, key: Key) -> Outcome:
    """Fit a fresh copy to the training rows. Seeds that it leaves open are the repeat's."""
    model = clone(method.estimator)
    unseeded = (
        name
        for name, value in model.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    )
    model.set_params(**dict.fromkeys(unseeded, key.seed))
    # Its choice of columns means the table's own, which preprocessing would rename and reorder.
    picks_columns = any(isinstance(part, ColumnTransformer) for part in parts(model))
    train, test = split.raw if picks_columns else (split.X_train, split.X_test)
    if is_certified_vote(model) and not picks_columns:
        model = for_raw_rows(model, key.standardise)
        train, test = split.raw
    if key.study in ("graphs", "stability"):
        return _regression(model, train, test, split, key.study == "stability")
    return _classification(model, train, test, split)


def _classification(model: Any, train: Any, test: Any, split: SplitData) -> Outcome:
    try:
        fitted = clone(model).fit(train, split.y_train)
        predicted = _predict(fitted, test)
    except ValueError:  # XGBoost takes no labels but 0, 1, …
        classes, codes = np.unique(split.y_train, return_inverse=True)
        if np.array_equal(codes, split.y_train):
            raise
        fitted = clone(model).fit(train, codes)
        predicted = classes[_predict(fitted, test).astype(int)]
    guarantee, kl = certificate(fitted) if is_certified_vote(fitted) else (np.nan, np.nan)
    error = float(np.mean(predicted != split.y_test))
    return Outcome(error=error, tuned=_tuned(fitted), guarantee=guarantee, kl=kl)


def _regression(model: Any, train: Any, test: Any, split: SplitData, leave_out: bool) -> Outcome:
    fitted = clone(model).fit(train, split.y_train)
    y = split.y_train
    predicted = _predict(fitted, test)
    changes = []
    for row in range(len(y)) if leave_out else ():
        kept = np.delete(np.arange(len(y)), row)
        without = _predict(clone(model).fit(_safe_indexing(train, kept), y[kept]), test)
        changes.append(np.sqrt(np.mean((without - predicted) ** 2)))
    return Outcome(
        error=float(np.mean((predicted - split.y_test) ** 2)),
        train_error=float(np.mean((_predict(fitted, train) - y) ** 2)),
        change=float(np.mean(changes)) if changes else np.nan,
        tuned=_tuned(fitted),
    )


def _predict(fitted: Any, rows: Any) -> np.ndarray:
    """A column of predictions would be broadcast against the truth."""
    predicted = np.asarray(fitted.predict(rows)).reshape(len(rows))
    if predicted.dtype.kind == "f" and not np.isfinite(predicted).all():
        raise ValueError("It predicted values that are not finite.")
    return predicted


def _tuned(fitted: Any) -> str:
    last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
    return "; ".join(f"{name}={value}" for name, value in getattr(last, "best_params_", {}).items())


def _check(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise ValueError(f"Pass an estimator, not its class: {estimator.__name__}().")
    if not all(hasattr(estimator, name) for name in ("fit", "get_params")):
        raise ValueError(
            "A method is a name, an estimator or a (name, estimator) pair; "
            f"got {repr(estimator)[:60]}."
        )
    if any(isinstance(part, FrozenEstimator) for part in parts(estimator)):
        raise ValueError(
            f"{estimator_name(estimator)} holds a FrozenEstimator, which may have seen a study's "
            "test rows. Pass it unfrozen: it is then fitted anew on each split."
        )


def parts(value: Any) -> Iterator[Any]:
    """An estimator, and all that its parameters hold at any depth."""
    yield value
    if hasattr(value, "get_params") and not isinstance(value, type):
        value = value.get_params(deep=False)
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from parts(inner)
