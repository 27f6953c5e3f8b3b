"""Each risk bound of a fitted vote, with a verdict on whether its conditions hold."""

import json
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from explorer.base.foreign.nesting import deciding_chain, unwrap
from explorer.solver.program import check_margins
from explorer.utils.keeping import NotKept
from explorer.votes.bounds import formulas as bounds
from explorer.votes.bounds.case import VoteCase
from explorer.votes.bounds.catalogue import BOUNDS
from explorer.votes.bounds.fingerprint import EDITED, is_edited
from explorer.votes.bounds.holdout import Certificate
from explorer.votes.bounds.own import OwnBound, OwnBounds, named_bounds
from explorer.votes.bounds.provenance import PROVEN, Verdict, weakest
from explorer.votes.bounds.results import TIGHTEST, Bound, case_bounds, larger_bounds, shaped
from explorer.votes.majority import MajorityVote

_SAVED_DELTAS = (0.01, 0.05, 0.1)


def risk_bounds(
    vote: Any,
    delta: float = 0.05,
    *,
    mu: ArrayLike | None = None,
    problem: int = 0,
    own: OwnBounds = None,
) -> dict[str, Bound]:
    """Bound the risk of a fitted vote or blend, with confidence 1 − `delta`.

    "tightest" is the one to quote: the least of the bounds whose conditions hold, with δ shared
    among them, for the whole classifier. It is 1, and does not hold, if there is none.

    A vote also has "theorem_1" (the training C-bound), "first_order", "tandem", "c_bound_apart",
    "theorem_2", "best" (the least of those four, at δ/4 each) and "theorem_3". `certified=True`
    adds "dirichlet". With over two classes these are about the class `problem` against the rest.
    `certified="holdout"` adds "holdout", and `certified="out_of_bag"` adds "oob_first_order",
    "oob_tandem" and "oob_chebyshev_cantelli".

    Each bound holds for every μ at once, so μ may be chosen by looking at it. `mu` defaults to the
    vote's own. Pass the whole `Pipeline` or search if the vote is in one, since it saw every row.

    `own` adds bounds of yours: a function of a `WeighedVote` and δ, or a list or dict of them. They
    cannot be checked, so they never join "tightest".

    Returns
    -------
    dict of Bound
        Each has `value`, `holds`, `reason`, `terms`, `label` and `whole`. `holds` is:

        - True if every parameter, at any depth, is known to learn from nothing but its own `fit`.
          That covers the built-in voters, the estimators of scikit-learn, XGBoost, LightGBM and
          this package, the ufuncs of NumPy and SciPy, and scikit-learn's scores.
        - None if that cannot be checked: a `FrozenEstimator`, "precomputed" or "prefit", a fitted
          estimator with `warm_start`, your own classes and functions, a table of numbers or a
          vocabulary as a parameter, your own folds, or a class that only held-out rows have. Your
          own `solver` puts only the hold-out bound in doubt.
        - False with class or sample weights, with rows that depend on each other through groups or
          time, with earlier pipeline steps or a search around the vote, with `weights_` that were
          edited, or where the bound's own conditions fail.

    Notes
    -----
    "tightest" gives δ/J to each of the J bounds that hold, or else to those that cannot be checked,
    so it can exceed the least of them at δ. With "holdout" or "out_of_bag", only that mode's own
    bounds compete. A bound for one class against the rest is summed over the C classes, at δ/JC.

    Once 60% of the rows have a copy, only `certified="holdout"` gives a guarantee. With fewer
    copies, the other modes still draw rows one by one, so their `cv_error_` can be a little low.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer import PMinCqClassifier
    >>> vote = PMinCqClassifier(certified="holdout").fit(*load_iris(return_X_y=True))
    >>> bound = risk_bounds(vote)["tightest"]
    >>> bound.holds, bool(bound.value < 0.2)
    (True, True)
    >>> bound.reason
    'Everything was fitted on 75 rows, and 75 others only count errors.'
    """
    bounds.check_delta(delta)
    vote, outside = _unwrap(vote)
    check_is_fitted(vote)
    functions = named_bounds(own)
    if not isinstance(vote, MajorityVote):
        if functions:
            raise ValueError("Bounds of your own are for votes. A blend only counts its errors.")
        found = _certificate_bounds(vote, delta, mu, outside)
    elif vote._lacks("_weighing"):
        if functions:
            raise NotKept("Bounds of your own need the training rows")
        found = _saved_bounds(vote, delta, mu, problem, outside)
    else:
        found = _fitted_bounds(vote, delta, mu, problem, outside, functions)
    if is_edited(vote):
        return {key: _withdrawn(bound) for key, bound in found.items()}
    return found


def bounds_to_save(vote: MajorityVote) -> str:
    """Its bounds at the usual values of δ, as JSON, for a file that lacks the rows behind them."""
    found = [
        {key: astuple(bound) for key, bound in risk_bounds(vote, delta).items()}
        for delta in _SAVED_DELTAS
    ]
    return json.dumps(dict(zip(_SAVED_DELTAS, found, strict=True)), default=np.generic.item)


def _saved_bounds(
    vote: MajorityVote, delta: float, mu: Any, problem: int, outside: Verdict
) -> dict[str, Bound]:
    saved = json.loads(vote._saved_bounds)
    if mu is not None or problem != 0:
        raise NotKept("Bounds at another μ, or for another class, need the training rows")
    if (key := str(round(float(delta), 12))) not in saved:
        raise NotKept(f"Bounds at a delta other than {', '.join(saved)} need the training rows")
    found = {name: Bound(np.float64(value), *rest) for name, (value, *rest) in saved[key].items()}
    found["tightest"].terms["rivals"] = tuple(found["tightest"].terms["rivals"])
    if outside[0] is not False:
        return found
    found["tightest"] = Bound(1.0, *outside, {"delta": delta, "rivals": ()}, TIGHTEST)
    return {name: replace(bound, holds=False, reason=outside[1]) for name, bound in found.items()}


def _fitted_bounds(
    vote: MajorityVote,
    delta: float,
    mu: ArrayLike | None,
    problem: int,
    outside: Verdict,
    own: dict[str, OwnBound],
) -> dict[str, Bound]:
    if not 0 <= problem < len(vote.problems_):
        raise ValueError(f"problem must be 0 to {len(vote.problems_) - 1}; got {problem}.")
    mus = check_margins(vote.mu_ if mu is None else mu, vote.problems_[problem].path.mu_max)
    audited = weakest(outside, vote._record.audited)
    is_reachable = bool(mus.max() <= vote.mu_max_ * (1 + 1e-9))
    found = case_bounds(VoteCase(vote, mus.ravel(), problem), delta, audited, own, is_reachable)
    if vote._record.twins is not None and audited[0] is not False:
        fresh = VoteCase(vote, mus.ravel(), problem, only_fresh=True)
        if fresh.mode == "holdout":
            n_fresh = len(vote.held_out_rows_[fresh.counted_held_out])
        else:
            n_fresh = fresh.m
        of_fresh = case_bounds(fresh, delta, audited, own, is_reachable) if n_fresh else None
        found = larger_bounds(found, of_fresh, n_fresh)
    return {key: shaped(bound, mus.shape) for key, bound in found.items()}


def _withdrawn(bound: Bound) -> Bound:
    """Its value was about other weights, so not even that is left."""
    terms = {"rivals": ()} if bound.label == TIGHTEST else {}
    value = np.ones_like(bound.value, dtype=float)[()]
    return replace(bound, value=value, holds=False, reason=EDITED, terms=terms)


def _unwrap(model: Any) -> tuple[Any, Verdict]:
    """The model inside pipelines and searches, and what these do to its bounds."""
    steps, inner = unwrap(model)
    if any(hasattr(part, "best_estimator_") for part in deciding_chain(model)):
        return inner, (False, "The search chose the settings by looking at every row.")
    if steps:
        return inner, (
            False,
            "The pipeline's earlier steps were fitted on the weighing rows. Pass them as the "
            "vote's preprocessor instead.",
        )
    return inner, PROVEN


def _certificate_bounds(model: Any, delta: float, mu: Any, outside: Verdict) -> dict[str, Bound]:
    """A model with no slider spends all of δ on its one count of errors."""
    certificate = getattr(model, "_certificate", None)
    name = type(model).__name__
    if not isinstance(certificate, Certificate):
        raise ValueError(
            f"This {name} has no certificate. risk_bounds takes a vote, or a blend of classifiers "
            "that was fitted with certified='holdout'."
        )
    if mu is not None:
        raise ValueError(f"A {name} is certified as it was fitted, so mu must be None.")
    verdict = weakest(outside, certificate.verdict)
    found = _counted_bounds(certificate.errors, certificate.rows, delta, verdict)
    if certificate.fresh is None:
        return found
    errors, rows = certificate.fresh
    both = larger_bounds(
        found, _counted_bounds(errors, rows, delta, verdict) if rows else None, rows
    )
    return {key: shaped(bound, ()) for key, bound in both.items()}


def _counted_bounds(errors: int, rows: int, delta: float, verdict: Verdict) -> dict[str, Bound]:
    value = bounds.holdout_bound(errors, rows, delta)
    terms = {"errors": errors, "rows": rows, "spent": delta, "delta": delta}
    rivals = {} if verdict[0] is False else {"holdout": value}
    shared = {"delta": delta, "rivals": tuple(rivals), **rivals}
    return {
        "holdout": Bound(value, *verdict, terms, BOUNDS["holdout"].label),
        "tightest": Bound(rivals.get("holdout", 1.0), *verdict, shared, TIGHTEST),
    }
