"""The majority simulator: the error of every jury, and one simulated quiz."""

from dataclasses import dataclass

import numpy as np
import param

from explorer.pages.computing.parameters import slider, use
from explorer.pages.computing.settings import Settings
from explorer.studies.majority import MAX_JURY, error_floor, majority_error, simulate, tally_chances
from explorer.utils.progress import Progress, silent

N_QUESTIONS = 60
CORRELATIONS = np.linspace(0, 1, 41)


class MajoritySettings(Settings):
    jury = param.Integer(
        11,
        bounds=(1, MAX_JURY),
        step=2,
        label="Number of voters",
        doc="An even number is rounded up to the next odd one, so that there is never a tie.",
        metadata=use(place=1),
    )
    accuracy = param.Number(
        0.7,
        **slider(0.05, 0.95, step=0.05),
        label="Accuracy of each voter",
        doc="The share of questions that one voter gets right.",
        metadata=use(place=1),
    )
    correlation = param.Number(
        0.0,
        **slider(0, 1, step=0.05),
        label="Correlation",
        doc="At 0 the voters err independently; at 1 they all err on the same questions.",
        metadata=use(place=1),
    )
    seed = param.Integer(
        0,
        bounds=(0, 999_999),
        label="Seed",
        doc="Fixes the simulated questions; the numbers and curves are exact, and do not change.",
    )


@dataclass(frozen=True)
class MajorityResult:
    """Arrays run over ``juries`` first, but for ``right``, which is voters by questions."""

    juries: np.ndarray
    index: int
    accuracy: float
    correlation: float
    errors: np.ndarray
    independent_errors: np.ndarray
    errors_by_correlation: np.ndarray
    floor: float
    tallies: np.ndarray
    """The chance that exactly 0, 1, … `MAX_JURY` voters are right."""
    right: np.ndarray

    @property
    def majority_right(self) -> np.ndarray:
        """For each jury and simulated question, whether most of its voters are right."""
        return 2 * self.right.cumsum(axis=0)[self.juries - 1] > self.juries[:, None]


def run_majority(settings: MajoritySettings, progress: Progress = silent) -> MajorityResult:
    juries = np.arange(1, MAX_JURY + 1, 2)
    accuracy, correlation = settings.accuracy, settings.correlation
    return MajorityResult(
        juries=juries,
        index=settings.jury // 2,
        accuracy=accuracy,
        correlation=correlation,
        errors=majority_error(juries, accuracy, correlation),
        independent_errors=majority_error(juries, accuracy, 0),
        errors_by_correlation=np.column_stack(
            [majority_error(juries, accuracy, other) for other in CORRELATIONS]
        ),
        floor=error_floor(accuracy, correlation),
        tallies=tally_chances(juries, accuracy, correlation),
        right=simulate(accuracy, correlation, settings.seed, N_QUESTIONS),
    )
