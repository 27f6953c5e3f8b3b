"""Each risk bound of a fitted vote, with a verdict on whether its conditions hold."""

import json
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from explorer.base.foreign.nesting import deciding_chain, unwrap
from explorer.solver.program import check_margins
from explorer.utils.keeping import NotKept
from explorer.votes.bounds import formulas as bounds
from explorer.votes.bounds.case import Case
from explorer.votes.bounds.catalogue import BOUNDS, Declaration
from explorer.votes.bounds.holdout import Certificate
from explorer.votes.bounds.provenance import PROVEN, Verdict, weakest
from explorer.votes.bounds.twins import fresh_remark
from explorer.votes.majority import MajorityVote

TIGHTEST = "Tightest"
_SAVED_DELTAS = (0.01, 0.05, 0.1)


@dataclass(frozen=True, eq=False)
class Bound:
    """An upper bound on a risk, in which a tie counts as an error.

    Attributes
    ----------
    value : float, or ndarray with one value for each μ
        At most 1; nan if the formula is undefined.
    holds : bool or None
        Whether the bound's conditions are met, given independent rows from one distribution. None
        if that depends on something that cannot be checked.
    reason : str
    terms : dict
        The numbers in the formula, by name.
    label : str
        Its name in plots and tables.
    whole : bool
        Whether it is about the whole classifier, and not one class against the rest.
    """

    value: Any
    holds: bool | None
    reason: str
    terms: dict[str, Any]
    label: str = ""
    whole: bool = True


def risk_bounds(
    vote: Any, delta: float = 0.05, *, mu: ArrayLike | None = None, problem: int = 0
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
    if not isinstance(vote, MajorityVote):
        return _certificate_bounds(vote, delta, mu, outside)
    if vote._lacks("_weighing"):
        return _saved_bounds(vote, delta, mu, problem, outside)
    if not 0 <= problem < len(vote.problems_):
        raise ValueError(f"problem must be 0 to {len(vote.problems_) - 1}; got {problem}.")
    mus = check_margins(vote.mu_ if mu is None else mu, vote.problems_[problem].path.mu_max)
    audited = weakest(outside, vote._record.audited)
    found = _vote_bounds(Case(vote, mus.ravel(), problem), delta, audited)
    if vote._record.twins is not None and audited[0] is not False:
        fresh = Case(vote, mus.ravel(), problem, only_fresh=True)
        n_fresh = len(vote.held_out_rows_[fresh.counted_held_out])
        if fresh.mode != "holdout":
            n_fresh = fresh.m
        found = _larger(found, _vote_bounds(fresh, delta, audited) if n_fresh else None, n_fresh)
    return {key: _shaped(bound, mus.shape) for key, bound in found.items()}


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


def _vote_bounds(case: Case, delta: float, audited: Verdict) -> dict[str, Bound]:
    m1, m2 = case.moments
    common = {"m": case.m, "delta": delta, "m1": m1, "m2": m2, "K": case.divergence}
    found = {}
    for key, declared in BOUNDS.items():
        if case.mode in declared.listed:
            terms = common | declared.compute(case, delta)
            verdict = weakest(audited, declared.conditions(case))
            whole = declared.whole or len(case.vote.problems_) == 1
            found[key] = Bound(terms.pop("value"), *verdict, terms, declared.label, whole)
    found["tightest"] = _tightest(case, found, delta)
    return found


def _larger(
    of_all: dict[str, Bound], of_fresh: dict[str, Bound] | None, n_fresh: int
) -> dict[str, Bound]:
    """Each bound that holds, at the larger of its two values and with the terms that gave it."""
    found = dict(of_all)
    for key, first in of_all.items():
        if first.holds is False:
            continue
        if of_fresh is None:
            found[key] = replace(first, holds=False, reason="Every counting row is a copy.")
        elif (second := of_fresh[key]).holds is False:
            found[key] = second
        else:
            is_fresh = second.value > first.value
            terms = {
                name: term
                if isinstance(term, tuple) or np.array_equal(term, second.terms.get(name, term))
                else np.where(is_fresh, second.terms[name], term)
                for name, term in first.terms.items()
            }
            value = np.where(is_fresh, second.value, first.value)[()]
            reason = f"{first.reason} {fresh_remark(n_fresh)}"
            found[key] = replace(first, value=value, terms=terms, reason=reason)
    return found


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


def _tightest(case: Case, found: dict[str, Bound], delta: float) -> Bound:
    """The rivals are picked by their conditions, never by their values, and share δ evenly."""
    offered = [key for key in found if case.mode in BOUNDS[key].competes]
    if case.mus.max() > case.vote.mu_max_ * (1 + 1e-9):
        reason = "One class can reach this μ, but the whole classifier cannot."
        return Bound(np.full(len(case.mus), np.nan), False, reason, {"rivals": ()}, TIGHTEST)
    for holds in (True, None):
        if rivals := [key for key in offered if found[key].holds is holds]:
            values = {key: _whole(BOUNDS[key], case, delta / len(rivals)) for key in rivals}
            least = np.min(list(values.values()), axis=0)
            terms = {"delta": delta, "rivals": tuple(rivals), **values}
            return Bound(least, holds, found[rivals[0]].reason, terms, TIGHTEST)
    terms = {"delta": delta, "rivals": ()}
    return Bound(np.ones(len(case.mus)), False, found[offered[0]].reason, terms, TIGHTEST)


def _whole(declared: Declaration, case: Case, delta: float) -> np.ndarray:
    """A classifier errs only where some class against the rest does, so those risks add up."""
    count = len(case.vote.problems_)
    if declared.whole or count == 1:
        return declared.compute(case, delta)["value"]
    parts = (declared.compute(replace(case, problem=p), delta / count) for p in range(count))
    return np.minimum(1, sum(part["value"] for part in parts))


def _shaped(bound: Bound, shape: tuple[int, ...]) -> Bound:
    """From one value for each μ in a row, to the shape in which μ was given."""
    terms = {
        name: term.reshape(shape)[()] if isinstance(term, np.ndarray) else term
        for name, term in bound.terms.items()
    }
    return replace(bound, value=bound.value.reshape(shape)[()], terms=terms)


def _certificate_bounds(model: Any, delta: float, mu: Any, outside: Verdict) -> dict[str, Bound]:
    """A model with no slider spends all of δ on its one count of errors."""
    certificate, name = getattr(model, "_certificate", None), type(model).__name__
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
    both = _larger(found, _counted_bounds(errors, rows, delta, verdict) if rows else None, rows)
    return {key: _shaped(replace(b, value=np.asarray(b.value)), ()) for key, b in both.items()}


def _counted_bounds(errors: int, rows: int, delta: float, verdict: Verdict) -> dict[str, Bound]:
    value = bounds.holdout_bound(errors, rows, delta)
    terms = {"errors": errors, "rows": rows, "spent": delta, "delta": delta}
    rivals = {} if verdict[0] is False else {"holdout": value}
    shared = {"delta": delta, "rivals": tuple(rivals), **rivals}
    return {
        "holdout": Bound(value, *verdict, terms, BOUNDS["holdout"].label),
        "tightest": Bound(rivals.get("holdout", 1.0), *verdict, shared, TIGHTEST),
    }
