"""The dashboard's pages, in the order of its tabs. A new page adds one line here."""

from importlib import import_module
from typing import Any

PAGES = {
    "vote": "VoteExplorer",
    "prior": "PriorExplorer",
    "guarantees": "GuaranteesExplorer",
    "graph": "GraphExplorer",
    "stability": "StabilityExplorer",
    "blend": "BlendExplorer",
    "compare": "CompareExplorer",
    "data": "DataExplorer",
    "lessons": "LessonsExplorer",
}
"""For each page's name in links, which is also its folder's, the class in its `page.py`."""


def page_class(name: str) -> Any:
    module = f"explorer.{'teaching' if name == 'lessons' else 'pages'}.{name}.page"
    return getattr(import_module(module), PAGES[name])
