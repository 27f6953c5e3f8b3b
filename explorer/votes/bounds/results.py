"""From a `Case` to its bounds, each with its verdict, and the tightest of them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from explorer.votes.bounds import conditions
from explorer.votes.bounds.case import Case
from explorer.votes.bounds.catalogue import BOUNDS, Declaration
from explorer.votes.bounds.own import OwnBound, own_values
from explorer.votes.bounds.provenance import Verdict, weakest
from explorer.votes.bounds.twins import fresh_remark

TIGHTEST = "Tightest"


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


def case_bounds(
    case: Case, delta: float, audited: Verdict, own: dict[str, OwnBound], is_whole_defined: bool
) -> dict[str, Bound]:
    """`is_whole_defined` is False at a μ that only some classes can reach."""
    m1, m2 = case.moments
    common = {"m": case.m, "delta": delta, "m1": m1, "m2": m2, "K": case.divergence}
    is_binary = len(case.all_problems) == 1
    found = {}
    for key, declared in BOUNDS.items():
        if case.mode in declared.listed:
            terms = common | declared.compute(case, delta)
            verdict = weakest(audited, declared.conditions(case))
            whole = declared.whole or is_binary
            found[key] = Bound(terms.pop("value"), *verdict, terms, declared.label, whole)
    if is_whole_defined:
        found["tightest"] = _tightest(case, found, delta)
    else:
        reason = "One class can reach this μ, but the whole classifier cannot."
        found["tightest"] = Bound(np.full(len(m1), np.nan), False, reason, {"rivals": ()}, TIGHTEST)
    for name, function in own.items():
        verdict = weakest(conditions.own_formula(case, name), audited)
        values = own_values(name, function, case, delta)
        found[name] = Bound(values, *verdict, dict(common), name, is_binary)
    return found


def larger_bounds(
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
            terms = dict(first.terms)
            for name, term in first.terms.items():
                other = second.terms.get(name, term)
                if not (isinstance(term, tuple) or np.array_equal(term, other)):
                    terms[name] = np.where(is_fresh, other, term)
            value = np.where(is_fresh, second.value, first.value)[()]
            reason = f"{first.reason} {fresh_remark(n_fresh)}"
            found[key] = replace(first, value=value, terms=terms, reason=reason)
    return found


def shaped(bound: Bound, shape: tuple[int, ...]) -> Bound:
    """From one value for each μ in a row, to the shape in which μ was given."""
    terms = {
        name: term.reshape(shape)[()] if isinstance(term, np.ndarray) else term
        for name, term in bound.terms.items()
    }
    return replace(bound, value=np.reshape(bound.value, shape)[()], terms=terms)


def _tightest(case: Case, found: dict[str, Bound], delta: float) -> Bound:
    """The rivals are picked by their conditions, never by their values, and share δ evenly."""
    offered = [key for key in found if case.mode in BOUNDS[key].competes]
    problems = case.all_problems
    for holds in (True, None):
        if rivals := [key for key in offered if found[key].holds is holds]:
            values = {key: _whole(BOUNDS[key], problems, delta / len(rivals)) for key in rivals}
            least = np.min(list(values.values()), axis=0)
            terms = {"delta": delta, "rivals": tuple(rivals), **values}
            return Bound(least, holds, found[rivals[0]].reason, terms, TIGHTEST)
    terms = {"delta": delta, "rivals": ()}
    return Bound(np.ones(len(case.weights)), False, found[offered[0]].reason, terms, TIGHTEST)


def _whole(declared: Declaration, problems: list[Case], delta: float) -> np.ndarray:
    """A classifier errs only where some class against the rest does, so those risks add up."""
    if declared.whole:
        return declared.compute(problems[0], delta)["value"]
    parts = [declared.compute(case, delta / len(problems))["value"] for case in problems]
    return np.minimum(1, sum(parts))
