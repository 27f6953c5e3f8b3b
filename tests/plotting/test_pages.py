import subprocess
import sys

import holoviews as hv
import pytest
from numpy.testing import assert_allclose

import explorer

SMALL = {"dataset": "diabetes"}


@pytest.mark.parametrize(
    ("name", "settings", "n_exported"),
    [
        ("Vote", {"dataset": "iris", "positive_class": 1}, 4),
        ("Prior", {}, 1),
        ("Guarantees", {"dataset": "iris", "voters": "stumps"}, 1),
        ("Graph", SMALL, 2),
        ("Blend", {**SMALL, "voters": "simple"}, 2),
        ("Stability", {**SMALL, "n_refits": 5}, 3),
        ("Stability", {"dataset": "moons", "view": "vote", "n_refits": 5}, 3),
    ],
)
@pytest.mark.slow
def test_pages_give_their_plots_and_their_programs_draw(name, settings, n_exported):
    page = getattr(explorer, f"{name}Explorer")(**settings)
    page.screen()
    on_screen = [card.id for card in page.boards[0].arranged if card.plots and card.root.visible]
    assert list(page.plots()) == on_screen != []
    exec(page.code(), names := {})
    assert len(names["draw"]()) == n_exported


@pytest.mark.slow
def test_plots_follow_the_slider_and_the_pin():
    page = explorer.VoteExplorer("moons")
    page.screen()
    page.pinned, before = True, page.model.weights_
    page.boards[0].frames.release(10)
    plot = page.plots()["weights"]
    *_, now, ghost = (bars.dimension_values(3) for bars in plot if isinstance(bars, hv.Rectangles))
    assert_allclose(now, page.model.weights_)
    assert_allclose(ghost, before)
    assert hv.render(plot).title.text == "Voter weights"


def test_the_data_page_and_a_lesson_have_plots():
    assert list(explorer.DataExplorer("iris").plots()["target"].Rectangles.I["count"]) == [50] * 3
    lesson = explorer.Dashboard("?page=lessons&lesson=median")
    assert len(lesson.plots()) == len(lesson.current.stage.plots)


@pytest.mark.slow
def test_a_page_and_its_program_are_made_without_holoviews():
    program = """
import sys
from explorer import Dashboard
Dashboard("?page=prior").current.code()
assert not {"holoviews", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
