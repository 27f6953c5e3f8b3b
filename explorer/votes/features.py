"""X in the form that a vote's voters read."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from explorer.base.admission import (
    admit,
    can_standardise,
    encoded,
    fit_gate,
    new_numbers,
    watching_gate,
    with_harmless_columns,
)
from explorer.base.foreign import nested_estimators, tags_of
from explorer.base.indexing import as_table, take_columns, take_rows
from explorer.base.tables import gate_of, in_training_order
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.reading.frames import is_frame
from explorer.reading.typed import TypedColumns
from explorer.votes.voters.base import Recipe
from explorer.votes.voters.build import is_classifier_member


class Features(NamedTuple):
    """The training rows as the voters get them."""

    X: Any
    names: list[str]
    #: What was learned on the way, and so counts for the bounds.
    preprocessor: Any = None
    #: Set if the built-in voters read other columns than X's own.
    encoder: TablePreprocessor | None = None


def admit_features(vote: Any, recipe: Recipe, X: Any) -> tuple[Any, TypedColumns | None]:
    """X, checked, and its typed columns if it is a frame of features."""
    vote._gate = None
    typed = None
    if "precomputed" not in recipe.members and not _are_distances(recipe):
        is_read = _reads_frames(vote, recipe)
        typed = admit(vote, X, _in_views(recipe.views), is_read)
        if typed is not None and is_read:
            return X, with_harmless_columns(typed)
    if vote.preprocessor is not None:
        return as_table(validate_data(vote, X, skip_check_array=True)), typed
    return _checked(vote, recipe, X, reset=True), typed


def fit_features(
    vote: Any,
    recipe: Recipe,
    given: Any,
    X: Any,
    typed: TypedColumns | None,
    y: np.ndarray,
    rows: np.ndarray,
) -> Features:
    """All of X, through a gate and a preprocessor that learn from the building `rows` alone.

    `given` is what `admit_features` made X and `typed` of.
    """
    is_read = _reads_frames(vote, recipe)
    has_own = any(map(is_classifier_member, recipe.members))
    if typed is not None and is_read:
        standardise = can_standardise(vote)
        vote._gate = fit_gate(typed, y, rows, standardise=standardise, passes_given=has_own)
    elif typed is not None:
        vote._gate = watching_gate(given, typed, y, rows)
    if vote.preprocessor is not None:
        preprocessor, X = fit_preprocessor(vote.preprocessor, X, y, rows)
        return Features(X, _names(_output_names(preprocessor), X), preprocessor)
    names = _names(getattr(vote, "feature_names_in_", None), X)
    gate = vote._gate
    if typed is None or not is_read:
        return Features(X, names)
    if not gate.changes_columns:
        return Features(X if has_own else encoded(gate, typed), names)
    if has_own:
        return Features(X, names, None, gate.encoder)
    names = gate.encoder.get_feature_names_out().tolist()
    learned = gate.encodes
    return Features(encoded(gate, typed), names, gate.encoder if learned else None, gate.encoder)


def new_features(vote: Any, recipe: Recipe, X: Any) -> Any:
    """New rows as `fit_features` gave the training rows."""
    gate = gate_of(vote)
    if gate is not None and not gate.passes_given:
        return new_numbers(vote, X)
    if vote.preprocessor_ is None:
        X = in_training_order(vote, X)
    elif is_frame(X) and {*getattr(vote, "feature_names_in_", ())} <= {*X.columns}:
        X = in_training_order(vote, X)  # otherwise the preprocessor may do without some columns
    if gate is not None and is_frame(X):
        gate.read(X)
    if vote.preprocessor_ is not None:
        return preprocess(vote.preprocessor_, X)
    if gate is not None and gate.changes_columns:
        return validate_data(vote, as_table(X), reset=False, skip_check_array=True)
    return _checked(vote, recipe, X, reset=False)


def _reads_frames(vote: Any, recipe: Recipe) -> bool:
    """Whether built-in voters get a frame through the gate.

    The user's own `Voters` get the same matrix and count on its columns, and so do the user's
    classifiers within views.
    """
    families = [member for member in recipe.members if not is_classifier_member(member)]
    are_alone = len(families) == len(recipe.members) or recipe.views is None
    are_ours = bool(families) and all(isinstance(family, str) for family in families)
    return vote.preprocessor is None and are_ours and are_alone


def _are_distances(recipe: Recipe) -> bool:
    return "knn" in recipe.members and recipe.metric == "precomputed"


def _in_views(views: Any) -> list[Any]:
    """The columns that the user's own views list."""
    if isinstance(views, str) or not isinstance(views, Iterable):
        return []
    lists = views.values() if isinstance(views, Mapping) else views
    return [column for columns in lists if np.ndim(columns) == 1 for column in columns]


def _names(names: Any, X: Any) -> list[str]:
    if names is None:
        return [f"x{i}" for i in range(X.shape[1] if len(X.shape) > 1 else 0)]
    return [*map(str, names)]


def _output_names(preprocessor: Any) -> Any:
    try:
        return preprocessor.get_feature_names_out()
    except AttributeError:  # A pipeline has the method even if one of its steps does not.
        return None


def _checked(vote: Any, recipe: Recipe, X: Any, reset: bool) -> Any:
    """A matrix of finite numbers for families of voters. The user's classifiers get X as it is."""
    families = [member for member in recipe.members if not is_classifier_member(member)]
    if families == ["precomputed"]:
        return validate_data(vote, X, reset=reset, dtype=None)
    if not families and not isinstance(recipe.views, str):
        table = as_table(X)
        if isinstance(table, np.ndarray) and table.dtype.kind in "biufc":
            options = {"dtype": np.float64, "ensure_all_finite": False, "allow_nd": True}
            return validate_data(vote, table, reset=reset, **options)
        return validate_data(vote, table, reset=reset, skip_check_array=True)
    try:
        matrix = validate_data(
            vote, X, reset=reset, dtype=np.float64, ensure_all_finite=bool(families)
        )
    except (TypeError, ValueError) as error:
        if (fault := _what_is_not_a_number(X)) is None:
            raise
        raise _needs_numbers(families, fault, error) from None
    return X if hasattr(X, "columns") and len(families) < len(recipe.members) else matrix


def fit_preprocessor(given: Any, X: Any, y: np.ndarray, rows: np.ndarray) -> tuple[Any, np.ndarray]:
    """A clone fitted on `rows`, and all of X through it.

    One that reads labels gives those rows its `fit_transform`, as in a `Pipeline`. A target
    encoder's `transform` would show each row its own label.
    """
    preprocessor = clone(given)
    own = (take_rows(X, rows), y[rows])
    reads_labels = any(tags_of(part).target_tags.required for part in nested_estimators(given))
    if not (reads_labels and hasattr(preprocessor, "fit_transform")):
        preprocessor.fit(*own)
        return preprocessor, preprocess(preprocessor, X)
    unseen = _as_matrix(preprocessor.fit_transform(*own))
    features = preprocess(preprocessor, X).copy()
    features[rows] = unseen
    return preprocessor, features


def preprocess(preprocessor: Any, X: Any) -> np.ndarray:
    return _as_matrix(preprocessor.transform(X))


def _as_matrix(features: Any) -> np.ndarray:
    return check_array(features.toarray() if issparse(features) else features, dtype=np.float64)


def _what_is_not_a_number(X: Any) -> str | None:
    if issparse(X):
        return "X is sparse"
    table = as_table(X)
    if len(table.shape) != 2:
        return "X holds text" if np.asarray(table).dtype.kind in "OU" else None
    for position, name in enumerate(getattr(table, "columns", range(table.shape[1]))):
        column = np.asarray(take_columns(table, np.array([position])))
        try:
            if column.dtype.kind != "c" and not np.isfinite(column.astype(float)).all():
                return f"the column {name!r} has gaps or infinite values"
        except (TypeError, ValueError):
            return f"the column {name!r} holds something else"
    return None


def _needs_numbers(families: list[Any], fault: str, error: Exception) -> Exception:
    names = [repr(family if isinstance(family, str) else family[0]) for family in families]
    who = f"The {' and '.join(names)} voters need" if names else "Finding views needs"
    return (TypeError if isinstance(error, TypeError) else ValueError)(
        f"{who} a dense table of numbers, but {fault}. Pass preprocessor=make_preprocessor(), from "
        "explorer.datasets, to encode X for all the voters. To keep X as it is for your own "
        "classifiers, list make_pipeline(make_preprocessor(), PMinCqClassifier(...)) beside them. "
        f"({str(error).splitlines()[0]})"
    )
