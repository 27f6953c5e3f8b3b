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

# Where a name that a program uses is looked for, in this order.
_HOMES = (
    "explorer",
    "explorer.datasets",
    "explorer.votes",
    "explorer.graphs",
    "explorer.studies",
    "sklearn.pipeline",
    "sklearn.metrics",
    "sklearn.preprocessing",
    "sklearn.frozen",
    "sklearn.ensemble",
    "sklearn.tree",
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


CV = Code("cv")
PREPROCESSOR = Code("preprocessor")
FIT = Code(".fit(X_train, y_train)")
ROUNDED = Code(
    """\
def rounded(value):
    four_digits = float(f"{value:.4g}")
    return f"{four_digits:,.9g}\""""
)


def program(*blocks: str, plots: Sequence[str] = ()) -> str:
    """The blocks that are not empty, under the imports that they need.

    It ends by saving the ``plots`` of `explorer.plotting`, each written as ``"weights(pipeline)"``.
    """
    if calls := [f"plotting.plot_{plot}" for plot in plots]:
        blocks += (code(_DRAWING, plots=_enclosed("[", calls, "]")),)
    body = "\n\n".join(block for block in blocks if block)
    return "\n".join([*_imports(body), "", body, ""])


def code(template: str, **values: object) -> Code:
    """A block of source, with each ``$name`` replaced by source for that value."""
    written = {name: source(value) for name, value in values.items()}
    lines = []
    for line in dedent(template).strip("\n").rstrip().split("\n"):
        margin = line.removesuffix(line.lstrip())
        filled = Template(line).substitute(written).replace("\n", f"\n{margin}")
        lines.append(filled if filled.strip() else "")
    return Code("\n".join(lines))


def call(function: str, *arguments: object, **keywords: object) -> Code:
    named = [f"{name}={source(value)}" for name, value in keywords.items()]
    return _enclosed(f"{function}(", [*map(source, arguments), *named], ")")


def source(value: object) -> str:
    """An expression for a plain value or an unfitted estimator."""
    if hasattr(value, "get_params"):
        parameters = signature(type(value)).parameters
        defaults = {name: repr(parameter.default) for name, parameter in parameters.items()}
        given = value.get_params(deep=False)
        changed = {name: given[name] for name in given if repr(given[name]) != defaults.get(name)}
        return call(type(value).__name__, **changed)
    if isinstance(value, dict):
        items = [f"{source(key)}: {source(item)}" for key, item in value.items()]
        return _enclosed("{", items, "}")
    return repr(value.item() if isinstance(value, np.generic) else value)


def data_code(settings: DataSettings, seed: int | Code | None = None) -> Code:
    """Defines raw ``X_train`` and ``y_train``, ``cv`` and an unfitted ``preprocessor``; and
    ``X_test`` and ``y_test`` only where the page has test rows.
    """
    if seed is None:
        seed = settings.seed
    if settings.dataset == DRAWING:
        lines = [
            f"drawn = {read_points(settings.points)!r}",
            'points = pd.DataFrame(drawn, columns=["x1", "x2", "class"])',
            'X_train, y_train = points[["x1", "x2"]], points["class"]',
            "cv = IndependentRows()",
        ]
    elif settings.opened:
        lines = _opened_lines(settings, settings.opened, seed)
    else:
        lines = _table_lines(settings, seed)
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
    # An automatic split gives None where plain folds will do. `cv_or_code` reads `folds` again.
    folds = call("tuning_folds", Code("data"), Code(rows), **split)
    return folds if "by" in split else Code(f"(folds := {folds}) or 10")


def cv_or_code(settings: DataSettings, usual: int | None) -> Code:
    """`Prepared.cv_or`, in a program that starts with `data_code`."""
    if "by" in settings.split_options():
        return CV
    return Code("folds" if usual is None else f"folds or {usual}")


def _table_lines(settings: DataSettings, seed: int | Code) -> list[str]:
    data = load_table(settings)
    split = settings.split_options() | {"seed": seed}
    lines: list[str]
    if settings.opened:
        lines = [code(_OPENED, given=Code("model, X, y"), task=data.task)]
    elif settings.private:
        lines = ["# Run this beside your file, or pass your DataFrame instead."]
        lines += [f"data = {call('read_table', data.name, **data.read_with)}"]
    else:
        options = settings.load_options()
        if options:  # The table is generated.
            options = options | {"seed": seed}
        lines = [f"data = {call('load_dataset', settings.dataset, **options)}"]
    limit = live_row_limit(data)
    if len(data.y) > limit:
        lines += [f"data = sample_rows(data, {limit}, seed={seed})  # remove to use every row"]
    splitting = call("split_rows", Code("data"), settings.test_fraction, **split)
    lines.append(f"train, test = {splitting}")
    lines.append("X_train, y_train = data.X.iloc[train], data.y.iloc[train]")
    if not settings.sealed:
        lines.append("X_test, y_test = data.X.iloc[test], data.y.iloc[test]")
    lines.append(f"cv = {folds_code(split, 'train')}")
    return lines


def _opened_lines(settings: DataSettings, opened: Opened, seed: int | Code) -> list[str]:
    """Also defines ``last`` and ``front``: the estimator's last step, and those before it."""
    has_test_rows = settings.relevant("sealed") and not settings.sealed
    if opened.n_train is None:
        lines = _table_lines(settings, seed)
    else:
        given = "model, X, y, X_test, y_test" if has_test_rows else "model, X, y"
        lines = [code(_GIVEN, given=Code(given)), "X_train, y_train, cv = X, y, IndependentRows()"]
    if not opened.takes_tables:
        lines.append("X_train = np.asarray(X_train)")
        if has_test_rows:
            lines.append("X_test = np.asarray(X_test)")

    is_pipeline = hasattr(opened.estimator, "steps") and not opened.encodes_itself
    last = "steps[-1]" if is_pipeline else "steps"
    if not is_pipeline or len(opened.steps) == 1:
        front = "FunctionTransformer()"
    elif opened.is_fitted:
        front = "FrozenEstimator(steps[:-1])"
    else:
        front = "clone(steps[:-1])"
    return [
        *lines,
        'steps = getattr(model, "best_estimator_", model)',
        f"last = {last}",
        f"front = {front}",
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
        if not wanted:  # Importing the other modules would take time.
            break
        if found := wanted & set(import_module(home).__all__):
            lines.append(f"from {home} import {', '.join(sorted(found))}")
            wanted -= found
    if wanted:
        raise NameError(f"The program uses {sorted(wanted)}, which no public module has.")
    return sorted(lines, key=lambda line: ("explorer" in line, line.startswith("from"), line))
