"""From a vote's raw input to its `VoterRows`: checks, row weights, roles of rows, preprocessing."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import check_consistent_length
from sklearn.utils.class_weight import compute_sample_weight

from explorer.base.folds import PLAIN_SPLITTERS, lacking_class_note
from explorer.base.foreign import takes_weights
from explorer.base.indexing import as_table
from explorer.base.labels import encode_labels, require_two_classes
from explorer.base.rows import TrainingRows, examine_rows, row_labels, row_weights
from explorer.datasets.dependence import Dependence
from explorer.utils.checks import (
    check_choice,
    check_count,
    check_sample_weight,
    fixed_seed,
    is_between,
    listed,
)
from explorer.votes.bounds.holdout import split_rows
from explorer.votes.bounds.record import read_mode
from explorer.votes.bounds.twins import is_mostly_copies
from explorer.votes.features import admit_features, fit_features
from explorer.votes.voters.base import Recipe, VoterRows
from explorer.votes.voters.build import is_classifier_member, list_members


def read_recipe(vote: Any) -> Recipe:
    """Check the parameters that describe the voters."""
    members = list_members(vote.voters)
    check_choice("output", vote.output, ("sign", "mean"))
    if vote.n_voters not in (None, "all"):
        check_count("n_voters, unless None or 'all',", vote.n_voters)
    if vote.gamma is not None and not is_between(vote.gamma, 0, np.inf):
        raise ValueError(f"gamma must be a positive number or None; got {vote.gamma!r}.")
    has_distances = "knn" in members and vote.metric == "precomputed"
    if ("precomputed" in members or has_distances) and (len(members) > 1 or vote.views is not None):
        raise ValueError(
            "With precomputed votes or distances X holds no features, so other voters and views "
            "cannot be used."
        )
    if has_distances and vote.preprocessor is not None:
        raise ValueError("Precomputed distances cannot go through a preprocessor.")
    return Recipe(
        members, vote.n_voters, vote.output, vote.metric, vote.gamma, vote.views, vote.group_size
    )


class Roles(NamedTuple):
    """What each row is for. With "holdout", the rows that neither build nor weigh count errors."""

    building: np.ndarray
    weighing: np.ndarray
    held_out: np.ndarray
    #: Whether a building row is left out of its own votes.
    leave_out: bool


class PreparedFit(NamedTuple):
    training: VoterRows
    roles: Roles
    preprocessor: Any
    rows: TrainingRows
    #: That of all the rows, which the bounds must allow for.
    dependence: Dependence


def prepare_training(
    vote: Any, recipe: Recipe, X: Any, y: Any, sample_weight: Any, groups: Any
) -> PreparedFit:
    given = X
    index = row_labels(y, X)
    X, typed = admit_features(vote, recipe, X)
    classes, codes = encode_labels(y)
    check_consistent_length(X, codes)
    weights = _row_weights(vote.class_weight, sample_weight, classes[codes])
    usable = np.arange(len(codes)) if weights is None else np.flatnonzero(weights)
    require_two_classes(classes[np.unique(codes[usable])])
    seed = fixed_seed(vote.random_state)

    features = None if recipe.members == ["precomputed"] else as_table(given)
    rows = examine_rows(vote.cv, features, typed, codes, True, groups, usable=usable, index=index)
    dependence = rows.for_bounds(vote.cv, usable)
    roles, rows = _assign_rows(vote, recipe, rows, usable, seed)
    if len(roles.held_out):
        _require_two_building_classes(classes[np.unique(codes[roles.weighing])])

    X, names, preprocessor, encoder = fit_features(
        vote, recipe, given, X, typed, classes[codes], roles.building
    )
    training = VoterRows(
        X=X,
        feature_names=names,
        encoder=encoder,
        classes=classes,
        codes=codes,
        row_weights=weights,
        building=roles.building,
        leave_out=roles.leave_out,
        folds=rows.folds(vote, X, np.setdiff1d(usable, roles.held_out), seed),
        seed=seed,
        groups=rows.dependence.neighbourhoods,
        in_time=rows.dependence.times is not None,
    )
    training.notes.extend(filter(None, _doubts(recipe, training, usable, vote.cv)))
    return PreparedFit(training, roles, preprocessor, rows, dependence)


def _doubts(recipe: Recipe, training: VoterRows, rows: np.ndarray, cv: Any) -> Iterator[str | None]:
    classes, codes, weights = training.classes, training.codes, training.row_weights
    yield lacking_class_note(training.folds, classes, codes)
    has_own_folds = training.folds is not None and type(cv) not in PLAIN_SPLITTERS
    if has_own_folds and training.groups is None and "trees" in recipe.members:
        yield (
            "Trees are judged on the rows outside their samples, whatever the folds. If the folds "
            "keep groups or times apart, the cross-validated error may be far too low. 'mixed' "
            "voters follow the folds, and trees follow the groups that are given to fit."
        )
    if training.groups is not None and not training.leave_out and _share_groups(training, rows):
        yield (
            "The rows that build the voters share groups with the rows that weigh them, so the "
            "cross-validated error may be far too low. With groups, leave out n_prototypes."
        )
    is_ready = recipe.members == ["precomputed"]
    unseen = np.setdiff1d(codes[rows], codes[training.building])
    if len(unseen) and not is_ready:
        yield (
            f"The {len(training.building):,} rows that build the voters lack the class "
            f"{listed(classes[unseen].tolist())}. Use more of the rows to build them."
        )
    if weights is not None and np.ptp(weights[rows]) > 0:
        own = [member for member in recipe.members if is_classifier_member(member)]
        if names := [member[0] for member in own if not takes_weights(member[1])]:
            yield (
                f"Some voters cannot take row weights, and were fitted without them: "
                f"{listed(names)}. The class and sample weights still count in the weighing."
            )


def _share_groups(training: VoterRows, rows: np.ndarray) -> bool:
    groups = np.asarray(training.groups)
    others = np.setdiff1d(rows, training.building)
    is_shared = np.isin(groups[others], groups[training.building])
    return not training.in_time and bool(is_shared.any())


def _row_weights(class_weight: Any, sample_weight: Any, y: np.ndarray) -> np.ndarray | None:
    given = row_weights(sample_weight, len(y))
    if class_weight is None:
        return given
    weights = np.ones(len(y)) if given is None else given
    if isinstance(class_weight, str):
        check_choice("class_weight, unless a dict,", class_weight, ("balanced",))
        codes = np.unique(y, return_inverse=True)[1]
        totals = np.bincount(codes, weights=weights)
        return weights * totals[totals > 0].mean() / np.where(totals > 0, totals, 1)[codes]
    return check_sample_weight(weights * compute_sample_weight(class_weight, y), len(y))


def _require_two_building_classes(classes: np.ndarray) -> None:
    if len(classes) < 2:
        raise ValueError(
            f"The building rows have only the class {classes.tolist()[0]!r}. Raise build_fraction, "
            "or add rows of the other classes."
        )


def _assign_rows(
    vote: Any, recipe: Recipe, rows: TrainingRows, usable: np.ndarray, seed: int
) -> tuple[Roles, TrainingRows]:
    """Also the rows with the dependence that the voters and the folds may know of."""
    mode = read_mode(vote)
    dependence = rows.dependence
    # A bound needs rows that are drawn one by one, and allows for a few twins by itself.
    is_certifiable = not dependence.is_beyond_twins and (
        mode == "holdout" or not is_mostly_copies(dependence)
    )
    building = np.random.default_rng([seed, 1]).permutation(usable)
    weighing = usable
    if mode in (True, "holdout"):
        apart = None if is_certifiable else dependence
        building, weighing = split_rows(usable, vote.build_fraction, seed, apart)
    held_out = usable[:0]
    if mode == "holdout":
        weighing, held_out = np.sort(building), weighing
        rows = rows.without_looking_beyond(weighing)
    elif is_certifiable and (mode or vote.n_prototypes is not None):
        rows = replace(rows, dependence=Dependence())
    uses_prototypes = vote.n_prototypes is not None and recipe.members == ["knn"]
    if uses_prototypes:
        count = check_count("n_prototypes", vote.n_prototypes, 2)
        if count > len(building):
            raise ValueError(
                f"n_prototypes is {count}, but there are only {len(building)} rows to draw from."
            )
        building = building[:count]
    building = usable if len(building) == len(usable) else np.sort(building)
    return Roles(building, weighing, held_out, not (mode is True or uses_prototypes)), rows
