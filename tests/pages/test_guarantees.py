import re

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from explorer import Dashboard, PMinCqClassifier
from explorer.datasets import load_dataset, read_table
from explorer.pages.computing.preparation import prepare
from explorer.pages.computing.settings import Upload
from explorer.pages.guarantees.board.headline import numbers, sentence
from explorer.pages.guarantees.board.table import bounds_table
from explorer.pages.guarantees.compute.curves import run_guarantees
from explorer.pages.guarantees.compute.samples import run_samples
from explorer.pages.guarantees.page import GuaranteesExplorer
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.reader import read_lesson
from explorer.votes import risk_bounds
from tests.pages.screen import assert_code_prints_the_screen, headline
from tests.votes.formulas import work_out

SMALL = {"dataset": "breast", "voters": "knn", "n_voters": 15}


def run(**settings):
    return run_guarantees(GuaranteeSettings(**{**SMALL, **settings}))


@pytest.mark.slow
def test_the_page_opens_on_a_valid_bound_below_a_twentieth():
    result = run_guarantees(GuaranteeSettings())
    best = result.current.bounds[result.guarantee]
    assert best.holds
    assert result.current.test_error[result.index] < best.value[result.index] < 0.05
    by_size = [sample.bounds["best"].value[result.index] for sample in result.samples]
    assert by_size[0] > by_size[2] > by_size[-1]


def test_more_confidence_costs_a_looser_bound():
    sure, hopeful = (run(delta=delta).current.bounds["best"].value[-1] for delta in (1e-4, 0.2))
    assert sure > hopeful


def test_a_sample_size_is_a_point_of_the_curve_against_m():
    point = run().samples[-2]
    alone = run(sample_size=point.n_rows).current
    assert alone.bounds["tandem"].value[-1] == point.bounds["tandem"].value[-1]


@pytest.mark.parametrize(
    ("settings", "guarantee"),
    [
        ({"certified": False}, None),
        ({"certified": False, "n_prototypes": 20}, "theorem_3"),
        ({"certified": False, "voters": "rbf", "gamma": 0.1, "dataset": "moons"}, None),
        (
            {"certified": False, "voters": "rbf", "gamma": 1, "dataset": "moons"}
            | {"standardise": False},
            "theorem_3",
        ),
        ({"prior": "learned"}, "best"),
        ({"balanced": True}, None),
    ],
)
@pytest.mark.slow
def test_only_bounds_whose_conditions_hold_are_quoted(settings, guarantee):
    assert run(**settings, quoted="classic").guarantee == guarantee
    assert run(**settings).guarantee == (guarantee and "tightest")


def test_grouped_rows_void_every_bound():
    data = load_dataset("moons")
    table = data.X.assign(subject=np.arange(len(data.y)) // 10, y=data.y)
    upload = Upload(read_table(table, "y"))
    result = run(dataset="upload", upload=upload, split="group", split_column="subject")
    assert {bound.holds for bound in result.current.bounds.values()} == {False}


def test_sealing_hides_the_test_rows_and_changes_nothing_else():
    sealed, shown = run(sealed=True), run()
    for sample in sealed.samples:
        assert np.isnan([sample.test_error, sample.bounds["test_set"].value]).all()
    assert_array_equal(sealed.current.bounds["best"].value, shown.current.bounds["best"].value)
    assert headline(GuaranteesExplorer(**SMALL, sealed=True))["Test error"] == "sealed"


def test_a_margin_out_of_reach_is_lowered_with_a_note():
    result = run(mu=5.0)
    assert result.index == len(result.current.mus) - 1
    assert "μ_max" in result.notes[-1]


@pytest.mark.parametrize(
    "settings",
    [
        {"sample_size": 200, "delta": 0.01},
        {"certified": False, "criterion": "error"},
        {"dataset": "wine", "voters": "stumps", "positive_class": 2, "mu": 0.001},
        {"dataset": "iris", "positive_class": 2, "quoted": "classic"},
        {"dataset": "iris", "certified": "holdout"},
        {"dataset": "iris", "certified": "holdout", "mu": 0.5},
        {"dataset": "iris", "certified": "out_of_bag", "voters": "trees", "n_voters": 5},
        {"view": "samples", "draws": 4, "draw_size": 40, "mu": 0.01},
        {"view": "samples", "draws": 4, "draw_size": 40, "dataset": "iris", "certified": False},
    ],
)
@pytest.mark.slow
def test_exported_code_prints_the_screen(settings):
    assert_code_prints_the_screen(GuaranteesExplorer(**{**SMALL, **settings}))


def test_the_cost_curve_passes_through_the_vote_on_screen():
    result = run(certified="holdout", build_fraction=0.6, dataset="moons")
    at = result.index
    assert [split.held_out for split in result.splits] == pytest.approx(
        [0.1, 0.3, 0.4, 0.5, 0.7, 0.9]
    )
    assert result.splits[2] is result.current
    alone = run(certified="holdout", build_fraction=0.9, dataset="moons")
    assert alone.current.risk[alone.index] == result.splits[0].risk[at] > result.current.risk[at]


def test_many_classes_get_one_guarantee_and_the_test_error_of_the_whole_vote():
    settings = GuaranteeSettings(dataset="iris", voters="knn", certified="holdout")
    result, data = run_guarantees(settings), prepare(settings)
    vote = PMinCqClassifier(certified="holdout", preprocessor=data.preprocessor)
    vote.fit(data.data.X.iloc[data.train], data.data.y.iloc[data.train])
    error = 1 - vote.score(data.data.X.iloc[data.test], data.y_test)
    assert result.current.test_error[result.index] == pytest.approx(error)
    assert error > 0
    risk = risk_bounds(vote)["tightest"].value
    expected = f"With 95% confidence, at most {risk:.1%} of new rows are wrong."
    assert sentence(result, result.index) == expected


def test_a_figure_for_one_class_against_the_rest_says_so():
    result = run(dataset="iris", quoted="classic")
    scopes = {number.id: number.scope for number in numbers(result, result.index)}
    assert {scopes[id] for id in ("guarantee", "test_error", "theorem_1")} == {
        "setosa against the rest"
    }
    assert sentence(result, result.index).endswith("about setosa against the rest.")


@pytest.mark.parametrize("quoted", ["tightest", "classic"])
@pytest.mark.slow
def test_each_row_works_out_to_its_value_and_only_a_useful_guarantee_is_ticked(quoted):
    result = run(dataset="wine", voters="stumps", n_voters=0, quoted=quoted)
    values = []
    for at in (0, 20, -1):
        for row in bounds_table(result, at).split("<tbody")[1:]:
            value, live = (re.search(f'class="{c}">(.*?)<', row)[1] for c in ("live", "numbers-in"))
            values.append(1 if value == "vacuous" else float(value[:-1]) / 100)
            assert work_out(live) == pytest.approx(values[-1], abs=0.004)
            assert values[-1] < 1 or "✓" not in row
    assert min(values) < max(values) == 1
    assert "chances to be unlucky" in bounds_table(result, -1)


def test_out_of_bag_without_trees_holds_rows_out_and_says_so():
    result = run(dataset="iris", certified="out_of_bag")
    assert result.way == "holdout"
    assert "Only trees" in result.notes[-1]


@pytest.mark.slow
def test_a_link_from_before_the_tightest_bound_keeps_its_guarantee():
    query = "?v=1&page=guarantees&dataset=breast&voters=knn&criterion=bound&sample_size=0"
    dashboard = Dashboard(query)
    assert dashboard.current.result.guarantee == "best"
    assert Dashboard(dashboard.link).current.quoted == "classic"
    assert Dashboard(f"{query}&view=guarantees").current.quoted == "tightest"


@pytest.mark.parametrize(("version", "quoted"), [(1, "classic"), (2, None)])
def test_so_does_a_lesson_of_the_first_format(version, quoted, tmp_path):
    text = f"---\nformat: {version}\ntitle: Old\npage: guarantees\n---\n## Look\nAt this.\n"
    text += "### Predict\nWell?\n- [x] Yes\n- [ ] No\n### Try\nIt.\n### Explain\nSo.\n"
    (step,) = read_lesson(text, "old.md", LessonFolder(tmp_path)).steps
    assert step.stages["predict"].settings.get("quoted") == quoted


def test_many_samples_never_touch_the_test_rows():
    settings = GuaranteeSettings(**SMALL, view="samples", draws=2, draw_size=40)
    shown, sealed = run_samples(settings), run_samples(settings.snapshot(sealed=True))
    assert_array_equal(shown.records["guarantee"].risks, sealed.records["guarantee"].risks)
    assert shown.n_population == len(prepare(settings).train)


def test_a_missing_guarantee_does_not_read_as_one_that_never_fails(capsys):
    page = GuaranteesExplorer(**SMALL, certified=False, view="samples", draws=2, draw_size=40)
    assert headline(page)["Guarantee fails"] == "No guarantee"
    exec(page.code(), {})
    assert "Guarantee fails: No guarantee" in capsys.readouterr().out
    page.view = "guarantees"
    assert headline(page)["Guaranteed risk"] == "No guarantee"
