"""The rule by which a blend turns probabilities into classes. `decisions` finds the best."""

from dataclasses import dataclass

import numpy as np

from explorer.blends.calibration import highest_class


@dataclass(frozen=True, eq=False)
class Decision:
    """The most probable class, unless it has a `threshold` or `gains`.

    The class at the position `positive` is predicted where its probability is at least
    `threshold`. `gains` (true x predicted) says what each outcome is worth.
    """

    positive: int | None = None
    threshold: float | None = None
    gains: np.ndarray | None = None

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """Each row's class, by its position."""
        if self.threshold is None or self.positive is None:
            return highest_class(
                probabilities if self.gains is None else (self.gains.T @ probabilities.T).T
            )
        is_flagged = probabilities[:, self.positive] >= self.threshold
        if probabilities.shape[1] == 2:
            return (is_flagged == self.positive).astype(np.intp)
        others = probabilities.copy("K")
        others[:, self.positive] = -np.inf
        return np.where(is_flagged, self.positive, highest_class(others))

    def merits(self, probabilities: np.ndarray) -> np.ndarray:
        """A number for each row and class, which is highest for the class that is predicted.

        Like probabilities, those of a row differ by at most 1.
        """
        if self.gains is not None:
            return probabilities @ self.gains / (np.ptp(self.gains) or 1)
        if self.threshold is None or self.positive is None:
            return probabilities
        merits = probabilities.copy()
        runner_up = np.delete(probabilities, self.positive, axis=1).max(axis=1)
        lead = probabilities[:, self.positive] - self.threshold
        merits[:, self.positive] = runner_up + lead / max(self.threshold, 1 - self.threshold)
        return merits
