"""The guarantee in one plain sentence, and the numbers under it."""

from explorer.pages.guarantees.board.table import bound_text
from explorer.pages.guarantees.compute.curves import Guarantees, guarantee_label, rows_label
from explorer.pages.guarantees.compute.fit import confidence
from explorer.plotting.parts.markup import Number, percent, template
from explorer.utils.assets import asset

LEAD_CSS = asset(__file__, "assets/lead.css")
_LEAD = template('<p data-id="guarantee"><span class="value">{{ text }}</span></p>')


def lead_html(result: Guarantees, at: int) -> str:
    return _LEAD(text=sentence(result, at))


def sentence(result: Guarantees, at: int) -> str:
    sample = result.current
    if result.guarantee is None:
        return f"Nothing is guaranteed. {_why_none(result)}"
    bound = sample.bounds[result.guarantee]
    risk = percent(sample.risk[at])
    if risk == "100.0%":
        advice = "“Hold some out”" if result.way != "holdout" else "other voters"
        return f"Here the bound is vacuous: it promises nothing. Try {advice}, or more rows."
    claim = f"With {confidence(result.delta)} confidence, at most {risk} of new rows are wrong"
    claim += "." if bound.whole else f" about {result.one_class}."
    return claim if bound.holds else f"{claim} {bound.reason}"


def numbers(result: Guarantees, at: int) -> list[Number]:
    sample = result.current
    bounds = result.current.bounds
    scope = result.one_class
    if scope and not result.is_classic:
        scope = "all classes"
    if result.guarantee is None:
        risk = Number("guarantee", "Guaranteed risk", "No guarantee", _why_none(result))
    else:
        bound = bounds[result.guarantee]
        risk = Number(
            "guarantee",
            guarantee_label(bound),
            bound_text(bound.value[at]),
            f"The true error is at most this, for every μ at once. {bound.reason}",
            scope,
        )
    return [
        risk,
        Number(
            "confidence",
            "Confidence",
            confidence(result.delta),
            "1 − δ: the share of samples on which a valid bound is right, if the other settings "
            "were not picked by comparing bounds.",
        ),
        Number(
            "test_error",
            "Test error",
            percent(sample.test_error[at], result.missing),
            "The share of test rows that the vote gets wrong; a tie counts as wrong.",
            scope,
        ),
        Number(
            "theorem_1",
            "Training C-bound",
            percent(bounds["theorem_1"].value[at]),
            "What P-MinCq minimises. It is no guarantee, and can be below the test error.",
            result.one_class,
        ),
        Number(
            "m",
            rows_label(result.way),
            f"{sample.m:,}",
            f"How many of the {sample.n_rows:,} training rows the bound is computed on.",
        ),
    ]


def _why_none(result: Guarantees) -> str:
    return result.current.bounds["best" if result.is_classic else "tightest"].reason
