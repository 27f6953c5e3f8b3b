"""What one person's pages share."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any

from panel.viewable import Viewable

from explorer.pages.data.compute.own_file import OwnFile
from explorer.pages.framework.choices import Choices


@dataclass
class Visitor:
    """What one person's pages share. A page on its own has a visitor to itself."""

    go_to: Callable[..., None] | None = None
    """``go_to(page, **settings)`` opens another page; None outside the dashboard."""
    actions: Callable[[], list[Viewable]] = list
    """Makes the dashboard's own buttons for a page."""
    wanted_file: tuple[str, str] | None = None
    """The name and fingerprint of the upload that the visitor's link was made with."""
    wanted_reading: str = ""
    """The choices with which that upload was read."""
    on_file: Callable[[OwnFile], None] = lambda file: None
    """Hears of each `OwnFile` that becomes the visitor's table."""
    state: dict[str, Any] = field(default_factory=dict)
    """Whatever a page must find again when the visitor returns to it, by the page's name."""
    seen_splits: set[Hashable] = field(default_factory=set)
    """The splits whose test rows have been on screen."""
    choices: Choices = field(default_factory=Choices)
