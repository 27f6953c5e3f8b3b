"""The Data page without a browser, where every job is done at once."""

import gc
import io
import weakref
from urllib.parse import urlencode

import numpy as np
import pandas as pd
import panel as pn
import panel_material_ui as pmui
import pytest

from explorer import Dashboard, GraphExplorer
from explorer.datasets import download, list_datasets, read_rows
from explorer.pages.computing.prediction_file import predictions_csv
from explorer.pages.data.page import DataExplorer
from explorer.pages.framework.visitor import Visitor

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "patient_id": np.arange(40) // 4,
        "day": pd.date_range("2024-01-01", periods=40),
        "dose": RNG.uniform(1, 9, 40).round(2),
        "score": np.resize([1, 2, 3], 40),
    }
)
CSV = TABLE.to_csv(index=False).encode()


def control(layout, name):
    return next(w for w in layout.select(pn.widgets.WidgetBase) if name in w.css_classes)


@pytest.fixture
def shown():
    page = DataExplorer()
    return page, page.__panel__()


def test_every_built_in_table_has_an_overview(shown):
    page, _ = shown
    for name in list_datasets():
        page.dataset = name
        assert (page.error, page.shown.name) == ("", name)
        assert sum(page.shown.split) == sum(page.shown.columns[0].counts) == len(page.data.y)


def test_the_controls_change_task_and_columns_without_parsing_again(shown):
    page, layout = shown
    page.receive("visits.csv", CSV)
    parsed = page.file.table
    control(layout, "setting-task").value = "regression"
    control(layout, "setting-aside").value = ["day"]
    assert (page.data.task, list(page.data.X)) == ("regression", ["patient_id", "dose"])
    assert page.file.table is parsed


def test_an_impossible_choice_keeps_the_table_and_its_controls(shown):
    page, layout = shown
    page.receive("visits.csv", CSV)
    control(layout, "setting-target").value = "day"
    assert "holds dates" in page.error
    assert page.data.y.name == control(layout, "setting-target").value == "score"


def test_a_workbook_asks_for_its_sheet_which_can_be_changed_later(shown):
    page, layout = shown
    file = io.BytesIO()
    with pd.ExcelWriter(file) as writer:
        TABLE.to_excel(writer, sheet_name="all", index=False)
        TABLE.iloc[:20, 1:].to_excel(writer, sheet_name="half", index=False)
    page.receive("book.xlsx", file.getvalue())
    assert page.dataset == "sonar"
    next(b for b in layout.select(pmui.Button) if b.label == "sheet half").clicks += 1
    assert page.shown.n_rows == 20
    control(layout, "setting-sheet").value = "all"
    assert page.shown.n_rows == 40


def test_a_split_suggests_its_column_and_lapses_with_it(shown):
    page, _ = shown
    page.receive("visits.csv", CSV)
    page.split = "time"
    assert (page.split_column, page.error) == ("day", "")
    page.receive("other.csv", TABLE.drop(columns="day").to_csv(index=False).encode())
    assert (page.split, page.error) == ("auto", "")


def test_sealed_test_rows_are_not_described(shown):
    page, _ = shown
    page.sealed = True
    assert sum(page.shown.columns[0].counts) == page.shown.split[0] == 104


def test_a_table_that_cannot_be_loaded_leaves_the_last_one(shown, monkeypatch, tmp_path):
    monkeypatch.setenv(download.DATA_DIR_VARIABLE, str(tmp_path / "absent"))
    page, _ = shown
    page.dataset = "pima"
    assert "does not exist" in page.error and page.dataset == page.shown.name == "sonar"


@pytest.mark.slow
def test_an_upload_follows_its_visitor_and_is_freed_with_them():
    dashboard = Dashboard(page="data")
    dashboard.current.receive("visits.csv", CSV)
    dashboard.page = "prior"
    dashboard.page = "data"
    assert dashboard.current.file.name == dashboard.current.shown.name == "visits.csv"
    assert Dashboard(page="data").current.upload is None
    held = weakref.ref(dashboard.current.file)
    del dashboard
    gc.collect()
    assert held() is None


def test_the_menu_names_the_latest_upload(shown):
    page, layout = shown
    for name in ("first.csv", "second.csv"):
        page.receive(name, CSV)
        assert control(layout, "setting-dataset").value_label == f"Your table: {name}"


def test_a_page_of_the_other_task_says_why_it_shows_another_table():
    dashboard = Dashboard(page="data")
    dashboard.current.receive("visits.csv", CSV)
    dashboard.page = "graph"
    assert dashboard.current.remarks == [
        "This page shows housing, as visits.csv is a classification table. The Vote page fits it."
    ]


def test_a_widget_takes_a_frame_and_says_when_it_guessed_the_target():
    assert "guessed: 'score', in 40 rows" in DataExplorer(TABLE).remarks[0]
    page = DataExplorer(TABLE, target="dose")
    page.__panel__()
    assert (page.remarks, page.data.y.name, page.shown.n_rows) == ([], "dose", 40)


def test_a_long_file_is_predicted_in_batches_without_losing_a_row():
    page = GraphExplorer(TABLE, target="dose")
    rows = read_rows(pd.concat([TABLE] * 60).to_csv(index=False).encode(), page.upload.data)
    result = pd.read_csv(io.StringIO(predictions_csv(page.estimator, rows, "dose")))
    np.testing.assert_allclose(result["predicted dose"], np.tile(page.estimator.predict(TABLE), 60))


GERMAN = b"title\nid;mass;home;n\n" + b"".join(
    b"%d;%d.250;%s;%d\n" % (i, i % 7 + 1, (b"EU", b"NA")[i % 2], i % 3) for i in range(40)
)


@pytest.mark.parametrize("name", ["first.csv", "renamed.csv"])
def test_a_link_reads_the_same_file_with_the_same_choices(name):
    first = Dashboard(page="data")
    page = first.current
    page.receive("first.csv", GERMAN)
    page.read(page.waiting.changed(decimal=",", missing=[], header=2, separator=";"))
    page.read(page.file.changed(target="home", use=("id",), ignore=("n",)))

    second = Dashboard(first.link)
    second.current.__panel__()
    second.current.receive(name, GERMAN)
    data = second.current.data
    assert (data.y.tolist()[:2], list(data.X), data.X["mass"][0]) == (
        ["EU", "NA"],
        ["id", "mass"],
        1250,
    )
    assert second.current.notices == []
    second.current.read(second.current.file.changed(target="n"))
    assert second.current.notices == []


@pytest.mark.parametrize(
    "reading",
    ['{"target":"gone"}', "[1]", "{", '{"use":3,"header":0,"encoding":"punycode","table":"x"}'],
)
def test_a_link_to_another_table_or_with_odd_choices_does_not_spoil_an_upload(reading):
    query = {"page": "data", "dataset": "upload", "file": "visits.csv", "fingerprint": "0"}
    page = Dashboard(f"?{urlencode(query | {'read': reading})}").current
    page.receive("visits.csv", CSV)
    assert (page.error, page.data.y.name) == ("", "score")
    assert "differs" in page.notices[-1]


@pytest.mark.parametrize("target", ["score", "dose"])
def test_any_table_is_offered_to_the_blend_page(target):
    opened = []
    page = DataExplorer(
        TABLE, target=target, visitor=Visitor(go_to=lambda *to, **how: opened.append((*to, how)))
    )
    button = next(b for b in page.__panel__().select(pmui.Button) if b.label == "Blend models")
    assert not button.disabled
    button.param.trigger("clicks")
    assert opened == [("blend", {"dataset": "upload"})]


def test_free_text_is_called_text_and_is_not_said_to_be_unread():
    said = [f"The parcel came {day} days late, and nobody had told me why." for day in range(40)]
    page = DataExplorer(TABLE.assign(said=said), target="score")
    page.__panel__()
    found = page.shown
    assert {column.name: column.kind for column in found.columns}["said"] == "text"
    assert any("'said'" in decision for decision in found.decisions)
    assert not any("unread" in note for note in found.notes)
