"""Progress reports. A callback cancels the work by raising."""

from collections.abc import Callable

Progress = Callable[[float, str], None]


def silent(fraction: float, text: str) -> None:
    """The callback for when nobody listens."""


def part(progress: Progress | None, start: float, stop: float, text: str = "") -> Progress:
    """Report a subtask's 0 to 1 as `start` to `stop`, under `text` if one is given."""
    if progress is None or progress is silent:
        return silent
    return lambda fraction, own: progress(start + fraction * (stop - start), text or own)
