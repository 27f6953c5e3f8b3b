"""The pin's caption names what differs, and the pinned marks can be read beside the live ones."""

import html
import re

import numpy as np
import pytest

from explorer import (
    BlendExplorer,
    GraphExplorer,
    PriorExplorer,
    VoteExplorer,
    load_dataset,
    read_table,
)
from explorer.pages.compare.page import CompareExplorer
from explorer.pages.computing.settings import Upload
from explorer.pages.framework.pin_caption import differences

TWELVE = [f"0.{n}125" for n in range(11, 23)]


def pinned(page, **changes):
    page.screen()
    page.current()
    page.pinned = True
    page.param.update(changes)
    page.current()
    return page.boards[0]


def caption(board):
    text = board.root.select_one({"name": "pinned"}).text
    return html.unescape(re.search("drawn in grey: (.*?)</div>", text)[1])


def card(board, name):
    return next(card for card in board.arranged if card.id == name)


def own_plot(card):
    return card.root.select_one({"name": "pinned plot"})


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ([*TWELVE[:8], "5", *TWELVE[9:]], "entry 9: 0.19125 (now 5)"),
        ([*TWELVE, "1"], "from entry 13: nothing (now 1)"),
        (["1"] * 12, "entry 3: 0.13125 (now 1), and 9 more"),
    ],
)
@pytest.mark.slow
def test_the_caption_names_the_changed_entries_of_a_long_text(values, words):
    page = PriorExplorer(prior="custom", custom_prior=" ".join(TWELVE))
    assert caption(pinned(page, custom_prior=", ".join(values))).endswith(words)


@pytest.mark.slow
def test_the_caption_names_a_slider_among_the_plots():
    board = pinned(GraphExplorer(view="theorem3"))
    board.frames.release(0)
    assert caption(board) == "Correlation ρ: 0.7 (now 0)"


def test_close_numbers_get_the_digits_that_tell_them_apart():
    page = VoteExplorer("moons", mu=0.10001)
    assert differences(page, page.snapshot(mu=0.10002)) == "Margin μ: 0.10002 (now 0.10001)"


def test_a_studys_lists_and_an_uploads_target_are_named():
    page = CompareExplorer(datasets="iris,wine", methods="nn")
    assert differences(page, page.snapshot(datasets="iris", methods="snn")) == (
        "Datasets, from entry 2: nothing (now wine); Methods, entry 1: SNN (now k-NN)"
    )
    table = load_dataset("housing").X.iloc[:, :6].set_axis(list("abcdef"), axis=1)
    page = GraphExplorer(table, target="e")
    earlier = page.snapshot(upload=Upload(read_table(table, target="f")))
    assert differences(page, earlier) == "Dataset: table, predicting f (now table, predicting e)"


def test_other_voters_get_a_plot_with_their_own_axis():
    page = VoteExplorer("moons", n_samples=60)
    board = pinned(page)
    weights = card(board, "weights")
    limits = weights.plots[0].x_range.start, weights.plots[0].x_range.end
    heights = board.frames.data_of(board.weights.source)["weight"]
    page.voters = "stumps"
    page.current()
    apart = own_plot(weights)
    assert apart.xaxis[0].axis_label == "pinned: voter: k-NN with this k"
    assert (apart.x_range.start, apart.x_range.end) == limits
    np.testing.assert_array_equal(apart.renderers[0].data_source.data["weight"], heights)
    behind = [r for r in weights.plots[0].renderers if r.data_source.name == "pinned weights"]
    assert [r.visible for r in (*behind, *apart.renderers)] == [False, True]
    assert len(behind[0].data_source.data["weight"]) == 0  # or it would still stretch the y axis
    assert own_plot(card(board, "against_mu")) is None

    page.param.update(voters="knn", prior="uniform")
    page.current()
    assert own_plot(weights) is None and behind[0].visible
    np.testing.assert_array_equal(behind[0].data_source.data["weight"], heights)


def test_axes_make_room_for_a_ghost_and_give_it_back():
    page = VoteExplorer("moons", n_samples=120)
    board = pinned(page, n_voters=20)
    x_range = card(board, "weights").plots[0].x_range
    ghost = board.root.select_one({"name": "pinned weights"})
    assert x_range.end >= max(ghost.data["right"]) > np.log10(21)
    page.pinned = False
    assert x_range.end == pytest.approx(np.log10(20.5))


def test_a_table_in_other_units_gets_its_own_plots():
    page = GraphExplorer("housing", training="rescaled")
    board = pinned(page, dataset="diabetes")
    assert own_plot(card(board, "predictions")).x_range.end < 60
    assert own_plot(card(board, "errors")) is None  # it is in shares of the starting error
    page.pinned = False
    assert not any(map(own_plot, board.arranged))


@pytest.mark.slow
def test_a_ghost_never_lies_under_another_columns_name():
    table = load_dataset("iris").X.set_axis(list("abcd"), axis=1)
    page = BlendExplorer(table, target="a", view="importance")
    board = pinned(page, upload=Upload(read_table(table, target="d")))
    assert set(own_plot(board.card).yaxis[0].major_label_overrides.values()) == set("bcd")
    assert set(board.plot.yaxis[0].major_label_overrides.values()) == set("abc")
