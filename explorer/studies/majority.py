"""A plain majority of equally good voters whose mistakes are correlated.

Each question has its own difficulty: every voter gets it right with a chance drawn from a beta
distribution. That gives any accuracy and any correlation between two voters' mistakes, and the
number of right voters is beta-binomial, so the majority's error is exact.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import param
from scipy import stats

from explorer.progress import Progress, silent
from explorer.studies.settings import Settings

MAX_JURY = 101
N_QUESTIONS = 60
CORRELATIONS = np.linspace(0, 1, 41)
# Below this the beta's parameters are too large to evaluate well, and it is a point to the eye.
_INDEPENDENT = 1e-7


class MajoritySettings(Settings):
    jury = param.Integer(
        11,
        bounds=(1, MAX_JURY),
        step=2,
        label="Number of voters",
        doc="An even number is rounded up to the next odd one, so that there is never a tie.",
    )
    accuracy = param.Number(
        0.7,
        bounds=(0.05, 0.95),
        softbounds=(0.05, 0.95),
        step=0.05,
        label="Accuracy of each voter",
        doc="The share of questions that one voter gets right.",
    )
    correlation = param.Number(
        0.0,
        bounds=(0, 1),
        softbounds=(0, 1),
        step=0.05,
        label="Correlation",
        doc="At 0 the voters err independently; at 1 they all err on the same questions.",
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


def tally_chances(juries: Any, accuracy: float, correlation: float) -> np.ndarray:
    """For each jury, the chance that exactly 0, 1, … voters are right, to `MAX_JURY` at least."""
    n, tally = np.asarray(juries)[..., None], np.arange(max(MAX_JURY, np.max(juries)) + 1)
    if correlation < _INDEPENDENT:
        return stats.binom.pmf(tally, n, accuracy)
    if correlation == 1:
        return accuracy * (tally == n) + (1 - accuracy) * (tally == 0)
    return stats.betabinom.pmf(tally, n, *_beta_shape(accuracy, correlation))


def majority_error(juries: Any, accuracy: float, correlation: float) -> np.ndarray:
    """The chance that no more than half of the voters are right."""
    chances = tally_chances(juries, accuracy, correlation)
    lost = 2 * np.arange(chances.shape[-1]) <= np.asarray(juries)[..., None]
    return np.sum(chances * lost, axis=-1)


def error_floor(accuracy: float, correlation: float) -> float:
    """The error of an endless jury: the share of questions that mislead most voters."""
    if correlation < _INDEPENDENT:
        return float(1 - np.sign(accuracy - 0.5)) / 2
    if correlation == 1:
        return 1 - accuracy
    return float(stats.beta.cdf(0.5, *_beta_shape(accuracy, correlation)))


def simulate(accuracy: float, correlation: float, seed: int, n_questions: int) -> np.ndarray:
    """Whether each voter (row) is right on each question (column), hardest question first."""
    rng = np.random.default_rng(seed)
    luck, ease = rng.random((MAX_JURY, n_questions)), np.sort(rng.random(n_questions))
    if correlation < _INDEPENDENT:
        return luck < accuracy
    if correlation == 1:
        return luck < (ease > 1 - accuracy)
    return luck < stats.beta.ppf(ease, *_beta_shape(accuracy, correlation))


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


def _beta_shape(accuracy: float, correlation: float) -> tuple[float, float]:
    concentration = (1 - correlation) / correlation
    return accuracy * concentration, (1 - accuracy) * concentration
