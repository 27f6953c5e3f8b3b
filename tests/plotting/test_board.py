import re

import pytest

from explorer import GraphExplorer, GuaranteesExplorer, VoteExplorer
from explorer.plotting.parts.markup import Number, number_labels, numbers_html, table_html


@pytest.fixture
def board():
    page = VoteExplorer("moons")
    page.screen()
    return page.boards[0]


def card(board, name):
    return next(card for card in board.arranged if card.id == name)


def drawn(card):
    return {r.tags[0]: r.glyph.line_width for r in card.plots[0].renderers if r.tags and r.visible}


@pytest.mark.parametrize("names", [("margins", "against_mu"), ("Margins", "Against μ")])
def test_ids_and_titles_choose_the_same_plots(board, names):
    board.focus(names)
    assert [card.id for card in board.arranged if card.root.visible] == ["against_mu", "margins"]


def test_a_focus_shows_and_marks_chosen_curves_until_it_is_lifted(board):
    curves = card(board, "against_mu")
    before, heading = drawn(curves), curves.heading.text
    board.pin("before")
    board.focus(curves=["c_bound", "cv_c_bound"], marked=["cv_c_bound"])
    assert drawn(curves) == {"c_bound": 2.5, "cv_c_bound": 5}
    assert sum(renderer.visible for renderer in curves.plots[0].renderers) == 4  # and two ghosts
    key = re.findall(r'class="(mark[^"]*)">.*?<span>(.*?)</span>', curves.heading.text)
    assert key == [
        ("mark marked", "C-bound"),
        ("mark", "training"),
        ("mark marked", "cross-validated"),
        ("mark", "pinned"),
    ]
    assert set(drawn(card(board, "margins"))) == {"training_margins", "test_margins"}
    board.focus()
    board.unpin()
    assert (drawn(curves), curves.heading.text) == (before, heading)


def test_a_focus_on_numbers_keeps_what_is_withheld(board):
    board.withhold(["Cross-validated error"])
    board.focus(numbers=["mu", "cv_error"], marked=["cv_error"])
    rules = "".join(board.headline.stylesheets)
    hidden = set(re.findall(r'"(\w+)"] { display: none', rules))
    assert hidden == set(board.names("number")) - {"mu", "cv_error"}
    assert '"cv_error"] :is(.value' in rules
    assert re.findall(r'"(\w+)"] { outline', rules) == ["cv_error"]


@pytest.mark.parametrize(
    ("explorer", "settings", "name", "unit"),
    [
        (VoteExplorer, {"dataset": "iris", "view": "rivals"}, "mincq", "test error"),
        (GraphExplorer, {"view": "bounds"}, "eq_4", "deviations of y"),
    ],
)
def test_a_number_that_is_named_for_its_method_shows_its_unit(explorer, settings, name, unit):
    page = explorer(**settings)
    page.screen()
    tile = re.search(f'data-id="{name}".*?</div>', page.boards[0].headline.text)[0]
    assert f'class="scope">{unit}<' in tile


def test_the_guarantee_does_not_hide_the_bound_that_it_follows():
    page = GuaranteesExplorer(dataset="wdbc", n_voters=10)
    page.screen()
    renderers = card(page.boards[0], "against_mu").plots[0].renderers
    layers = {r.tags[0]: at for at, r in enumerate(renderers) if r.tags and r.visible}
    assert layers["dirichlet"] > layers["guarantee"]


def test_users_text_stays_text():
    text = '<img src=x onerror="alert(1)">'
    html = numbers_html([Number("own", text, text, text, text)])
    assert "<img" not in html + table_html([text], [[text]])
    assert number_labels(html) == {"own": text}
