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
_ERROR = '''
def error(vote, X, y, whole, problem=0):
    """Of the whole classifier, or of one class against the rest. A tie is an error."""
    scores, y = vote.decision_function(X).reshape(len(X), -1), y.to_numpy()
    if scores.shape[1] == 1:
        scores = np.column_stack([-scores, scores])
    elif not whole:
        signs = np.where(y == vote.classes_[problem], 1, -1)
        return np.mean(signs * scores[:, problem] <= 0)
    is_own = y[:, None] == vote.classes_
    own, rival = (scores.max(1, where=mask, initial=-np.inf) for mask in (is_own, ~is_own))
    return np.mean(own <= rival)
'''
_TESTED = """
print(f"Test error: {error(vote, X_test, y_test, whole=$whole, problem=$problem):.1%}")
"""
_PLOT = """
bounds(vote, ${tested}delta=$delta, positive_class=vote.problems_[$problem].positive_class)
"""
_DRAWS = """
# The training rows stand for the population, so the error on all of them is the true risk.
failed = {"Guarantee": [], "Training C-bound": []}
for rows in np.random.default_rng($seed).integers(len(y_train), size=($draws, $draw_size)):
    vote = $vote
    try:
        vote.fit(X_train.iloc[rows], y_train.iloc[rows])
    except ValueError:  # One class, or no voter that beats chance.
        continue
    bounds = risk_bounds(vote := $at_mu, delta=$delta)
    quoted = [bounds[key] for key in $offered if bounds[key].holds is not False]
    for name, bound in zip(reversed(failed), [bounds["theorem_1"], *quoted]):
        failed[name].append(bound.value < error(vote, X_train, y_train, bound.whole))
for name, failures in failed.items():
    print(f"{name} fails:", f"{sum(failures)} of {len(failures)}" if failures else "No guarantee")
print("Risk of failure δ:", $allowed)
"""


def guarantees_program(settings: GuaranteeSettings, result: Guarantees) -> str:
    prepared, sample, name = prepare(settings), result.current, result.guarantee or ""
    rows = nested_rows(settings, prepared, sample.n_rows)
    arguments = guarantee_arguments(settings, prepared, rows)[0] | {"cv": CV}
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
        "whole": not result.is_classic,
    }
    return program(
        not prepared.no_test_reason and code(_ERROR),
        data_code(settings),
        sample.n_rows < len(prepared.train) and code(_SAMPLE, **values),
        code(_BOUNDS, **values),
        name and code(_QUOTED, name=name, label=Code(guarantee_label(sample.bounds[name]))),
        not prepared.no_test_reason and code(_TESTED, **values),
        plots=[code(_PLOT, tested=Code(tested), **values)],
    )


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
    values = {
        **settings.values(),
        "vote": call("PMinCqClassifier", **arguments),
        "at_mu": code(
            "vote" if is_tuned else "vote.with_mu(min($mu, vote.mu_max_))", mu=settings.mu
        ),
        "offered": settings.quotable,
        "allowed": confidence(1 - settings.delta),
    }
    return program(code(_ERROR), data_code(settings), code(_DRAWS, **values))


def samples_tables(result: ManySamples) -> dict[str, pd.DataFrame]:
    records = result.records.items()
    failures = [(key, r.holds, len(r.values), r.failures) for key, r in records if key != GUARANTEE]
    points = [(key, *pair) for key, r in records for pair in zip(r.values, r.risks, strict=True)]
    return {
        "failures": pd.DataFrame(failures, columns=["bound", "holds", "samples", "failures"]),
        "samples": pd.DataFrame(points, columns=["bound", "value", "true_risk"]),
    }


def _table(sample: Sample) -> pd.DataFrame:
    values = {name: bound.value for name, bound in sample.bounds.items()}
    return pd.DataFrame(
        {"m": sample.m, "mu": sample.mus, **values, "test_error": sample.test_error}
    )
