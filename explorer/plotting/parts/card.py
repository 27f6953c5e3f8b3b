"""A card is one plot or text, with its title, key and caption."""

from collections.abc import Collection, Sequence

from bokeh.model import Model
from bokeh.models import Column, ColumnDataSource, Div, Glyph, GlyphRenderer, LayoutDOM, Plot

from explorer.plotting.parts.markup import CSS, Mark, caption_html, template
from explorer.plotting.parts.style import draw

_TALL = 380
_HEADING = template("""
<h3{% if marked %} class="marked"{% endif %}>{{ title }}</h3>
{% for mark, marked in key %}
  <span class="mark{{ ' marked' if marked else '' }}">
    <b class="swatch" aria-hidden="true" style="color:{{ mark.colour }}">{{ mark.symbol }}</b>
    <span>{{ mark.label }}</span>
  </span>
{% endfor %}""")


def text_block(html: str = "", stylesheets: Sequence[str] = (), **options: object) -> Div:
    """A Div in the house style. Its text is HTML: escape whatever a user wrote."""
    return Div(
        text=html,
        disable_math=True,
        stylesheets=[CSS, *stylesheets],
        **{"sizing_mode": "stretch_width", "margin": 0, **options},
    )


class Card:
    """A plot or a text block, under its title and key, over one sentence on how to read it."""

    def __init__(
        self,
        id: str,
        title: str,
        content: LayoutDOM,
        caption: str,
        key: Sequence[Mark] = (),
        wide: bool = False,
    ) -> None:
        self.id = id
        self.title = title
        self.key = key
        parts = getattr(content, "children", [content])
        self.plots = [part for part in parts if isinstance(part, Plot)]
        self.plot: Plot = self.plots[0] if self.plots else None
        self.shown_when_pinned: dict[GlyphRenderer, bool] = {}
        """The marks that leave a ghost when the result is pinned, and whether a strong one."""
        self.hidden: set[str] = set()
        self.hidden_when_pinned: set[str] = set()
        """Like ``hidden``, but a pinned result may have curves that the live one lacks."""
        self.ghost: Mark | None = None
        self._marked: Collection[str] = ()
        self._thickened: dict[Model, float] = {}
        self.wide = wide
        self._large = False
        self._height = content.height if isinstance(content, Plot) else None
        self.heading = text_block()
        self.caption = text_block()
        self.root = Column(
            self.heading,
            content,
            self.caption,
            name="card",
            sizing_mode="stretch_width",
            styles={"min-width": "0", "grid-column": "1 / -1" if wide else "auto"},
        )
        self.update(caption=caption)

    def trace(
        self, source: ColumnDataSource, glyph: Glyph, curve: str = "", strong: bool = False
    ) -> GlyphRenderer:
        """`draw` marks that leave a ghost; see `Board.show_when_pinned`."""
        renderer = draw(self.plot, source, glyph, curve)
        self.shown_when_pinned[renderer] = strong
        return renderer

    @property
    def curves(self) -> dict[str, str]:
        """The label of each curve in the key, by id."""
        return {name: mark.label for mark in self.key[::-1] for name in mark.curves.split()}

    def focus(self, curves: Collection[str], marked: Collection[str]) -> None:
        """Draw only these curves, if any is here, and mark this card or curves of it; by id."""
        has_any = bool(self.curves.keys() & curves)
        self.hidden = self.curves.keys() - curves if has_any else set()
        tags = {part.tags[0] for plot in self.plots for part in plot.renderers if part.tags}
        self.hidden_when_pinned = tags.difference(curves) if has_any else set()
        self._marked = marked
        self.update()

    def show_pinned(self, mark: Mark | None, plots: Sequence[Plot]) -> None:
        """Put the pinned result in the key, and any ``plots`` of its own under the live one."""
        if list(plots) != self.root.children[2:-1]:
            self.root.syncable = True  # or the page's theme does not hear of the new plot
            self.root.children = [*self.root.children[:2], *plots, self.caption]
        if mark != self.ghost:
            self.ghost = mark
            self.update()

    def enlarge(self, large: bool) -> None:
        """Give a plot the room of a missing second row, or take it back."""
        if self._height and self._height < _TALL and large != self._large:
            self.root.children[1].height = _TALL if large else self._height
            self._large = large

    def update(
        self,
        title: str | None = None,
        key: Sequence[Mark] | None = None,
        caption: str | None = None,
    ) -> None:
        """Change any of the texts. They are plain text, and may hold users' words."""
        if title is not None:
            self.title = title
        if key is not None:
            self.key = key
        if caption is not None:
            self.caption.text = caption_html(caption)
        drawn = self.curves.keys() - self.hidden
        self._show_heading(drawn)
        self._show_curves(drawn)

    def _show_heading(self, drawn: set[str]) -> None:
        self.shown_key = [
            mark for mark in self.key if not mark.curves or drawn & set(mark.curves.split())
        ]
        if self.ghost:
            self.shown_key.append(self.ghost)
        marked = set(self._marked)
        key = [(mark, bool(marked & set(mark.curves.split()))) for mark in self.shown_key]
        self.heading.text = _HEADING(title=self.title, marked=self.id in marked, key=key)

    def _show_curves(self, drawn: set[str]) -> None:
        """A renderer or an annotation has its curve's id as its tag."""
        parts = [part for plot in self.plots for part in (*plot.renderers, *plot.center)]
        for part in parts:
            if not part.tags:
                continue
            curve = part.tags[0]
            part.visible = curve in drawn
            line = getattr(part, "glyph", part)
            if curve in self._marked and hasattr(line, "line_width"):
                usual_width = self._thickened.setdefault(line, line.line_width)
                line.line_width = usual_width + 2.5
            elif line in self._thickened:
                line.line_width = self._thickened.pop(line)
