"""The dashboard's pages, in the order of its tabs. A new page adds one line here."""

from importlib import import_module
from typing import Any

PAGES = {
    "vote": "VoteExplorer",
    "prior": "PriorExplorer",
    "guarantees": "GuaranteesExplorer",
    "graph": "GraphExplorer",
    "stability": "StabilityExplorer",
    "compare": "CompareExplorer",
    "data": "DataExplorer",
    "lessons": "LessonsExplorer",
}
"""For each page's name in links, which is also its module's, the class in that module."""


def page_class(name: str) -> Any:
    return getattr(import_module(f"explorer.app.pages.{name}"), PAGES[name])
