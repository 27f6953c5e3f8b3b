"""How the weights of `period` are learned: as the others are, but on shuffled folds."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from explorer.base.indexing import take_rows
from explorer.blends.crossfit import out_of_fold_predictions
from explorer.blends.evidence import BlendEvidence, gather
from explorer.blends.members import Member
from explorer.blends.period import Period, PeriodWeights, times_in
from explorer.blends.program import Box, solve_lines
from explorer.blends.rows import BlendRows
from explorer.blends.scoring import Metric
from explorer.blends.weighing import BlendWeighing, best_fraction
from explorer.reading.typed_rows import TypedRows
from explorer.utils.progress import Progress

_FOLDS = 3  # They only set weights, and no score is stated from them.
# Of a random split's test rows, a few come just after the last training row.
_STEPS_BEYOND = 8  # usual gaps between rows
_MOST_BEYOND = 0.02  # of the period


def training_period(training: BlendRows, column: str | None) -> Period | None:
    """None unless the folds follow a `column` that new rows will have too."""
    if column is None or training.typed is None or column not in training.features:
        return None
    if training.features[column].dtype.kind not in "iufM":
        return None
    rows = TypedRows(training.features[[column]].iloc[training.rows])
    times = times_in(rows, column)
    first, last = np.nanmin(times), np.nanmax(times)
    reach = min(_STEPS_BEYOND / len(times), _MOST_BEYOND) * (last - first)
    return Period(column, float(last + reach))


@dataclass(frozen=True, eq=False)
class PeriodEvidence:
    period: Period
    evidence: BlendEvidence

    @classmethod
    def of(
        cls,
        period: Period,
        members: list[Member],
        training: BlendRows,
        metric: Metric,
        n_jobs: int | None,
        progress: Progress,
    ) -> Self | None:
        """None if a model fails on these folds. The weights for later rows then serve all rows."""
        folds = training.shuffled(training.rows, _FOLDS)
        predictions = out_of_fold_predictions(members, training, folds, n_jobs, progress)
        if predictions is None:
            return None
        evidence = gather(training, lambda rows: predictions[rows], training.parts(folds))
        if metric.reads_rows:
            evidence = replace(evidence, X=take_rows(training.X, evidence.rows))
        return cls(period, evidence)

    def weighed(self, box: Box, metric: Metric, fraction: float | None) -> PeriodWeights:
        """At this `fraction` of the largest μ, or else at the best."""
        evidence = self.evidence
        weighing = BlendWeighing(evidence, box, evidence.all_parts)
        fractions = np.array([fraction or best_fraction(weighing.scores(weighing.tuner(metric)))])
        lines = solve_lines(evidence.moments, evidence.all_parts, box, fractions)
        calibration = None
        if evidence.classes is not None:
            calibration = weighing.finish(weighing.cross_validated(fractions)[0])
        return PeriodWeights(self.period, lines.weights[0], lines.intercepts[0], calibration)
