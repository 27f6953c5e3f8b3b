"""The work that one process does at a time: a few cells on the same split."""

import warnings
from dataclasses import dataclass, replace
from importlib import import_module

from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from explorer.datasets import Dataset
from explorer.studies.cells import Key, Outcome, make_split
from explorer.studies.own_methods import OwnMethod, measure_own
from explorer.utils.calls import one_line


@dataclass(frozen=True, eq=False)
class Task:
    """The keys differ only in their method. The table travels along: a worker needs no files."""

    data: Dataset
    keys: tuple[Key, ...]
    own: OwnMethod | None = None


def load_methods() -> None:
    """Import what the methods need, which takes a new process seconds."""
    for module in ("classifiers", "regressors"):
        import_module(f"explorer.studies.{module}")


def run_task(task: Task) -> dict[Key, Outcome]:
    """An outcome for every key: a method that fails does not take the others with it."""
    from explorer.base.tables import unchecked_rows
    from explorer.datasets.doubts import table_already_checked
    from explorer.studies.classifiers import Classifiers
    from explorer.studies.regressors import LeftOut, Regressors

    first = task.keys[0]
    outcomes = {}
    kind = {"graphs": Regressors, "stability": LeftOut}.get(first.study, Classifiers)
    # One thread keeps the order of sums, and so every digit, the same for any number of jobs.
    with threadpool_limits(1), warnings.catch_warnings(), table_already_checked(), unchecked_rows():
        warnings.simplefilter("ignore", ConvergenceWarning)
        try:
            split = make_split(task.data, first)
        except ValueError as error:
            return dict.fromkeys(task.keys, Outcome(failure=one_line(error)))
        methods = kind(split, task.keys)
        for key in task.keys:
            try:
                own = task.own
                outcome = measure_own(own, split, key) if own else methods.measure(key.method)
            except Exception as error:
                outcome = Outcome(failure=one_line(error))
            outcomes[key] = replace(outcome, n_train=len(split.y_train), n_test=len(split.y_test))
    return outcomes
