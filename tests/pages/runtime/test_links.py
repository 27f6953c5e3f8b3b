import json
import math
from pathlib import Path
from urllib.parse import parse_qsl

import pandas as pd
import param
import pytest

from explorer import Dashboard, VoteExplorer, load_dataset
from explorer.pages.computing.parameters import Text
from explorer.pages.computing.settings import Upload
from explorer.pages.registry import PAGES, page_class
from explorer.pages.runtime.links import read_link
from explorer.utils.safe_csv import safe_csv
from tests.pages.screen import headline, precise_headline


def frozen(name):
    return json.loads(Path(__file__).with_name(name).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("mu", "abc"),
        ("mu", "-1"),
        ("mu", "nan"),
        ("dataset", "gone"),
        ("dataset", "../x"),
        ("n_voters", "1000000"),
        ("noise", "inf"),
        ("upload", "x"),
        ("error", "x"),
        ("v", "99"),
        ("page", "gone"),
        ("seed", "²"),
        ("seed", "1e400"),
        pytest.param("seed", "9" * 5000, id="long seed"),
        ("points", "9_9_A"),
        pytest.param("points", "~".join(["1_1_A", "0_0_B"] * 575), id="1,150 points"),
        pytest.param("x" * 5000, "1", id="long key"),
    ],
)
@pytest.mark.slow
def test_a_bad_key_gets_its_default_and_a_notice(key, text):
    page = Dashboard(f"?{key}={text}&prior=uniform").current
    assert page.values() == VoteExplorer(prior="uniform").values()
    assert "not understood" in page.remarks[0] and len(page.remarks[0]) < 400


@pytest.mark.slow
def test_a_link_opens_as_people_retype_it_or_mail_spoils_it():
    page = Dashboard("?page=prior&amp;prior=Power&amp;alpha=0,25&amp;hide=m,gone").current
    assert (page.prior, page.alpha, page.hidden, page.remarks) == ("power", 0.25, ["m"], [])


def is_bounded(parameter):
    if isinstance(parameter, param.Number):
        return all(end is not None and math.isfinite(end) for end in parameter.bounds or [None])
    if isinstance(parameter, param.Selector):
        return parameter.check_on_set
    if hasattr(parameter, "parse"):  # a number or a word, checked by the parameter itself
        return all(refuses(parameter, text) for text in ("inf", "-1e300", "nan", "x" * 10_000))
    return isinstance(parameter, param.Boolean | Text)


def refuses(parameter, text):
    try:
        parameter._validate(parameter.parse(text))
    except ValueError:
        return True
    return False


def test_an_unbounded_setting_would_be_caught():
    loose = [param.Number(), param.Integer(bounds=(0, None)), param.String(), param.Selector()]
    assert not any(map(is_bounded, [*loose, param.Parameter()]))


@pytest.mark.parametrize("name", PAGES)
def test_every_setting_is_explained_bounded_and_survives_as_text(name):
    settings = page_class(name).settings_type()
    for setting, value in settings.values().items():
        parameter = settings.param[setting]
        assert setting == "view" or parameter.doc, setting
        assert is_bounded(parameter), setting
        settings.set_from_text(setting, settings.to_text(setting))
        assert getattr(settings, setting) == value


@pytest.mark.slow
def test_choices_follow_the_visitor_to_pages_that_they_suit():
    dashboard = Dashboard()
    dashboard.current.param.update(dataset="heart", sealed=True, view="voters")
    dashboard.page = "graph"
    assert (dashboard.current.dataset, dashboard.current.sealed) == ("housing", True)
    dashboard.current.dataset = "diabetes"
    dashboard.page = "guarantees"
    assert dashboard.current.dataset == "heart"
    dashboard.page = "vote"
    assert (dashboard.current.dataset, dashboard.current.view) == ("heart", "voters")


def test_a_link_to_an_upload_names_its_file():
    data = load_dataset("heart")
    sender = Dashboard()
    sender.go_to("vote", dataset="upload", upload=Upload(data))
    assert read_link(sender.link).values["file"] == "heart"

    receiver = Dashboard(sender.link)
    assert "needs the file heart" in receiver.current.error
    receiver.go_to("vote", upload=Upload(load_dataset("glass")))
    assert "differs from heart" in receiver.current.notices[0]
    receiver.go_to("vote", upload=Upload(data))
    assert (receiver.link, receiver.current.notices) == (sender.link, [])


def test_exported_tables_cannot_run_as_formulas():
    table = pd.DataFrame({"=1+1": ["@x", "-2+3", "-1", "plain"], "weight": [-0.5, 1, 2, 3]})
    assert safe_csv(table) == "'=1+1,weight\n'@x,-0.5\n'-2+3,1.0\n-1,2.0\nplain,3.0\n"


def test_the_seal_outlasts_a_reset_and_a_reload_of_a_page_without_test_rows():
    dashboard = Dashboard("?page=vote&sealed=true&dataset=heart")
    dashboard.current.reset()
    assert (dashboard.current.dataset, dashboard.current.sealed) == ("sonar", True)
    dashboard.page = "prior"
    reloaded = Dashboard(dashboard.link)
    assert reloaded.current.remarks == []
    reloaded.page = "graph"
    assert reloaded.current.sealed


def test_another_seed_does_not_make_seen_test_rows_unseen():
    page = VoteExplorer("heart")
    page.current()
    page.param.update(sealed=True, seed=5, test_fraction=0.3)
    assert page.test_rows_seen
    page.dataset = "glass"
    assert not page.test_rows_seen


@pytest.mark.parametrize("sample", frozen("links_version1.json") + frozen("links_version2.json"))
@pytest.mark.slow
def test_a_stored_link_opens_whole_to_the_same_numbers(sample):
    dashboard = Dashboard(sample["link"])
    assert (dashboard.current.remarks, dashboard.current.error) == ([], "")
    assert read_link(dashboard.link).values.items() >= read_link(sample["link"]).values.items()
    assert precise_headline(dashboard.current).items() >= sample["numbers"].items()


@pytest.mark.parametrize("sample", frozen("links_version1_defaults.json"))
@pytest.mark.slow
def test_a_version_1_link_keeps_the_defaults_of_its_time_also_when_copied_again(sample):
    dashboard = Dashboard(sample["link"])
    assert (dashboard.current.remarks, dashboard.current.error) == ([], "")
    # The labels have since come to name the class that is scored.
    assert list(precise_headline(dashboard.current).values()) == list(sample["numbers"].values())
    assert dashboard.link.startswith("?v=2&")
    assert headline(Dashboard(dashboard.link).current) == headline(dashboard.current)


@pytest.mark.parametrize(
    ("query", "filled_in"),
    [
        ("page=vote&dataset=upload", {"split": "random"}),
        ("page=vote&dataset=upload&split=time", {}),
        ("page=blend&scoring=roc_auc", {}),
        ("page=blend&scoring=recall", {"tune_threshold": "false", "positive_class": "1"}),
        ("page=lessons&signs=auto&scoring=f1", {"tune_threshold": "false", "positive_class": "1"}),
        ("page=guarantees&criterion=bound&sample_size=0", {"quoted": "classic"}),
        ("page=lessons&criterion=bound&sample_size=0", {"quoted": "classic"}),
    ],
)
def test_only_the_version_decides_whether_old_defaults_are_filled_in(query, filled_in):
    given = {key: text for key, text in parse_qsl(query) if key != "page"}
    assert read_link(f"?v=1&{query}").values == given | filled_in
    assert read_link(f"?v=2&{query}").values == read_link(f"?{query}").values == given


def test_a_refused_view_does_not_show_the_plots_of_another():
    page = Dashboard("?page=graph&dataset=diabetes&training=residual").current
    slot = page.body()[-1]
    page.view = "bounds"
    assert page.error and "still show" not in page.error
    assert slot.styles["visibility"] == "hidden"
    page.view = "tree"
    assert (page.error, slot.styles["visibility"]) == ("", "inherit")
