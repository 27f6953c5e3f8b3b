"""The P-MinCq program, and its direct solution with CVXPY.

With M = HᵀH/m, b = Hᵀy/m and signed weights w = 2Q − P:

    minimise wᵀMw   subject to   bᵀw = μ,   |w_k| ≤ P_k

With `positive`, the box is 0 ≤ w_k ≤ P_k instead.
"""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

NO_MARGIN = 1e-12  # A margin this small is the rounding error of a sum that is zero.


class Program(ABC):
    """The solutions of one program, as a function of the margin μ.

    Attributes
    ----------
    gram : ndarray of shape (n_voters, n_voters)
        M, the mean product of each pair of voters.
    voter_margins : ndarray of shape (n_voters,)
        b, each voter's own margin.
    prior : ndarray of shape (n_voters,)
        P, summing to 1.
    mu_max : float
        The largest feasible margin, Σ P_k |b_k|.
    """

    def __init__(
        self, gram: np.ndarray, voter_margins: np.ndarray, prior: np.ndarray, positive: bool = False
    ) -> None:
        self.gram = gram
        self.voter_margins = voter_margins
        self.prior = prior
        self.positive = positive
        self.mu_max = largest_margin(voter_margins, prior, positive)
        if self.mu_max == 0:
            raise ValueError(
                "No voter with a positive prior beats chance on these rows (μ_max = 0), so no "
                "vote has a positive margin. Try other voters, such as 'knn', 'rbf' or 'trees', "
                "another prior, or more rows."
            )

    @property
    def least_weights(self) -> np.ndarray:
        return np.zeros_like(self.prior) if self.positive else -self.prior

    def weights(self, mu: ArrayLike) -> np.ndarray:
        """Signed weights 2Q − P: shape (n_voters,), or (len(mu), n_voters) for several μ."""
        mus = check_margins(mu, self.mu_max)
        return self._solve(mus.ravel()).reshape(*mus.shape, len(self.prior))

    def c_bound(self, mu: ArrayLike) -> Any:
        """The empirical C-bound 1 − (bᵀw)²/wᵀMw: a float, or one value for each μ."""
        return c_bound(*self.moments(self.weights(mu)))

    def moments(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the mean square of the training margins under `weights`."""
        return weights @ self.voter_margins, np.vecdot(weights @ self.gram, weights)

    def label_scale(self, weights: np.ndarray) -> np.ndarray:
        """The factor m₁/m₂ that makes Hw a least-squares fit of the labels.

        It puts the votes of different folds, and of different classes, on one scale.
        """
        first, second = self.moments(weights)
        return (first / second)[..., None]

    def with_cvxpy(self) -> "CvxpyProgram":
        """The same program, solved afresh at each μ by CVXPY and Clarabel."""
        return CvxpyProgram(self.gram, self.voter_margins, self.prior, self.positive)

    @property
    def knots(self) -> np.ndarray:
        """The values of μ, rising, between which the weights are linear; empty if unknown."""
        return np.empty(0)

    @abstractmethod
    def _solve(self, mus: np.ndarray) -> np.ndarray: ...


class CvxpyProgram(Program):
    """Solves for v = w/μ, because an objective of order μ² is below any solver's tolerance."""

    def __init__(
        self, gram: np.ndarray, voter_margins: np.ndarray, prior: np.ndarray, positive: bool = False
    ) -> None:
        super().__init__(gram, voter_margins, prior, positive)
        self._solved: dict[float, np.ndarray] = {}

    def _solve(self, mus: np.ndarray) -> np.ndarray:
        for mu in mus:
            if mu not in self._solved:
                self._solved[mu] = self._solve_one(mu)
        return np.array([self._solved[mu] for mu in mus])

    def _solve_one(self, mu: float) -> np.ndarray:
        import cvxpy as cp  # Takes a second to import, and most fits never need it.

        v = cp.Variable(len(self.prior))
        problem = cp.Problem(
            cp.Minimize(cp.quad_form(v, self.gram, assume_PSD=True)),
            [self.voter_margins @ v == 1, v <= self.prior / mu, v >= self.least_weights / mu],
        )
        problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-10, tol_gap_rel=1e-10, tol_feas=1e-10)
        if v.value is None:
            raise ValueError(f"CVXPY found no solution at μ = {mu:.6g}: {problem.status}.")
        return np.clip(mu * v.value, self.least_weights, self.prior)


def c_bound(first: Any, second: Any) -> Any:
    """1 − m₁²/m₂, from the moments of the margin. It is 1 unless their mean is positive."""
    return np.clip(1 - np.maximum(first, 0) ** 2 / np.where(second > 0, second, np.inf), 0, 1)


def largest_margin(voter_margins: np.ndarray, prior: np.ndarray, positive: bool = False) -> float:
    """μ_max: the margin of the vote that gives each voter its whole prior."""
    sizes = voter_margins if positive else np.abs(voter_margins)
    return float(prior @ np.where(sizes > NO_MARGIN, sizes, 0))


def check_margins(mu: ArrayLike, mu_max: float) -> np.ndarray:
    """`mu` as floats in (0, mu_max], forgiving rounding at the top."""
    mus = np.asarray(mu, dtype=float)
    if not np.all(mus > 0):
        raise ValueError(f"μ must be positive and at most μ_max = {mu_max:.6g}; got {mus.min():g}.")
    if np.any(mus > mu_max * (1 + 1e-9)):
        raise ValueError(
            f"μ = {mus.max():.6g} is out of reach: with these voters and this prior the largest "
            f"margin is μ_max = {mu_max:.6g}. Choose a smaller μ."
        )
    return np.minimum(mus, mu_max)
