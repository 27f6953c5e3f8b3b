"""Finding a result where the settings as they stand have none."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, TypeVar

from explorer.pages.computing.data_settings import DRAWING, TABLE, UPLOAD
from explorer.pages.computing.preparation import NoUpload, WrongTask
from explorer.pages.computing.seal import without_seal
from explorer.pages.computing.settings import Settings
from explorer.utils.progress import Progress

T = TypeVar("T")


def without_lapsed_texts(settings: Settings, earlier: Settings | None) -> dict[str, Any]:
    """The change that sets aside a custom prior or the like, unless it was just typed."""
    fresh = settings.differences(earlier) if earlier else set()
    return {
        switch: settings.param[switch].default
        for text, switch in settings.lapsing().items()
        if text not in fresh and switch not in fresh
    }


def towards_defaults(settings: Settings) -> list[dict[str, Any]]:
    """Ever larger changes. None replaces the visitor's own table, or how it is split."""
    defaults = without_seal(type(settings)().values())
    view = {"view": defaults["view"]} if "view" in defaults else {}
    changes = [view, {name: value for name, value in defaults.items() if name not in TABLE}]
    if "dataset" in defaults and settings.dataset not in (UPLOAD, DRAWING):
        changes += [defaults | {"dataset": settings.dataset}, defaults]
    return changes


def first_that_works(
    run: Callable[[Settings, Progress], T],
    settings: Settings,
    changes: Iterable[Mapping[str, Any]],
    progress: Progress,
) -> tuple[T, ValueError | None]:
    """The result of ``settings``; or that of the first of ``changes`` to have one, and why."""
    try:
        return run(settings, progress), None
    except (NoUpload, WrongTask):
        raise  # a page offers the way on, and another table's result would only mislead
    except ValueError as error:
        others = (settings.snapshot(**change) for change in changes)
        untried = {other.key: other for other in others if other.key != settings.key}
        for other in untried.values():
            with suppress(ValueError):
                return run(other, progress), error
        raise
