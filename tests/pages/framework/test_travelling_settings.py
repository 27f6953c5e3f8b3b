"""A page opens on a result, and says what other pages changed. Pins follow the visitor."""

import numpy as np
import pytest

from explorer import Dashboard, GraphExplorer, PriorExplorer, VoteExplorer
from tests.pages.screen import headline

MOONS = "?page=vote&dataset=moons&n_samples=60"


def shown(page):
    page.__panel__()
    return page


def pinned_html(page):
    return page.boards[-1].root.select_one({"name": "pinned"}).text


@pytest.mark.slow
def test_a_page_says_what_it_took_over_and_only_once():
    dashboard = Dashboard("?page=prior")
    dashboard.current.param.update(prior="power", alpha=2)
    dashboard.page = "vote"
    assert dashboard.current.remarks == ["From the Prior page: Prior P: 1/k^α; Exponent α: 2."]
    dashboard.page = "data"
    dashboard.page = "vote"
    assert (dashboard.current.alpha, dashboard.current.remarks) == (2, [])


def test_what_one_page_asks_of_another_goes_no_further_than_its_table():
    dashboard = Dashboard("?page=prior")
    dashboard.go_to("graph", dataset="diabetes", training="layered", test_fraction=0.407)
    assert "Share of test rows: 0.407" in dashboard.current.remarks[0]
    dashboard.page = "stability"
    page = dashboard.current
    assert (page.dataset, page.test_fraction, page.training) == ("diabetes", 0.5, "rescaled")


@pytest.mark.parametrize("name", ["vote", "guarantees"])
@pytest.mark.slow
def test_four_values_typed_on_the_prior_page_leave_no_page_empty(name):
    dashboard = Dashboard(f"?page={name}&dataset=moons&n_samples=60&voters=knn")
    dashboard.page = "prior"
    dashboard.current.param.update(prior="custom", custom_prior="4 3 2 1")
    dashboard.page = name
    page = dashboard.current
    assert (page.error, page.prior, page.dataset) == ("", "auto", "moons")
    assert headline(page) and "got 4" in page.remarks[-1]
    dashboard.page = "prior"
    assert dashboard.current.custom_prior == "4 3 2 1"


def test_an_impossible_link_opens_on_a_result_and_says_why():
    page = Dashboard("?page=graph&dataset=power_sum&n_samples=40&node=neural&view=bounds").current
    assert (page.error, page.view, page.node) == ("", "tree", "neural")
    assert "linear graphs only" in page.remarks[0]


@pytest.mark.parametrize("name", ["vote", "guarantees"])
@pytest.mark.slow
def test_a_custom_prior_starts_as_the_one_on_screen_unless_it_still_fits(name):
    page = Dashboard(f"{MOONS}&page={name}&voters=knn&certified=false").current
    page.set_from_text("prior", "custom")
    typed = page.custom_prior
    page.set_from_text("prior", "uniform")
    page.set_from_text("prior", "custom")
    assert page.custom_prior == typed
    page.set_from_text("prior", "uniform")
    page.n_samples = 80
    page.set_from_text("prior", "custom")
    assert (page.error, page.custom_prior) == ("", " ".join("1" * 20))


@pytest.mark.parametrize(
    ("link", "change", "switch"),
    [
        ("voters=stumps&prior=family&family_prior=stumps:5", {"voters": "knn"}, "prior"),
        ("n_voters=3&prior=custom&custom_prior=3,2,1", {"n_voters": 4}, "prior"),
        ("voters=views&grouping=listed&listed_views=x1%0Ax2", {"dataset": "haberman"}, "grouping"),
    ],
)
def test_a_text_that_no_longer_fits_lapses_with_a_notice(link, change, switch):
    page = Dashboard(f"{MOONS}&{link}").current
    assert (page.error, page.remarks) == ("", [])
    page.param.update(change)
    assert (page.error, getattr(page, switch)) == ("", page.param[switch].default)
    assert "instead" in page.remarks[0] and page.link[switch] == getattr(page, switch)


@pytest.mark.slow
def test_a_mistyped_text_stays_to_be_corrected():
    page = Dashboard(f"{MOONS}&n_voters=3&prior=custom&custom_prior=3,2,1").current
    page.custom_prior = "3 2"
    assert "got 2" in page.error and page.prior == "custom"


def test_stale_plots_take_no_input_but_a_drawing_takes_the_next_point():
    page = shown(PriorExplorer(m=50))
    signal = page.boards[0].root.select_one({"name": "signal"})
    page.runner.start = lambda *job: page.runner.param.update(busy=True)
    page.m = 54_321
    signal.tags = [0, 1]
    assert page.m == 54_321

    page = shown(VoteExplorer("drawing"))
    page.runner.start = lambda *job: page.runner.param.update(busy=True)
    page.sketchpad.edit({"click": [0.123, 0], "on": None})
    assert page.runner.busy and not page.is_stale()
    page.voters = "rbf"
    assert page.is_stale()


def test_a_pin_names_what_changed_and_survives_a_change_of_page():
    dashboard = Dashboard("?page=prior&m=50")
    dashboard.current.pinned = True
    dashboard.current.prior = "uniform"
    before = pinned_html(dashboard.current)
    assert "Prior P: 1/k (harmonic) (now Uniform)<" in before
    dashboard.page = "data"
    dashboard.page = "prior"
    board = dashboard.current.boards[-1]
    assert dashboard.current.pinned and pinned_html(dashboard.current) == before
    ghost = next(iter(board.root.select({"name": "pinned prior"}))).data
    assert (ghost["k"][-1], ghost["mass"][0]) == (50, pytest.approx(0.222, abs=1e-3))
    assert any("pinned" in card.heading.text for card in board.arranged)
    dashboard.current.pinned = False
    assert not any("pinned" in card.heading.text for card in board.arranged)


def test_a_pin_obeys_the_seal():
    page = shown(GraphExplorer("power_sum", n_samples=40, n_features=6))
    test_error = f">{headline(page)['Graph test MSE']}<"
    page.pinned = True
    page.param.update(group_size=2, sealed=True)
    assert test_error not in pinned_html(page) and ">sealed<" in pinned_html(page)
    for ghost in page.boards[0].root.select({"name": "pinned errors"}):
        assert np.isnan(ghost.data["test"]).all()
    page.sealed = False
    assert test_error in pinned_html(page)


def test_a_result_that_cannot_be_sealed_is_hidden():
    small = {"n_samples": 40, "n_features": 4, "n_splits": 2, "n_permutations": 1}
    page = GraphExplorer("power_sum", view="strategies", **small)
    slot = page.body()[-1]
    page.sealed = True
    assert "Unseal" in page.error and slot.styles["visibility"] == "hidden"
    with pytest.raises(ValueError, match="Unseal"):
        page.tables()


@pytest.mark.parametrize(
    ("message", "shown_as"),
    [
        ("n_features must be even.", "“Features” must be even."),
        ("Set n_prototypes=5.", "Set “Prototypes” = 5."),
        ("The voters' prior has no 'n_features' in n_features.csv.", None),
    ],
)
def test_messages_name_controls_by_their_labels(message, shown_as):
    page = VoteExplorer()
    page.fail(ValueError(message))
    assert page.error == (shown_as or message)


@pytest.mark.parametrize(("voters", "is_left_out"), [("knn", True), ("stumps", False)])
def test_a_ring_on_a_drawn_point_is_explained(voters, is_left_out):
    card = shown(VoteExplorer("drawing", voters=voters)).boards[0].surface
    assert ("leave-one-out" in card.caption.text) == is_left_out


def test_the_offline_subtitle_leaves_the_slider_to_speak_for_itself():
    assert shown(PriorExplorer(m=50)).subtitle() == ["Prior P: 1/k (harmonic)"]
