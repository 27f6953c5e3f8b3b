"""What a blend is compared with: its models, its rivals and a constant, all scored as it is."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from explorer.blends.calibration import calibrate
from explorer.blends.decisions import Tuner
from explorer.blends.evidence import BlendEvidence
from explorer.blends.program import FRACTIONS
from explorer.blends.ranges import Answers, Jackknife, are_tied
from explorer.blends.rivals import RIVALS, cross_validate, model_answers
from explorer.blends.scoring import Metric, ScoredRows
from explorer.blends.weighing import BlendWeighing
from explorer.utils.progress import Progress, silent, stage

BLEND = "Blend"
CONSTANT = "Constant"
_QUANTILES = np.linspace(0, 1, 11)


@dataclass(frozen=True, eq=False)
class NewRows:
    """Rows that nothing has learned from, and the models' `outputs` for them."""

    rows: ScoredRows
    outputs: np.ndarray


@dataclass(frozen=True, eq=False)
class LeaderboardRow:
    """A row of the leaderboard. `test` is its score on new rows, or NaN without any.

    `unseen` are the out-of-fold answers behind `score`.
    """

    name: str
    kind: str
    score: float
    test: float
    unseen: Answers


class Contest:
    """Each entry gets what the blend gets: a decision that is tuned without the rows it decides."""

    def __init__(self, evidence: BlendEvidence, metric: Metric, new: NewRows | None = None) -> None:
        self._evidence = evidence
        self._metric = metric
        self._new = new

    def model(self, position: int, name: str) -> LeaderboardRow:
        evidence = self._evidence
        unseen = model_answers(evidence, evidence.predictions[:, position])
        new = None if self._new is None else model_answers(evidence, self._new.outputs[:, position])
        return self._entry(name, "model", unseen, new)

    def rival(self, name: str, progress: Progress = silent) -> LeaderboardRow:
        evidence = self._evidence
        rival = RIVALS[name]
        floored = self._metric.floored
        unseen = floored(cross_validate(rival, evidence, progress))
        new = None
        if self._new is not None:
            new = floored(rival(evidence, np.arange(len(evidence.y)))(self._new.outputs))
        return self._entry(name, "rival", unseen, new)

    def constant(self) -> LeaderboardRow:
        """The one answer that scores best on all the rows: a number, a class, or the shares."""
        metric = self._metric
        rows = self._metric.rows_of(self._evidence)
        n_rows = len(self._evidence.y)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A correlation, for one, is undefined for a constant.
            if metric.classes is None:
                number = self._best_number(rows)
                score_of = partial(self._score_of_number, number=number)
                unseen = Answers(metric.floored(np.full(n_rows, number)))
            else:
                code = self._best_class(rows)
                score_of = partial(self._score_of_class, code=code)
                unseen = Answers(np.tile(self._shares, (n_rows, 1)), np.full(n_rows, code))
            test = np.nan if self._new is None else score_of(self._new.rows)
            return LeaderboardRow(CONSTANT, "constant", score_of(rows), test, unseen)

    def _entry(
        self, name: str, kind: str, unseen: np.ndarray, new: np.ndarray | None
    ) -> LeaderboardRow:
        evidence, metric = self._evidence, self._metric
        predicted = None
        test = np.nan
        if metric.threshold is not None:
            predicted = np.empty(len(unseen), int)
            for held, tuner in self._tuners:
                predicted[held] = self._decider(tuner, unseen, ~held)(unseen[held])
        if self._new is not None and new is not None:
            decided = None
            if metric.threshold is not None:
                decided = self._decider(self._whole_tuner, unseen, slice(None))(new)
            test = metric.score(self._new.rows, new, decided)
        score = metric(unseen, evidence, predicted=predicted)
        return LeaderboardRow(name, kind, score, test, Answers(unseen, predicted))

    def _decider(
        self, tuner: Tuner, unseen: np.ndarray, inside: np.ndarray | slice
    ) -> Callable[[np.ndarray], np.ndarray]:
        """Tuning trusts probabilities, so those that are clearly off are calibrated first."""
        own = unseen[inside]
        y = self._evidence.y[inside]
        counts = self._evidence.counts(inside)
        if self._metric.threshold != "auto":
            return tuner.decision(own)
        calibration = calibrate(own, y, counts)
        calibrated = calibration(own)
        before, after = (np.log(p[np.arange(len(y)), y].clip(1e-15)) for p in (own, calibrated))
        if counts @ (after - before) <= 2 * own.shape[1]:
            return tuner.decision(own)
        decision = tuner.decision(calibrated)
        return lambda probabilities: decision(calibration(probabilities))

    @cached_property
    def _tuners(self) -> list[tuple[np.ndarray, Tuner]]:
        """Each part's rows, and a tuner for all the other rows."""
        parts = [self._evidence.parts == part for part in np.unique(self._evidence.parts)]
        return [(held, Tuner(self._metric, self._evidence, ~held)) for held in parts]

    @cached_property
    def _whole_tuner(self) -> Tuner:
        return Tuner(self._metric, self._evidence)

    @cached_property
    def _shares(self) -> np.ndarray:
        evidence = self._evidence
        totals = np.bincount(evidence.y, evidence.counts(), len(np.asarray(evidence.classes)))
        return totals / totals.sum()

    def _best_class(self, rows: ScoredRows) -> int:
        scores = [self._score_of_class(rows, code) for code in range(len(self._shares))]
        return int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))

    def _score_of_class(self, rows: ScoredRows, code: int) -> float:
        shares = np.tile(self._shares, (len(rows.y), 1))
        return self._metric.score(rows, shares, np.full(len(rows.y), code))

    def _best_number(self, rows: ScoredRows) -> float:
        def loss(number: float) -> float:
            return float(np.nan_to_num(-self._score_of_number(rows, number), nan=np.inf))

        mean = np.average(rows.y, weights=rows.weights)
        tried = np.unique([mean, *np.quantile(rows.y, _QUANTILES)])
        at = int(np.argmin([loss(number) for number in tried]))
        low, high = tried[max(at - 1, 0)], tried[min(at + 1, len(tried) - 1)]
        precision = {"xatol": 1e-4 * (high - low)}
        closer = minimize_scalar(loss, bounds=(low, high), method="bounded", options=precision).x
        return min(tried[at], closer, key=loss)

    def _score_of_number(self, rows: ScoredRows, number: float) -> float:
        return self._metric.or_nan(rows, self._metric.floored(np.full(len(rows.y), number)))


def all_entries(contest: Contest, names: Sequence[str], progress: Progress) -> list[LeaderboardRow]:
    """The rivals, the models with these `names`, and the constant."""
    found = []
    for index, name in enumerate(RIVALS):
        step = stage(progress, index / (len(RIVALS) + 1), (index + 1) / (len(RIVALS) + 1), name)
        found.append(contest.rival(name, step))
    for position, name in enumerate(names):
        progress((len(RIVALS) + position / len(names)) / (len(RIVALS) + 1), f"Scoring {name}")
        found.append(contest.model(position, name))
    return [*found, contest.constant()]


def ranged_table(
    entries: Sequence[LeaderboardRow], jackknife: Jackknife, progress: Progress
) -> pd.DataFrame:
    """The entries with their ranges and ties, in the order given. The blend comes first."""
    replicates = []
    for position, entry in enumerate(entries):
        progress(position / len(entries), "Finding the ranges")
        replicates.append(jackknife.replicates(entry.unseen))
    scores = np.array([entry.score for entry in entries])
    best = int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))

    def ties_with(other: int) -> list[bool]:
        return [
            bool(np.isfinite(score)) and are_tied(score - scores[other], own, replicates[other])
            for score, own in zip(scores, replicates, strict=True)
        ]

    ranges = [
        jackknife.range(entry.score, entry.unseen, own)
        for entry, own in zip(entries, replicates, strict=True)
    ]
    columns = {
        "kind": [entry.kind for entry in entries],
        "score": scores,
        "low": [low for low, _ in ranges],
        "high": [high for _, high in ranges],
        "tied_with_best": ties_with(best),
        "tied_with_blend": ties_with(0),
        "test": [entry.test for entry in entries],
    }
    return pd.DataFrame(columns, pd.Index([entry.name for entry in entries], name="name"))


def losses_if_dropped(
    weighing: BlendWeighing,
    metric: Metric,
    fraction: float,
    names: Sequence[str],
    progress: Progress,
) -> list[float]:
    """The blend's loss without each model, at μ or a few smaller values.

    A smaller μ widens the box, so that the other models can take the dropped one's place.
    """
    fractions = np.append(FRACTIONS[fraction * (1 - 1e-9) > FRACTIONS][::-4][::-1], fraction)
    tuner = weighing.tuner(metric)
    losses = []
    whole = weighing.scores(tuner, fractions).max()
    for k, name in enumerate(names):
        progress(k / len(names), f"Dropping {name}")
        rest = BlendWeighing(weighing.evidence, weighing.box.without(k), weighing.parts)
        loss = whole - rest.scores(tuner, fractions).max()
        losses.append(0.0 if abs(loss) <= 1e-9 * abs(whole) else loss)  # rounding
    return losses
