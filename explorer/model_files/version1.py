"""Version 1 held the built-in models as scikit-learn's objects. They become arrays on loading."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from explorer.base.arrays.conversion import voting_trees
from explorer.blends.base import Blend
from explorer.blends.classifier import BlendClassifier
from explorer.blends.members import POOL
from explorer.blends.pool import in_arrays, is_pool_name
from explorer.model_files.walking import parts_of
from explorer.votes.bounds.case import VoteCase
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


def notice_edited_weights(model: BaseEstimator) -> None:
    """Version 1 had no fingerprints. It kept the program, whose weights the bounds are about."""
    for part in parts_of(model):
        if isinstance(part, MajorityVote) and hasattr(part, "weights_"):
            paths = VoteCase(part, np.array([part.mu_]), 0).paths
            solved = np.concatenate([path.weights(part.mu_) for path in paths])
            stored = np.ravel(part.weights_)
        elif isinstance(part, BlendClassifier) and getattr(part, "_certificate", None):
            lines = part._lines(np.array([part._fraction]))
            solved = np.append(lines.weights[0], lines.intercepts[0])
            stored = np.append(part.weights_, part.intercept_)
        else:
            continue
        if np.abs(stored - solved).max() > 1e-6 * np.abs(solved).max():
            part._fingerprint = "edited before it was saved"


def _families(vote: Any) -> Iterator[tuple[Any, BuiltVoters]]:
    """Each entry of the `voters` parameter with what was built from it, in each view."""
    members = vote._recipe.members
    built = [vote._voters]
    if vote._recipe.views is not None and "views" not in members:
        built = [view.voters for view in vote._voters.parts]
    for voters in built:
        yield from zip(members, voters.parts if len(members) > 1 else [voters], strict=True)
