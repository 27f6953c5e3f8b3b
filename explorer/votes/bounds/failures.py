"""How often each bound fails, over many samples.

A table stands for the whole population. Samples are drawn from it with replacement, so a vote's
true risk is exactly its error on all of the table.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_consistent_length, column_or_1d

from explorer.base.indexing import as_table, take_rows
from explorer.base.tables import unchecked_rows
from explorer.datasets.folding import IndependentRows
from explorer.utils.checks import check_count
from explorer.utils.progress import Progress, stage
from explorer.votes.bounds.formulas import check_delta
from explorer.votes.bounds.guarantees import risk_bounds
from explorer.votes.bounds.own import OwnBounds, named_bounds
from explorer.votes.bounds.results import Bound
from explorer.votes.majority import MajorityVote

_ALWAYS_FEASIBLE = 1e-12


class SampledVote(NamedTuple):
    """The vote of one sample: its bounds, its true risk, and that of its first binary problem."""

    bounds: dict[str, Bound]
    whole_risk: float
    binary_risk: float


@dataclass(frozen=True)
class BoundOnSamples:
    """One bound on the samples where it is defined. `holds` is None if they disagree on it."""

    label: str
    holds: bool | None
    whole: bool
    values: np.ndarray
    risks: np.ndarray

    @property
    def failures(self) -> int:
        return int(np.sum(self.values < self.risks))


def bound_failures(
    vote: MajorityVote,
    X: ArrayLike,
    y: ArrayLike,
    delta: float = 0.05,
    *,
    own: OwnBounds = None,
    n_samples: int = 50,
    n_rows: int = 100,
    random_state: int = 0,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Count how often each bound is below the true risk, as the page's "Many samples" does.

    X and y stand for the whole population. A copy of `vote` is fitted on each of `n_samples` draws
    of `n_rows` rows, and its true risk is its error on all of X. A valid bound fails on at most the
    share `delta` of the samples, up to chance. `own` adds your bounds, as in `risk_bounds`.

    Returns
    -------
    DataFrame
        A row for each bound, with `holds`, `samples`, `failures`, `mean_bound` and `mean_risk`.
        A sample that gives no vote, such as one with a single class, is not counted.

    Examples
    --------
    >>> from explorer import PMinCqClassifier, load_dataset
    >>> data = load_dataset("moons")
    >>> vote = PMinCqClassifier("stumps", certified=True, cv=None)
    >>> table = bound_failures(vote, data.X, data.y, own={"zero": lambda *_: 0}, n_samples=5)
    >>> table.loc[["tandem", "zero"], "failures"].tolist()
    [0, 5]
    """
    if not isinstance(vote, MajorityVote):
        raise TypeError(
            f"bound_failures takes a vote; got a {type(vote).__name__}. Pass a pipeline's earlier "
            "steps as the vote's preprocessor."
        )
    if vote.__sklearn_is_fitted__() and vote._has_given_weights:
        raise ValueError(
            "Weights from with_weights belong to one fit, and each sample needs its own. Pass the "
            "function that made them as solver."
        )
    shape = check_count("n_samples", n_samples), check_count("n_rows", n_rows, 2)
    draws = np.random.default_rng(random_state).integers(len(column_or_1d(y)), size=shape)
    trials, _ = run_trials(vote, X, y, draws, delta, own, stage(progress, 0, 1))
    records = by_bound(trials)
    rows = [
        (one.holds, len(one.values), one.failures, one.values.mean(), one.risks.mean())
        for one in records.values()
    ]
    columns = ["holds", "samples", "failures", "mean_bound", "mean_risk"]
    return pd.DataFrame(rows, pd.Index(list(records), name="bound"), columns)


def run_trials(
    vote: MajorityVote,
    X: ArrayLike,
    y: ArrayLike,
    draws: np.ndarray,
    delta: float,
    own: OwnBounds,
    progress: Progress,
) -> tuple[list[SampledVote], list[ValueError]]:
    """A trial for each row of `draws` that gives a vote, and the errors of those that give none."""
    check_delta(delta)
    check_consistent_length(X, y)
    table = as_table(X)
    labels = column_or_1d(y)
    functions = named_bounds(own)
    template = clone(vote)
    # Draws with replacement repeat rows, but they are independent.
    if vote.cv is None or isinstance(vote.cv, Integral):
        template.set_params(cv=IndependentRows(int(vote.cv or 0)))
    is_tuned = isinstance(vote.mu, str)
    if not is_tuned:
        template.set_params(mu=_ALWAYS_FEASIBLE)
    trials = []
    refusals = []
    for at, rows in enumerate(draws):
        text = f"Sample {at + 1} of {len(draws)}"
        report = stage(progress, at / len(draws), (at + 1) / len(draws), text)
        try:
            fitted = clone(template).fit(take_rows(table, rows), labels[rows], progress=report)
        except ValueError as error:  # A sample may have one class, or no voter that beats chance.
            refusals.append(error)
            continue
        if not is_tuned and fitted._has_mu:
            fitted = fitted.with_mu(min(float(vote.mu), fitted.mu_max_))
        with unchecked_rows():  # The sample was drawn from these rows, so none is out of place.
            scores = fitted.decision_function(table)[None]
        whole, binary = count_errors(fitted, scores, labels, 0)[:, 0] / len(labels)
        trials.append(SampledVote(risk_bounds(fitted, delta, own=functions), whole, binary))
    if not trials:
        raise refusals[0]
    return trials, refusals


def by_bound(trials: Iterable[SampledVote]) -> dict[str, BoundOnSamples]:
    found: dict[str, list[tuple[Bound, float]]] = defaultdict(list)
    for trial in trials:
        for key, bound in trial.bounds.items():
            if not np.isnan(bound.value):
                found[key].append((bound, trial.whole_risk if bound.whole else trial.binary_risk))
    return {key: _on_samples(pairs) for key, pairs in found.items()}


def vote_error(vote: MajorityVote, X: ArrayLike, y: ArrayLike, problem: int | None = None) -> float:
    """The share of rows that a fitted vote gets wrong, as its bounds count them: a tie is an error.

    With `problem`, a position in `problems_`, it is the error of that class against the rest.

    Examples
    --------
    >>> from explorer import PMinCqClassifier
    >>> vote = PMinCqClassifier("stumps", mu=0.1, cv=None).fit([[0], [1], [8], [9]], list("aabb"))
    >>> vote_error(vote, [[0], [9]], ["a", "a"])
    0.5
    """
    check_consistent_length(X, y)
    labels = column_or_1d(y)
    scores = vote.decision_function(X)[None]
    if problem is not None and problem not in range(len(vote.problems_)):
        raise ValueError(f"problem must be from 0 to {len(vote.problems_) - 1}; got {problem!r}.")
    whole, binary = count_errors(vote, scores, labels, problem or 0)[:, 0] / len(labels)
    return float(whole if problem is None else binary)


def count_errors(vote: Any, scores: np.ndarray, y: np.ndarray, problem: int) -> np.ndarray:
    """From `decision_path`: the errors of the whole vote, and of one problem. Shape (2, n_mus).

    A tie is an error.
    """
    is_positive = y == vote.problems_[problem].positive_class
    if scores.ndim == 2:
        wrong = (np.where(is_positive, scores, -scores) <= 0) | ~np.isin(y, vote.classes_)
        return np.array([wrong.sum(axis=1)] * 2)
    is_own = y[:, None] == vote.classes_
    own, rival = (scores.max(axis=-1, where=mask, initial=-np.inf) for mask in (is_own, ~is_own))
    margins = np.where(is_positive, 1, -1) * scores[..., problem]
    return np.array([np.sum(own <= rival, axis=1), np.sum(margins <= 0, axis=1)])


def _on_samples(pairs: list[tuple[Bound, float]]) -> BoundOnSamples:
    bounds, risks = zip(*pairs, strict=True)
    verdicts = {bound.holds for bound in bounds}
    return BoundOnSamples(
        label=bounds[0].label,
        holds=verdicts.pop() if len(verdicts) == 1 else None,
        whole=all(bound.whole for bound in bounds),
        values=np.array([bound.value for bound in bounds]),
        risks=np.array(risks),
    )
