"""Where a blend's models are fitted, and who hears of each as it is finished.

Neither changes the blend, so they are no parameters of it. The pages and the command set them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

import numpy as np

from explorer.base.folds import Folds
from explorer.blends.rows import BlendRows
from explorer.utils.calls import RunCalls


@dataclass(frozen=True, eq=False)
class ModelsSoFar:
    """A fit that is under way. Each model's name is in one of the last three."""

    training: BlendRows
    folds: Folds
    predictions: dict[str, np.ndarray]  # out of fold: (rows, outputs)
    failed: tuple[str, ...]
    waiting: tuple[str, ...]  # the quickest first


@dataclass(frozen=True)
class Schedule:
    """`run` takes the place of `n_jobs`.

    With a `watcher`, the models are fitted one by one, the quickest first. That holds every
    fold's encoded rows at once; otherwise the folds are taken one by one.

    With `keeps_folds`, the pool's fold copies stay in memory, although they predict no new row.
    """

    run: RunCalls | None = None
    watcher: Callable[[ModelsSoFar], None] | None = None
    keeps_folds: bool = False


_SCHEDULE: ContextVar[Schedule | None] = ContextVar("schedule", default=None)


@contextmanager
def scheduled(schedule: Schedule) -> Iterator[Schedule]:
    """Blends that are fitted in here follow it. Gives the schedule that held until now."""
    earlier = _SCHEDULE.get() or Schedule()
    token = _SCHEDULE.set(schedule)
    try:
        yield earlier
    finally:
        _SCHEDULE.reset(token)
