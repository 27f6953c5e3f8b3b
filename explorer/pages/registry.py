"""The dashboard's pages, in the order of its tabs. A new page adds one line here.

That line also makes its class a notebook widget, in `explorer` itself. So every import of the
package reads this file, which must import nothing heavy.
"""

from importlib import import_module
from typing import Any

PAGES = {
    "vote": "VoteExplorer",
    "grow": "GrowExplorer",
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

PAGE_FOR_TASK = {"classification": "vote", "regression": "graph"}


def page_class(name: str) -> Any:
    package = "explorer.teaching" if name == "lessons" else "explorer.pages"
    return getattr(import_module(f"{package}.{name}.page"), PAGES[name])
