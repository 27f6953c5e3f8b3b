import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.pipeline import make_pipeline

from explorer import PMinCqClassifier, load_dataset
from explorer.datasets import make_preprocessor, split_rows
from explorer.pages.computing.drawing import read_points


def assert_shows_the_library(tab, dataset, **arguments):
    data = load_dataset(dataset)
    train, test = split_rows(data)
    vote = PMinCqClassifier(**arguments)
    pipeline = make_pipeline(make_preprocessor(), vote)
    pipeline.fit(data.X.iloc[train], data.y.iloc[train])

    np.testing.assert_allclose(tab.column("weights", "weight"), vote.weights_, atol=1e-7)
    np.testing.assert_allclose(tab.column("weights", "limit"), vote.prior_)
    np.testing.assert_allclose(tab.column("marker", "mu"), vote.mu_, rtol=1e-6)
    expected_curve = vote.problems_[0].path.c_bound(tab.column("curves", "mu"))
    np.testing.assert_allclose(tab.column("curves", "c_bound"), expected_curve)
    error = 1 - pipeline.score(data.X.iloc[test], data.y.iloc[test])
    assert tab.numbers()["P-MinCq test error"] == f"{error:.1%}"
    assert tab.numbers()["Training C-bound"] == f"{vote.c_bound_:.1%}"
    assert tab.column("margins outline", "share")[:12].sum() == pytest.approx(error, abs=1e-6)


def drag_mu(tab, fraction):
    before = tab.setting("mu")
    tab.drag(fraction)
    tab.page.wait_for_function(
        "(mu) => new URLSearchParams(location.search).get('mu') != mu", arg=before
    )
    return float(tab.setting("mu"))


def test_plots_equal_the_library_as_dataset_prior_and_mu_change(tab):
    tab.page.goto(tab.url.removesuffix("explorer"))
    tab.wait_for_plots()
    assert_shows_the_library(tab, "sonar")

    tab.choose("dataset", "heart")
    tab.wait_for(dataset="heart")
    assert_shows_the_library(tab, "heart")

    tab.choose("prior", "Uniform")
    tab.wait_for(prior="uniform")
    assert_shows_the_library(tab, "heart", prior="uniform")

    surface = tab.column("surface", "levels")
    assert_shows_the_library(tab, "heart", prior="uniform", mu=drag_mu(tab, 0.5))
    assert not np.array_equal(tab.column("surface", "levels"), surface)

    tab.type("mu", 0.0123)
    tab.wait_for(mu=0.0123)
    assert_shows_the_library(tab, "heart", prior="uniform", mu=0.0123)

    for setting, text, complaint in [("mu", 0.99, "μ_max"), ("mu", -1, "positive number")]:
        tab.type(setting, text)
        expect(tab.alert).to_contain_text(complaint)
    tab.type("mu", 0.0123)
    expect(tab.alert).to_have_count(0)
    tab.choose("prior", "Custom")
    tab.wait_for(custom_prior=" ".join("1" * 67))
    tab.type("custom_prior", "3 2 1")
    expect(tab.alert).to_contain_text("each of the 67 voters; got 3")
    assert_shows_the_library(tab, "heart", prior="uniform", mu=0.0123)

    falling = list(range(67, 0, -1))
    tab.type("custom_prior", ",".join(map(str, falling)))
    tab.wait_for(custom_prior=",".join(map(str, falling)))
    assert_shows_the_library(tab, "heart", prior=falling, mu=0.0123)


def test_controls_work_by_keyboard_and_a_copied_link_reopens_them(tab, new_tab):
    tab.context.grant_permissions(["clipboard-read", "clipboard-write"])
    tab.open(dataset="wine", voters="stumps", seed=3, hide="voters")
    other = new_tab().open(dataset="wine", voters="stumps", seed=3)
    untouched = other.numbers()
    tab.control("positive_class").get_by_role("combobox").press("Enter")
    expect(tab.page.get_by_role("listbox")).to_be_visible()
    for key in ("End", "Enter"):
        tab.page.keyboard.press(key)
    tab.wait_for(positive_class=2)
    slider = tab.page.get_by_role("slider", name="Margin μ")
    slider.press("Home")
    tab.page.wait_for_function("!location.search.includes('mu=auto')")
    assert tab.numbers() != untouched
    assert other.numbers() == untouched

    tab.click("Copy link")
    other.page.goto(tab.page.evaluate("navigator.clipboard.readText()"))
    other.wait_for_plots()
    assert other.numbers() == tab.numbers()
    expect(other.control("voters")).to_have_count(0)

    tab.click("Reset")
    tab.wait_for(dataset="sonar", mu="auto", seed=0)


def test_a_damaged_link_keeps_its_good_keys(tab):
    tab.open(mu="abc", dataset="../x", prior="uniform", colour="<img src=x>")
    tab.wait_for(mu="auto", dataset="sonar", prior="uniform")
    for complaint in ("mu cannot be 'abc'", "dataset cannot be '../x'", "no setting 'colour'"):
        expect(tab.notices).to_contain_text(complaint)


def test_sealed_rows_stay_sealed_on_every_view_and_offline(tab, tmp_path):
    tab.open(dataset="glass", sealed="true")
    assert tab.numbers()["P-MinCq test error"] == "sealed"
    assert len(tab.column("points", "x")) == 107
    for label, view, number in [
        ("Voters and mistakes", "voters", "AUC"),
        ("Rivals", "rivals", "SNN"),
    ]:
        tab.go_to(label)
        tab.wait_for(view=view)
        expect(tab.page.locator(".number", has_text=number).first).to_contain_text("sealed")

    tab.go_to("Weights and margins")
    tab.wait_for(view="vote")
    tab.export("Offline web page").save_as(saved := tmp_path / "vote.html")
    tab.page.goto(saved.as_uri())
    tab.wait_for_plots()
    tab.drag(1.0)
    weights, prior = tab.column("weights", "weight"), tab.column("weights", "limit")
    assert np.abs(weights).sum() == pytest.approx(prior.sum(), abs=0.05)
    assert tab.numbers()["P-MinCq test error"] == "sealed"


def test_points_are_added_moved_erased_and_restored(tab):
    corners = "-2_2_A~-2_1_A~2_-2_B"
    tab.open(dataset="drawing", points=corners)
    expect(tab.notices).to_contain_text("two points of class B")

    def at(x, y):
        return tab.page.evaluate(
            """([x, y]) => {
                const plot = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name("drawing"))
                const {left, top} = plot.el.getBoundingClientRect(), {x_scale, y_scale} = plot.frame
                return [left + x_scale.compute(x), top + y_scale.compute(y)]
            }""",
            [x, y],
        )

    def points_after(action):
        before = tab.setting("points")
        action()
        tab.page.wait_for_function(
            "(old) => new URLSearchParams(location.search).get('points') != old", arg=before
        )
        return read_points(tab.setting("points"))

    def move():
        tab.page.mouse.move(*at(1, -1))
        tab.page.mouse.down()
        tab.page.mouse.move(*at(2, 0), steps=12)
        tab.page.mouse.up()

    def take(pen):
        tab.click(pen)
        tab.page.wait_for_timeout(400)  # Panel delays a widget's change; a hand is slower still

    take("Add B ●")
    corner = at(3, -3)
    x, y, label = points_after(lambda: tab.page.mouse.click(*at(1, -1)))[-1]
    assert (round(x), round(y), label) == (1, -1, "B")
    assert "Training C-bound" in tab.numbers()
    tab.settle()
    assert at(3, -3) == pytest.approx(corner, abs=1)
    moved = points_after(move)
    assert np.allclose(moved[-1][:2], (2, 0), atol=0.05)
    take("Erase")
    assert points_after(lambda: tab.page.mouse.click(*at(-2, 2))) == moved[1:]
    assert points_after(lambda: tab.click("Undo")) == moved
    np.testing.assert_allclose(tab.column("points", "x"), [point[0] for point in moved])


def test_long_work_shows_progress_and_can_be_cancelled(tab):
    tab.open(dataset="spirals", n_samples=4000, test_fraction=0.1, seed=987)
    before = tab.numbers()
    tab.choose("voters", "Mixed strong models")
    expect(tab.page.locator("progress")).to_be_visible()
    tab.click("Cancel")
    expect(tab.notices).to_contain_text("Cancelled")
    expect(tab.control("voters")).to_contain_text("k-NN")
    assert tab.numbers() == before


def test_a_table_of_the_other_task_offers_its_page(tab):
    tab.open(dataset="airfoil", plots=False)
    expect(tab.alert).to_contain_text("regression")
    tab.click("Open it on the Graph page")
    tab.wait_for(page="graph", dataset="airfoil")
