"""The `voters` parameter of a vote or a blend: its entries, their names and their parameters."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from explorer.base.foreign import tags_of

Entry = tuple[str | None, Any]
"""A member, after the name that the user gave it, if any."""


def is_named(value: Any, name: str) -> bool:
    """Whether a parameter that may also hold arrays or estimators is this word."""
    return isinstance(value, str) and value == name


def entries(voters: Any) -> list[Entry]:
    """From one member, a list of members and (name, member) pairs, or a dict; without "drop"."""
    return [(name, member) for name, member in _all_entries(voters) if not is_named(member, "drop")]


def check_names(voters: Any) -> None:
    counts = Counter(name for name, _ in entries(voters) if name is not None)
    if repeated := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"Each voter needs a name of its own; {repeated[0]!r} is used twice.")


def check_instance(member: Any) -> None:
    if isinstance(member, type):
        raise ValueError(f"A voter must be an instance. Write {member.__name__}().")


def check_kind(name: str, member: Any, kind: str) -> None:
    """`kind` is "classifier" or "regressor". A model that does not say what it is may be either."""
    found = tags_of(member).estimator_type
    if found in ("classifier", "regressor") and found != kind:
        raise ValueError(f"The voter {name!r} is a {found}, not a {kind}.")


def frozen_classes(name: str, model: Any, classes: np.ndarray) -> tuple[np.ndarray, str | None]:
    """The class of y for each of a frozen classifier's own, and a warning if that is a guess."""
    if not hasattr(model, "classes_"):
        raise ValueError(f"The frozen voter {name!r} is not a fitted classifier. Fit it first.")
    known = np.asarray(model.classes_).tolist()
    wanted = classes.tolist()
    if set(known) <= set(wanted):
        return np.array(known, dtype=classes.dtype), None
    if known != list(range(len(wanted))) or not isinstance(wanted[0], str):
        raise other_labels(name, np.asarray(model.classes_), classes)
    return classes, (
        f"The frozen voter {name!r} knows the classes {known}. They are taken for {wanted}, in "
        "that order, as LabelEncoder numbers them."
    )


def other_labels(name: str, known: np.ndarray, classes: np.ndarray) -> ValueError:
    return ValueError(
        f"The frozen voter {name!r} knows the classes {known.tolist()}, but y has "
        f"{classes.tolist()}. Use the same labels for both."
    )


class NamedVoters:
    """Offers each named voter as the parameter `name`, and its own as `name__parameter`.

    A name that is also one of the estimator's own parameters, or has "__" in it, is not offered.
    """

    voters: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The estimator's parameters and, if `deep`, each named voter with its own."""
        params = super().get_params(deep)  # type: ignore[misc]
        for name, place in self._named_places().items() if deep else ():
            params[name] = voter = _all_entries(self.voters)[place][1]
            if hasattr(voter, "get_params") and not isinstance(voter, type):
                params |= {f"{name}__{key}": value for key, value in voter.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A voter's name replaces that voter, and "drop" leaves it out."""
        if "voters" in params:
            self.voters = params.pop("voters")
        for name, place in self._named_places().items():
            if name not in params:
                continue
            if isinstance(self.voters, Mapping):
                self.voters = {**self.voters, name: params.pop(name)}
            else:
                self.voters = list(self.voters)
                self.voters[place] = (name, params.pop(name))
        return super().set_params(**params)  # type: ignore[misc]

    def _named_places(self) -> dict[str, int]:
        own = super().get_params(deep=False)  # type: ignore[misc]
        places: dict[str, int] = {}
        for place, (name, _) in enumerate(_all_entries(self.voters)):
            if name is not None and name not in own and "__" not in name:
                places.setdefault(name, place)
        return places


def _all_entries(voters: Any) -> list[Entry]:
    if isinstance(voters, Mapping):
        voters = list(voters.items())
    listed = voters if isinstance(voters, list | tuple) else [voters]
    return [(str(entry[0]), entry[1]) if _is_pair(entry) else (None, entry) for entry in listed]


def _is_pair(entry: Any) -> bool:
    return isinstance(entry, tuple | list) and len(entry) == 2 and isinstance(entry[0], str | int)
