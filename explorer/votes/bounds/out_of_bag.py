"""Bounds for bagged trees, from the rows that each tree, and each pair, left out of its sample.

They are about the whole classifier. Whenever it errs, the trees that are wrong hold at least a
share t of some distribution ρ. A plain forest has an even ρ and t = ½.

Tree k is judged on n_k rows. Where Masegosa et al. (2020) use the least of these counts, the
PAC-Bayes-kl theorem is applied here to ρ_k/n_k under the prior P_k/n_k, both normalised. The counts
depend on the seed alone, and by convexity the result bounds the loss under ρ, with their harmonic
mean as the number of rows. The same goes for pairs. A pair with no row in common counts as wrong on
one row.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import xlogy

from explorer.votes.bounds.case import VoteCase
from explorer.votes.bounds.formulas import Terms, kl_lower, kl_upper, xi


@dataclass(frozen=True, eq=False)
class Loss:
    """The out-of-bag loss of a tree or a pair drawn from ρ, at each μ."""

    mean: np.ndarray
    rows: np.ndarray
    divergence: np.ndarray
    most_rows: int

    def terms(self, delta: float) -> Terms:
        return {"KL": self.divergence, "log": np.log(xi(self.most_rows) / delta), "rows": self.rows}

    def budget(self, delta: float) -> Any:
        return (self.divergence + self.terms(delta)["log"]) / self.rows


def first_order(case: VoteCase, delta: float) -> Terms:
    """Markov's inequality on the share of wrong trees."""
    single, _, t = case.once(_losses)
    value = np.minimum(1, kl_upper(single.mean, single.budget(delta)) / t)
    return single.terms(delta) | {"r": single.mean, "t": t, "value": value}


def tandem(case: VoteCase, delta: float) -> Terms:
    """Markov's inequality on its square."""
    _, pair, t = case.once(_losses)
    value = np.minimum(1, kl_upper(pair.mean, pair.budget(delta)) / t**2)
    return pair.terms(delta) | {"e": pair.mean, "t": t, "value": value}


def chebyshev_cantelli(case: VoteCase, delta: float) -> Terms:
    """The same on the square of its distance from an offset c < t (Wu et al., 2021).

    The best c is (tr − e)/(t − r), with r bounded from below if c > 0, and else from above.
    """
    single, pair, t = case.once(_losses)
    e = kl_upper(pair.mean, pair.budget(delta / 2))
    budget = single.budget(delta / 2)
    lower, upper = kl_lower(single.mean, budget), kl_upper(single.mean, budget)
    r = np.where(t * lower > e, lower, upper)
    c = (t * r - e) / np.maximum(t - r, 1e-12)
    c = np.where(t * lower > e, np.clip(c, 0, 0.99 * t), np.clip(c, -100, 0))
    value = np.clip((e - 2 * c * r + c**2) / (t - c) ** 2, 0, 1)
    return {"e_upper": e, "r_limit": r, "c": c, "t": t, "value": value}


def left_out(case: VoteCase) -> np.ndarray:
    """Which weighing rows count for each tree, since it never saw them: rows x trees."""
    rows = case.vote.training_rows_
    unseen = case.vote._voters.unseen
    if not case.only_fresh:
        return unseen[rows].astype(float)
    no_twin_seen = pd.DataFrame(unseen).groupby(case.vote._record.twins).transform("all")
    return no_twin_seen.to_numpy(float)[rows] * np.asarray(case.counted)[:, None]


def _losses(case: VoteCase) -> tuple[Loss, Loss, np.ndarray]:
    """The loss of one tree, that of a pair, which errs where both do, and t."""
    unseen = left_out(case)
    problems = case.vote.problems_
    wrong = unseen * np.any([p.outputs * p.signs[:, None] < 0 for p in problems], axis=0)
    shared = unseen.T @ unseen
    counts = np.maximum(shared, 1)
    errors = np.where(shared > 0, wrong.T @ wrong / counts, 1.0)  # With no rows, assume the worst.
    rho, t = _blame(case)
    prior = np.mean([path.prior for path in case.paths], axis=0)

    def loss(mean: np.ndarray, tilted: np.ndarray, prior_total: float, trees: int) -> Loss:
        total = tilted.sum(axis=1)
        # Weight on a tree with no prior makes the divergence endless.
        ratios = np.divide(rho, prior, out=np.full_like(rho, np.inf), where=prior > 0)
        kl = trees * xlogy(tilted, ratios).sum(axis=1) / total + np.log(prior_total / total)
        return Loss(np.clip(mean, 0, 1), 1 / total, np.maximum(kl, 0), int(counts.max()))

    own = 1 / counts.diagonal()
    inverse = 1 / counts
    single = loss(rho @ errors.diagonal(), rho * own, prior @ own, 1)
    pair = loss(np.sum(rho @ errors * rho, 1), rho @ inverse * rho, prior @ inverse @ prior, 2)
    return single, pair, t


def _blame(case: VoteCase) -> tuple[np.ndarray, np.ndarray]:
    """ρ and t at each μ.

    Class c scores 2·(its weight on the trees that say c) − S_c, where S_c is its total weight. If c
    catches up with the true class y, the wrong trees hold half of S_y + S_c in the positive parts
    of these two classes' weights. Two classes have one set of weights between them.
    """
    weights = [path.weights(case.mus) for path in case.paths]
    scaled = [w * path.label_scale(w) for path, w in zip(case.paths, weights, strict=True)]
    stack = np.array(scaled if len(scaled) > 1 else scaled * 2)
    positive = np.maximum(stack, 0)
    totals = stack.sum(axis=-1, keepdims=True)
    most = np.zeros_like(stack[0])
    is_bounded = np.ones(len(case.mus), dtype=bool)
    for y in range(len(stack) - 1):
        together = totals[y] + totals[y + 1 :]
        is_bounded &= np.all(together > 0, axis=(0, 2))
        parts = (positive[y] + positive[y + 1 :]) / np.where(together > 0, together, 1)
        most = np.maximum(most, parts.max(axis=0))
    most[~is_bounded] = case.paths[0].prior * 1e9  # No share of wrong trees is then too small.
    sizes = most.sum(axis=1)
    return most / sizes[:, None], 1 / (2 * sizes)
