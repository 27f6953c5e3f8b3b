"""A study as one HTML file: its tables, plots, settings and library versions."""

import platform
from importlib.metadata import version

from explorer.pages.compare.board.cards import DepthCard, PairCard, RankCard
from explorer.pages.compare.board.tables import CSS, study_table_html
from explorer.plotting.parts.board import Board
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import slug, table_html
from explorer.plotting.parts.offline import offline_page
from explorer.studies.summary import Summary
from explorer.studies.tables import all_tables, command, describe, other_names, why_ties


def report_html(summary: Summary) -> str:
    first, *others = (
        Card(
            slug(table.title),
            table.title,
            text_block(study_table_html(table), stylesheets=[CSS]),
            table.caption,
            wide=True,
        )
        for table in all_tables(summary)
    )
    board = Board()
    board.arrange(first, *_plots(summary), *others, _settings_card(summary))
    board.show_note(why_ties(summary.results))
    lines = [describe(summary.results), *summary.results.failures()]
    return offline_page(board.root, "Ensemble Explorer study", lines)


def _plots(summary: Summary) -> list[Card]:
    cards: list[Card] = []
    if summary.results.study == "stability":
        for dataset in summary.paired.index.unique("dataset"):
            depth = DepthCard()
            depth.show(summary, dataset)
            cards.append(depth)
    if summary.pairs:
        ranks = RankCard()
        ranks.show(summary)
        cards.append(ranks)
    for pair in summary.pairs:
        scatter = PairCard()
        scatter.show(summary, pair)
        cards.append(scatter)
    return cards


def _settings_card(summary: Summary) -> Card:
    rows = summary.results.rows
    libraries = (f"{name} {version(name)}" for name in ("pandas", "joblib", "bokeh"))
    facts = list(summary.results.estimators.items())
    if line := command(summary.results):
        facts.append(("Command", line))
    if names := other_names(summary.results):
        facts.append(("Other names", names))
    facts += [
        ("Computed with", "; ".join(rows["software"].unique())),
        ("Reported with", f"Python {platform.python_version()}, {', '.join(libraries)}"),
        ("Platform", f"{platform.system()} {platform.machine()}"),
    ]
    facts += [
        (row.dataset, f"{row.n_train} training and {row.n_test} test rows; {row.fingerprint}")
        for row in rows[rows["n_train"] > 0].drop_duplicates("dataset").itertuples()
    ]
    content = text_block(table_html(["Setting", "Value"], facts))
    caption = "A dataset's last word is a hash of its contents, which tells two copies apart."
    return Card("settings", "Settings and versions", content, caption, wide=True)
