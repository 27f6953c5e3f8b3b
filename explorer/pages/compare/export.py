"""A study from the Compare page as a program and as tables.

A results.csv of format 1 does not record the target. Its program therefore stops unless the table
that it reads is the study's.
"""

import ast
from contextlib import suppress

import pandas as pd
from sklearn.base import BaseEstimator

from explorer.datasets import sample_rows
from explorer.pages.compare.compute.comparison import Comparison
from explorer.pages.compare.settings import CompareSettings
from explorer.pages.computing.code import Code, call, code, import_line, program
from explorer.pages.computing.preparation import live_row_limit
from explorer.pages.computing.settings import Upload
from explorer.studies.own_methods import parts
from explorer.studies.plan import built_in_options
from explorer.studies.readings import Reading
from explorer.studies.results import Results
from explorer.studies.summary import Summary
from explorer.studies.tables import command

_CHECK = """
# The study does not record how this table was read, so its target is guessed above.
if own[$name]($seed).fingerprint != $fingerprint:
    raise SystemExit($name + " is not read as in the study. Give read_table its target=, above.")
"""
_STUDY = """
result = $run
print(result)
# save_study(result, "results"), from explorer, writes LaTeX tables and a report.
"""
_LEFT_TO_THE_READER = "# Put your own estimators in place of the dots."


def study_program(settings: CompareSettings, result: Comparison) -> str:
    results = result.stored
    study = results.settings()
    files = [name for name in study.datasets if not built_in_options(name)]
    readings = _readings(results, settings.upload)
    own = {
        name: _loader(readings.get(name) or Reading(name, {"task": study.protocol.task}))
        for name in files
    }
    checks = [
        code(_CHECK, name=row.dataset, seed=int(row.seed), fingerprint=row.fingerprint)
        for row in results.rows.drop_duplicates("dataset").itertuples()
        if row.dataset in own and row.dataset not in readings and row.fingerprint
    ]

    at_hand = {method.label: method.estimator for method in settings.estimators()}
    estimators = {}
    imports = set()
    for label in results.estimators:
        estimators[label], needed = _estimator_code(at_hand.get(label))
        imports.update(needed)
    methods = [
        results.keys.get(label) or (label, estimators[label])
        for label in results.rows["method"].unique()
    ]
    options = {**vars(study), "methods": methods}
    del options["name"], options["estimators"]
    run = call("run_study", study.name, own=Code("own"), **options)
    line = command(results)
    return program(
        "\n".join(sorted(imports)),
        f"# On the command line:\n# {line}" if line else "",
        code("own = $own", own=own),
        *checks,
        code(_STUDY, run=run),
    )


def study_tables(result: Comparison) -> dict[str, pd.DataFrame]:
    return {"results": result.stored.rows, "tests": Summary(result.stored).all_tests()}


def _estimator_code(estimator: BaseEstimator | None) -> tuple[Code, list[str]]:
    """Source for an estimator and the lines that it needs above it, if its repr is such source."""
    classes = {type(part) for part in parts(estimator) if hasattr(part, "get_params")}
    with suppress(SyntaxError):
        text = " ".join(repr(estimator).split())
        tree = ast.parse(text)
        used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
        if classes and "..." not in text and used <= {kind.__name__ for kind in classes}:
            return Code(text), [*map(import_line, classes)]
    return Code("..."), [_LEFT_TO_THE_READER]


def _readings(results: Results, upload: Upload | None) -> dict[str, Reading]:
    """Those recorded. Format 1 has none, but the visitor's table may prove to be one of its own."""
    readings = results.readings
    if upload is None:
        return readings
    for row in results.rows.drop_duplicates("dataset").itertuples():
        if row.dataset in readings or built_in_options(row.dataset):
            continue
        sample = sample_rows(upload.data, live_row_limit(upload.data), row.seed)
        for data in (upload.data, sample):
            if data.fingerprint == row.fingerprint:
                reading = Reading.of(data)
                if reading:
                    readings[row.dataset] = reading
    return readings


def _loader(reading: Reading) -> Code:
    read = call("read_table", reading.file, **reading.keywords)
    if reading.max_rows is None:
        return Code(f"lambda seed: {read}")
    return Code(f"lambda seed: sample_rows({read}, {reading.max_rows}, seed)")
