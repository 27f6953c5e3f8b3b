"""Progress reports from slow work."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the fraction done and a short text. It cancels the work by raising."""


def silent(fraction: float, text: str) -> None:
    """The report of work that nobody watches."""


def stage(progress: Progress | None, start: float, stop: float, text: str = "") -> Progress:
    """Report a step's 0 to 1 as `start` to `stop` of the whole, under `text` if one is given."""
    if progress is None or progress is silent:
        return silent
    return lambda fraction, own: progress(start + fraction * (stop - start), text or own)
