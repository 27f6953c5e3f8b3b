"""What a computation has found so far, on its way to the page that waits for it.

A preview is no result: it is never cached, linked, pinned or exported.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

ShowPreview = Callable[[Any], None]

_SHOW: ContextVar[ShowPreview | None] = ContextVar("show_preview", default=None)


def preview_listener() -> ShowPreview | None:
    """What to call with each preview; None if nobody is watching, as in a script."""
    return _SHOW.get()


@contextmanager
def previews_to(show: ShowPreview | None) -> Iterator[None]:
    token = _SHOW.set(show)
    try:
        yield
    finally:
        _SHOW.reset(token)


@contextmanager
def previews_through(change: Callable[[Any], Any]) -> Iterator[None]:
    """Whoever is watching gets ``change(preview)`` for each preview that is made in here."""
    show = preview_listener()

    def pass_on(preview: object) -> None:
        assert show is not None
        with suppress(ValueError):  # such as an unsuited metric, of which the result will tell
            show(change(preview))

    with previews_to(None if show is None else pass_on):
        yield
