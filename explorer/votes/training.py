"""From a vote's raw input to its `Training`: checks, row weights, roles of rows, preprocessing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.validation import validate_data

from explorer.base.checks import (
    check_choice,
    check_count,
    check_groups,
    fixed_seed,
    is_between,
    listed,
)
from explorer.base.folds import lacking_class_note
from explorer.base.foreign import takes_weights
from explorer.base.indexing import as_table
from explorer.base.labels import encode_labels, require_two_classes
from explorer.votes.certificates.holdout import folds_without, split_rows
from explorer.votes.certificates.provenance import PLAIN_SPLITTERS
from explorer.votes.certificates.record import read_mode
from explorer.votes.features import fit_preprocessor, read_features
from explorer.votes.path import check_sample_weight
from explorer.votes.voters.base import Recipe, Training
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


def prepare_training(
    vote: Any, recipe: Recipe, X: Any, y: Any, sample_weight: Any, groups: Any
) -> tuple[Training, np.ndarray, np.ndarray, Any]:
    """Return the training set, the weighing rows, the held-out rows and the fitted preprocessor."""
    if vote.preprocessor is None:
        X = read_features(vote, recipe, X, reset=True)
    else:
        X = as_table(validate_data(vote, X, skip_check_array=True))
    classes, codes = encode_labels(y)
    check_consistent_length(X, codes)
    groups = check_groups(groups, len(codes))
    weights = _row_weights(vote.class_weight, sample_weight, classes[codes])
    rows = np.arange(len(codes)) if weights is None else np.flatnonzero(weights)
    require_two_classes(classes[np.unique(codes[rows])])
    seed = fixed_seed(vote.random_state)
    building, weighing, leave_out = _assign_rows(vote, recipe, rows, seed)

    held_out = rows[~(np.isin(rows, building) | np.isin(rows, weighing))]
    if len(held_out):
        _require_two_building_classes(classes[np.unique(codes[weighing])])

    names = getattr(vote, "feature_names_in_", None)
    preprocessor = None
    if vote.preprocessor is not None:
        preprocessor, X = fit_preprocessor(vote.preprocessor, X, classes[codes], building)
        names = _output_names(preprocessor)
    if names is None:
        names = [f"x{i}" for i in range(X.shape[1] if len(X.shape) > 1 else 0)]
    training = Training(
        X=X,
        feature_names=[*map(str, names)],
        classes=classes,
        codes=codes,
        row_weights=weights,
        building=building,
        leave_out=leave_out,
        folds=folds_without(held_out, vote.cv, X, codes, groups, seed),
        seed=seed,
        groups=groups,
    )
    training.notes.extend(filter(None, _doubts(recipe, training, rows, vote.cv)))
    return training, weighing, held_out, preprocessor


def _doubts(recipe: Recipe, training: Training, rows: np.ndarray, cv: Any) -> Iterator[str | None]:
    classes, codes, weights = training.classes, training.codes, training.row_weights
    yield lacking_class_note(training.folds, classes, codes)
    has_own_folds = training.folds is not None and type(cv) not in PLAIN_SPLITTERS
    if has_own_folds and training.groups is None and "trees" in recipe.members:
        yield (
            "Trees are judged on the rows outside their samples, whatever the folds. If the folds "
            "keep groups or times apart, the cross-validated error may be far too low. 'mixed' "
            "voters follow the folds, and trees follow the groups that are given to fit."
        )
    if training.groups is not None and not training.leave_out:
        yield (
            "The rows that build the voters are drawn one by one, so they share groups with the "
            "rows that weigh them, and the cross-validated error may be far too low. With groups, "
            "leave out certified=True and n_prototypes."
        )
    is_ready = recipe.members == ["precomputed"]
    if len(unseen := np.setdiff1d(codes[rows], codes[training.building])) and not is_ready:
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


def _output_names(preprocessor: Any) -> Any:
    try:
        return preprocessor.get_feature_names_out()
    except AttributeError:  # A pipeline has the method even if one of its steps does not.
        return None


def _row_weights(class_weight: Any, sample_weight: Any, y: np.ndarray) -> np.ndarray | None:
    if class_weight is None and sample_weight is None:
        return None
    weights = np.ones(len(y))
    if sample_weight is not None:
        weights = check_sample_weight(sample_weight, len(y))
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
    vote: Any, recipe: Recipe, rows: np.ndarray, seed: int
) -> tuple[np.ndarray, np.ndarray, bool]:
    """The building rows, the weighing rows, and whether to leave rows out of their own votes.

    With "holdout", the rows that are neither only count errors.
    """
    mode = read_mode(vote)
    building, weighing = np.random.default_rng([seed, 1]).permutation(rows), rows
    if mode in (True, "holdout"):
        building, weighing = split_rows(rows, vote.build_fraction, seed)
    if mode == "holdout":
        weighing = np.sort(building)
    uses_prototypes = vote.n_prototypes is not None and recipe.members == ["knn"]
    if uses_prototypes:
        count = check_count("n_prototypes", vote.n_prototypes, 2)
        if count > len(building):
            raise ValueError(
                f"n_prototypes is {count}, but there are only {len(building)} rows to draw from."
            )
        building = building[:count]
    building = rows if len(building) == len(rows) else np.sort(building)
    return building, weighing, not (mode is True or uses_prototypes)
