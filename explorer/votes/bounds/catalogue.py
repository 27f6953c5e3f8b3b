"""Every bound, declared once. `risk_bounds`, the Guarantees page and the plots follow this list."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.solver.program import c_bound
from explorer.votes.bounds import conditions, out_of_bag
from explorer.votes.bounds import formulas as bounds
from explorer.votes.bounds.case import Case, VoteCase
from explorer.votes.bounds.dirichlet import dirichlet_terms
from explorer.votes.bounds.formulas import Terms
from explorer.votes.bounds.provenance import Verdict
from explorer.votes.bounds.record import MODES
from explorer.votes.bounds.slider import holdout_terms

_PAPER = "Bellet, Habrard, Morvant and Sebban (2014)"
_GERMAIN = "Germain, Lacasse, Laviolette, Marchand and Roy (2015)"
_MASEGOSA = "Masegosa, Lorenzen, Igel and Seldin (2020)"


@dataclass(frozen=True, kw_only=True)
class Declaration:
    label: str
    #: The formula's terms at confidence 1 − δ, with the bound itself under "value".
    #: Both functions take any `Case` if it is listed for True, and otherwise a `VoteCase`.
    compute: Callable[[Any, float], Terms]
    conditions: Callable[[Any], Verdict]
    formula: str
    #: `formula` with a field for each term. It must work out to the value, before clipping at 1.
    live: str
    source: str
    #: What the symbols mean that only this formula has.
    symbols: str = ""
    #: The values of `certified` for which `risk_bounds` lists it.
    listed: tuple[bool | str, ...] = MODES
    #: Those for which it competes for "tightest", and takes a share of δ, if its conditions hold.
    competes: tuple[bool | str, ...] = (False, True)
    #: It is about the whole classifier, however many classes, and not one class against the rest.
    whole: bool = False


def _training_c_bound(case: Case, delta: float) -> Terms:
    return {"value": c_bound(*case.moments)}


def _c_bound_apart(case: Case, delta: float) -> Terms:
    r, d, _ = case.risks
    return bounds.c_bound_apart(r, d, case.divergence, case.m, delta)


def _theorem_2(case: Case, delta: float) -> Terms:
    return bounds.c_bound_aligned(*case.aligned_moments, case.m, delta)


def _best_of_four(case: Case, delta: float) -> Terms:
    return bounds.best_of_four(*case.moments, case.divergence, case.m, delta, case.aligned_moments)


def _theorem_3(case: Case, delta: float) -> Terms:
    j = case.compression_size
    if 2 * j >= case.m:
        return {"j": j, "value": np.full(len(case.weights), np.nan)}
    return bounds.c_bound_aligned(*case.aligned_moments, case.m, delta, j)


_ALIGNED = "1 − max(0, {m1:.4f} − {slack1:.4f})²/min(1, {m2:.4f} + {slack2:.4f})"
_OUT_OF_BAG = (
    "n₁, n₂: the rows that a tree, and a pair, left out. t: the share of trees that an error "
    "needs. c: the best offset."
)

BOUNDS = {
    "theorem_1": Declaration(
        label="Training C-bound",
        compute=_training_c_bound,
        conditions=conditions.never,
        formula="1 − m₁²/m₂",
        live="1 − {m1:.4g}²/{m2:.4g}",
        source=f"{_PAPER}, Theorem 1",
        competes=(),
    ),
    "first_order": Declaration(
        label="First order",
        compute=lambda c, delta: bounds.first_order(c.risks[0], c.divergence, c.m, delta),
        conditions=conditions.independent_voters,
        formula="2·kl⁺(r, (K + ln(ξ/δ))/m)",
        live="2·kl⁺({r:.4f}, ({K:.2f} + {log:.2f})/{m})",
        source=_GERMAIN,
    ),
    "tandem": Declaration(
        label="Tandem",
        compute=lambda c, delta: bounds.tandem(c.risks[2], c.divergence, c.m, delta),
        conditions=conditions.independent_voters,
        formula="4·kl⁺(e, (2K + ln(2√m/δ))/m)",
        live="4·kl⁺({e:.4f}, (2 × {K:.2f} + {log:.2f})/{m})",
        source=_MASEGOSA,
    ),
    "c_bound_apart": Declaration(
        label="C-bound, apart",
        compute=_c_bound_apart,
        conditions=conditions.independent_voters,
        formula="1 − max(0, 1 − 2r⁺)²/(1 − 2d⁻)",
        live="1 − max(0, 1 − 2 × {r_upper:.4f})²/(1 − 2 × {d_lower:.4f})",
        source=_GERMAIN,
    ),
    "theorem_2": Declaration(
        label="Theorem 2",
        compute=_theorem_2,
        conditions=conditions.independent_voters,
        formula="1 − max(0, m₁ − ε)²/min(1, m₂ + ε)",
        live=_ALIGNED,
        source=f"{_PAPER}, Theorem 2",
    ),
    "best": Declaration(
        label="Best of four",
        compute=_best_of_four,
        conditions=conditions.independent_voters,
        formula="min(the four, each at δ/4)",
        live="min({first_order:.4f}, {tandem:.4f}, {c_bound_apart:.4f}, {theorem_2:.4f})",
        source="The union bound",
        competes=(),
    ),
    "theorem_3": Declaration(
        label="Theorem 3",
        compute=_theorem_3,
        conditions=conditions.compressed_voters,
        formula="1 − max(0, m₁ − ε₁)²/min(1, m₂ + ε₂)",
        live=_ALIGNED,
        source=f"{_PAPER}, Theorem 3",
        competes=(False,),  # With separate rows it only repeats Theorem 2.
    ),
    "dirichlet": Declaration(
        label="Dirichlet",
        compute=dirichlet_terms,
        conditions=conditions.whole_votes,
        formula="kl⁺(G, (KL + ln(20ξ/δ))/m)/I(½ + γ; κ/2, κ/2)",
        live="kl⁺({G:.4f}, ({KL:.2f} + {log:.2f})/{m})/{divisor:.4f}",
        source="After Zantedeschi et al. (2021), and Biggs, Zantedeschi and Guedj (2022)",
        symbols="G: how often weights drawn around the learned ones, with concentration κ, put at "
        "most ½ + γ on the voters that are right. I: the least that this chance is on an error.",
        listed=(True,),
    ),
    "holdout": Declaration(
        label="Hold-out",
        compute=holdout_terms,
        conditions=conditions.held_out_rows,
        formula="Beta⁻¹(1 − its share of δ; errors + 1, rows − errors)",
        live="Beta⁻¹(1 − {spent:.4g}; {errors} + 1, {rows} − {errors})",
        source="Clopper and Pearson (1934); Langford (2005)",
        symbols="The tuned μ has half of δ, and each other stop a 400th. Between stops, errors "
        "counts the rows that any μ nearby might get wrong.",
        listed=("holdout",),
        competes=("holdout",),
        whole=True,
    ),
    "oob_first_order": Declaration(
        label="First order, out of bag",
        compute=out_of_bag.first_order,
        conditions=conditions.bagged_trees,
        formula="kl⁺(r, (KL + ln(ξ/δ))/n₁)/t",
        live="kl⁺({r:.4f}, ({KL:.2f} + {log:.2f})/{rows:.1f})/{t:.4g}",
        source=_MASEGOSA,
        symbols=_OUT_OF_BAG,
        listed=("out_of_bag",),
        competes=("out_of_bag",),
        whole=True,
    ),
    "oob_tandem": Declaration(
        label="Tandem, out of bag",
        compute=out_of_bag.tandem,
        conditions=conditions.bagged_trees,
        formula="kl⁺(e, (KL + ln(ξ/δ))/n₂)/t²",
        live="kl⁺({e:.4f}, ({KL:.2f} + {log:.2f})/{rows:.1f})/{t:.4g}²",
        source=_MASEGOSA,
        symbols=_OUT_OF_BAG,
        listed=("out_of_bag",),
        competes=("out_of_bag",),
        whole=True,
    ),
    "oob_chebyshev_cantelli": Declaration(
        label="Chebyshev-Cantelli, out of bag",
        compute=out_of_bag.chebyshev_cantelli,
        conditions=conditions.bagged_trees,
        formula="(e⁺ − 2c·r± + c²)/(t − c)²",
        live="({e_upper:.4f} − 2 × ({c:.4f}) × {r_limit:.4f} + ({c:.4f})²)/({t:.4g} − ({c:.4f}))²",
        source="Wu, Masegosa, Lorenzen, Igel and Seldin (2021)",
        symbols=_OUT_OF_BAG,
        listed=("out_of_bag",),
        competes=("out_of_bag",),
        whole=True,
    ),
}


def beats_a_constant(vote: Any, mu: float, delta: float) -> bool:
    """Whether some bound at μ promises less error than always saying the commoner side would make.

    With many classes, both are means over each class against the rest.
    """
    values = []
    constants = []
    for index, problem in enumerate(vote.problems_):
        case = VoteCase(vote, np.array([mu]), index)
        offered = [declared for declared in BOUNDS.values() if case.mode in declared.competes]
        values.append(np.nanmin([declared.compute(case, delta)["value"] for declared in offered]))
        share = np.average(problem.signs > 0, weights=vote.training_weights_)
        constants.append(min(share, 1 - share))
    return bool(np.mean(values) < np.mean(constants))
