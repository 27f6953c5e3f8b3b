"""The parameters of named voters, as `name` and `name__parameter`."""

from typing import Any, Self


class NamedVoters:
    """For an estimator whose `voters` may be a list with (name, estimator) pairs in it.

    A name that is also one of the estimator's own parameters, or has "__" in it, is not offered.
    """

    voters: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The estimator's parameters and, if `deep`, each named voter with its own."""
        params = super().get_params(deep)  # type: ignore[misc]
        for name, place in self._named_places().items() if deep else ():
            params[name] = voter = self.voters[place][1]
            if hasattr(voter, "get_params") and not isinstance(voter, type):
                params |= {f"{name}__{key}": value for key, value in voter.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters. A voter's name replaces that voter, and "drop" leaves it out."""
        if "voters" in params:
            self.voters = params.pop("voters")
        for name, place in self._named_places().items():
            if name in params:
                self.voters = list(self.voters)
                self.voters[place] = (name, params.pop(name))
        return super().set_params(**params)  # type: ignore[misc]

    def _named_places(self) -> dict[str, int]:
        if not isinstance(self.voters, list | tuple):
            return {}
        own = super().get_params(deep=False)  # type: ignore[misc]
        places: dict[str, int] = {}
        for place, member in enumerate(self.voters):
            name = member[0] if is_pair(member) else None
            if name is not None and name not in own and "__" not in name:
                places.setdefault(name, place)
        return places


def is_pair(member: Any) -> bool:
    return isinstance(member, tuple | list) and len(member) == 2 and isinstance(member[0], str)
