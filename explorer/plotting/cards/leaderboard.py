"""A blend's leaderboard as a table, with its ranges and ties."""

import pandas as pd

from explorer.inspection.measures import Measure
from explorer.inspection.verdicts import blend_decimals, to_decimals, written_scores
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import template
from explorer.utils.assets import asset
from explorer.utils.shortening import shorten_all

_CSS = asset(__file__, "assets/leaderboard.css")
_TABLE = template("""
<div class="scroll" tabindex="0"><table>
  <tr><th></th>{% for label in cells.columns %}<th>{{ label }}</th>{% endfor %}</tr>
  {% for name, row in cells.iterrows() %}
    <tr class="{{ kinds[loop.index0] }}"><td title="{{ name }}">{{ labels[loop.index0] }}</td>
      {% for cell in row %}<td>{{ cell }}</td>{% endfor %}
    </tr>
  {% endfor %}
</table></div>""")


class LeaderboardCard(Card):
    def __init__(self, title: str, wide: bool = False) -> None:
        self.table = text_block(name="leaderboard", stylesheets=[_CSS])
        super().__init__("leaderboard", title, self.table, "", wide=wide)

    def show(self, board: pd.DataFrame, measure: Measure, score_label: str = "Out of fold") -> None:
        """`board` is as `leaderboard` gives it."""
        written = written_scores(board, measure.sign)
        stars = board["tied_with_best"].map({True: "★ ", False: ""})
        cells = pd.DataFrame({score_label: stars + written["score"], "95% range": written["range"]})
        if "test" in written:
            cells["Test"] = written["test"]
        # A paired difference is known better than either score.
        finer = blend_decimals(board) + 1
        cells["Weight"] = [to_decimals(weight, 2, "") for weight in board["weight"]]
        cells["Lost without it"] = [to_decimals(x, finer, "") for x in board["loss_if_dropped"]]
        labels = shorten_all(board.index, 60 if self.wide else 24)
        self.table.text = _TABLE(cells=cells, kinds=board["kind"].tolist(), labels=labels)
        self.update(
            caption=f"By {measure.label}. ★ cannot be told from the best. Rivals are in italics."
        )
