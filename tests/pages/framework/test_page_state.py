"""Cancel, what travels between pages, what stays, and what goes back to its tuned value."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer import Dashboard, LessonsExplorer, VoteExplorer
from explorer.pages.compare.controls import saved_comparison
from tests.pages.visit import Visit
from tests.pages.walk import STARTS

SAVED = Path(__file__).parents[2] / "studies" / "fixtures" / "results-v1.csv"


def opened(page, more=""):
    return Visit(f"?page={page}&{STARTS[page]}&{more}").wait()


def table(seed, numeric=False, signal=1.0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(80, 3)).round(3), columns=list("abc"))
    y = (signal * frame["a"] + 0.3 * rng.normal(size=80)).round(3)
    return frame.assign(y=y if numeric else np.where(y > 0, "yes", "no"))


@pytest.mark.parametrize(
    ("page", "dragged", "change"),
    [
        ("stability", "mu", ("voters", "trees")),
        ("guarantees", "mu", ("voters", "trees")),
        ("graph", "step", ("training", "residual")),
    ],
)
def test_cancel_keeps_a_drag(page, dragged, change):
    visit = opened(page, "seed=801").drag(0.1).wait()
    before = visit.link, visit.numbers(), visit.page.values()
    assert visit.link[dragged] not in ("auto", "-1")
    visit.set(*change).drag(0.9).cancel().wait()
    assert (visit.link, visit.numbers(), visit.page.values()) == before
    assert visit.page.remarks == ["Cancelled. The settings are as they were."]


def test_a_view_chosen_during_the_first_run_gets_its_own_answer():
    visit = Visit("?page=graph&training=residual").go_to("stability")
    assert visit.page.training == "rescaled"
    visit = Visit("?page=stability&training=residual&seed=802").set("view", "depth").wait()
    assert (visit.tabs.active, visit.link["view"], visit.numbers()) == (1, "depth", None)
    assert "choose another training" in visit.page.error
    assert (visit.set("view", "graph").page.error, visit.link["view"]) == ("", "graph")


def test_a_cancelled_table_goes_nowhere():
    visit = Visit("?page=graph").go_to("stability").set("n_refits", 5).wait()
    visit.set("dataset", "concrete").cancel().go_to("graph")
    assert (visit.page.dataset, visit.page.remarks) == ("housing", [])
    visit.go_to("stability").set("dataset", "concrete").go_to("graph")
    assert visit.page.remarks == ["From the Stability page: Dataset: concrete."]


@pytest.mark.parametrize("page", ["prior", "graph", "compare", "data"])
def test_a_cancelled_first_run_can_be_run(page):
    unseen = {"prior": "m=803", "compare": "first_seed=803"}.get(page, "seed=803")
    visit = Visit(f"?page={page}&{STARTS[page]}&{unseen}")
    assert visit.button("Run") is None
    visit.cancel()
    assert visit.numbers() is None and (page == "data" or visit.button("Pin").disabled)
    assert visit.click("Run").wait().numbers()
    assert (visit.button("Run"), visit.page.remarks) == (None, [])


@pytest.mark.slow
def test_a_margin_stays_with_its_page_its_table_and_its_voters():
    visit = opened("vote").drag(0.9)
    mu = visit.page.mu
    assert visit.go_to("guarantees").page.mu == "auto"
    assert visit.go_to("vote").wait().set("prior", "uniform").page.mu == mu
    for change in [("voters", "stumps"), ("seed", 1), ("dataset", "iris")]:
        visit.wait().drag(0.5).set(*change)
        assert visit.page.mu == "auto" and "“Margin μ” is back at auto" in visit.page.remarks[0]
    assert visit.set("mu", "paper").set("dataset", "wine").page.mu == "paper"


def test_a_margin_that_is_set_with_the_table_or_fixed_by_a_teacher_holds():
    page = VoteExplorer("iris", mu=0.05)
    page.param.update(dataset="wine", mu=0.05)
    assert page.mu == 0.05
    with pytest.warns(UserWarning, match="back at auto instead of 0.05"):
        page.dataset = "iris"
    page = Dashboard(f"?page=vote&{STARTS['vote']}&mu=0.05&hide=mu").current
    page.noise = 0.3
    assert (page.mu, page.remarks) == (0.05, [])
    live = LessonsExplorer(lesson="guarantees", lesson_step=2).live
    live.n_voters = 7
    assert live.mu == 0.001


@pytest.mark.slow
def test_another_upload_gets_a_tuned_blend_and_the_same_one_keeps_its_margin():
    visit = Visit("?page=blend&voters=simple").upload("a.csv", table(0)).go_to("blend").wait()
    mu = visit.drag(0.9).page.mu
    assert visit.go_to("data").wait().go_to("blend").page.mu == mu != "auto"
    visit.upload("b.csv", table(1)).go_to("blend").wait()
    assert (visit.link["file"], visit.link["mu"]) == ("b.csv", "auto")
    assert "“Margin μ” is back at auto" in visit.page.remarks[0]


def test_a_link_to_an_upload_keeps_its_split_and_margin_while_the_file_is_fetched():
    visit = Visit("?page=vote").upload("a.csv", table(0)).go_to("vote").set("seed", 4).wait()
    link, numbers = visit.drag(0.3).dashboard.link, visit.numbers()
    visit.open(link).wait().upload("a.csv", table(0)).go_to("vote").wait()
    assert (visit.dashboard.link, visit.numbers()) == (link, numbers)


def test_an_upload_keeps_its_groups_whichever_table_was_chosen_last():
    rows = table(0).assign(ward=np.arange(80) // 4)
    visit = Visit("?page=data").upload("a.csv", rows)
    visit.do(visit.page.param.update, {"split": "group", "split_column": "ward"}).wait()
    visit.set("dataset", "iris").go_to("blend").set("dataset", "upload")
    assert (visit.page.split, visit.page.split_column) == ("group", "ward")
    visit.click("Reset").do(lambda: visit.dashboard.go_to("vote", dataset="iris", split="random"))
    assert visit.set("dataset", "upload").page.split == visit.go_to("data").page.split == "group"


def test_a_prior_travels_between_pages_with_the_same_voters():
    visit = opened("vote").set("prior", "uniform")
    assert visit.go_to("prior").page.prior == "uniform"
    assert visit.go_to("guarantees").page.prior == "auto"  # its voters are trees
    assert visit.go_to("vote").set("prior", "auto").go_to("prior").page.prior == "harmonic"
    visit.go_to("vote").set("prior", "learned").go_to("prior").wait().go_to("vote")
    assert visit.page.prior == "learned"


@pytest.mark.slow
def test_the_settings_of_other_views_are_there_on_return():
    visit = opened("graph").set("group_size", 3).wait().drag(0.5)
    before = visit.link
    visit.set("view", "theorem3").go_to("prior").go_to("graph").set("view", "tree")
    assert visit.wait().link == before


@pytest.mark.parametrize("by_way_of", [[], ["prior"]])
@pytest.mark.slow
def test_each_view_of_stability_keeps_its_table_pin_and_margin(by_way_of):
    def leave_and_return():
        for page in [*by_way_of, *["stability"] * len(by_way_of)]:
            visit.go_to(page).wait()

    visit = Visit("?page=stability&n_refits=5&n_train=20").set("dataset", "housing").wait()
    pinned = visit.click("Pin").numbers()
    visit.set("view", "vote").wait().drag(0.2)
    of_the_vote = visit.link
    assert (of_the_vote["dataset"], visit.pinned_numbers()) == ("wdbc", None)
    leave_and_return()
    visit.set("view", "graph").wait()
    assert (visit.link["dataset"], visit.pinned_numbers()) == ("housing", pinned)
    leave_and_return()
    assert visit.set("view", "vote").wait().link == of_the_vote


def test_the_slider_of_rows_ends_at_the_rows_there_are():
    visit = opened("stability", "n_train=300")
    slider = visit.controls()["n_train"]
    assert (slider.value, slider.end, visit.link["n_train"]) == (75, 75, "75")
    assert visit.page.notices == ["There are only 75 training rows, so all of them are used."]
    assert visit.set("n_train", 20).set("dataset", "wine").wait().controls()["n_train"].end == 89


@pytest.mark.slow
def test_a_metric_and_models_that_the_next_table_lacks_go_back_to_the_default():
    visit = opened("blend").set("scoring", "roc_auc").set("dataset", "diabetes")
    assert visit.controls()["scoring"].value_label == "RMSE"
    visit.upload("a.csv", table(0)).go_to("blend").set("scoring", "roc_auc")
    visit.upload("b.csv", table(0, numeric=True)).go_to("blend").wait()
    assert (visit.controls()["scoring"].value_label, visit.link["scoring"]) == ("RMSE", "auto")

    visit.set("voters", "precomputed").set("scoring", "r2").wait().open(visit.dashboard.link).wait()
    labels = [visit.controls()[name].value_label for name in ("dataset", "voters", "scoring")]
    assert labels == ["Your table (not loaded)", "The columns are predictions", "R²"]
    assert "needs the file b.csv" in visit.page.error and visit.numbers() is None
    assert visit.set("dataset", "iris").controls()["voters"].value_label == "The default pool"


def test_an_upload_with_nothing_to_blend_gets_no_other_tables_result(monkeypatch):
    def nothing(settings, progress):
        assert settings.dataset == "upload"
        raise ValueError("There is nothing to blend.")

    monkeypatch.setattr("explorer.pages.blend.compute.weights.fit_blend", nothing)
    visit = Visit("?page=data").upload("a.csv", table(0)).go_to("blend").wait()
    assert (visit.page.error, visit.numbers()) == ("There is nothing to blend.", None)
    assert visit.link["dataset"] == visit.controls()["dataset"].value == "upload"


def test_compare_offers_a_numeric_upload_with_the_study_that_takes_it():
    visit = Visit("?page=data").upload("a.csv", table(0, numeric=True)).go_to("compare")
    menu = visit.controls()["datasets"]
    assert menu.options["Your table: a.csv (Feature graphs)"] == "upload"
    assert "a.csv" in visit.page.remarks[0]
    visit.set("datasets", [*menu.value, "upload"])
    assert (visit.page.study, menu.value, visit.page.error) == ("graphs", ["upload"], "")


def test_a_reload_says_that_the_saved_study_is_gone():
    visit = opened("compare")
    visit.do(visit.page.show_saved, saved_comparison(SAVED.read_bytes(), "a.csv"))
    visit.open(visit.dashboard.link)
    assert visit.page.remarks[0].startswith("A saved study was open here")
    assert "saved" not in visit.link


def test_a_study_cancelled_before_its_first_cell_leaves_the_last_one_with_its_controls():
    visit = opened("compare")
    before = visit.link
    visit.set("first_seed", 804).cancel()
    assert (visit.link, visit.page.first_seed) == (before, 0)
