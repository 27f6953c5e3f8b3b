"""Time the whole margin path beside general solvers on the feasible values of the paper's grid.

Run with ``python -m tests.benchmarks.margin_path [most voters]``. DAQP would take minutes on 2,000
voters, so it stops at 1,000. Every solver starts from the same M, b and harmonic prior of
k = 1 … m − 1 voters, and ends with the weights at each μ. The others solve for w/μ, which they need
for accuracy. CVXPY compiles its problem once. "DAQP" solves each μ afresh; "DAQP warm" keeps its
factor and its active set from one μ to the next. "Gap" is how far a solver's C-bound is above the
path's, at worst.
"""

import sys
import time
import tracemalloc

import cvxpy as cp
import daqp
import numpy as np
from scipy.stats import gmean
from sklearn.datasets import make_classification
from sklearn.preprocessing import scale

from explorer.datasets import load_dataset
from explorer.solver.path import solve
from explorer.votes import PMinCqClassifier
from explorer.votes.tuning import PAPER_GRID

CASES = [
    ("sonar", 100),
    ("ionosphere", 200),
    ("wdbc", 300),
    ("german", 500),
    ("letterOQ", 1000),
    ("generated", 2000),
]
DAQP_SETTINGS = {"primal_tol": 1e-9, "iter_limit": 100_000}


def program(name, n_voters):
    if name == "generated":
        X, y = make_classification(n_voters + 1, 20, n_informative=8, flip_y=0.1, random_state=0)
    else:
        data = load_dataset(name)
        rows = np.random.default_rng(0).permutation(len(data.y))[: n_voters + 1]
        X, y = data.X.to_numpy(dtype=float)[rows], data.y.to_numpy()[rows]
    vote = PMinCqClassifier(prior="harmonic", mu=1e-4, n_voters="all", cv=None).fit(scale(X), y)
    return vote.problems_[0].path


def with_path(M, b, prior, mus):
    return solve(M, b, prior).weights(mus)


def with_cvxpy(M, b, prior, mus):
    v, limit = cp.Variable(len(b)), cp.Parameter(len(b))
    objective = cp.Minimize(cp.quad_form(v, M, assume_PSD=True))
    problem = cp.Problem(objective, [b @ v == 1, v <= limit, v >= -limit])
    weights = []
    for mu in mus:
        limit.value = prior / mu
        problem.solve(solver=cp.CLARABEL)
        weights.append(mu * v.value)
    return np.array(weights)


def with_daqp(M, b, prior, mus, warm=False):
    n, model, weights = len(b), None, []
    definite = M + 1e-9 * np.eye(n)
    sense = np.array([0] * n + [5], dtype=np.intc)  # 5 marks the equality.
    for mu in mus:
        upper, lower = np.append(prior / mu, 1), np.append(-prior / mu, 1)
        if model is None or not warm:
            model = daqp.Model()
            model.settings = DAQP_SETTINGS
            model.setup(definite, np.zeros(n), b[None].copy(), upper, lower, sense.copy())
        else:
            model.update(bupper=upper, blower=lower)
        weights.append(mu * model.solve()[0])
    return np.array(weights)


RIVALS = {
    "CVXPY": with_cvxpy,
    "DAQP": with_daqp,
    "DAQP warm": lambda *arguments: with_daqp(*arguments, warm=True),
}


def timed(solver, *arguments):
    """The result and the least CPU time of as many runs as fit in 0.3 s."""
    times = []
    while sum(times) < 0.3:
        start = time.process_time()
        weights = solver(*arguments)
        times.append(time.process_time() - start)
    return weights, min(times)


def main(most_voters=2000):
    print(f"{'data':11}{'voters':>7}{'knots':>7}{'path ms':>9}{'peak MB':>9}", end="")
    print("".join(f"{name + ' ×':>13}{'gap':>8}" for name in RIVALS))
    ratios = {}
    for name, n_voters in (case for case in CASES if case[1] <= most_voters):
        path = program(name, n_voters)
        mus = PAPER_GRID[path.mu_max >= PAPER_GRID]
        arguments = path.gram, path.voter_margins, path.prior, mus
        _, seconds = timed(with_path, *arguments)
        tracemalloc.start()
        with_path(*arguments)
        peak = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
        line = f"{name:11}{n_voters:7}{len(path.knots):7}{1e3 * seconds:9.1f}{peak:9.1f}"
        ratios[n_voters] = []
        for solver in list(RIVALS.values())[: 1 if n_voters > 1000 else None]:
            weights, slower = timed(solver, *arguments)
            first, second = path.moments(np.clip(weights, -path.prior, path.prior))
            gap = np.max(1 - first**2 / second - path.c_bound(mus))
            ratios[n_voters].append(slower / seconds)
            line += f"{slower / seconds:13.1f}{gap:8.0e}"
        print(line, flush=True)
    for limit in sorted({min(500, most_voters), min(1000, most_voters)}):
        means = gmean([row for n, row in ratios.items() if n <= limit])
        summary = ", ".join(f"{m:.1f} × {name}" for m, name in zip(means, RIVALS, strict=True))
        print(f"Geometric mean, up to {limit} voters: {summary}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
