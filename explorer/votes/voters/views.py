"""Multi-view votes: voters that each see one group of features."""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from explorer.base.grouping import feature_groups
from explorer.base.indexing import take_columns
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.utils.checks import check_count
from explorer.votes.voters.base import BuiltVoters, VoterRows

N_VIEWS = 8
_NAMED_FEATURES = 4


class ViewVoters(BuiltVoters):
    """Voters that see only some columns. The view is their family."""

    _kept = ("columns", "voters")

    def __init__(
        self, name: str, columns: np.ndarray, voters: BuiltVoters, features: list[str]
    ) -> None:
        self.columns = columns
        self.voters = voters
        if len(voters.names) == 1:
            more = ", …" if len(features) > _NAMED_FEATURES else ""
            self.names = [f"{name}: {', '.join(features[:_NAMED_FEATURES])}{more}"]
        else:
            self.names = [f"{name}: {voter}" for voter in voters.names]
        self.families = [name] * len(self.names)
        self.covered = voters.covered

    def outputs(self, X: Any) -> np.ndarray:
        return self.voters.outputs(take_columns(X, self.columns))

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        return self.voters.training_outputs(take_columns(X, self.columns), rows, keep)

    def active(self, keep: np.ndarray) -> np.ndarray:
        return self.voters.active(keep)

    def prior_shape(self) -> np.ndarray:
        return self.voters.prior_shape()

    def may_know_rows(self) -> np.ndarray:
        return self.voters.may_know_rows()

    def turn_into_arrays(self) -> None:
        self.voters.turn_into_arrays()


def find_views(views: Any, group_size: int | None, training: VoterRows) -> dict[str, np.ndarray]:
    """Each view's name and column positions, from a grouping strategy or the user's lists."""
    is_users = not isinstance(views, str)
    if not is_users:
        default = math.ceil(len(training.feature_names) / N_VIEWS)
        size = max(default, 2) if group_size is None else check_count("group_size", group_size)
        views = feature_groups(training.building_matrix(), size, views, training.seed)
    if not isinstance(views, Mapping):
        views = {f"view {v + 1}": columns for v, columns in enumerate(views)}
    if is_users and training.encoder is not None:
        views = {name: _encoded(columns, training.encoder) for name, columns in views.items()}
    if not views:
        raise ValueError("views is empty. Give at least one list of columns.")
    return {
        str(name): _positions(name, columns, training.feature_names)
        for name, columns in views.items()
    }


def restrict(training: VoterRows, columns: np.ndarray) -> VoterRows:
    names = [training.feature_names[column] for column in columns]
    return replace(training, X=take_columns(training.X, columns), feature_names=names)


def _encoded(columns: Any, encoder: TablePreprocessor) -> Any:
    """For columns of the frame, by name or position, all the features that they give."""
    if np.ndim(columns) != 1:
        return columns
    outputs = encoder.outputs_by_name()
    given = dict(enumerate(encoder.feature_names_in_))
    names = [given.get(column, str(column)) for column in columns]
    return [feature for name in names for feature in outputs.get(name, [name])]


def _positions(view: str, columns: Any, names: list[str]) -> np.ndarray:
    if np.ndim(columns) != 1 or not len(columns):
        raise ValueError(f"{view!r} must be a list of at least one column; got {columns!r}.")
    positions = []
    for column in columns:
        if isinstance(column, Integral) and 0 <= int(column) < len(names):
            positions.append(int(column))
        elif column in names:
            positions.append(names.index(column))
        else:
            raise ValueError(
                f"{view!r} names the column {column!r}. Use a position below {len(names)}, or a "
                f"feature's name, such as {names[0]!r}."
            )
    return np.array(positions)
