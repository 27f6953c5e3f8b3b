"""Long names that differ in one place are told apart wherever they are cut to fit."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from explorer import BlendExplorer, BlendRegressor, GraphExplorer, VoteExplorer, plotting
from explorer.datasets import make_preprocessor
from explorer.pages.data.compute.overview import _describe
from explorer.utils.shortening import shorten_all

SEEDS = ["oof_lightgbm_tuned_optuna_seed_41", "oof_lightgbm_tuned_optuna_seed_42"]
MIDDLES = [f"out_of_fold_lightgbm_depth_{n}_tuned_by_optuna_on_all_rows" for n in (4, 8)]
NAMES = SEEDS + MIDDLES
X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=NAMES)
Y = X @ [1, 2, 3, 4]


def test_the_place_where_names_differ_is_kept():
    assert shorten_all([*NAMES, "ridge", "ridge"], 24) == [
        "oof_lightgbm…una_seed_41",
        "oof_lightgbm…una_seed_42",
        "out_of_f…pth_4_tuned_by…",
        "out_of_f…pth_8_tuned_by…",
        "ridge",
        "ridge",
    ]


@given(st.lists(st.text("ab…", max_size=30), unique=True, max_size=12), st.integers(5, 12))
def test_different_names_stay_different_in_any_order(names, limit):
    labels = shorten_all(names, limit)
    assert len(set(labels)) == len(names)
    assert all(len(label.partition(" #")[0]) <= limit for label in labels)
    assert shorten_all(names[::-1], limit) == labels[::-1]


def board_of(page):
    page.screen()
    return page.boards[0]


def named_ticks(board):
    axes = [axis for card in board.arranged for plot in card.plots for axis in plot.axis]
    ticks = [list(axis.major_label_overrides.values()) for axis in axes]
    return [labels for labels in ticks if any("…" in label for label in labels)]


@pytest.fixture(scope="module")
def blend():
    models = [(name, Ridge(10.0**at)) for at, name in enumerate(NAMES)]
    return BlendRegressor(models).fit(X, Y)


def test_models_on_the_blend_page(blend):
    board = board_of(BlendExplorer(blend, X, Y))
    assert [len(set(labels)) for labels in named_ticks(board)] == [4, 4]
    rows = re.findall(r'<tr class="model"><td title="[^"]*">(.*?)<', board.leaderboard.table.text)
    assert sorted(rows) == sorted(shorten_all(NAMES, 24))


def test_models_in_the_public_plots(blend):
    curves = plotting.plot_margin_path(blend, weights=True)
    assert set(shorten_all(NAMES, 24)) <= {layer.label for layer in curves}
    ticks = plotting.plot_weights(blend).values()[-1].opts.get("plot").kwargs["yticks"]
    assert len({label for _, label in ticks}) == 4


def test_a_reason_is_cut_within_its_name_and_within_its_value():
    table = pd.DataFrame({"credit_amount_hundreds": [1.5, 70.25], "n" * 60: ["a" * 60, "b" * 60]})
    model = make_pipeline(make_preprocessor(), Ridge()).fit(table, [0, 1])
    plot = plotting.plot_explanation(model, table, row=1, background=table)
    assert {label for _, label in plot.values()[-1].opts.get("plot").kwargs["yticks"]} == {
        "credit_amount_hundreds = 70.25",
        f"{'n' * 11}…{'n' * 10} = bbbbb…bbbb",
    }


@pytest.mark.parametrize("view", ["tree", "importance", "order"])
def test_columns_on_the_graph_page(view):
    ticks = named_ticks(board_of(GraphExplorer(X.assign(y=Y), target="y", group_size=2, view=view)))
    assert ticks and all(len(set(labels)) == 4 for labels in ticks)


def test_classes_in_keys_and_tables():
    table = X.assign(y=np.where(Y > 0, *MIDDLES))
    page = VoteExplorer(table, target="y", n_voters=5)
    key = board_of(page).surface.key
    assert key[0].label != key[1].label
    assert len(set(_describe(table["y"].radd("x" * 30), "target", "class").values)) == 2
