import asyncio
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler

from explorer import Dashboard, VoteExplorer, load_dataset
from explorer.pages.compare.controls import saved_comparison
from explorer.pages.compare.page import CompareExplorer
from explorer.pages.computing.background import POOL, TaskLost
from explorer.pages.computing.cache import SHARED
from explorer.pages.computing.settings import Upload
from explorer.studies.tasks import run_task
from tests.pages.screen import headline

SAVED = Path(__file__).parents[1] / "studies" / "fixtures"


@pytest.fixture(autouse=True)
def tasks(monkeypatch):
    """Runs tasks in this process, and lists them. The study process has tests of its own."""
    done = []
    monkeypatch.setattr(POOL, "run", lambda task, check: done.append(task) or run_task(task))
    return done


def click(dashboard, row, column):
    dashboard.current.boards[-1].clicks.model.tags = [[row, column], time.monotonic()]


@pytest.mark.parametrize(
    ("link", "row", "label"),
    [
        ("datasets=moons&methods=mincq&standardise=false", 0, "P-MinCq test error"),
        ("study=histograms&methods=nn", 1, "k-NN test error"),
        ("datasets=wine&methods=snn", 0, "SNN"),
        ("datasets=iris&methods=lmnn", 0, "LMNN"),
        ("study=graphs&datasets=diabetes&methods=svm", 0, "Linear SVR"),
        ("study=graphs&datasets=housing&methods=layered", 0, "Graph test MSE"),
        ("study=graphs&datasets=power_sum&methods=rescaled", 0, "Graph test MSE"),
        ("study=stability&datasets=diabetes&methods=layered", 2, "Graph's change"),
    ],
)
@pytest.mark.slow
def test_a_cell_opens_with_the_same_number(link, row, label):
    dashboard = Dashboard(f"page=compare&repeats=1&first_seed=3&{link}")
    results = dashboard.current.result.summary.results
    expected = results.rows[results.protocol.measure][row]
    click(dashboard, row, 0)
    shown = headline(dashboard.current)[label]
    if shown.endswith("%"):
        assert shown == f"{expected:.1%}"
    else:
        assert float(shown.replace(",", "")) == pytest.approx(expected, rel=5e-3)
    assert dashboard.current.test_rows_seen


def test_clicks_outside_the_table_do_nothing():
    dashboard = Dashboard("page=compare&datasets=glass&methods=nn&repeats=1")
    for position in [(-1, 0), (0, 1), ("0", None)]:
        click(dashboard, *position)
    assert dashboard.page == "compare"


def test_an_upload_is_compared_opened_and_kept_private():
    mine = Upload(replace(load_dataset("moons", n_samples=60, seed=9), name="housing"))
    dashboard, shared = Dashboard("page=prior"), SHARED.n_bytes
    dashboard.go_to("compare", upload=mine, datasets="upload", methods="nn,p-mincq", repeats=1)
    rows = dashboard.current.result.summary.results.rows
    assert rows["dataset"].tolist() == ["housing (2)"] * 2
    assert SHARED.n_bytes == shared
    click(dashboard, 0, 1)
    assert headline(dashboard.current)["P-MinCq test error"] == f"{rows['error'][1]:.1%}"
    assert "Data page" in Dashboard("page=compare&datasets=upload").current.error


@pytest.mark.slow
def test_finished_cells_are_not_computed_again(tasks):
    page = CompareExplorer(datasets="wine", methods="nn,snn", repeats=1, first_seed=41)
    headline(page)
    page.param.update(repeats=2)
    page.param.update(method="NN", rival="SNN")
    assert [task.keys[0].seed for task in tasks] == [41, 42]
    assert page.result.pair == ("k-NN", "SNN")


def test_sealed_test_rows_stay_unseen(tasks):
    page = Dashboard("page=compare&sealed=true&first_seed=51").current
    assert (tasks, page.shown) == ([], None)
    assert "Unseal" in page.notices[0]


def test_a_lost_task_fails_only_its_own_cells(monkeypatch):
    def run(task, check):
        if task.keys[0].dataset == "iris":
            raise TaskLost("It took too long.")
        return run_task(task)

    monkeypatch.setattr(POOL, "run", run)
    page = CompareExplorer(datasets="iris,wine", methods="nn", repeats=1, first_seed=61)
    assert "k-NN error" in headline(page)
    assert page.notices == ["iris failed: It took too long."]


def test_leaving_the_page_stops_its_study(monkeypatch):
    started, stopped = threading.Event(), threading.Event()

    def endless(task, check):
        started.set()
        try:
            while True:
                check("")
                time.sleep(0.01)
        finally:
            stopped.set()

    async def visit():
        dashboard = Dashboard("page=compare&datasets=iris&methods=nn&repeats=1")
        monkeypatch.setattr(POOL, "run", endless)
        dashboard.current.first_seed = 71
        assert await asyncio.to_thread(started.wait, 30)
        dashboard.page = "prior"
        assert await asyncio.to_thread(stopped.wait, 30)
        await asyncio.sleep(0.05)

    asyncio.run(visit())


def test_each_seed_of_a_generated_table_counts_as_seen_and_no_other():
    dashboard = Dashboard("page=compare&datasets=moons,iris&methods=nn&repeats=2&first_seed=3")
    headline(dashboard.current)
    page = VoteExplorer(noise=0.25, visitor=dashboard.current.visitor)
    for dataset, seed, seen in [
        ("moons", 3, True),
        ("moons", 4, True),
        ("moons", 5, False),
        ("iris", 5, True),
    ]:
        page.param.update(dataset=dataset, seed=seed)
        assert page.test_rows_seen == seen


def test_a_cell_whose_method_no_page_shows_opens_nothing_and_says_so():
    dashboard = Dashboard("page=compare&study=graphs&datasets=diabetes&methods=network,ridge")
    dashboard.current.repeats = 1
    click(dashboard, 0, 0)
    assert dashboard.page == "compare"
    assert "No page shows Neural network." in dashboard.current.boards[-1].table.caption.text


def test_the_page_opens_on_methods_that_differ_and_explains_the_tie():
    page = CompareExplorer(study="graphs", datasets="housing,diabetes", repeats=1)
    page.methods = "svm,fga-svm,ridge"
    assert "Loss-optimised error" in headline(page)
    assert page.result.pair == ("Ridge", "Linear SVR")
    assert (
        "retrained no node in 2 of 2 fits" in page.boards[-1].root.select_one({"name": "note"}).text
    )
    assert page.open_link({"method": "FGA-SVM", "rival": "SVM"}) == []
    assert page.result.viewed(page).pair == ("Loss-optimised", "Linear SVR")
    assert page.tables()["results"]["method"].unique().tolist() == ["SVM", "FGA-SVM", "Ridge"]


def test_the_controls_take_a_saved_studys_settings_or_go():
    page = Dashboard("page=compare&datasets=iris&methods=snn&repeats=1&standardise=false").current
    before = page.values()
    page.show_saved(saved_comparison((SAVED / "results-v1.csv").read_bytes(), "a.csv"))
    wanted = {"datasets": "glass,heart,sonar", "methods": "nn,p-mincq", "repeats": 2}
    assert {**wanted, "standardise": True}.items() <= page.values().items()
    assert all(map(page.offers, wanted)) and "Saved study a.csv" in page.notices[0]

    other = (SAVED / "results-v1-estimator.csv").read_bytes().replace(b"housing", b"mine.csv")
    page.show_saved(saved_comparison(other, "b.csv"))
    assert page.study == "graphs" and "Ridge error" in headline(page)
    assert list(filter(page.offers, wanted)) == ["repeats"]
    assert "('Ridge', ...)" in page.code()

    page.close_results()
    assert (page.values(), page.notices) == (before, [])
    assert all(map(page.offers, wanted)) and "SNN error" in headline(page)


def test_estimators_and_a_table_can_be_brought(capsys):
    scaled = make_pipeline(MinMaxScaler(), GaussianNB(var_smoothing=0.5))
    mine = replace(load_dataset("wine"), name="mine")
    page = CompareExplorer(datasets=["iris"], methods=["nn", ("Bayes", scaled)], repeats=1)
    first = headline(page)["Bayes error"]
    assert page.result.pair == ("Bayes", "k-NN")
    assert "Bayes" in page.on_offer("methods")
    exec(page.code(), {})
    assert f"Bayes error: {first}" in capsys.readouterr().out

    page.methods = {"Bayes": make_pipeline(FunctionTransformer(lambda X: X[:, 1:2]), GaussianNB())}
    assert headline(page)["Bayes error"] != first
    assert "('Bayes', ...)" in page.code()
    page.datasets = ["iris", mine]
    assert page.tables()["results"]["dataset"].tolist() == ["iris", "mine"]
