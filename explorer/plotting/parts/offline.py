"""Figures as one HTML file that needs no server and no network."""

from collections.abc import Iterable

from bokeh.embed import file_html
from bokeh.models import Column, LayoutDOM
from bokeh.resources import INLINE, Resources

from explorer.plotting.parts.card import text_block
from explorer.plotting.parts.markup import template

_TEMPLATE = """
{% block preamble %}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{% endblock %}
{# Bokeh's own blocks link to the files of every extension that was ever imported. #}
{% block css_resources %}{% endblock %}
{% block js_resources %}{% for js in scripts %}<script>{{ js }}</script>{% endfor %}{% endblock %}
{% block postamble %}
<style>body { max-width: 1200px; margin: 0 auto !important; padding: 12px !important; }</style>
{% endblock %}
"""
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
