import re
from contextlib import chdir
from itertools import count

import numpy as np
import pandas as pd
import pytest
from bokeh.models import Div
from numpy.testing import assert_allclose

from explorer import (
    FeatureGraphRegressor,
    GraphExplorer,
    PMinCqClassifier,
    load_dataset,
    read_table,
)
from explorer.graphs import TunedLinearSVR
from explorer.pages.computing.preparation import prepare
from explorer.pages.computing.settings import Upload
from explorer.pages.graph.settings import read_order
from explorer.pages.stability.page import StabilityExplorer
from explorer.studies import four_features
from explorer.votes import vote_changes
from tests.pages.screen import assert_code_prints_the_screen, headline

MARKUP = "<img src=x onerror=alert(1)>"
SMALL = {"dataset": "power_sum", "n_samples": 60, "n_features": 9}


def drawn(page):
    board = page.view_of(page).board()
    board.show(page.result)
    return board


def assert_exports_match_the_screen(page):
    assert_code_prints_the_screen(page)
    assert all(len(frame) for frame in page.tables().values())


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({MARKUP: rng.normal(size=80), "b": rng.normal(size=80)})
    frame["kind"] = rng.choice(["p", "q", "r"], 80)
    frame["y"] = frame[MARKUP] ** 2 + frame["b"] + (frame["kind"] == "p")
    frame.loc[3, "b"] = np.nan
    return frame


@pytest.mark.parametrize(
    ("page_type", "settings"),
    [
        (GraphExplorer, {**SMALL, "step": 2, "permutation": "explicit", "order": "x5, 0"}),
        (
            GraphExplorer,
            {
                **SMALL,
                "training": "residual",
                "view": "order",
                "n_permutations": 2,
                "permutation": "swaps",
            },
        ),
        (GraphExplorer, {**SMALL, "node": "neural"}),
        (GraphExplorer, {**SMALL, "view": "importance", "sealed": True}),
        (GraphExplorer, {**SMALL, "view": "strategies", "n_splits": 2, "seed": 7}),
        (GraphExplorer, {**SMALL, "view": "bounds", "norm": "fitted", "cost": 1e6}),
        (GraphExplorer, {"view": "theorem3", "correlation": 0.33}),
        (StabilityExplorer, {"n_refits": 5}),
        (StabilityExplorer, {"n_refits": 5, "node": "neural", "sealed": True, **SMALL}),
        (StabilityExplorer, {"n_refits": 5, "view": "depth", "training": "loss_optimised"}),
        (StabilityExplorer, {"n_refits": 5, "dataset": "iris", "voters": "stumps", "mu": 0.01}),
    ],
)
@pytest.mark.slow
def test_exported_code_prints_the_numbers_on_screen(page_type, settings):
    assert_exports_match_the_screen(page_type(**settings))


@pytest.mark.parametrize("view", ["tree", "importance", "order", "bounds"])
@pytest.mark.slow
def test_sealed_test_rows_change_nothing_that_is_drawn(table, view):
    first = GraphExplorer(table, target="y", view=view, sealed=True)

    table.loc[prepare(first.snapshot(sealed=False)).test, ["b", "y"]] *= 3
    second = GraphExplorer(table, target="y", view=view, sealed=True)
    assert headline(first) == headline(second)
    assert headline(first)["Graph test MSE"] == "sealed"
    for one, other in zip(first.tables().values(), second.tables().values(), strict=True):
        pd.testing.assert_frame_equal(one, other)


def test_importance_is_by_the_tables_own_columns_and_the_program_repeats_it(
    table, capsys, tmp_path
):
    table.insert(0, "noise", np.random.default_rng(1).normal(size=80))
    table.to_csv(tmp_path / "mine.csv", index=False)
    page = GraphExplorer(tmp_path / "mine.csv", target="y", training="residual", view="importance")
    rise = page.tables()["importance"].set_index("column")["importance"]
    assert set(rise.index[:2]) == {MARKUP, "b"}
    assert list(rise.index[2:]) == ["kind", "noise"]
    with chdir(tmp_path):
        exec(page.code(), {})
    assert f"Rise in MSE, kind: {rise['kind']:.4g}" in capsys.readouterr().out


def test_the_graph_is_drawn_before_its_slow_rival():
    page, seen = GraphExplorer(**SMALL), []
    page.__panel__()
    page.param.watch(lambda _: seen.append(headline(page)), "shown")
    page.seed = 424242
    draft, whole = seen
    assert draft["RBF SVR"] == "…" != whole["RBF SVR"]
    assert draft | {"RBF SVR": ""} == whole | {"RBF SVR": ""}
    page.group_size = 3
    assert len(seen) == 3


@pytest.mark.parametrize(
    ("settings", "n_fits"), [({"seed": 5101}, 1), ({"seed": 5102, "cost": 1e-3}, 2)]
)
def test_the_linear_rival_is_tuned_apart_only_from_another_start(settings, n_fits, monkeypatch):
    fits, fit = [], TunedLinearSVR.fit
    monkeypatch.setattr(TunedLinearSVR, "fit", lambda *a, **k: fits.append(a) or fit(*a, **k))
    page = GraphExplorer(**SMALL, **settings)
    scores, rows = page.result.scores, prepare(page.snapshot())
    assert len(fits) == n_fits
    svr = TunedLinearSVR(random_state=page.seed).fit(rows.X_train, rows.y_train)
    assert scores.test["Linear SVR"] == np.mean((svr.predict(rows.X_test) - rows.y_test) ** 2)


def test_a_tree_of_earlier_settings_takes_no_input(monkeypatch):
    page, serial = GraphExplorer(**SMALL), count()
    page.__panel__()
    (board,) = page.boards

    def click():
        signals = board.node.chosen, board.frames._released, board.tree.swaps
        for signal, value in zip(signals, (1, 1, [0, 1]), strict=True):
            signal.model.tags = [value, next(serial)]
        return page.inspect, page.step, page.order[:5]

    with monkeypatch.context() as slow:
        slow.setattr(page.runner, "start", lambda *_: page.runner.param.update(busy=True))
        page.seed = 5103
        assert click() == (-1, -1, "")
    page.refresh()
    page.view = "theorem3"
    assert click() == (-1, -1, "")
    page.view = "tree"
    (board,) = page.boards
    assert click()[2] == "1,0,2"


def test_captions_reconcile_the_search_with_the_tree_and_explain_a_tie():
    page = GraphExplorer(**SMALL, training="residual", view="order", n_permutations=1)
    page.permutation = "random"
    best, final = page.result.errors.min(), page.model.history_[-1].held_out_error
    caption = drawn(page).search_card.caption.text.replace(",", "")
    numbers = re.search(r"from ([\d.]+) to ([\d.]+)\.", caption).groups()
    assert list(map(float, numbers)) == pytest.approx([best, final], rel=1e-3)
    assert "Algorithm 2" in drawn(GraphExplorer(training="loss_optimised")).header.note.text
    assert not drawn(GraphExplorer()).header.note.visible


def test_rejected_candidates_do_not_bury_a_long_training():
    board = drawn(GraphExplorer("power_sum", n_samples=60, n_features=128, group_size=2))
    marks = pd.DataFrame(board.errors_card.candidates.data).dropna(subset="shown")
    assert set(marks["marker"]) == {"circle"}
    assert "rejected ones are not drawn" in board.errors_card.caption.text


def test_own_table_gives_a_pipeline_for_raw_rows_and_its_names_stay_text(table):
    page = GraphExplorer(table, target="y", group_size=2, inspect=0)
    assert page.estimator.score(table.drop(columns="y"), table["y"]) > 0.1
    assert page.model.group_size == 2
    texts = "".join(div.text for div in drawn(page).root.select({"type": Div}))
    assert "&lt;img" in texts
    assert "<img" not in texts


@pytest.mark.parametrize("view", ["tree", "importance", "order", "bounds"])
@pytest.mark.slow
def test_one_feature_and_a_flat_graph_still_draw(view):
    x = np.linspace(0, 1, 30)
    page = GraphExplorer(pd.DataFrame({"x": x, "y": 2 * x + 0.5}), target="y", view=view)
    assert float(headline(page)["Least squares"]) < 1e-20


def test_a_long_training_is_thinned_but_ends_on_the_fitted_graph():
    page = GraphExplorer("power_sum", n_samples=60, n_features=256, group_size=2, step=77)
    replay = page.result
    assert len(replay.steps) < 100 < len(page.model.history_) == replay.steps[-1]
    assert replay.steps[replay.index] == 77
    gains = [node.gain for node in page.model.nodes_]
    assert_allclose(np.nan_to_num(replay.gains[-1]), gains, atol=1e-4)


def test_a_new_table_forgets_the_step_and_order_of_the_last():
    page = GraphExplorer(permutation="explicit", order="lstat", step=3)
    page.dataset = "diabetes"
    assert (page.order, page.step, page.model.order_[0]) == ("", -1, 0)


def test_a_typed_order_may_be_partial_but_not_repeat():
    assert read_order("c, 1", ["a", "b", "c", "d"]) == [2, 1, 0, 3]
    with pytest.raises(ValueError, match="twice"):
        read_order("c, 2", ["a", "b", "c"])


def test_theorem_3s_sum_is_the_distance_that_it_claims_to_be():
    result = GraphExplorer(view="theorem3", correlation=0.6).result
    X, y = four_features(0.6)
    assert_allclose(np.corrcoef(X.T)[0], [1, 0.6, 0, 0], atol=1e-12)
    misses = (y - y.mean()) / y.std(ddof=1) - result.outputs[result.index].sum(axis=1)
    assert_allclose(result.equal_weight_errors[result.index], misses.var(axis=1, ddof=1))


def test_stability_view_and_dataset_follow_each_other():
    page = StabilityExplorer(dataset="sonar")
    assert page.view == "vote"
    page.view = "graph"
    assert page.dataset == "power_sum"


def test_vote_changes_are_those_of_fresh_fits():
    data = load_dataset("moons", n_samples=120, noise=0.3)
    X, y = data.X.to_numpy(), data.y.to_numpy()
    changes = vote_changes(
        PMinCqClassifier().fit(X[:20], y[:20]), X[:20], y[:20], X[20:], y[20:], 20
    )
    vote = PMinCqClassifier(mu=changes.mus[10], n_voters=10, cv=None)
    before = vote.fit(X[:20], y[:20]).predict(X[20:])
    refits = (vote.fit(np.delete(X[:20], i, 0), np.delete(y[:20], i)) for i in range(20))
    expected = [np.mean(refit.predict(X[20:]) != before) for refit in refits]
    assert max(expected) > 0
    assert_allclose(np.sort(changes.flipped[10]), np.sort(expected))


@pytest.mark.parametrize(
    ("page_type", "settings"),
    [
        (GraphExplorer, {"split": "time", "training": "residual"}),
        (GraphExplorer, {"split": "group", "view": "strategies", "n_splits": 2}),
        (StabilityExplorer, {"split": "group", "training": "residual", "n_refits": 5}),
    ],
)
@pytest.mark.slow
def test_own_file_with_grouped_or_timed_folds_exports_the_same_numbers(
    page_type, settings, table, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    table.assign(visit=np.arange(80) // 4).to_csv("mine.csv", index=False)
    upload = Upload(read_table("mine.csv", "y"))
    page = page_type(dataset="upload", upload=upload, split_column="visit", **settings)
    assert_exports_match_the_screen(page)


def test_the_program_names_an_arrays_columns_as_the_page_does(capsys):
    X = np.random.default_rng(0).normal(size=(40, 3))
    given = {"model": FeatureGraphRegressor(), "X": X, "y": 5 * X[:, 1]}
    page = GraphExplorer(*given.values(), view="importance")
    exec(page.code(), given)
    printed = re.findall(r"Rise in MSE, (\w+):", capsys.readouterr().out)
    assert printed == list(page.tables()["importance"]["column"])
