"""Which of the types that skops asks about load without the user's word: parts of scikit-learn."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

_PLAIN = (
    "builtins.frozenset",
    "builtins.object",
    "builtins.range",
    "collections.OrderedDict",
    "datetime.date",
    "datetime.datetime",
    "datetime.time",
    "datetime.timedelta",
    "datetime.timezone",
    "decimal.Decimal",
    "functools.partial",  # The function inside is asked about by itself.
    "numpy.dtype",
    "scipy.sparse._coo.coo_array",
    "scipy.sparse._csc.csc_array",
    "scipy.sparse._csr.csr_array",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "zoneinfo.ZoneInfo",
)
# Their classes only hold numbers and compute with them. Those of `utils` or `datasets` touch files.
_CLASSES = tuple(
    f"sklearn.{package}"
    for package in (
        "_loss",
        "calibration",
        "compose",
        "ensemble",
        "gaussian_process",
        "linear_model",
        "metrics",
        "model_selection",
        "multiclass",
        "neighbors",
        "neural_network",
        "tree",
        "utils._metadata_requests",
    )
)
_FUNCTIONS = ("sklearn.metrics", "sklearn.feature_selection")


class UntrustedModel(ValueError):
    """`types` names what the file holds that the user has not trusted."""

    def __init__(self, source: str, types: list[str]) -> None:
        self.types = types
        self.warning = (
            f"{source} holds types from outside scikit-learn, and loading them runs their code. "
            "If you trust the file's maker and each of them,"
        )
        super().__init__(f"{self.warning} pass trusted={types!r}.")


def foreign(types: Iterable[str], trusted: Iterable[Any] = ()) -> list[str]:
    """Those of `types` that are neither scikit-learn's nor among the `trusted` types or names."""
    given = [trusted] if isinstance(trusted, str | type) else trusted
    names = {one if isinstance(one, str) else f"{one.__module__}.{one.__name__}" for one in given}
    return [name for name in types if name not in names and not _is_known(name)]


def is_gone(name: str) -> bool:
    """Whether it was a type of scikit-learn's that the installed series does not have."""
    module, _, attribute = name.rpartition(".")
    if not _is_inside(module, _CLASSES + _FUNCTIONS):
        return False
    try:
        return not hasattr(import_module(module), attribute)
    except ImportError:
        return True


def _is_known(name: str) -> bool:
    module, _, attribute = name.rpartition(".")
    if name in _PLAIN:
        return True
    if not _is_inside(module, _CLASSES + _FUNCTIONS) or is_gone(name):
        return False
    found = getattr(import_module(module), attribute)
    # What a module merely imports is not its own. Scikit-learn 1.8's losses omit their package.
    home = getattr(found, "__module__", None)
    is_own = home == module or (home, module) == ("_loss", "sklearn._loss._loss")
    return is_own and (isinstance(found, type) or _is_inside(module, _FUNCTIONS))


def _is_inside(module: str, packages: tuple[str, ...]) -> bool:
    is_test = any(part in ("tests", "conftest") for part in module.split("."))
    return not is_test and any(f"{module}.".startswith(f"{package}.") for package in packages)
