import pandas as pd
import pytest
from numpy.testing import assert_allclose

import explorer
from explorer.cli import main


@pytest.mark.parametrize(
    ("page", "widget", "settings"),
    [
        ("vote", "VoteExplorer", {"dataset": "iris", "voters": "stumps", "mu": 0.05}),
        ("graph", "GraphExplorer", {"dataset": "diabetes"}),
        ("blend", "BlendExplorer", {"dataset": "iris", "voters": "simple", "mu": 0.5}),
    ],
)
def test_the_exported_model_predicts_the_same_from_the_command_line(
    tab, tmp_path, page, widget, settings
):
    tab.open(page=page, **settings)
    tab.export("Model").save_as(model := tmp_path / "page.model")
    X = explorer.load_dataset(settings["dataset"]).X[::10]
    X.iloc[:, ::-1].to_csv(rows := tmp_path / "new.csv", index=False)
    out = tmp_path / "out.csv"
    assert main(["predict", str(model), str(rows), "--out", str(out)]) == 0
    written, on_screen = pd.read_csv(out), getattr(explorer, widget)(**settings).estimator
    if page == "graph":
        assert_allclose(written["predicted target"], on_screen.predict(X))
        assert "90% interval from" in written
    else:
        assert_allclose(written.filter(like="probability"), on_screen.predict_proba(X))


def test_the_menu_says_when_a_model_keeps_rows_and_offers_a_full_file(tab, tmp_path):
    tab.open(page="vote", dataset="iris", voters="knn")
    tab.export("Model").save_as(default := tmp_path / "default.model")
    tab.page.get_by_text("encoded training rows").wait_for()
    tab.export("Model with its rows").save_as(full := tmp_path / "full.model")
    vote = explorer.load_model(full)[-1]
    assert vote.with_mu(vote.mu_max_).mu_ == vote.mu_max_
    with pytest.raises(ValueError, match="Model with its rows"):
        explorer.load_model(default)[-1].with_mu(vote.mu_max_)
