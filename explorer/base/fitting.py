"""What every estimator's `fit` does around its own work."""

import copy
import warnings
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from explorer.base.tables import gate_of


class Fittable(Protocol):
    @property
    def _fit(self) -> Callable[..., list[str]]:
        """Sets the fitted attributes, and returns the notes that are warnings."""


F = TypeVar("F", bound=Fittable)


def fit_whole(estimator: F, *arguments: Any) -> F:
    """Run its `_fit` on a copy, so that a fit that fails or is cancelled leaves it as it was."""
    fitted = copy.copy(estimator)
    warned = fitted._fit(*arguments)
    if (gate := gate_of(fitted)) is not None:
        vars(fitted)["notes_"] = [*gate.notes, *vars(fitted)["notes_"]]
        warned = [*gate.warnings, *warned]
    estimator.__dict__ = fitted.__dict__
    for note in warned:
        warnings.warn(note, stacklevel=3)
    return estimator
