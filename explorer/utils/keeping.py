"""What a default model file keeps of an object: only the attributes that its class lists.

An attribute that is added later is thus left out until somebody decides otherwise. If predicting
needs it, saving fails.
"""

from typing import TYPE_CHECKING, Any, ClassVar


class NotKept(ValueError, AttributeError):
    """The model came from a default file, which lacks what was asked for."""

    def __init__(self, need: str) -> None:
        super().__init__(
            f"{need}, and this model came from a file that holds only what predicting needs. Save "
            'the fitted model with full=True, --full or "Model with its rows" under Export, or fit '
            "it again."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return ValueError, self.args


class NotSaved(ValueError):
    """An argument that only fitting needs, such as a scoring function, is in no model file."""


class ListsWhatToKeep:
    """`_kept` adds to the names that the base classes list. An estimator's parameters stay too."""

    _kept: ClassVar[tuple[str, ...]] = (
        "n_features_in_",
        "feature_names_in_",
        "feature_names_",
        "_gate",
        "_background",
    )

    def _kept_state(self) -> dict[str, Any]:
        """Override it to keep a summary, or a coarser value, in an attribute's place."""
        names = (name for owner in type(self).__mro__ for name in vars(owner).get("_kept", ()))
        return {name: vars(self)[name] for name in names if name in vars(self)}

    def _lacks(self, name: str) -> bool:
        """Whether a file left this attribute out, and no later fit has brought it back."""
        return name not in vars(self) and name in vars(self).get("_not_kept", ())

    if not TYPE_CHECKING:  # or every misspelt attribute would pass

        def __getattr__(self, name: str) -> Any:
            if self._lacks(name):
                raise NotKept("This needs the training rows or what was noted of them")
            # A property that raised an AttributeError ends up here too, and raises its own again.
            return object.__getattribute__(self, name)
