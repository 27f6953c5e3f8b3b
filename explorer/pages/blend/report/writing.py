"""Puts the report together, for the `blend` command and for the Blend page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from bokeh.models import Column, LayoutDOM

from explorer.base.tables import gate_of
from explorer.blends.base import Blend
from explorer.datasets import Dataset
from explorer.inspection.measures import Measure
from explorer.inspection.unseen_importance import MOST_COLUMNS, Importance
from explorer.inspection.verdicts import verdict
from explorer.pages.blend.compute.fit import TestRows
from explorer.pages.blend.report import texts
from explorer.pages.blend.report.mistakes import mistakes
from explorer.pages.blend.report.redacting import without_cells
from explorer.plotting.cards.importance import ShufflingBoard
from explorer.plotting.cards.leaderboard import LeaderboardCard
from explorer.plotting.parts.board import card_grid
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import canvas_text, template
from explorer.plotting.parts.offline import offline_page
from explorer.reading.dataset import quoted
from explorer.reading.raw import counted
from explorer.utils.assets import asset
from explorer.utils.progress import Progress

_TITLE = "Blend report"
_CSS = asset(__file__, "report.css")
_SECTION = template("""
{% if heading %}<h2>{{ heading }}</h2>{% endif %}
{% if lead %}<p class="lead">{{ lead }}</p>{% endif %}
{% for line in lines %}<p>{{ line }}</p>{% endfor %}
{% if points %}<ul>{% for point in points %}<li>{{ point }}</li>{% endfor %}</ul>{% endif %}""")


@dataclass(frozen=True)
class Findings:
    """All that a report tells. Its texts may quote cells, which the report then leaves out."""

    blend: Blend
    data: Dataset
    n_training: int
    test: TestRows
    leaderboard: pd.DataFrame
    importance: Importance | None
    #: How the rows were split, as the end of "The folds …". Empty if at random.
    rule: str
    #: Beyond the notes of the table and of the blend.
    warnings: Sequence[str] = ()


def report_html(found: Findings, progress: Progress) -> str:
    blend, data = found.blend, found.data
    measure = Measure.of(blend, longest_class=40)
    caveat = texts.RANGES_IN_TIME if "follow time" in found.rule else texts.RANGES
    opening = [texts.introduction(blend, str(data.y.name)), caveat]
    warnings = _warnings(found)
    leaderboard = LeaderboardCard("The blend, its models and simpler rivals", wide=True)
    leaderboard.show(found.leaderboard, measure, f"{measure.label}, out of fold")
    leaderboard.update(caption=texts.leaderboard_caption(measure, "test" in found.leaderboard))
    on_mistakes, mistake_cards = mistakes(blend, found.test, progress)
    split = texts.split_sentences(blend, found.n_training, len(found.test.y), found.rule)
    size = f"The table has {len(data.y):,} rows, and {data.X.shape[1]:,} columns to predict from."
    parts = [
        *_section("", opening, lead=verdict(found.leaderboard, measure)),
        *_section("Warnings", [] if warnings else ["There were none."], points=warnings),
        *_section("How good is it?", [texts.OUT_OF_FOLD], cards=[leaderboard]),
        *_section("How does it err?", on_mistakes, mistake_cards),
        *_section("Which columns does it rely on?", *_importance(found.importance, measure)),
        *_section("What was read", [size], points=_redacted(data.notes, found)),
        *_section("How the rows were split", _redacted(split, found)),
    ]
    content = Column(children=parts, sizing_mode="stretch_width", spacing=6)
    return offline_page(content, f"{_TITLE}: {data.name}")


def holds_report(path: Path) -> bool:
    with path.open("rb") as file:
        return f"<title>{_TITLE}: ".encode() in file.read(2_000)


def _section(
    heading: str,
    lines: Sequence[str] = (),
    cards: Sequence[Card] = (),
    points: Sequence[str] = (),
    lead: str = "",
) -> list[LayoutDOM]:
    html = _SECTION(heading=heading, lead=lead, lines=lines, points=points)
    text = text_block(html, stylesheets=[_CSS])
    return [text, card_grid(cards)] if cards else [text]


def _warnings(found: Findings) -> list[str]:
    """What is told elsewhere, of the reading and of the split, is not repeated."""
    notes = [
        note for note in (*found.warnings, *found.blend.notes_) if note not in found.data.notes
    ]
    notes = [note for note in notes if not note.startswith(("The folds keep", "The folds follow"))]
    notes = [note for note in notes if not note.startswith("The folds and test rows ")]
    gate = gate_of(found.blend)
    if gate is not None and not found.test.missing:
        unfamiliar = gate.unfamiliar(found.blend._features(found.test.X))
        if unfamiliar.columns:
            notes.append(
                f"The test has {counted(int(unfamiliar.rows.sum()), 'row')} beyond training in "
                f"{quoted(list(unfamiliar.columns))}. Predictions for such rows may be far off."
            )
    return _redacted(notes, found)


def _redacted(notes: Sequence[str], found: Findings) -> list[str]:
    blend, data = found.blend, found.data
    names = [*data.X.columns, *data.aside.columns, data.y.name, *blend.voter_names_]
    names += [*blend.left_out_, *getattr(blend, "classes_", ())]
    return list(dict.fromkeys(without_cells(note, names) for note in notes))


def _importance(found: Importance | None, measure: Measure) -> tuple[list[str], list[Card]]:
    if found is None:
        return [f"Not measured: it takes up to {MOST_COLUMNS} columns, and rows of each class."], []
    board = ShufflingBoard()
    change = f"{'rise' if measure.sign < 0 else 'fall'} in {canvas_text(measure.label, 60)}"
    board.show_columns(found.columns, change, tested=True, least_height=150)
    caption = f"Measured on {found.rows}. Columns that repeat each other can each look small."
    if (shown := len(board.columns.data["column"])) < len(found.columns):
        caption += f" These are the first {shown} of {len(found.columns):,}."
    board.card.update(caption=caption)
    sentence = (
        "Each column in turn was shuffled, so that it told nothing. The longer its bar, the worse "
        "the blend then did. This shows what the blend uses, and not what causes what."
    )
    return [sentence], [board.card]
