"""Tells whoever waits for a command how long is left, in a terminal or in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from explorer.cli.output import complain, progress_bar
from explorer.utils.progress import Progress

_SETTLING_SECONDS = 3
_WORTH_SAYING_SECONDS = 5
_SECONDS_BETWEEN_LINES = 30


@contextmanager
def timed_progress(clock: Callable[[], float] = time.monotonic) -> Iterator[Progress]:
    """A bar with the time left or, where no bar can be drawn, a line now and then."""
    start = clock()
    next_line = 0.0
    first: tuple[float, float] | None = None  # when some work was first done, and how much
    with progress_bar() as bar:
        task = bar.add_task("", total=1)

        def report(done: float, text: str) -> None:
            nonlocal next_line, first
            elapsed = clock() - start
            if first is None and done > 0:
                first = elapsed, done
            # Starting other processes takes seconds, which say nothing of the pace.
            left = 0.0
            if first is not None and done > first[1] and elapsed - first[0] >= _SETTLING_SECONDS:
                left = (1 - done) * (elapsed - first[0]) / (done - first[1])
            if left >= _WORTH_SAYING_SECONDS:
                text = f"about {_in_words(left)} left. {text}"
                if bar.disable and elapsed >= next_line:
                    complain(text, "Working")
                    next_line = elapsed + _SECONDS_BETWEEN_LINES
            bar.update(task, completed=done, description=text)

        yield report


def _in_words(seconds: float) -> str:
    return f"{5 * round(seconds / 5)} s" if seconds < 100 else f"{round(seconds / 60)} minutes"
