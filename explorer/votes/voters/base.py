"""What a family of voters is built from, and what it must provide."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from explorer.base.folds import Folds
from explorer.base.indexing import take_rows
from explorer.base.labels import problem_signs
from explorer.datasets.preprocessing import TablePreprocessor
from explorer.utils.keeping import ListsWhatToKeep
from explorer.votes.neighbours.distances import Metric

Member = str | tuple[str, Any]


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


@dataclass(frozen=True, eq=False)
class VoterRows:
    """A training set, and which of its rows the voters may learn from."""

    X: Any  # An array of floats, or what the user gave if their own classifiers are to read it.
    feature_names: list[str]
    classes: np.ndarray
    codes: np.ndarray
    row_weights: np.ndarray | None
    building: np.ndarray  # Sorted positions.
    leave_out: bool  # Whether a building row must be voted on as if the voters had not seen it.
    folds: Folds | None  # None for shuffled ones. Others may keep groups or times apart.
    seed: int
    #: What a row is judged without: its subject's rows, its copies, or those close in time.
    groups: np.ndarray | None = None
    in_time: bool = False
    #: From a frame to what the built-in voters read, if that is not its own columns.
    encoder: TablePreprocessor | None = None
    #: What the user should be told. Any step of the fit may add to it.
    notes: list[str] = field(default_factory=list)

    @property
    def signs(self) -> np.ndarray:
        return problem_signs(self.codes, len(self.classes))

    @property
    def n_problems(self) -> int:
        return len(self.classes) if len(self.classes) > 2 else 1

    def numbered(self) -> "VoterRows":
        """With the classes 0, 1, …, which scikit-learn checks faster than text."""
        return replace(self, classes=np.arange(len(self.classes)))

    def building_matrix(self) -> np.ndarray:
        return numbers(take_rows(self.X, self.building))


class BuiltVoters(ListsWhatToKeep, ABC):
    """Fitted voters with outputs in [-1, 1], one set for each binary problem."""

    _kept: ClassVar[tuple[str, ...]] = ("names", "families")

    names: list[str]
    families: list[str]
    #: The training rows that have training outputs; None for all of them.
    covered: np.ndarray | None = None
    #: The most training rows that one voter depends on; None if it may be all the building rows.
    compression_size: int | None = None
    #: Whether some voter was built elsewhere, on rows that cannot be checked.
    is_external = False

    @abstractmethod
    def outputs(self, X: Any) -> np.ndarray:
        """Votes on new rows, of shape (n_problems, n_rows, n_voters)."""

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        """The votes by which `rows` of the training set `X` weigh the voters.

        `keep`, of shape (n_folds, len(X)), marks the rows that each fold may learn from. The result
        has shape (n_folds, n_problems, len(rows), n_voters), or 1 fold if it is the same in all.
        Its type may be int8, to save room, if every vote is −1, 0 or 1.
        """
        return self.outputs(take_rows(X, rows))[None]

    def active(self, keep: np.ndarray) -> np.ndarray:
        """Which voters exist in a fold that keeps only some training rows."""
        return np.ones(len(self.names), dtype=bool)

    def prior_shape(self) -> np.ndarray:
        """The default belief in each voter, relative to the others of its family."""
        return np.ones(len(self.names))

    def prior_shift(self) -> float:
        """The s of a default prior of 1/(k + s) over the k-NN voters; 0 for other voters."""
        return 0.0

    def may_know_rows(self) -> np.ndarray:
        """Which voters may have learned, out of the vote's sight, the rows that weigh them."""
        return np.full(len(self.names), self.is_external)

    def turn_into_arrays(self) -> None:
        """Replace fitted scikit-learn models by arrays. Only for those that the package chose."""


class Union(BuiltVoters):
    """Several sets of voters, side by side."""

    _kept = ("parts",)

    def __init__(self, parts: list[BuiltVoters]) -> None:
        self.parts = parts
        self.names = [name for part in parts for name in part.names]
        self.families = [family for part in parts for family in part.families]
        sizes = [part.compression_size for part in parts if part.compression_size is not None]
        self.compression_size = max(sizes) if len(sizes) == len(parts) else None
        masks = [part.covered for part in parts if part.covered is not None]
        self.covered = np.all(masks, axis=0) if masks else None

    def outputs(self, X: Any) -> np.ndarray:
        return np.concatenate([part.outputs(X) for part in self.parts], axis=-1)

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        blocks = [part.training_outputs(X, rows, keep) for part in self.parts]
        n_folds = max(len(block) for block in blocks)
        return np.concatenate([np.broadcast_to(b, (n_folds, *b.shape[1:])) for b in blocks], -1)

    def active(self, keep: np.ndarray) -> np.ndarray:
        return np.concatenate([part.active(keep) for part in self.parts])

    def prior_shape(self) -> np.ndarray:
        return np.concatenate([part.prior_shape() for part in self.parts])

    def may_know_rows(self) -> np.ndarray:
        return np.concatenate([part.may_know_rows() for part in self.parts])

    def turn_into_arrays(self) -> None:
        for part in self.parts:
            part.turn_into_arrays()


def numbers(X: Any) -> np.ndarray:
    return np.asarray(X, dtype=float)


def voter_budget(n_voters: int | str | None, default: int, available: int) -> int:
    """How many of the `available` voters the parameter `n_voters` asks for."""
    if n_voters == "all":
        return available
    return min(available, default if n_voters is None else int(n_voters))
