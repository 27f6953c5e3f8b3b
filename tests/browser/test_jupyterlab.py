import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.driver import WHITE
from tests.browser.lab import LabTab, jupyter_lab, write_notebook

FIRST, SECOND, THIRD, COLUMN, SLIDER, LESSON = range(6)


@pytest.fixture
def lab(browser, tmp_path):
    write_notebook(
        tmp_path / "widgets.ipynb",
        "from explorer import VoteExplorer\n(explorer := VoteExplorer(dataset='sonar'))",
        "(other := VoteExplorer(dataset='drawing'))",
        "explorer",
        "import holoviews as hv, panel as pn\nfrom explorer import VoteExplorer\n"
        "pn.Column(hv.Curve([1, 3, 2], 'mine'), VoteExplorer('moons'))",
        "from explorer import plotting\nplotting.plot_weights(explorer.model, mu=[0.1, 0.2])",
        "from explorer import LessonsExplorer\nLessonsExplorer(lesson='median')",
        "",
    )
    with jupyter_lab(tmp_path) as address:
        tab = LabTab(browser, address, height=1000)
        tab.open_notebook("widgets.ipynb")
        yield tab
        tab.context.close()
    assert tab.external == []
    assert tab.errors == []


def test_widgets_work_both_ways_and_offline(lab):
    """One story, since starting JupyterLab and its kernel takes most of the time."""
    show_a_page_in_a_column_before_anything_else(lab)
    lab.show(FIRST)
    drag_mu_and_change_the_prior(lab)
    set_mu_from_python(lab)
    slide_a_holoviews_plot(lab)
    draw_in_a_second_widget(lab)
    clear_the_first_output_and_turn_dark(lab)
    reload_the_tab(lab)
    answer_in_a_lesson(lab)


def answer_in_a_lesson(lab):
    lab.show(LESSON)
    lab.page.locator(".lesson-options button").first.click()
    expect(lab.page.locator(".lesson-task")).to_contain_text("Try")
    lab.click("Back")
    lab.click("Keep my answer")
    expect(lab.page.locator(".lesson-task")).to_contain_text("Try")


def wait_for_text_in_a_plot(lab, text):
    lab.page.wait_for_function(
        """(text) => [...Bokeh.index.all_views()].some(({model}) =>
            model.type == "Title" && model.text == text || model.axis_label == text)""",
        arg=text,
    )


def show_a_page_in_a_column_before_anything_else(lab):
    lab.show(COLUMN)
    wait_for_text_in_a_plot(lab, "mine")
    expect(lab.control("prior")).to_be_visible()
    lab.command("notebook:clear-cell-output")


def slide_a_holoviews_plot(lab):
    lab.run(SLIDER)
    wait_for_text_in_a_plot(lab, "Weights at μ = 0.1")
    lab.cell(SLIDER).locator(".noUi-handle").press("ArrowRight")
    wait_for_text_in_a_plot(lab, "Weights at μ = 0.2")
    lab.command("notebook:clear-cell-output")


def drag_mu_and_change_the_prior(lab):
    tuned = lab.numbers()["Margin μ"]
    lab.drag(0.75)
    dragged = lab.numbers()["Margin μ"]
    assert dragged != tuned
    lab.wait_until(f"format(explorer.model.mu_, '.3g') == {dragged!r}")

    harmonic = lab.numbers()["Training C-bound"]
    lab.choose("prior", "Uniform")
    expect(lab.number(FIRST, "Training C-bound")).not_to_have_text(harmonic)
    weights, prior = json.loads(
        lab.evaluate("print([explorer.model.weights_.tolist(), explorer.model.prior_.tolist()])")
    )
    np.testing.assert_allclose(prior, 1 / len(prior))
    np.testing.assert_allclose(lab.column("weights", "weight"), weights, atol=1e-7)


def set_mu_from_python(lab):
    before = lab.column("weights", "weight")
    lab.evaluate("explorer.mu = 0.125")
    expect(lab.number(FIRST, "Margin μ")).to_have_text("0.125")
    after = lab.column("weights", "weight")
    assert np.abs(after - before).max() > 1e-3
    weights = json.loads(lab.evaluate("print(explorer.estimator[-1].weights_.tolist())"))
    np.testing.assert_allclose(after, weights, atol=1e-7)


def draw_in_a_second_widget(lab):
    lab.show(SECOND)
    assert lab.output_size(SECOND) < 3_000_000
    bound = lab.number(SECOND, "Training C-bound").inner_text()
    n_points = len(lab.column("points", "x"))
    board = lab.cell(SECOND).locator(".bk-events").first
    board.scroll_into_view_if_needed()
    box = board.bounding_box()
    board.click(position={"x": 0.85 * box["width"], "y": 0.7 * box["height"]})
    expect(lab.number(SECOND, "Training C-bound")).not_to_have_text(bound)
    assert len(lab.column("points", "x")) == n_points + 1
    x, y, label = lab.evaluate("print(*other.drawing.iloc[-1])").split()
    assert (float(x) > 1, float(y) < -1, label) == (True, True, "A")

    state = lab.evaluate("print(explorer.mu, explorer.prior, other.mu, other.prior)")
    assert state == "0.125 uniform auto auto"
    assert lab.evaluate("print(len(explorer.drawing), len(other.drawing))").split() == [
        str(n_points),
        str(n_points + 1),
    ]
    expect(lab.number(FIRST, "Margin μ")).to_have_text("0.125")


def clear_the_first_output_and_turn_dark(lab):
    lab.select(FIRST)
    lab.command("notebook:clear-cell-output")
    lab.command("apputils:change-theme", theme="JupyterLab Dark")
    lab.show(SECOND)
    assert len(lab.evaluate("print(other.points)")) == 0  # the rerun made a new widget
    # Controls that are built after the output was shown must need no network either.
    lab.cell(SECOND).get_by_role("button", name="More settings").click()
    lab.type("seed", 3)
    lab.wait_until("other.seed == 3")
    assert lab.page.evaluate("document.fonts.load('12px \"Material Icons\"').then((f) => f.length)")
    expect(lab.cell(SECOND).locator(".number").first).to_have_css("color", WHITE)


def reload_the_tab(lab):
    lab.open_notebook("widgets.ipynb")
    lab.show(THIRD)
    expect(lab.number(THIRD, "Margin μ")).to_have_text("0.125")
    lab.evaluate("explorer.mu = 0.25")
    expect(lab.number(THIRD, "Margin μ")).to_have_text("0.25")
    # Nor must a message, or a board that is built later, need the network.
    lab.type("mu", "x")
    expect(lab.cell(THIRD).locator("p[role=alert]")).to_contain_text("“Margin μ” cannot be")
    lab.go_to("Voters and mistakes")
    expect(lab.number(THIRD, "k-NN test error")).to_have_count(0)
    lab.settle()
