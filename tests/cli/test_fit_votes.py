"""`fit` on predictions made elsewhere, and on tables that make it wait."""

import numpy as np
import pandas as pd
import pytest

from explorer.cli import run_fit
from explorer.cli.time_left import timed_progress
from explorer.votes.families import FAMILIES
from tests.votes.tables import noisy_votes


@pytest.mark.parametrize("form", ["votes", "probabilities", "0/1", "labels"])
def test_columns_of_predictions_are_weighed_under_their_names(run, form):
    H, y = noisy_votes(200, 9)
    H, names = np.tanh(np.arctanh(H) + 0.5 * y[:, None]), [f"model_{k}" for k in "abcdefghi"]
    forms = {"votes": H, "probabilities": (H + 1) / 2, "0/1": 1 * (H > 0)}
    table = pd.DataFrame(forms.get(form, np.where(H > 0, "ill", "fit")), columns=names)
    truth = np.where(y > 0, "ill", "fit")
    table.to_csv("new.csv", index=False)
    table.assign(target=truth).to_csv("votes.csv", index=False)
    status, out, err = run("fit votes.csv --voters precomputed --predict new.csv")
    assert status == 0, err
    assert all(name in out for name in [*names, "plain mean"])
    assert ("read as probabilities" in err) == (form != "votes")
    assert np.mean(pd.read_csv("predictions.csv")["predicted target"] == truth) > 0.95


def test_help_and_a_wrong_name_list_every_family(run):
    for text in (run("fit --help")[1], run("fit iris --voters forest")[2]):
        assert all(name in text for name in FAMILIES)


def test_stumps_are_named_after_the_columns(run):
    assert "petal" in run("fit iris --voters stumps")[1].split("Weights")[1]


def test_a_long_table_is_pointed_to_blend(run, monkeypatch):
    monkeypatch.setattr(run_fit, "_SLOW_SVM_ROWS", 100)
    assert "`ensemble-explorer blend` is faster" in run("fit iris --voters views")[2]


def test_a_log_hears_how_long_is_left_now_and_then(capsys):
    seconds = iter([0, 1, 10, 20, 50, 199])
    with timed_progress(lambda: next(seconds)) as report:
        for done in (0.005, 0.05, 0.1, 0.5, 0.99):
            report(done, "Fitting")
    assert capsys.readouterr().err.splitlines() == [
        "Working: about 3 minutes left. Fitting",
        "Working: about 50 s left. Fitting",
    ]
