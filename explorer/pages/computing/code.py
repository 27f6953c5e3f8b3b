"""Writes the Python programs that pages export.

Loading, splitting, estimators and imports are written here, from the settings and objects that the
experiment itself used. A view adds only the lines that print its numbers.
"""

import ast
import builtins
from collections.abc import Sequence
from importlib import import_module
from inspect import signature
from string import Template
from textwrap import dedent, indent
from typing import Any

import numpy as np

from explorer.pages.computing.data_settings import DRAWING, DataSettings
from explorer.pages.computing.drawing import read_points
from explorer.pages.computing.opened import Opened
from explorer.pages.computing.preparation import live_row_limit, load_table

_PUBLIC = tuple(f"explorer{part}" for part in ("", ".datasets", ".votes", ".graphs", ".studies"))
_HOMES = (
    *_PUBLIC,
    "sklearn.pipeline",
    "sklearn.metrics",
    "sklearn.preprocessing",
    "sklearn.frozen",
    "sklearn",
    "copy",
)
_ALIASES = {
    "np": "import numpy as np",
    "pd": "import pandas as pd",
    "hv": "import holoviews as hv",
    "inspection": "from explorer import inspection",
    "plotting": "from explorer import plotting",
}
_DRAWING = """
def draw():
    return hv.Layout($plots).cols(2)

if __name__ == "__main__":
    # For a paper: hv.save(draw(), "experiment-plots.pdf", backend="matplotlib")
    hv.save(draw(), "experiment-plots.html", resources="inline")
"""
_GIVEN = "$given = $given  # run this where these name what you opened"
_OPENED = f"""
{_GIVEN}
data = Dataset(pd.DataFrame(X).reset_index(drop=True), pd.Series(np.ravel(y)), $task)
"""
_WIDTH = 80


class Code(str):
    """Source, which is written as it stands where a value would be quoted."""

    __repr__ = str.__str__


CV, PREPROCESSOR, FIT = Code("cv"), Code("preprocessor"), Code(".fit(X_train, y_train)")


def program(*blocks: str | bool, plots: Sequence[str] = ()) -> str:
    """The blocks that are not False, under the imports that they need.

    It ends by saving the ``plots`` of `explorer.plotting`, each written as ``"weights(pipeline)"``.
    """
    if calls := [f"plotting.plot_{plot}" for plot in plots]:
        blocks += (code(_DRAWING, plots=_enclosed("[", calls, "]")),)
    body = "\n\n".join(block for block in blocks if isinstance(block, str) and block)
    return "\n".join([*_imports(body), "", body, ""])


def code(template: str, **values: Any) -> Code:
    """A block of source, with each ``$name`` replaced by source for that value."""
    written, lines = {name: source(value) for name, value in values.items()}, []
    for line in dedent(template).strip("\n").rstrip().split("\n"):
        margin = line.removesuffix(line.lstrip())
        lines.append(Template(line).substitute(written).replace("\n", f"\n{margin}"))
    return Code("\n".join(lines))


def call(function: str, *arguments: Any, **keywords: Any) -> Code:
    named = [f"{name}={source(value)}" for name, value in keywords.items()]
    return _enclosed(f"{function}(", [*map(source, arguments), *named], ")")


def source(value: Any) -> str:
    """An expression for a plain value or an unfitted estimator."""
    if hasattr(value, "get_params"):
        usual = {name: repr(p.default) for name, p in signature(type(value)).parameters.items()}
        given = value.get_params(deep=False).items()
        return call(type(value).__name__, **{k: v for k, v in given if repr(v) != usual.get(k)})
    if isinstance(value, dict):
        return _enclosed("{", [f"{source(key)}: {source(v)}" for key, v in value.items()], "}")
    return repr(value.item() if isinstance(value, np.generic) else value)


def data_code(settings: DataSettings, seed: int | Code | None = None) -> Code:
    """Defines raw ``X_train`` and ``y_train``, ``cv`` and an unfitted ``preprocessor``; and
    ``X_test`` and ``y_test`` only where the page has test rows.
    """
    if settings.dataset == DRAWING:
        lines = [
            f"drawn = {read_points(settings.points)!r}",
            'points = pd.DataFrame(drawn, columns=["x1", "x2", "class"])',
            'X_train, y_train = points[["x1", "x2"]], points["class"]',
            "cv = IndependentRows()",
        ]
    elif settings.opened:
        lines = _opened_lines(settings, settings.opened, settings.seed if seed is None else seed)
    else:
        lines = _table_lines(settings, settings.seed if seed is None else seed)
    preprocessor = call("make_preprocessor", standardise=settings.scales)
    if settings.opened and settings.task == "regression":
        preprocessor = Code("front")
    return Code("\n".join([*lines, f"preprocessor = {preprocessor}"]))


def import_line(kind: type) -> str:
    """From the public home of a class: sklearn.svm, for one of sklearn.svm._classes."""
    return f"from {kind.__module__.partition('._')[0]} import {kind.__name__}"


def folds_code(split: dict[str, Any], rows: str) -> Code:
    """The ``cv`` for some training ``rows``, under these `DataSettings.split_options`."""
    if split.get("by") == "random":
        return Code("IndependentRows()")
    folds = call("tuning_folds", Code("data"), Code(rows), **split)
    return folds if "by" in split else Code(f"(folds := {folds}) or 10")


def cv_or_code(settings: DataSettings, usual: int | None) -> Code:
    """`Prepared.cv_or`, in a program that starts with `data_code`."""
    if "by" in settings.split_options():
        return CV
    return Code("folds" if usual is None else f"folds or {usual}")


def _table_lines(settings: DataSettings, seed: int | Code) -> list[str]:
    data, split = load_table(settings), settings.split_options() | {"seed": seed}
    lines: list[str]
    if settings.opened:
        lines = [code(_OPENED, given=Code("model, X, y"), task=data.task)]
    elif settings.private:
        lines = ["# Run this beside your file, or pass your DataFrame instead."]
        lines += [f"data = {call('read_table', data.name, **data.read_with)}"]
    else:
        options = settings.load_options() and settings.load_options() | {"seed": seed}
        lines = [f"data = {call('load_dataset', settings.dataset, **options)}"]
    if len(data.y) > (limit := live_row_limit(data)):
        lines += [f"data = sample_rows(data, {limit}, seed={seed})  # remove to use every row"]
    return [
        *lines,
        f"train, test = {call('split_rows', Code('data'), settings.test_fraction, **split)}",
        "X_train, y_train = data.X.iloc[train], data.y.iloc[train]",
        *["X_test, y_test = data.X.iloc[test], data.y.iloc[test]"] * (not settings.sealed),
        f"cv = {folds_code(split, 'train')}",
    ]


def _opened_lines(settings: DataSettings, opened: Opened, seed: int | Code) -> list[str]:
    """Also defines ``last`` and ``front``: the estimator's last step, and those before it."""
    if opened.n_train is None:
        lines = _table_lines(settings, seed)
    else:
        tests = ", X_test, y_test" * (settings.relevant("sealed") and not settings.sealed)
        lines = [
            code(_GIVEN, given=Code(f"model, X, y{tests}")),
            "X_train, y_train, cv = X, y, IndependentRows()",
        ]
    if not opened.takes_tables:
        parts = ["train", *["test"] * (settings.relevant("sealed") and not settings.sealed)]
        lines += [f"X_{part} = np.asarray(X_{part})" for part in parts]
    is_pipeline = hasattr(opened.estimator, "steps") and not opened.encodes_itself
    chained = is_pipeline and len(opened.steps) > 1
    front = "FrozenEstimator(steps[:-1])" if opened.is_fitted else "clone(steps[:-1])"
    return [
        *lines,
        'steps = getattr(model, "best_estimator_", model)',
        f"last = {'steps[-1]' if is_pipeline else 'steps'}",
        f"front = {front if chained else 'FunctionTransformer()'}",
    ]


def opened_code(settings: DataSettings, changes: dict[str, Any]) -> tuple[Code, Code]:
    """The opened estimator's last step with these changes, and the call that fits it if need be."""
    if settings.upload.opened.stays_fitted(changes):
        return Code("copy(last)"), Code("")
    folds = {"cv": CV} if settings.relevant("split_column") else {}
    if "by" not in settings.split_options():
        folds = {"cv": Code("folds or last.cv")}
    return call("clone(last).set_params", **changes, **folds), FIT


def _enclosed(opening: str, parts: list[str], closing: str) -> Code:
    line = opening + ", ".join(parts) + closing
    rows = [opening, *(indent(f"{part},", "    ") for part in parts), closing]
    return Code(line if len(line) <= _WIDTH else "\n".join(rows))


def _imports(body: str) -> list[str]:
    """For the names that ``body`` uses and never defines. Only public names can be found."""
    used: set[str] = set()
    defined = set(dir(builtins))
    for node in ast.walk(ast.parse(body)):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else defined).add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.alias):
            defined.add(node.name)
        elif isinstance(node, ast.arg):
            defined.add(node.arg)
    wanted = used - defined
    lines = [line for name, line in _ALIASES.items() if name in wanted]
    wanted -= _ALIASES.keys()
    for home in _HOMES:
        if found := wanted and wanted & set(import_module(home).__all__):
            lines.append(f"from {home} import {', '.join(sorted(found))}")
            wanted -= found
    if wanted:
        raise NameError(f"The program uses {sorted(wanted)}, which no public module has.")
    return sorted(lines, key=lambda line: ("explorer" in line, line.startswith("from"), line))
