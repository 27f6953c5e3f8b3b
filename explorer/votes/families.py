"""The built-in families of voters. Estimators, pages and the command all read this one table.

It imports no numerical library, so that `--help` can list the families at once.
"""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Family:
    """What is known of a kind of voter before any is built."""

    label: str
    #: "module:name" in `votes.voters` of what takes (training, recipe, progress) and builds them.
    home: str
    #: Building them takes little time beside weighing them.
    quick: bool = False
    #: Each is a whole classifier, weighed on its out-of-fold outputs.
    strong: bool = False
    #: A refit on nearly the same rows has the same voters, so weights can be compared.
    comparable: bool = False
    named_after_features: bool = False
    #: The user must say what the columns are: views, or votes.
    needs_layout: bool = False

    @property
    def build(self) -> Any:
        return resolve_name(f"explorer.votes.voters.{self.home}")

    @property
    def count(self) -> Any:
        """Their number, from `n_voters`, the building rows and varying features; None if fixed."""
        return getattr(self.build, "count", None)

    def voter_bytes(self, n_rows: int, n_classes: int) -> int:
        """The memory of one voter, where it matters."""
        return getattr(self.build, "voter_bytes", lambda *_: 0)(n_rows, n_classes)


FAMILIES = {
    "knn": Family("k-NN, k = 1, 2, …", "knn:NeighbourVoters", quick=True, comparable=True),
    "stumps": Family("Decision stumps", "stumps:Stumps", quick=True, named_after_features=True),
    "rbf": Family("RBF kernels", "kernels:KernelVoters", quick=True),
    "trees": Family("Trees", "trees:Trees"),
    "mixed": Family("Mixed strong models", "mixed:build_mixed", strong=True, comparable=True),
    "views": Family(
        "One SVM for each view",
        "build:build_svm_views",
        strong=True,
        named_after_features=True,
        needs_layout=True,
    ),
    "precomputed": Family(
        "The columns are votes", "ready:ReadyVotes", named_after_features=True, needs_layout=True
    ),
}
