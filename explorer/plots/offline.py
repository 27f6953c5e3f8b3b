"""Figures as one HTML file that needs no server and no network."""

from collections.abc import Iterable
from html import escape

from bokeh.embed import file_html
from bokeh.models import Column, LayoutDOM
from bokeh.resources import INLINE

from explorer.plots.board import text_block

_TEMPLATE = """
{% block preamble %}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{% endblock %}
{% block postamble %}
<style>body { max-width: 1200px; margin: 0 auto !important; padding: 12px !important; }</style>
{% endblock %}
"""


def offline_page(content: LayoutDOM, title: str, lines: Iterable[str] = ()) -> str:
    """``title`` and ``lines`` are plain text, set above the content."""
    heading = f"<h2>{escape(title)}</h2>" + "".join(f"<p>{escape(line)}</p>" for line in lines)
    page = Column(text_block(heading), content, sizing_mode="stretch_width", spacing=10)
    return file_html(page, INLINE, title, template=_TEMPLATE, suppress_callback_warning=True)
