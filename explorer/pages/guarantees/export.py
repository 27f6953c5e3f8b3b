"""The Guarantees page as programs and as tables."""

import pandas as pd

from explorer.pages.computing.code import CV, PREPROCESSOR, Code, call, code, data_code, program
from explorer.pages.computing.preparation import prepare
from explorer.pages.guarantees.compute.curves import (
    Guarantees,
    Sample,
    guarantee_label,
    nested_rows,
    rows_label,
)
from explorer.pages.guarantees.compute.fit import (
    confidence,
    guarantee_arguments,
    needs_preprocessor,
)
from explorer.pages.guarantees.compute.samples import GUARANTEE, ManySamples, sample_arguments
from explorer.pages.guarantees.settings import GuaranteeSettings

_SAMPLE = """
rows = np.sort(np.random.default_rng($seed).permutation(len(y_train))[:$n_rows])
X_train, y_train = X_train.iloc[rows], y_train.iloc[rows]
if isinstance(cv, list):
    cv = cv.within(rows)
"""
_BOUNDS = """
vote = $vote.fit(X_train, y_train)

# The bounds assume independent rows from one distribution.
bounds = risk_bounds(vote, delta=$delta, problem=$problem)
for name, bound in bounds.items():
    print(f"{name}: {bound.value:.3f}, holds={bound.holds}. {bound.reason}")
print("Confidence:", $confidence)
print(f"$rows_label: {len(vote.$rows):,}")
print(f"Training C-bound: {bounds['theorem_1'].value:.1%}")
"""
_QUOTED = """
risk = bounds[$name].value
print("$label:", f"{risk:.1%}" if risk < 1 else "vacuous")
"""
_TESTED = 'print(f"Test error: {vote_error(vote, X_test, y_test, problem=$problem):.1%}")'
_PLOT = """
bounds(vote, ${tested}delta=$delta, positive_class=vote.problems_[$problem].positive_class)
"""
_AT_MU = "vote = vote.with_mu(min($mu, vote.mu_max_))"
_DRAWS = """
# The training rows stand for the population, so the error on all of them is the true risk.
failed = {"Guarantee": [], "Training C-bound": []}
for rows in np.random.default_rng($seed).integers(len(y_train), size=($draws, $draw_size)):
    vote = $vote
    try:
        vote.fit(X_train.iloc[rows], y_train.iloc[rows])
    except ValueError:  # One class, or no voter that beats chance.
        continue
    $at_mu
    bounds = risk_bounds(vote, delta=$delta)
    checked = {"Training C-bound": bounds["theorem_1"]}
    offered = [bounds[key] for key in $offered if bounds[key].holds is not False]
    if offered:
        checked["Guarantee"] = offered[0]
    for name, bound in checked.items():
        risk = vote_error(vote, X_train, y_train, problem=None if bound.whole else 0)
        failed[name].append(bound.value < risk)
for name, failures in failed.items():
    print(f"{name} fails:", f"{sum(failures)} of {len(failures)}" if failures else "No guarantee")
print("Risk of failure δ:", $allowed)
"""


def guarantees_program(settings: GuaranteeSettings, result: Guarantees) -> str:
    prepared = prepare(settings)
    sample = result.current
    rows = nested_rows(settings, prepared, sample.n_rows)
    arguments, _ = guarantee_arguments(settings, prepared, rows)
    arguments["cv"] = CV
    if needs_preprocessor(settings, prepared):
        arguments["preprocessor"] = PREPROCESSOR
    tested = "" if prepared.no_test_reason else "X_test, y_test, "
    values = {
        **settings.values(),
        "vote": call("PMinCqClassifier", mu=sample.mus[result.index], **arguments),
        "confidence": confidence(settings.delta),
        "rows_label": Code(rows_label(result.way)),
        "rows": Code("held_out_rows_" if result.way == "holdout" else "training_rows_"),
        "problem": result.problem,
        "n_rows": sample.n_rows,
    }
    blocks = [data_code(settings)]
    if sample.n_rows < len(prepared.train):
        blocks.append(code(_SAMPLE, **values))
    blocks.append(code(_BOUNDS, **values))
    if name := result.guarantee:
        blocks.append(code(_QUOTED, name=name, label=Code(guarantee_label(sample.bounds[name]))))
    if not prepared.no_test_reason:
        # The classic bounds are about one class against the rest.
        blocks.append(code(_TESTED, problem=result.problem if result.is_classic else None))
    return program(*blocks, plots=[code(_PLOT, tested=Code(tested), **values)])


def guarantees_tables(result: Guarantees) -> dict[str, pd.DataFrame]:
    conditions = [
        {"bound": name, "holds": bound.holds, "reason": bound.reason}
        for name, bound in result.current.bounds.items()
    ]
    by_size = [_table(sample).iloc[[result.index]] for sample in result.samples]
    by_share = [
        (split.held_out, split.m, split.risk[result.index], split.test_error[result.index])
        for split in result.splits
    ]
    return {
        "against_mu": _table(result.current),
        "against_m": pd.concat(by_size, ignore_index=True),
        "conditions": pd.DataFrame(conditions),
        "cost": pd.DataFrame(by_share, columns=["held_out", "m", "guarantee", "test_error"]),
    }


def samples_program(settings: GuaranteeSettings, result: ManySamples) -> str:
    prepared = prepare(settings).blind
    arguments, _ = sample_arguments(settings, prepared)
    if needs_preprocessor(settings, prepared):
        arguments["preprocessor"] = PREPROCESSOR
    is_tuned = isinstance(settings.mu, str)
    at_mu = "" if is_tuned else code(_AT_MU, mu=settings.mu)
    values = {
        **settings.values(),
        "vote": call("PMinCqClassifier", **arguments),
        "at_mu": Code(at_mu),
        "offered": settings.quotable,
        "allowed": confidence(1 - settings.delta),
    }
    return program(data_code(settings), code(_DRAWS, **values))


def samples_tables(result: ManySamples) -> dict[str, pd.DataFrame]:
    failures = []
    points = []
    for key, record in result.records.items():
        if key != GUARANTEE:
            failures.append((key, record.holds, len(record.values), record.failures))
        points += [(key, *pair) for pair in zip(record.values, record.risks, strict=True)]
    return {
        "failures": pd.DataFrame(failures, columns=["bound", "holds", "samples", "failures"]),
        "samples": pd.DataFrame(points, columns=["bound", "value", "true_risk"]),
    }


def _table(sample: Sample) -> pd.DataFrame:
    values = {name: bound.value for name, bound in sample.bounds.items()}
    return pd.DataFrame(
        {"m": sample.m, "mu": sample.mus, **values, "test_error": sample.test_error}
    )
