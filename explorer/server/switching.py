"""What a page is given when the visitor comes to it from another.

The dashboard builds a page anew on each visit. The page first gets back its own settings, from
`memory()`, and then the table, split and prior that were chosen on other pages since.
"""

from dataclasses import dataclass, field
from typing import Any

from explorer.pages.computing.data_settings import OWN_SPLIT, SOURCE, UPLOAD, DataSettings
from explorer.pages.computing.seal import Sealable
from explorer.pages.computing.settings import are_different_uploads
from explorer.pages.framework.choices import Choice
from explorer.pages.framework.page import Page
from explorer.pages.registry import PAGE_FOR_TASK
from explorer.pages.widgets.views import Pin, View


@dataclass(frozen=True)
class LastVisit:
    """A page as the visitor left it, and how many choices had been made by then."""

    memory: dict[str, str] = field(default_factory=dict)
    pins: dict[View, Pin] = field(default_factory=dict)
    fingerprint: str | None = None
    n_choices: int = 0


def restore(
    page: Page, last: LastVisit, sealed: bool, requested: dict[str, Any], source: str
) -> None:
    """Give a page its own settings, then what has travelled, then what was ``requested``.

    ``source`` names the page that made the request.
    """
    page.open_link(last.memory)
    page.pins.update(last.pins)
    if isinstance(page, Sealable):
        page.sealed = sealed
    before = page.asked
    page.remarks = []
    if are_different_uploads(last.fingerprint, page.fingerprint):
        page.ask(before, outdated=before.dependents({"dataset"}))
    remarks = page.remarks

    if requested.get("dataset") != UPLOAD:
        requested = {name: value for name, value in requested.items() if name not in OWN_SPLIT}
    travelled = page.visitor.choices.suiting(before, since=last.n_choices)
    choices = [*travelled, Choice(requested, source, 0)]
    by_name = {name: choice for choice in choices for name in choice.values}
    page.param.update({name: choice.values[name] for name, choice in by_name.items()})
    # What a page asks for repeats one result. Only its table is the visitor's choice.
    table_before = {name: getattr(before, name) for name in requested if name in SOURCE}
    page.given = page.snapshot(**table_before)

    if taken := [name for name in page.changed_since(before) if name in by_name]:
        titles = sorted({by_name[name].page.title() for name in taken})
        noun = "pages" if len(titles) > 1 else "page"
        remarks = [f"From the {' and '.join(titles)} {noun}: {page.listed(taken)}.", *remarks]
    page.remarks = list(dict.fromkeys([*remarks, *page.remarks]))


def mention_unused_upload(page: Page) -> None:
    """Say why a page does not show the visitor's table, which the page before it did."""
    if page.upload is None or page.private:
        return
    table = page.upload.data
    if "datasets" in page.names():
        page.remark(f"To compare methods on {table.name}, choose it under “Datasets”.")
    if isinstance(page, DataSettings) and page.task not in (None, table.task):
        page.remark(
            f"This page shows {page.dataset}, as {table.name} is a {table.task} table. "
            f"The {PAGE_FOR_TASK[table.task].title()} page fits it."
        )
