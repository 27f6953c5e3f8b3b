"""One model on one fold: the piece of a blend's work that another process or machine can take."""

import pickle
import time
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from explorer.blends.copies import fit_copy
from explorer.blends.fitted_models import outputs_of
from explorer.blends.members import Member
from explorer.blends.rows import BlendRows
from explorer.datasets.doubts import table_already_checked
from explorer.utils.calls import Shared


@dataclass(frozen=True, eq=False)
class FoldRows(Shared):
    """The rows to learn from, and those to predict."""

    training: BlendRows
    unseen: Any


@dataclass(frozen=True, eq=False)
class Attempt:
    """`place` holds the positions of the model and of its job, since results come in any order."""

    place: tuple[int, int]
    copy: Any = None
    predicted: np.ndarray | float = 0.0
    seconds: float = 0.0
    error: Exception | None = None

    def __getstate__(self) -> dict[str, Any]:
        """An error that could not be unpickled would break the whole pool of workers."""
        try:
            pickle.loads(pickle.dumps(self.error))
        except Exception:
            return vars(self) | {"error": RuntimeError(describe(self.error))}
        return vars(self)


def attempt(place: tuple[int, int], member: Member, rows: FoldRows, is_kept: bool) -> Attempt:
    start = time.perf_counter()
    classes = rows.training.classes
    is_last = rows.unseen.shape[0] == 0  # the fit on all rows
    try:
        with table_already_checked(), _blas_limit(member):
            copy = fit_copy(member, rows.training, is_last)
            predicted = 0.0 if is_last else outputs_of(copy, rows.unseen, classes)
    except Exception as error:
        return Attempt(place, error=error)
    return Attempt(place, copy if is_kept else None, predicted, time.perf_counter() - start)


def _blas_limit(member: Member) -> AbstractContextManager:
    """One thread keeps the order of sums, and so every digit, the same for any number of jobs."""
    return _blas().limit(limits=1) if member.is_ours else nullcontext()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def describe(error: Exception | None) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
