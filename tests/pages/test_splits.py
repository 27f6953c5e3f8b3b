"""On the pages, your own table is split to suit it."""

import pandas as pd
import pytest

from explorer import BlendExplorer, Dashboard, GraphExplorer, VoteExplorer
from explorer.pages.guarantees.page import GuaranteesExplorer
from tests.base.tables import copied_noise, in_time, patients
from tests.pages.screen import assert_code_prints_the_screen, headline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def saved(X, y):
        X.assign(outcome=y).to_csv("mine.csv", index=False)
        return "mine.csv"

    return saved


def percent(text):
    return float(text.rstrip("%"))


def test_patients_stay_whole_with_one_notice(saved):
    page = VoteExplorer(saved(*patients()), voters="trees", n_voters=20)
    assert percent(headline(page)["P-MinCq test error"]) > 30
    assert sum("'patient_id'" in notice for notice in page.notices) == 1
    assert_code_prints_the_screen(page)
    page.split = "random"
    assert percent(headline(page)["P-MinCq test error"]) < 15


def test_neighbours_in_groups_shift_the_prior_on_the_page_and_in_its_code(saved):
    page = VoteExplorer(saved(*patients()), voters="knn")
    assert_code_prints_the_screen(page)
    assert any("the prior is 1/(k + 5.0)" in notice for notice in page.notices)


@pytest.mark.parametrize("kind", [GraphExplorer, BlendExplorer])
@pytest.mark.parametrize("drift", [0, 1])
@pytest.mark.slow
def test_time_is_followed_where_it_matters_and_exported(saved, kind, drift):
    options = {"voters": "simple"} if kind is BlendExplorer else {}
    page = kind(saved(*in_time(120, drift=drift)), **options)
    assert_code_prints_the_screen(page)
    assert sum("follow time" in notice for notice in page.notices) == drift


@pytest.mark.parametrize("split", ["auto", "random"])
@pytest.mark.slow
def test_no_guarantee_beats_a_coin_on_copied_noise(saved, split):
    X, y = copied_noise()
    upload = VoteExplorer(saved(pd.DataFrame(X, columns=list("abcde")), y)).upload
    page = GuaranteesExplorer(dataset="upload", upload=upload, split=split, voters="knn")
    page.tables()
    for bound in page.shown.result.current.bounds.values():
        assert bound.holds is False or bound.value.min() > 0.45


def test_a_stored_link_keeps_its_random_split():
    assert Dashboard("?v=1&page=vote&dataset=upload&split=random").current.split == "random"
