import numpy as np
from numpy.testing import assert_allclose
from playwright.sync_api import expect

from explorer import FeatureGraphRegressor, load_dataset
from explorer.datasets import split_rows
from explorer.graphs import leave_one_out


def test_graph_depth_and_vote(tab):
    tab.open("stability", dataset="housing", n_refits=5, training="layered")
    data = load_dataset("housing")
    X, y = data.X.to_numpy(float), data.y.to_numpy(float)
    train, test = split_rows(data, 0.5, seed=0)
    rows = X[train[:50]], y[train[:50]]
    graph = FeatureGraphRegressor("layered").fit(*rows)
    stability = leave_one_out(graph, *rows, X[test], y[test], max_refits=5)
    assert_allclose(tab.column("rows", "graph"), stability.graph.predictions, rtol=1e-5)
    assert tab.numbers()["Theorem 2's estimate"] == f"{stability.estimate:.3g}"
    assert tab.column("weight changes", "model").sum() == 5

    tab.go_to("Against depth")
    expect(tab.page.get_by_text("The paper's Table 3")).to_be_visible()
    deepest = tab.column("depth 256", "measured")[0]
    assert tab.numbers()["256 features, groups of 2"] == f"{deepest:.2f}"

    tab.go_to("Vote against μ")
    tab.wait_for(view="vote", dataset="wdbc")
    expect(tab.page.get_by_text("Error at this μ")).to_be_visible()
    tab.drag(0.0)
    tab.wait_for(mu=tab.column("against mu", "mu")[0])
    flipped = tab.column("against mu", "flipped")
    assert tab.numbers()["Vote's predictions changed"] == f"{flipped[0]:.1%}"
    assert np.diff(tab.column("against mu", "moved")[[0, -1]]) < 0
