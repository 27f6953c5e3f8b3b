"""The `voters` parameter, as a list of named models."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.frozen import FrozenEstimator

from explorer.base.foreign import estimator_name, tags_of
from explorer.base.foreign.named import is_pair
from explorer.blends.pool import PoolModel, default_pool
from explorer.blends.rows import Training

POOL, PRECOMPUTED = "auto", "precomputed"


@dataclass(frozen=True, eq=False)
class Member:
    """One of the pool's models or one of the user's, and whether it gets the encoded table."""

    name: str
    model: Any
    is_encoded: bool = False

    @property
    def is_ready(self) -> bool:
        return isinstance(self.model, FrozenEstimator)

    @property
    def is_ours(self) -> bool:
        return isinstance(self.model, PoolModel)


def is_named(voters: Any, name: str) -> bool:
    return isinstance(voters, str) and voters == name


def entries(voters: Any) -> list[tuple[str | None, Any]]:
    """Each entry with the name that the user gave it, if any."""
    if isinstance(voters, Mapping):
        voters = list(voters.items())
    listed = voters if isinstance(voters, list | tuple) else [voters]
    pairs = [tuple(entry) if is_pair(entry) else (None, entry) for entry in listed]
    return [(name, model) for name, model in pairs if not is_named(model, "drop")]


def list_members(voters: Any, training: Training) -> list[Member]:
    kind = "regressor" if training.classes is None else "classifier"
    given = [name for name, _ in entries(voters) if name is not None]
    if repeated := [name for name, count in Counter(given).items() if count > 1]:
        raise ValueError(f"Each voter needs a name of its own; {repeated[0]!r} is used twice.")
    members, taken = [], set(given)
    for name, model in entries(voters):
        if is_named(model, POOL):
            pool = default_pool(training.y[training.rows], training.classes is not None)
            members += [Member(_unused(own, taken), pool[own], is_encoded=True) for own in pool]
        elif isinstance(model, type) or not (
            hasattr(model, "fit") and hasattr(model, "get_params")
        ):
            raise ValueError(
                f"voters must be {POOL!r}, {PRECOMPUTED!r}, or a list of {kind}s and (name, model) "
                f"pairs, in which {POOL!r} adds the default models; got {model!r}."
            )
        elif tags_of(model).estimator_type not in (kind, None):
            raise ValueError(f"The voter {name or estimator_name(model)!r} is not a {kind}.")
        else:
            members.append(Member(name or _unused(estimator_name(model), taken), model))
    if not members:
        raise ValueError("voters holds no model.")
    return members


def _unused(name: str, taken: set[str]) -> str:
    numbered = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
    taken.add(free := next(option for option in numbered if option not in taken))
    return free
