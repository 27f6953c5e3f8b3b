"""From the `voters` parameter to fitted voters."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from sklearn import config_context
from sklearn.base import is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from explorer.progress import Progress, stage
from explorer.votes.distances import Metric
from explorer.votes.inputs import Folds
from explorer.votes.voters.base import Training, Union, Voters
from explorer.votes.voters.classifiers import ClassifierVoter, voter_folds
from explorer.votes.voters.kernels import KernelVoters, count_kernels
from explorer.votes.voters.knn import MAX_K, NeighbourVoters, count_neighbours
from explorer.votes.voters.mixed import mixed_voters
from explorer.votes.voters.ready import ReadyVotes
from explorer.votes.voters.stumps import Stumps, count_stumps
from explorer.votes.voters.trees import Trees, count_trees, tree_bytes
from explorer.votes.voters.views import View, find_views, restrict

Member = str | tuple[str, Any]


@dataclass(frozen=True)
class Family:
    """What other modules need to know of a kind of voter, before any is built."""

    #: Their number, from `n_voters`, the building rows and the features that vary; None if fixed.
    count: Callable[[int | str | None, int, int], int] | None = None
    #: The memory of one voter, from the numbers of rows and classes, where it matters.
    voter_bytes: Callable[[int, int], int] = lambda n_rows, n_classes: 0
    #: Building them takes little time beside weighing them.
    quick: bool = False
    #: Each is a whole classifier, weighed on its out-of-fold outputs.
    strong: bool = False
    #: A refit on nearly the same rows has the same voters, so weights can be compared.
    comparable: bool = False
    named_after_features: bool = False
    #: The user must say what the columns are: views, or votes.
    needs_layout: bool = False


FAMILIES = {
    "knn": Family(count_neighbours, quick=True, comparable=True),
    "stumps": Family(count_stumps, quick=True, named_after_features=True),
    "rbf": Family(count_kernels, quick=True),
    "trees": Family(count_trees, tree_bytes),
    "mixed": Family(strong=True, comparable=True),
    "views": Family(strong=True, named_after_features=True, needs_layout=True),
    "precomputed": Family(needs_layout=True),
}


def traits(member: Any) -> Family:
    """Of a family's name, or of the user's own classifiers."""
    return FAMILIES[member] if isinstance(member, str) else Family(strong=True)


@dataclass(frozen=True)
class Recipe:
    """The estimator's parameters that describe its voters."""

    members: list[Member]
    n_voters: int | str | None
    output: str
    metric: Metric
    gamma: float | None
    views: Any
    group_size: int | None


def list_members(voters: Any) -> list[Member]:
    """`voters` as a list of family names and of (name, classifier) pairs with distinct names."""
    given = list(voters) if isinstance(voters, list | tuple) else [voters]
    if not given:
        raise ValueError("voters is empty. Give a family's name or at least one classifier.")
    members: list[Member] = []
    seen: Counter[str] = Counter()
    for member in given:
        if isinstance(member, str) and member in FAMILIES:
            members.append(member)
            continue
        named = isinstance(member, tuple) and len(member) == 2
        name, classifier = member if named else (_class_name(member), member)
        if isinstance(classifier, type) or not hasattr(classifier, "fit"):
            raise ValueError(
                f"A voter must be one of {list(FAMILIES)}, a classifier or a (name, classifier) "
                f"pair; got {member!r}."
            )
        if is_regressor(classifier):
            raise ValueError(f"The voter {name!r} is a regressor. Use a classifier.")
        seen[name] += 1
        members.append((f"{name}: {seen[name]}" if seen[name] > 1 else str(name), classifier))
    return members


def build_voters(recipe: Recipe, training: Training, progress: Progress) -> Voters:
    needs_folds = any(traits(member).strong for member in recipe.members)
    folds = voter_folds(training) if needs_folds else []
    if recipe.views is None or "views" in recipe.members:
        return _build_members(recipe, training, folds, progress)
    return _build_views(recipe, training, folds, progress)


def _build_members(recipe: Recipe, training: Training, folds: Folds, progress: Progress) -> Voters:
    count = len(recipe.members)
    parts = [
        _build_member(member, recipe, training, folds, stage(progress, i / count, (i + 1) / count))
        for i, member in enumerate(recipe.members)
    ]
    return parts[0] if count == 1 else Union(parts)


def _build_member(
    member: Member, recipe: Recipe, training: Training, folds: Folds, progress: Progress
) -> Voters:
    match member:
        case (name, classifier):
            return ClassifierVoter(name, classifier, training, folds, progress)
        case "knn":
            return NeighbourVoters(training, recipe.n_voters, recipe.output, recipe.metric)
        case "stumps":
            return Stumps(training, recipe.n_voters)
        case "rbf":
            return KernelVoters(training, recipe.n_voters, recipe.gamma)
        case "trees":
            return Trees(training, recipe.n_voters, progress)
        case "views":
            recipe = replace(recipe, members=[("SVM", SVC())])
            return _build_views(recipe, training, folds, progress)
        case "mixed":
            fewest_rows = min((len(fit) for fit, _ in folds), default=len(training.building))
            members: list[Member] = [
                (name, classifier)
                for name, classifier in mixed_voters(training.building_matrix(), training.seed)
                if getattr(classifier, "n_neighbors", 0) <= fewest_rows
            ]
            with config_context(skip_parameter_validation=True, assume_finite=True):
                return _build_members(replace(recipe, members=members), training, folds, progress)
        case _:
            return ReadyVotes(training)


def _build_views(recipe: Recipe, training: Training, folds: Folds, progress: Progress) -> Voters:
    given = "correlated" if recipe.views is None else recipe.views
    views = find_views(given, recipe.group_size, training)
    if recipe.n_voters is None:
        # The views share one family's budget, so that the program stays the same size.
        budget = min(MAX_K // len(views), len(training.building) // 2)
        recipe = replace(recipe, n_voters=max(1, budget))
    parts: list[Voters] = []
    for v, (name, columns) in enumerate(views.items()):
        seen = restrict(training, columns)
        report = stage(progress, v / len(views), (v + 1) / len(views))
        voters = _build_members(recipe, seen, folds, report)
        parts.append(View(name, columns, voters, seen.feature_names))
    return Union(parts)


def _class_name(classifier: Any) -> str:
    if isinstance(classifier, FrozenEstimator):
        return _class_name(classifier.estimator)
    if isinstance(classifier, Pipeline):
        return _class_name(classifier[-1])
    return type(classifier).__name__
