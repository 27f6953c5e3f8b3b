"""Version 1 held the built-in models as scikit-learn's objects. They become arrays on loading."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator

from explorer.base.arrays.conversion import voting_trees
from explorer.blends.base import Blend
from explorer.blends.members import POOL
from explorer.blends.pool import in_arrays, is_pool_name
from explorer.model_files.walking import parts_of
from explorer.votes.majority import MajorityVote
from explorer.votes.voters.base import BuiltVoters
from explorer.votes.voters.trees import Trees


def turn_into_arrays(model: BaseEstimator) -> None:
    for part in parts_of(model):
        if isinstance(part, Trees):
            trees: Any = part._trees
            part._trees = voting_trees(trees, trees[0].n_features_in_)
        elif isinstance(part, Blend) and getattr(part, "_reader", None) == POOL:
            models = part._models
            for k, name in enumerate(models.names):
                if models.is_encoded[k] and is_pool_name(name):
                    models.copies[k] = list(map(in_arrays, models.copies[k]))
        elif isinstance(part, MajorityVote) and hasattr(part, "_voters"):
            for family, voters in _families(part):
                if family in ("mixed", "views"):
                    voters.turn_into_arrays()


def _families(vote: Any) -> Iterator[tuple[Any, BuiltVoters]]:
    """Each entry of the `voters` parameter with what was built from it, in each view."""
    members = vote._recipe.members
    built = [vote._voters]
    if vote._recipe.views is not None and "views" not in members:
        built = [view.voters for view in vote._voters.parts]
    for voters in built:
        yield from zip(members, voters.parts if len(members) > 1 else [voters], strict=True)
