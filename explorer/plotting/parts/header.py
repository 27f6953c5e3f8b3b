"""What stands above a board's cards: the headline numbers, the pinned ones, and a note."""

from collections.abc import Collection

from bokeh.models import Div

from explorer.plotting.parts.card import text_block
from explorer.plotting.parts.markup import caption_html
from explorer.utils.assets import asset

_PINNED_CSS = asset(__file__, "assets/pinned_numbers.css")
# In these rules, ID stands for the id of one number.
_WITHHELD_CSS = asset(__file__, "assets/withheld_number.css")
_HIDDEN_CSS = asset(__file__, "assets/hidden_number.css")
_MARKED_CSS = asset(__file__, "assets/marked_number.css")


class Header:
    """Numbers are hidden and marked by style sheets, so a slider may rewrite their text."""

    def __init__(self) -> None:
        self.numbers = text_block(name="headline")
        self.pinned = text_block(name="pinned", visible=False, stylesheets=[_PINNED_CSS])
        self.note = text_block(name="note", visible=False)
        self._own_styles: dict[Div, list[str]] = {}
        self._withheld: Collection[str] = ()
        self._hidden: Collection[str] = ()
        self._marked: Collection[str] = ()
        self._note_is_about = ""
        self._note_tells = ""
        self._pinned_numbers = ""
        self.style_like_numbers(self.numbers)
        self.style_like_numbers(self.pinned)

    def style_like_numbers(self, block: Div) -> None:
        """Have the parts of a text that carry a number's ``data-id`` follow that number."""
        self._own_styles[block] = list(block.stylesheets)

    def withhold(self, ids: Collection[str]) -> None:
        """Show a question mark for these numbers' values."""
        self._withheld = ids
        self._restyle()

    def focus(self, hidden: Collection[str], marked: Collection[str]) -> None:
        self._hidden = hidden
        self._marked = marked
        self._restyle()

    def show_note(self, text: str, about: str, tells: str) -> None:
        self.note.text = caption_html(text) if text else ""
        self._note_is_about = about or tells
        self._note_tells = tells
        self._show_or_hide_note()

    def pin(self, numbers_html: str) -> None:
        self._pinned_numbers = numbers_html
        self.pinned.visible = True

    def explain_pin(self, label: str) -> None:
        if self.pinned.visible:
            caption = caption_html(f"Pinned, and drawn in grey: {label}")
            self.pinned.text = caption + self._pinned_numbers

    def unpin(self) -> None:
        self.pinned.update(text="", visible=False)

    def _restyle(self) -> None:
        rules = [_WITHHELD_CSS.replace("ID", id) for id in self._withheld]
        rules += [_HIDDEN_CSS.replace("ID", id) for id in self._hidden]
        rules += [_MARKED_CSS.replace("ID", id) for id in self._marked]
        for block, own in self._own_styles.items():
            block.stylesheets = [*own, *rules]
        self._show_or_hide_note()

    def _show_or_hide_note(self) -> None:
        is_unseen = self._note_is_about in self._hidden or self._note_tells in self._withheld
        self.note.visible = bool(self.note.text) and not is_unseen
