"""The seal on the test rows.

While it is closed, `prepare` hands an experiment no test rows, so none can show them. A page hides
whatever it drew before the seal closed, and makes its pin again.

An experiment checks `prepared.no_test_reason`, and fits on `prepared.blind`, which never has test
rows. One that makes its own splits calls `settings.need_test_rows`.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import param

from explorer.pages.computing.parameters import use
from explorer.pages.computing.settings import Settings

SEAL = "sealed"
"""The setting's name, and the word that stands in for a figure about the test rows."""


class Sealable(Settings):
    """The settings of any experiment that has test rows."""

    sealed = param.Boolean(
        False,
        label="Seal the test rows",
        doc="Hide everything about the test rows until your choices are made.",
        metadata=use(place=9),
    )

    def table_key(self) -> Hashable:
        """Equal for settings whose test rows overlap."""
        return None

    def need_test_rows(self, reason: str) -> None:
        """For an experiment that makes splits of its own, and so cannot run under the seal."""
        if self.sealed:
            raise ValueError(f"{reason} Unseal the test rows to run it.")


def is_sealed(settings: Settings) -> bool:
    return isinstance(settings, Sealable) and settings.sealed


def without_seal(values: Mapping[str, Any]) -> dict[str, Any]:
    """Values that can be applied to a page with no risk of breaking the visitor's seal."""
    return {name: value for name, value in values.items() if name != SEAL}
