"""Built-in voters beside the user's own classifiers, on a frame that only those take as it is."""

from typing import Any

import numpy as np

from explorer.datasets.preprocessing import TablePreprocessor
from explorer.votes.voters.base import BuiltVoters


class EncodedVoters(BuiltVoters):
    """Voters that see the rows through `encoder`."""

    _kept = ("encoder", "voters")

    def __init__(self, encoder: TablePreprocessor, voters: BuiltVoters) -> None:
        self.encoder = encoder
        self.voters = voters
        self.names = voters.names
        self.families = voters.families
        self.covered = voters.covered

    def outputs(self, X: Any) -> np.ndarray:
        return self.voters.outputs(self.encoder.matrix(X))

    def training_outputs(self, X: Any, rows: np.ndarray, keep: np.ndarray) -> np.ndarray:
        return self.voters.training_outputs(self.encoder.matrix(X), rows, keep)

    def active(self, keep: np.ndarray) -> np.ndarray:
        return self.voters.active(keep)

    def prior_shape(self) -> np.ndarray:
        return self.voters.prior_shape()

    def prior_shift(self) -> float:
        return self.voters.prior_shift()

    def turn_into_arrays(self) -> None:
        self.voters.turn_into_arrays()
