"""A board is everything that one view draws: headline numbers, a slider and a grid of cards.

It is made of Bokeh models alone, so the same board serves the dashboard, a notebook and the
offline page. It is built once, and `Board.show` then only changes data.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

from bokeh.model import Model
from bokeh.models import (
    Column,
    ColumnDataSource,
    Div,
    Glyph,
    GlyphRenderer,
    InlineStyleSheet,
    Plot,
)

from explorer.plotting.parts.card import Card
from explorer.plotting.parts.frames import Frames
from explorer.plotting.parts.ghosts import Ghosts
from explorer.plotting.parts.header import Header
from explorer.plotting.parts.markup import (
    Number,
    number_labels,
    numbers_html,
)
from explorer.plotting.parts.signal import Signal
from explorer.plotting.parts.style import draw
from explorer.utils.assets import asset

Kind = Literal["plot", "number", "curve"]
NO_NUMBERS = "none"
"""In place of numbers to focus on."""
_GRID_CSS = asset(__file__, "assets/grid.css")


def card_grid(cards: Sequence[Card]) -> Column:
    return Column(
        children=[card.root for card in cards],
        sizing_mode="stretch_width",
        stylesheets=[InlineStyleSheet(css=_GRID_CSS)],
    )


class Board:
    """Subclasses build their figures, call `arrange`, and implement `show`."""

    frames: Frames | None = None

    def __init__(self) -> None:
        self.header = Header()
        self.headline = self.header.numbers
        self.root = Column(sizing_mode="stretch_width", spacing=6, styles={"min-width": "0"})
        self.arranged: Sequence[Card] = ()
        self._signals: list[Model] = []
        self._out_of_focus: set[Card] = set()
        self.ghosts: dict[Plot, Ghosts] = {}

    def arrange(self, *cards: Card) -> None:
        """Lay the cards out in two columns, or one on a phone."""
        self.arranged = cards
        for card in cards:
            for renderer, strong in card.shown_when_pinned.items():
                self.show_when_pinned(card.plot, renderer, strong=strong)
        grid = card_grid(cards)
        slider = [self.frames.root] if self.frames else []
        self.root.children = [self.headline, self.header.pinned, self.header.note, *slider, grid]
        for model in self.root.references():
            model.syncable = model.name == Signal.TAG
            if model.syncable:
                self._signals.append(model)

    def mute(self, muted: bool) -> None:
        """Drop what the visitor does on this board, also if it is already on its way."""
        for model in self._signals:
            if muted:
                Signal.muted.add(model)
            else:
                Signal.muted.discard(model)

    def names(self, kind: Kind) -> dict[str, str]:
        """The English name of each thing of a kind, by id. Either will do to choose it."""
        if kind == "number":
            return number_labels(self.headline.text)
        if kind == "plot":
            return {card.id: card.title for card in self.arranged}
        return {name: label for card in self.arranged for name, label in card.curves.items()}

    def withhold(self, names: Collection[str]) -> None:
        """Hide the values of these numbers, and the captions of these plots."""
        self.header.withhold(self._ids("number", names))
        for card in self.arranged:
            card.caption.visible = card.id not in self._ids("plot", names)

    def focus(
        self,
        plots: Collection[str] = (),
        numbers: Collection[str] = (),
        curves: Collection[str] = (),
        marked: Collection[str] = (),
    ) -> None:
        """Show only these plots, numbers and curves, and point out the ``marked`` ones.

        Naming none of a kind shows all of it. A plot with none of the ``curves`` keeps its own.
        """
        hidden = []
        kept = self._ids("number", numbers)
        if kept or NO_NUMBERS in numbers:
            # A pinned result may have numbers that the live one lacks.
            known = self.names("number") | number_labels(self.header.pinned.text)
            hidden = [name for name in known if name not in {*kept, *numbers}]
        self.header.focus(hidden, self._ids("number", marked))

        chosen = [card for card in self.arranged if card.id in self._ids("plot", plots)]
        others = set(self.arranged) - set(chosen) if chosen else set()
        one_row = sum(2 if card.wide else 1 for card in chosen) <= 2
        pointed_out = self._ids("plot", marked) + self._ids("curve", marked)
        for card in self.arranged:
            if card in others or card in self._out_of_focus:
                card.root.visible = card not in others
            card.enlarge(card in chosen and one_row)
            card.focus(self._ids("curve", curves), pointed_out)
        self._out_of_focus = others
        self._show_ghosts()

    def _ids(self, kind: Kind, names: Collection[str]) -> list[str]:
        return [id for id, name in self.names(kind).items() if id in names or name in names]

    def _show_ghosts(self) -> None:
        for card in self.arranged:
            ghosts = [self.ghosts[plot] for plot in card.plots if plot in self.ghosts]
            marks = [each.show(card.hidden_when_pinned) for each in ghosts]
            apart = [each.apart for each in ghosts if each.apart]
            card.show_pinned(next(filter(None, marks), None), apart)

    def show(self, result: Any) -> None:
        raise NotImplementedError

    def show_numbers(self, numbers: Iterable[Number]) -> None:
        """Set headline numbers that no slider moves."""
        self.headline.text = numbers_html(numbers)

    def show_note(self, text: str, about: str = "", tells: str = "") -> None:
        """Set the line of plain text under the headline numbers.

        It hides with the number that it is ``about``, and while one that it ``tells`` is withheld.
        """
        self.header.show_note(text, about, tells)

    def trace(
        self, plot: Plot, source: ColumnDataSource, glyph: Glyph, curve: str = ""
    ) -> GlyphRenderer:
        """`draw` marks, and `show_when_pinned` them."""
        renderer = draw(plot, source, glyph, curve)
        self.show_when_pinned(plot, renderer)
        return renderer

    def show_when_pinned(self, plot: Plot, *renderers: GlyphRenderer, strong: bool = False) -> None:
        """Have these marks leave a grey ghost when the result is pinned.

        A ``strong`` ghost is darker and lies on top, for a plot that has grey of its own.
        """
        for renderer in renderers:
            self.ghosts.setdefault(plot, Ghosts(plot)).follow(renderer, strong)

    def pin(self, label: str) -> None:
        """Keep what is on screen as a ghost behind the results to come."""
        for ghosts in self.ghosts.values():
            ghosts.pin(self._data_of)
        numbers = self.frames.text_of(self.headline) if self.frames else self.headline.text
        self.header.pin(numbers)
        self.explain_pin(label)
        self._show_ghosts()

    def place_ghosts(self, other_table: bool) -> None:
        """After `show`, make room for the pinned result, which may be of another table."""
        for ghosts in self.ghosts.values():
            ghosts.place(self._data_of, other_table)
        self._show_ghosts()

    def _data_of(self, source: ColumnDataSource) -> dict[str, Any]:
        return self.frames.data_of(source) if self.frames else dict(source.data)

    def explain_pin(self, label: str) -> None:
        """Say what sets the pinned result apart."""
        self.header.explain_pin(label)

    def unpin(self) -> None:
        self.header.unpin()
        for ghosts in self.ghosts.values():
            ghosts.unpin()
        self._show_ghosts()


class SliderBoard(Board):
    """Its `show` gives sources to `Frames.move`, and then calls `show_frames`."""

    frames: Frames

    def __init__(self, slider: str, *, playable: bool = False) -> None:
        super().__init__()
        self.frames = Frames(slider, playable=playable)
        self.stops: list[dict[str, Any]] = []
        """The setting that each frame stands for, which the page adopts at a release."""

    def show_frames(
        self,
        labels: Sequence[str],
        index: int,
        numbers: Callable[[int], Iterable[Number]],
        texts: Mapping[Div, Callable[[int], str]] | None = None,
        **setting: Sequence[Any],
    ) -> None:
        """``numbers`` and ``texts`` take a frame's position; ``setting`` has a value for each."""
        frames = range(len(labels))
        self.stops = [{name: values[at] for name, values in setting.items()} for at in frames]
        html = {self.headline: [numbers_html(numbers(at)) for at in frames]}
        for block, write in (texts or {}).items():
            html[block] = [write(at) for at in frames]
        self.frames.load(labels, index, html)
