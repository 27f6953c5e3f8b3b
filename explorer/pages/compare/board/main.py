"""The Compare page's figures."""

from collections.abc import Callable
from functools import partial

from explorer.pages.compare.board.cards import DepthCard, PairCard, RankCard
from explorer.pages.compare.board.tables import CSS, study_table_html
from explorer.pages.compare.compute.comparison import Comparison
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import Number, slug
from explorer.plotting.parts.signal import Signal
from explorer.studies.summary import Summary
from explorer.studies.tables import headline, why_ties
from explorer.utils.assets import asset

_SEND_CLICK = asset(__file__, "assets/send_click.js")
# A table with more methods than this needs the whole width.
_NARROW_METHODS = 4

Hint = Callable[[Comparison, int, int], str | None]
"""What a click on a row and column opens, in words; None if nothing."""


class CompareBoard(Board):
    """With a ``hint``, the table's cells are buttons that send (row, column) to ``clicks``."""

    def __init__(self) -> None:
        super().__init__()
        self.hint: Hint | None = None
        self.clicks = Signal()
        self._table = text_block(stylesheets=[CSS], css_classes=["study-table"])
        self._table.js_on_change("tags", self.clicks.callback(_SEND_CLICK))
        self._tests = text_block(stylesheets=[CSS], css_classes=["study-tests"])
        self.table = Card("table", "", self._table, "")
        self.tests = Card("tests", "Paired tests", self._tests, "")
        self.scatter = PairCard("pair")
        self.ranks = RankCard()
        self.depth = DepthCard()
        self.show_when_pinned(self.scatter.plot, self.scatter.points)
        self.arrange(self.table, self.scatter, self.depth, self.ranks, self.tests)

    def show(self, result: Comparison) -> None:
        summary = result.summary
        pair = result.pair
        self.show_numbers(_numbers(summary))
        self.show_note(why_ties(summary.results))
        self._table.text = study_table_html(result.table, partial(self._action, result))
        self.table.update(
            result.table.title, caption=result.table.caption + self._click_hint(result)
        )
        has_depth = summary.results.study == "stability" and not summary.paired.empty
        is_wide = not has_depth and (len(summary.methods) > _NARROW_METHODS or not pair)
        self.table.root.styles = {"min-width": "0", "grid-column": "1 / -1" if is_wide else "auto"}

        self.depth.root.visible = has_depth
        if has_depth:
            self.depth.show(summary, summary.paired.index[0][0])
        for card in (self.scatter, self.ranks, self.tests):
            card.root.visible = pair is not None
        if pair and result.tests:
            self.scatter.show(summary, pair)
            self.ranks.show(summary)
            self._tests.text = study_table_html(result.tests)
            self.tests.update(caption=result.tests.caption)

    def _click_hint(self, result: Comparison) -> str:
        if self.hint is None:
            return ""
        summary = result.summary
        unopenable = [
            method
            for column, method in enumerate(summary.methods)
            if method in summary.units
            and not any(self.hint(result, row, column) for row in range(len(summary.cases)))
        ]
        if unopenable and len(unopenable) == summary.units.shape[1]:
            return ""
        exception = f" No page shows {', '.join(unopenable)}." if unopenable else ""
        return f" Click a cell to open it on its page.{exception}"

    def _action(self, result: Comparison, row: int, column: int) -> tuple[str, str] | None:
        words = self.hint and self.hint(result, row, column)
        model = f"Bokeh.index.find_one_by_id('{self._table.id}').model"
        return (words, f"{model}.tags = [[{row}, {column}], Date.now()]") if words else None


def _numbers(summary: Summary) -> list[Number]:
    results = summary.results
    measure = results.protocol.measure_label
    if summary.relative:
        why = f"Its {measure} over that of {summary.reference}: the geometric mean of the datasets."
    else:
        why = f"Its {measure}, averaged over the datasets. The best method is on the left."
    done = f"{len(results.rows) - results.n_pending} of {len(results.rows)}"
    return [
        *(Number(slug(method), method, value, why) for method, value in headline(summary).items()),
        Number("fits", "Fits done", done, "One for each dataset, method and split."),
    ]
