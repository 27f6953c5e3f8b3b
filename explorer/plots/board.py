"""A board is everything that one view draws: headline numbers, a slider and a grid of cards.

It is made of Bokeh models alone, so the same board serves the dashboard, a notebook and the
offline page. It is built once, and `Board.show` then only changes data.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from bokeh.models import Column, ColumnDataSource, Div, GlyphRenderer, InlineStyleSheet, Plot

from explorer.plots.frames import Frames
from explorer.plots.markup import (
    CSS,
    Mark,
    Number,
    caption_html,
    key_html,
    number_labels,
    numbers_html,
)
from explorer.plots.signal import Signal
from explorer.plots.style import GREY, draw

_GRID_CSS = """
:host { display: grid !important; gap: 8px 18px; align-items: start;
  grid-template-columns: repeat(auto-fit, minmax(min(100%, max(340px, 34%)), 1fr)) !important; }
"""
_TALL = 380
_CHARCOAL = "#4A4D52"
_PINNED_CSS = (
    ".number { background: none; border: 1px dashed #8888; } .number .value { font-size: 15px; }"
)
_WITHHELD_CSS = """
.number:nth-child(PLACE) :is(.value, .scope, .why) { display: none !important; }
.number:nth-child(PLACE) .label::after { content: "?"; display: block; font-size: 20px; }
"""


def text_block(html: str = "", **options: Any) -> Div:
    """A Div in the house style. Its text is HTML: escape whatever a user wrote."""
    return Div(
        text=html,
        disable_math=True,
        stylesheets=[CSS, *options.pop("stylesheets", [])],
        **{"sizing_mode": "stretch_width", "margin": 0, **options},
    )


class Card:
    """A plot or a text block, under its title and key, over one sentence on how to read it."""

    def __init__(
        self, title: str, content: Any, caption: str, key: Sequence[Mark] = (), wide: bool = False
    ) -> None:
        self._title, self._key = title, key
        self.wide, self._large = wide, False
        self._height = content.height if isinstance(content, Plot) else None
        self.heading, self.caption = text_block(), text_block()
        self.root = Column(
            self.heading,
            content,
            self.caption,
            name="card",
            sizing_mode="stretch_width",
            styles={"min-width": "0", "grid-column": "1 / -1" if wide else "auto"},
        )
        self.update(caption=caption)

    @property
    def title(self) -> str:
        return self._title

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
        self._title = self._title if title is None else title
        self._key = self._key if key is None else key
        self.heading.text = key_html(self._title, self._key)
        if caption is not None:
            self.caption.text = caption_html(caption)


class Board:
    """Subclasses build their figures, call `arrange`, and implement `show`."""

    def __init__(self, frames: Frames | None = None) -> None:
        self.frames = frames
        self.headline = text_block(name="headline")
        self.root = Column(sizing_mode="stretch_width", spacing=6, styles={"min-width": "0"})
        self._pinned = text_block(name="pinned", visible=False, stylesheets=[_PINNED_CSS])
        self._note = text_block(name="note", visible=False)
        self._arranged: Sequence[Card] = ()
        self._out_of_focus: set[Card] = set()
        self._haunted: list[tuple[Plot, GlyphRenderer, bool]] = []
        self._ghosts: dict[GlyphRenderer, GlyphRenderer] = {}

    def arrange(self, *cards: Card) -> None:
        """Lay the cards out in two columns, or one on a phone."""
        self._arranged = cards
        grid = Column(
            children=[card.root for card in cards],
            sizing_mode="stretch_width",
            stylesheets=[InlineStyleSheet(css=_GRID_CSS)],
        )
        slider = [self.frames.root] if self.frames else []
        self.root.children = [self.headline, self._pinned, self._note, *slider, grid]
        for model in self.root.references():
            model.syncable = model.name == Signal.TAG

    @property
    def titles(self) -> list[str]:
        return [card.title for card in self._arranged]

    @property
    def labels(self) -> list[str]:
        """Those of the headline numbers, each up to its first comma."""
        return [label.partition(",")[0] for label in number_labels(self.headline.text)]

    def withhold(self, names: Sequence[str]) -> None:
        """Hide the values of the numbers with these labels, and the captions of these cards."""
        places = [at for at, label in enumerate(self.labels, 1) if label in names]
        rules = [_WITHHELD_CSS.replace("PLACE", str(at)) for at in places]
        self.headline.stylesheets = [CSS, *rules]
        self._pinned.stylesheets = [CSS, _PINNED_CSS, *rules]
        for card in self._arranged:
            card.caption.visible = card.title not in names

    def focus(self, titles: Sequence[str]) -> None:
        """Show only the cards with these titles; all of them if there is no such card."""
        chosen = [card for card in self._arranged if card.title in titles]
        others = set(self._arranged) - set(chosen) if chosen else set()
        one_row = sum(1 + card.wide for card in chosen) <= 2
        for card in self._arranged:
            if card in others or card in self._out_of_focus:
                card.root.visible = card not in others
            card.enlarge(card in chosen and one_row)
        self._out_of_focus = others

    def show(self, result: Any) -> None:
        raise NotImplementedError

    def on_release(self, listener: Callable[[int], None]) -> None:
        """Call ``listener`` with the frame at which the slider is let go, if there is a slider."""
        if self.frames:
            self.frames.on_release(listener)

    def show_numbers(self, numbers: Iterable[Number]) -> None:
        """Set headline numbers that no slider moves."""
        self.headline.text = numbers_html(numbers)

    def show_note(self, text: str) -> None:
        """Set the line of plain text under the headline numbers."""
        self._note.update(text=caption_html(text), visible=bool(text))

    def haunt(self, plot: Plot, *renderers: GlyphRenderer, strong: bool = False) -> None:
        """Have these marks leave a grey ghost when the result is pinned.

        A ``strong`` ghost is darker and lies on top, for a plot that has grey of its own.
        """
        self._haunted += [(plot, renderer, strong) for renderer in renderers]

    def pin(self, label: str) -> None:
        """Keep what is on screen as a ghost behind the results to come."""
        for plot, renderer, strong in self._haunted:
            if renderer not in self._ghosts:
                self._ghosts[renderer] = _add_ghost(plot, renderer, strong)
            source = renderer.data_source
            data = self.frames.data_of(source) if self.frames else dict(source.data)
            self._ghosts[renderer].data_source.data = data
            self._ghosts[renderer].visible = True
        numbers = self.frames.text_of(self.headline) if self.frames else self.headline.text
        caption = caption_html(f"Pinned, and drawn in grey: {label}")
        self._pinned.update(text=caption + numbers, visible=True)

    def unpin(self) -> None:
        self._pinned.visible = False
        for ghost in self._ghosts.values():
            ghost.visible = False
            # Axes that fit their data would go on making room for an invisible ghost.
            ghost.data_source.data = {column: [] for column in ghost.data_source.data}


def _add_ghost(plot: Plot, renderer: GlyphRenderer, strong: bool) -> GlyphRenderer:
    look = {
        "line_color": GREY,
        "line_alpha": 0.7,
        "fill_color": GREY,
        "fill_alpha": 0.25,
    }
    if strong:
        look |= {"line_color": _CHARCOAL, "line_alpha": 1, "fill_alpha": 0.55}
    known = renderer.glyph.properties()
    glyph = renderer.glyph.clone(**{name: look[name] for name in look if name in known})
    name = renderer.data_source.name
    source = ColumnDataSource(dict(renderer.data_source.data), name=name and f"pinned {name}")
    ghost = draw(plot, source, glyph)
    ghost.level = "glyph" if strong else "underlay"
    return ghost
