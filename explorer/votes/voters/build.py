"""From the `voters` parameter to fitted voters."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from explorer.base.foreign import estimator_name
from explorer.base.members import check_instance, check_kind, check_names, entries
from explorer.utils.progress import Progress, stage
from explorer.votes.families import FAMILIES, Family
from explorer.votes.voters.base import BuiltVoters, Member, Recipe, Union, VoterRows
from explorer.votes.voters.classifiers import ClassifierVoter
from explorer.votes.voters.encoded import EncodedVoters
from explorer.votes.voters.knn import MAX_K
from explorer.votes.voters.outside import OutsideVoters, Voters
from explorer.votes.voters.views import ViewVoters, find_views, restrict

_WAYS_TO_VOTE = ("predict", "predict_proba", "decision_function")


def traits(member: Any) -> Family:
    """Of a family's name, or of the user's own voters."""
    if isinstance(member, str):
        return FAMILIES[member]
    return Family("", "", strong=is_classifier_member(member))


def is_classifier_member(member: Any) -> bool:
    return isinstance(member, tuple) and not isinstance(member[-1], str | Voters)


def list_members(voters: Any) -> list[Member]:
    """`voters` as a list of family names and of (name, voter) pairs with distinct names."""
    check_names(voters)
    members: list[Member] = []
    seen = Counter(name for name, _ in entries(voters))
    for given_name, voter in entries(voters):
        if given_name is None and isinstance(voter, str) and voter in FAMILIES:
            members.append(voter)
            continue
        check_instance(voter)
        name = given_name or estimator_name(voter)
        if not hasattr(voter, "fit"):
            raise ValueError(
                f"A voter must be one of {list(FAMILIES)}, a classifier, your own Voters, or a "
                f"(name, classifier) pair; got {voter!r}."
            )
        check_kind(name, voter, "classifier")
        ways = (hasattr(owner, way) for owner in (voter, type(voter)) for way in _WAYS_TO_VOTE)
        if not (isinstance(voter, Voters) or any(ways)):
            raise ValueError(f"The voter {name!r} has no predict method. Use a classifier.")
        if given_name is None:
            seen[name] += 1
        members.append((f"{name}: {seen[name]}" if seen[name] > 1 else name, voter))
    if not members:
        raise ValueError("voters is empty. Give a family's name or at least one classifier.")
    return members


def build_voters(training: VoterRows, recipe: Recipe, progress: Progress) -> BuiltVoters:
    if recipe.views is None or "views" in recipe.members:
        return _build_members(training, recipe, progress)
    return _build_views(training, recipe, progress)


def _build_members(training: VoterRows, recipe: Recipe, progress: Progress) -> BuiltVoters:
    parts = []
    count = len(recipe.members)
    for i, member in enumerate(recipe.members):
        report = stage(progress, i / count, (i + 1) / count)
        if isinstance(member, str):
            parts.append(_build_family(member, training, recipe, report))
        elif isinstance(member[1], Voters):
            parts.append(OutsideVoters(*member, training, report))
        else:
            voter = ClassifierVoter(*member, training, report)
            parts.append(voter)
            voter.sharpen_if_timid(training)
    return parts[0] if count == 1 else Union(parts)


def _build_family(
    name: str, training: VoterRows, recipe: Recipe, progress: Progress
) -> BuiltVoters:
    encoder = training.encoder
    if encoder is None or isinstance(training.X, np.ndarray):
        return FAMILIES[name].build(training, recipe, progress)
    names = encoder.get_feature_names_out().tolist()
    numbers = replace(training, X=encoder.matrix(training.X), feature_names=names)
    return EncodedVoters(encoder, FAMILIES[name].build(numbers, recipe, progress))


def build_svm_views(training: VoterRows, recipe: Recipe, progress: Progress) -> BuiltVoters:
    recipe = replace(recipe, members=[("SVM", SVC())])
    with config_context(skip_parameter_validation=True):
        views = _build_views(training.numbered(), recipe, progress)
    views.turn_into_arrays()
    return views


def _build_views(training: VoterRows, recipe: Recipe, progress: Progress) -> BuiltVoters:
    given = "correlated" if recipe.views is None else recipe.views
    views = find_views(given, recipe.group_size, training)
    if recipe.n_voters is None:
        # The views share one family's budget, so that the program stays the same size.
        budget = min(MAX_K // len(views), len(training.building) // 2)
        recipe = replace(recipe, n_voters=max(1, budget))
    parts: list[BuiltVoters] = []
    for v, (name, columns) in enumerate(views.items()):
        seen = restrict(training, columns)
        report = stage(progress, v / len(views), (v + 1) / len(views))
        voters = _build_members(seen, recipe, report)
        parts.append(ViewVoters(name, columns, voters, seen.feature_names))
    return Union(parts)
