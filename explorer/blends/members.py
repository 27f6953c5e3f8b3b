"""The `voters` parameter, as a list of named models."""

from dataclasses import dataclass
from typing import Any

from sklearn.frozen import FrozenEstimator

from explorer.base.foreign import estimator_name
from explorer.base.members import check_instance, check_kind, check_names, entries, is_named
from explorer.blends.pool import PoolModel, default_pool
from explorer.blends.rows import BlendRows

POOL = "auto"
PRECOMPUTED = "precomputed"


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


def list_members(voters: Any, training: BlendRows) -> list[Member]:
    kind = "regressor" if training.classes is None else "classifier"
    check_names(voters)
    members = []
    taken = {name for name, _ in entries(voters) if name is not None}
    for name, model in entries(voters):
        check_instance(model)
        if is_named(model, POOL):
            pool = default_pool(training.y[training.rows], training.classes is not None)
            members += [Member(_unused(own, taken), pool[own], is_encoded=True) for own in pool]
        elif not (hasattr(model, "fit") and hasattr(model, "get_params")):
            raise ValueError(
                f"voters must be {POOL!r}, {PRECOMPUTED!r}, or a list of {kind}s and (name, model) "
                f"pairs, in which {POOL!r} adds the default models; got {model!r}."
            )
        else:
            check_kind(name or estimator_name(model), model, kind)
            members.append(Member(name or _unused(estimator_name(model), taken), model))
    if not members:
        raise ValueError("voters holds no model.")
    return members


def _unused(name: str, taken: set[str]) -> str:
    numbered = (name if n == 1 else f"{name} {n}" for n in range(1, len(taken) + 2))
    free = next(option for option in numbered if option not in taken)
    taken.add(free)
    return free
