"""What a blend is compared with: its models, its rivals and a constant, all scored as it is."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar

from explorer.blends.calibrator import CalibrationFit, Calibrator
from explorer.blends.decision_rule import Decision
from explorer.blends.decisions import Tuner
from explorer.blends.evidence import BlendEvidence
from explorer.blends.ranges import Answers, Jackknife, are_tied
from explorer.blends.rivals import RIVALS, cross_validate, model_answers
from explorer.blends.scoring import Metric, ScoredRows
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


@dataclass(frozen=True, eq=False)
class _Rule:
    """From an entry's probabilities to classes."""

    decision: Decision
    fit: CalibrationFit | None = None
    calibrates: bool = False

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        if self.fit is not None and self.calibrates:
            probabilities = self.fit.calibration(probabilities)
        return self.decision(probabilities)


class _RuleFinder:
    """Finds an entry's rule on some `rows` of the evidence."""

    def __init__(self, evidence: BlendEvidence, metric: Metric, rows: np.ndarray) -> None:
        self._rows = rows
        self._is_tuned = metric.threshold == "auto"
        self._tuner = Tuner(metric, evidence, rows)
        n_classes = len(np.asarray(evidence.classes))
        self._calibrator = Calibrator(evidence.y[rows], evidence.counts(rows), n_classes)

    def __call__(self, unseen: np.ndarray, near: _Rule | None) -> _Rule:
        """Tuning trusts probabilities, so those that are clearly off are calibrated first.

        The entry's rule for other rows, if one is `near`, only saves time.
        """
        own = unseen.T.take(self._rows, axis=1).T
        if not self._is_tuned:
            return _Rule(self._tuner.decision(own))
        fit = self._calibrator.fit(own, None if near is None else near.fit)
        calibrated = fit.calibration(own)
        gain = self._calibrator.log_likelihood(calibrated) - self._calibrator.log_likelihood(own)
        calibrates = gain > 2 * own.shape[1]
        return _Rule(self._tuner.decision(calibrated if calibrates else own), fit, calibrates)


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
        rows = self._rows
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
        metric = self._metric
        unseen = np.asfortranarray(unseen)  # Scores and decisions read one class at a time.
        predicted = None
        rule = None
        test = np.nan
        if metric.threshold is not None:
            predicted = np.empty(len(unseen), int)
            for held, find_rule in self._finders:
                rule = find_rule(unseen, rule)
                predicted[held] = rule(unseen.T.take(held, axis=1).T)
        if self._new is not None and new is not None:
            decided = None if rule is None else self._whole_finder(unseen, rule)(new)
            test = metric.score(self._new.rows, new, decided)
        kept = self._rows.kept
        score = metric.score(
            self._rows, unseen[kept], None if predicted is None else predicted[kept]
        )
        return LeaderboardRow(name, kind, score, test, Answers(unseen, predicted))

    @cached_property
    def _rows(self) -> ScoredRows:
        return self._metric.rows_of(self._evidence)

    @cached_property
    def _finders(self) -> list[tuple[np.ndarray, _RuleFinder]]:
        """Each part's rows, and what finds a rule on all the other rows."""
        evidence = self._evidence
        parts = [evidence.parts == part for part in np.unique(evidence.parts)]
        return [
            (np.flatnonzero(held), _RuleFinder(evidence, self._metric, np.flatnonzero(~held)))
            for held in parts
        ]

    @cached_property
    def _whole_finder(self) -> _RuleFinder:
        return _RuleFinder(self._evidence, self._metric, np.arange(len(self._evidence.y)))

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
