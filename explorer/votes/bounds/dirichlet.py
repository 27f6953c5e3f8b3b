"""The Dirichlet bound: a PAC-Bayes bound on votes whose weights are drawn around the learned ones.

θ is a distribution over the voters and their opposites with the same vote as w, and a is its mass
on those that are right on a row. For ξ drawn from Dirichlet(κθ), that mass is Beta(κa, κ(1 − a)).
The loss of ξ is 1 where the mass is at most ½ + γ, so its mean is I_{½+γ}(κa, κ(1 − a)), which
falls as a rises. Where the vote is wrong or ties a ≤ ½, and the mean is at least I_{½+γ}(κ/2, κ/2).
The risk is therefore at most the PAC-Bayes-kl bound on the mean loss, divided by that.

θ and κ belong to the posterior and are free. γ and the prior are not, so they share δ.
The prior is a Dirichlet around P, at one of 5 concentrations, and γ is one of 4 values. The bound
is tightest at μ_max, where the weights are the prior's.
"""

from functools import cache

import numpy as np
from scipy.special import betainc, digamma, gammaln

from explorer.votes.bounds.case import Case
from explorer.votes.bounds.formulas import Terms, kl_upper, xi
from explorer.votes.bounds.posterior import box_use, is_outside

KEPT = (0.0, 0.1, 0.3, 1.0)
CONCENTRATIONS = 2 ** np.arange(2, 12.5, 0.5)
PRIOR_CONCENTRATIONS = 4.0 ** np.arange(2, 7)
GAMMAS = np.array([0.025, 0.05, 0.1, 0.2])
_PADDING = 0.01  # With no mass on some voter or opposite, the divergence would be endless.
_LEVELS = 1000  # a is rounded down to one of these, which can only raise the loss.


def dirichlet_terms(case: Case, delta: float) -> Terms:
    if case.pieces is None:
        return {"value": np.full(len(case.weights), np.nan)}
    G, KL = case.once(_posteriors)
    divisors = _losses()[1]
    log = np.log(xi(case.m) * len(PRIOR_CONCENTRATIONS) * len(GAMMAS) / delta)
    # Every posterior gives a valid bound, so rough values will do to choose one.
    rough = kl_upper(G, (KL + log) / case.m, steps=14) / divisors
    best = rough.reshape(len(rough), -1).argmin(axis=1)
    at = (np.arange(len(rough)), *np.unravel_index(best, rough.shape[1:]))
    grids = {"G": G, "KL": KL, "divisor": divisors, "kappa": CONCENTRATIONS[:, None]}
    grids |= {"kept": np.array(KEPT)[:, None, None], "gamma": GAMMAS}
    terms = {name: np.broadcast_to(grid, rough.shape)[at] for name, grid in grids.items()}
    value = kl_upper(terms["G"], (terms["KL"] + log) / case.m) / terms["divisor"]
    return terms | {"log": log, "value": np.minimum(1, value)}


def _posteriors(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """G, and the divergence from the nearest prior. The axes are μ, θ, κ and γ."""
    copies = case.pieces or 1
    used = case.prior > 1e-200
    signs = case.orientations[used]
    outputs = case.outputs[:, used] * signs
    labels = case.signs
    prior = case.prior[used]
    betas = np.outer(PRIOR_CONCENTRATIONS, _spread(prior, prior, 0, copies)[0])
    shares = []
    divergences = []
    for weights in _enlarged(case)[:, used] * signs:
        thetas, sizes = zip(*(_spread(weights, prior, kept, copies) for kept in KEPT), strict=True)
        right = (1 + labels * (outputs @ weights) / np.array(sizes)[:, None]) / 2
        levels = np.floor(_LEVELS * right).astype(int)
        shares.append([np.bincount(row, minlength=_LEVELS) / case.m for row in levels])
        alphas = np.array(thetas)[:, None] * CONCENTRATIONS[:, None]
        divergences.append(divergence(alphas, betas).min(axis=-1))
    G = np.clip(np.tensordot(shares, _losses()[0], 1), 0, 1)
    KL = np.array(divergences)[..., None]
    KL[case.weights[:, ~used].any(axis=1)] = np.inf  # The prior rules these votes out.
    return G, KL


def _enlarged(case: Case) -> np.ndarray:
    """The same votes with larger margins: up to the prior's box, or if outside it to Σ|w| = 1."""
    weights, prior = case.weights, case.prior
    sizes = np.where(
        is_outside(weights, prior), np.abs(weights).sum(axis=1), box_use(weights, prior)
    )
    return weights / sizes[:, None]


def divergence(alphas: np.ndarray, betas: np.ndarray) -> np.ndarray:
    """KL(Dir(α)‖Dir(β)) for each α along the last axis, and each row β: shape (..., len(betas))."""
    mean_logs = digamma(alphas) - digamma(alphas.sum(axis=-1, keepdims=True))
    own = np.sum(alphas * mean_logs, axis=-1) - _log_beta(alphas)
    return np.maximum(own[..., None] + _log_beta(betas) - mean_logs @ betas.T, 0)


def _log_beta(alphas: np.ndarray) -> np.ndarray:
    return gammaln(alphas).sum(axis=-1) - gammaln(alphas.sum(axis=-1))


def _spread(
    weights: np.ndarray, prior: np.ndarray, kept: float, copies: int
) -> tuple[np.ndarray, float]:
    """θ, and the factor by which its vote is smaller than that of `weights`.

    Mass added to both a voter and its opposite leaves the vote as it is. So each voter can keep the
    share `kept` of its prior, which lowers the divergence at the price of smaller margins.
    """
    own = np.maximum(weights, kept * prior) + _PADDING * prior
    masses = np.concatenate([own, own - weights])
    return np.tile(masses / masses.sum(), copies) / copies, masses.sum()


@cache
def _losses() -> tuple[np.ndarray, np.ndarray]:
    """The mean loss by level of a, κ and γ, and its value at a = ½."""
    a = (np.arange(_LEVELS) / _LEVELS)[:, None, None]
    kappa = CONCENTRATIONS[:, None]
    table = np.where(a > 0, betainc(kappa * a, kappa * (1 - a), 0.5 + GAMMAS), 1.0)
    return table, table[_LEVELS // 2]
