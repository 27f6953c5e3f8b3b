"""X in the form that a vote's voters read."""

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import clone
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from explorer.base.foreign import nested_estimators, tags_of
from explorer.base.indexing import as_table, take_columns, take_rows
from explorer.votes.voters.base import Recipe
from explorer.votes.voters.build import is_classifier_member


def read_features(vote: Any, recipe: Recipe, X: Any, reset: bool) -> Any:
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
    preprocessor, own = clone(given), (take_rows(X, rows), y[rows])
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
