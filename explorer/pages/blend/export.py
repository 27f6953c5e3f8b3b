"""Each view of the Blend page as a program and as tables."""

from typing import Any

import pandas as pd

from explorer.pages.blend.compute.fit import simple_models
from explorer.pages.blend.compute.importance import MOST_ROWS, REPEATS, ImportanceResult
from explorer.pages.blend.compute.intervals import IntervalResult
from explorer.pages.blend.compute.reasons import ReasonsResult
from explorer.pages.blend.compute.scores import BlendScores
from explorer.pages.blend.compute.threshold import ThresholdResult
from explorer.pages.blend.compute.weights import BlendResult
from explorer.pages.blend.settings import OWN, BlendSettings
from explorer.pages.computing.code import (
    ROUNDED,
    Code,
    call,
    code,
    cv_or_code,
    data_code,
    import_line,
    program,
)

_OWN = "$name = $name  # run this where this names what you gave BlendExplorer"
_DEFAULTS = (("scoring", None), ("prior", "auto"), ("mu", "auto"))
_FIT = "blend = $blend.fit(X_train, y_train)"
_SIMPLE_MODELS = """
models = $models
voters = [(name, make_pipeline(make_preprocessor(), model)) for name, model in models.items()]
"""
_KNOWN = """
known = y_test.isin(blend.classes_)
X_test, y_test = X_test[known], y_test[known]
"""
_LEADERBOARD = """
leaderboard = blend.with_mu("auto").leaderboard($rows)
for name, score in leaderboard["score"].items():
    print($label, f"{name}:", rounded($sign * score))
"""
_DECISION = "blend = $changed  # the same probabilities, cut at the page's threshold"
_SCORES = """
print(f"Margin μ: {blend.mu_:.3g}")
cross_validated = np.interp(blend.mu_, blend.mu_grid_, blend.cv_scores_)
print($label, rounded($sign * cross_validated))
"""
_TESTED = """
models, rivals = (leaderboard[leaderboard["kind"] == kind] for kind in ("model", "rival"))
print($label, rounded($sign * blend.evaluate(X_test, y_test)))
print("Best single model:", rounded($sign * models["test"].iloc[0]))
print("Plain mean:", rounded($sign * rivals["test"]["Plain mean"]))
"""
_IMPORTANCE = """
columns = $shuffle
for column, loss in columns["importance"].items():
    print(f"Importance of {column}: {loss:.3g}")
"""
_SUPPORTED = """
def rounded(value):  # to the digits that the leaderboard's range supports
    return format(round(float(value), $decimals), $pattern)
"""
_REASONS = """
one = $rows.iloc[[$position]]
actual = $targets.iloc[$position]
predicted = blend.predict(one)[0]
reasons = inspection.explain(blend, one).iloc[0]
print("Row:", $row)
for column, effect in reasons.iloc[1:].items():
    print(f"Effect of {column}: {effect:+.3g}")
"""
_REASONS_OF_NUMBER = """
print("Actual:", rounded(actual))
print("Predicted:", rounded(predicted))
print("Baseline:", rounded(reasons.iloc[0]))
"""
_REASONS_OF_CLASS = """
print("Actual:", actual)
print("Predicted:", predicted)
print(f"Baseline: {reasons.iloc[0]:.1%}")
print(f"Probability: {reasons.sum():.1%}")
"""
_UNSEEN = "unseen = blend.out_of_fold()"
_THRESHOLD = """
threshold = $threshold

def report(precision, recall, probabilities, y):
    flagged, wanted = probabilities[:, $wanted] >= threshold, y == blend.classes_[$wanted]
    print(f"{precision}: {precision_score(wanted, flagged, zero_division=np.nan):.1%}")
    print(f"{recall}: {recall_score(wanted, flagged, zero_division=np.nan):.1%}")

print(f"Threshold: {threshold:.4g}")
report("Precision", "Recall", unseen, y_train.iloc[blend.scored_rows_])
"""
_THRESHOLD_TESTED = 'report("Test precision", "Test recall", blend.predict_proba(X_test), y_test)'
_INTERVALS = """
low, high = blend.predict_interval(X_test, extrapolate=True).T  # finite for every test row
print(f"Test rows held: {np.mean((low <= y_test) & (y_test <= high)):.1%}")
print("Mean width:", rounded(np.mean(high - low)))
print("Test RMSE:", rounded(root_mean_squared_error(y_test, blend.predict(X_test))))
"""
_ASKED = 'print(f"Coverage asked: {100 * blend.coverage:.3g}%")'


def blend_program(settings: BlendSettings, result: BlendResult) -> str:
    plots = "weights(blend)", "margin_path(blend)"
    return program(*_scored(settings, result.scores), plots=plots)


def importance_program(settings: BlendSettings, result: ImportanceResult) -> str:
    rows = "X_test, y_test"
    if not result.tested:
        rows = "X_train.iloc[blend.scored_rows_], y_train.iloc[blend.scored_rows_]"
    shuffle = call(
        "inspection.importance",
        Code(f"blend, {rows}"),
        n_repeats=REPEATS,
        max_rows=MOST_ROWS,
        random_state=settings.seed,
    )
    return program(*_scored(settings, result.scores), code(_IMPORTANCE, shuffle=shuffle))


def reasons_program(settings: BlendSettings, result: ReasonsResult) -> str:
    part = "test" if result.tested else "train"
    return program(
        *_fit(settings, result.arguments, result.tested),
        _decided(result.decision),
        code(
            _REASONS,
            row=result.chosen,
            position=result.position,
            rows=Code(f"X_{part}"),
            targets=Code(f"y_{part}"),
        ),
        code(_REASONS_OF_CLASS if result.has_classes else _REASONS_OF_NUMBER),
    )


def threshold_program(settings: BlendSettings, result: ThresholdResult) -> str:
    has_threshold = len(result.classes) == 2 or result.decision
    threshold = Code("blend.threshold_") if has_threshold else result.thresholds[result.index]
    tested = not result.missing
    return program(
        *_fit(settings, result.arguments, tested),
        _UNSEEN,
        _decided(result.decision),
        code(_THRESHOLD, wanted=result.wanted, threshold=threshold),
        _THRESHOLD_TESTED if tested else "",
    )


def intervals_program(settings: BlendSettings, result: IntervalResult) -> str:
    tested = not result.missing
    intervals = code(_INTERVALS) if tested else ""
    return program(*_fit(settings, result.arguments, tested), _ASKED, intervals)


def _scored(settings: BlendSettings, scores: BlendScores) -> list[str]:
    label, sign = scores.measure.label, scores.measure.sign
    tested = scores.n_test > 0
    rows = Code("X_test, y_test" if tested else "")
    pattern = f"z,.{max(scores.decimals, 0)}f"
    rounding = code(_SUPPORTED, decimals=scores.decimals, pattern=pattern)
    return [
        *_fit(settings, scores.arguments, tested, rounding),
        code(_LEADERBOARD, rows=rows, label=f"Out-of-fold {label},", sign=sign),
        _decided(scores.decision),
        code(_SCORES, label=f"Cross-validated {label}:", sign=sign),
        code(_TESTED, label=f"Blend's test {label}:", sign=sign) if tested else "",
    ]


def _decided(decision: dict[str, Any]) -> str:
    if not decision:
        return ""
    changed = call("blend.reweigh", mu=Code("blend.mu_"), **decision)
    return code(_DECISION, changed=changed)


def _fit(
    settings: BlendSettings, arguments: dict[str, Any], tested: bool, rounding: str = ROUNDED
) -> list[str]:
    # A blend takes raw rows, so it needs no preprocessor.
    loading = data_code(settings).split("\n")
    blocks = ["\n".join(line for line in loading if not line.startswith("preprocessor = "))]
    voters = Code("voters") if settings.voters in (OWN, "simple") else settings.voters
    if settings.voters == OWN:
        blocks.append(code(_OWN, name=voters))
    elif settings.voters == "simple":
        models = simple_models(settings.is_numeric, settings.seed)
        blocks.append("\n".join(sorted({import_line(type(model)) for model in models.values()})))
        blocks.append(code(_SIMPLE_MODELS, models=models))

    given = {name: value for name, value in arguments.items() if (name, value) not in _DEFAULTS}
    if settings.scoring == OWN:
        given["scoring"] = Code("scoring")
        blocks.append(code(_OWN, name=given["scoring"]))
    given["cv"] = cv_or_code(settings, 5)
    kind = "BlendRegressor" if settings.is_numeric else "BlendClassifier"
    blocks += [rounding, code(_FIT, blend=call(kind, voters, **given, random_state=settings.seed))]
    if tested and not settings.is_numeric:
        blocks.append(code(_KNOWN))
    return blocks


def blend_tables(result: BlendResult) -> dict[str, pd.DataFrame]:
    scores = result.scores
    names = list(result.names)
    weights = {"weight": result.weights[scores.index], "limit": result.limits[scores.index]}
    curves = {"mu": scores.mus, "cross_validated": scores.cross_validated, "test": scores.test}
    agreement = pd.DataFrame(result.agreement, pd.Index(names, name="model"), names)
    return {
        "weights": pd.DataFrame({"model": names, **weights}),
        "curves": pd.DataFrame(curves).assign(metric=scores.measure.label),
        "leaderboard": result.leaderboard.reset_index().assign(metric=scores.measure.label),
        "agreement": agreement.reset_index(allow_duplicates=True),
    }


def reasons_tables(result: ReasonsResult) -> dict[str, pd.DataFrame]:
    effects = result.explained.iloc[0].rename_axis("column").rename("effect")
    return {"rows": result.rows.reset_index(), "explanation": effects.reset_index()}


def threshold_tables(result: ThresholdResult) -> dict[str, pd.DataFrame]:
    curves = {"threshold": result.thresholds}
    groups = []
    for name, rows in (("out_of_fold", result.out_of_fold), ("test", result.test)):
        curves |= {f"{name}_precision": rows.precision, f"{name}_recall": rows.recall}
        groups += [(name, *pair) for pair in zip(rows.predicted, rows.observed, strict=True)]
    calibration = pd.DataFrame(groups, columns=["rows", "predicted", "observed"])
    thresholds = pd.DataFrame(curves).assign(positive_class=result.classes[result.wanted])
    return {"thresholds": thresholds, "calibration": calibration}


def intervals_tables(result: IntervalResult) -> dict[str, pd.DataFrame]:
    predicted = result.predicted
    reach = result.reach[result.index]
    rows = {"actual": result.actual, "predicted": predicted}
    coverage = {"asked": result.coverages, "held": result.held, "mean_width": result.widths}
    return {
        "intervals": pd.DataFrame({**rows, "from": predicted - reach, "to": predicted + reach}),
        "coverage": pd.DataFrame(coverage),
    }


def importance_tables(result: ImportanceResult) -> dict[str, pd.DataFrame]:
    return {"importance": result.columns.reset_index().assign(metric=result.scores.measure.label)}
