"""Writes each deprecation warning that our own calls cause to the file named in DEPRECATIONS_LOG.

Turning them into errors would not do. A filter cannot tell which are ours, since scikit-learn
blames its own lines, and a blend takes an error for a model to leave out. `check_newest.py` has
every process import this as it starts, workers and servers included.
"""

import os
import sys
import warnings
from pathlib import Path

CATEGORIES = (DeprecationWarning, PendingDeprecationWarning, FutureWarning)


def is_ours(filename: str) -> bool:
    package = sys.modules.get("explorer")
    in_package = package is not None and Path(filename).is_relative_to(package.__path__[0])
    return in_package or filename == "README.md"


def our_call(warning: warnings.WarningMessage) -> str | None:
    """Our line that led to it. What a library does as it is imported is its own affair."""
    if is_ours(warning.filename):
        return f"{warning.filename}:{warning.lineno}"
    frame = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if is_ours(frame.f_code.co_filename):
            return f"{frame.f_code.co_filename}:{frame.f_lineno}"
        frame = frame.f_back
    return None


def watch(log: Path) -> None:
    show = warnings._showwarnmsg  # unlike `showwarning`, pytest and the command leave this alone

    def record_and_show(warning: warnings.WarningMessage) -> None:
        kind = warning.category
        # NumPy's VisibleDeprecationWarning is a UserWarning.
        is_deprecation = issubclass(kind, CATEGORIES) or "Deprecat" in kind.__name__
        if is_deprecation and (call := our_call(warning)):
            with log.open("a", encoding="utf-8") as file:
                file.write(f"{call}: {kind.__name__}: {' '.join(str(warning.message).split())}\n")
        show(warning)

    warnings._showwarnmsg = record_and_show
    for category in CATEGORIES:
        warnings.simplefilter("always", category)


if "DEPRECATIONS_LOG" in os.environ:
    watch(Path(os.environ["DEPRECATIONS_LOG"]))
