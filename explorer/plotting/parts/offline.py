"""Figures as one HTML file that needs no server and no network."""

from collections.abc import Iterable

from bokeh.embed import file_html
from bokeh.models import Column, LayoutDOM
from bokeh.resources import INLINE, Resources

from explorer.plotting.parts.card import text_block
from explorer.plotting.parts.markup import template
from explorer.utils.assets import asset

_TEMPLATE = asset(__file__, "assets/offline_page.html")
_HEADING = template("<h2>{{ title }}</h2>{% for line in lines %}<p>{{ line }}</p>{% endfor %}")


def offline_page(content: LayoutDOM, title: str, lines: Iterable[str] = ()) -> str:
    """``title`` and ``lines`` are plain text, set above the content."""
    heading = _HEADING(title=title, lines=lines)
    page = Column(text_block(heading), content, sizing_mode="stretch_width", spacing=10)
    scripts = Resources("inline", components=["bokeh", "bokeh-widgets"]).js_raw
    return file_html(
        page,
        INLINE,
        title,
        template=_TEMPLATE,
        template_variables={"scripts": scripts},
        suppress_callback_warning=True,
    )
