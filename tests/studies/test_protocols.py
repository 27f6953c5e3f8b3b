from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from explorer.datasets import load_dataset, read_table, split_rows
from explorer.studies.catalogue import PROTOCOLS
from explorer.studies.cells import make_split
from explorer.studies.classifiers import Classifiers
from explorer.studies.plan import Study, make_plan, own_name
from explorer.studies.results import collect
from explorer.studies.runner import run_plan
from explorer.studies.summary import Summary


def run(study, own=None):
    plan = make_plan(study, own)
    return collect(plan, run_plan(plan)).rows


def small(name, n_samples, **options):
    return {"mine": lambda seed: load_dataset(name, n_samples=n_samples, **options)}


@pytest.mark.parametrize(
    ("study", "dataset", "sizes"),
    [
        ("votes", "sonar", (104, 104)),
        ("votes", "letterAB", (311, 1244)),
        ("graphs", "housing", (300, 206)),
        ("graphs", "power_sum", (200, 200)),
        ("graphs", "triazines", (100, 60)),
        ("graphs", "space_ga", (500, 2607)),
        ("graphs", "pyrim", (40, 34)),
        ("stability", "power_sum:256", (50, 200)),
    ],
)
def test_splits_have_the_papers_sizes(study, dataset, sizes, tmp_path):
    if n_rows := {"triazines": 186, "space_ga": 3107, "pyrim": 74}.get(dataset):
        values = np.random.default_rng(0).normal(size=(n_rows, 2))
        pd.DataFrame(values, columns=["x", "target"]).to_csv(
            tmp_path / f"{dataset}.csv", index=False
        )
    plan = make_plan(Study(study, (dataset,), PROTOCOLS[study].choose()), data_dir=tmp_path)
    split = make_split(plan.tables[plan.keys[0].fingerprint], plan.keys[0])
    assert (len(split.y_train), len(split.y_test)) == sizes
    np.testing.assert_allclose(split.X_train.mean(axis=0), 0, atol=1e-9)


def test_a_users_table_never_takes_a_built_in_name():
    assert own_name("housing") == "housing (2)"
    assert own_name("a.csv", ["a.csv", "a.csv (2)"]) == "a.csv (3)"


@pytest.mark.slow
def test_every_classifier_learns_and_ignores_its_company():
    own = small("blobs", 60, noise=0.3)
    study = Study("votes", ("mine",), PROTOCOLS["votes"].choose(["all"]))
    together = run(study, own).set_index("method")
    assert together["failure"].tolist() == [""] * 15
    assert (together["error"] < 0.25).all()

    noisy = small("moons", 60, noise=0.4)
    shared = run(replace(study, methods=PROTOCOLS["votes"].choose()), noisy).set_index("method")
    alone = run(replace(study, methods=("mincq", "lmnn")), noisy).set_index("method")
    pd.testing.assert_frame_equal(alone, shared.loc[["MinCq", "LMNN"]])


def test_every_regressor_beats_the_mean():
    data = load_dataset("power_sum", n_samples=80, n_features=5)
    rows = run(Study("graphs", ("mine",), PROTOCOLS["graphs"].choose()), {"mine": lambda _: data})
    rows = rows.set_index("method")
    assert rows["failure"].tolist() == [""] * 13
    assert (rows["error"] < data.y.var()).all()
    assert rows.loc["FGA-SVM", "train_error"] <= rows.loc["SVM", "train_error"] * (1 + 1e-9)

    train, test = split_rows(data, 0.5, seed=0)
    predicted = LinearRegression().fit(data.X.iloc[train], data.y[train]).predict(data.X.iloc[test])
    expected = np.mean((predicted - data.y[test]) ** 2)
    assert rows.loc["Linear regression", "error"] == pytest.approx(expected)


def test_histograms_are_never_standardised_and_use_both_distances():
    rows = run(Study("histograms", ("digits_histograms",), ("nn",), standardise=True))
    assert rows["variant"].tolist() == ["chi2", "intersection"]
    assert not rows["standardise"].any()
    assert (rows["error"] < 0.2).all()


def test_the_svms_stability_does_not_depend_on_the_group_size():
    study = Study("stability", ("mine",), ("svm", "layered"))
    change = run(study, small("power_sum", 24, n_features=8)).groupby("method")["change"]
    assert change.nunique()["SVM"] == 1
    assert change.nunique()["FGA layered"] == 3  # groups of 8, 16 and 32 are the same tree
    assert (change.min() > 0).all()


def test_failures_are_reported_and_the_rest_goes_on():
    negative = read_table(load_dataset("moons", n_samples=40).X, y=["a", "b"] * 20)
    study = Study("histograms", ("gone", "housing", "mine", "iris"), ("nn", "snn"))
    plan = make_plan(study, {"mine": lambda _: negative})
    results = collect(plan, run_plan(plan))
    gone, housing, *mine = results.failures()
    assert "No dataset has this name" in gone
    assert "regression" in housing
    assert all(line.startswith("mine failed") and "egative" in line for line in mine) and mine
    assert Summary(results).paired.index.unique("dataset").tolist() == ["iris"]


def test_unknown_methods_list_the_known_ones():
    assert PROTOCOLS["votes"].choose(["P-MinCq", "nn"]) == ("nn", "p-mincq")
    with pytest.raises(ValueError, match=r"no method 'svm'.*rbf-svm"):
        PROTOCOLS["votes"].choose(["svm"])


def test_votes_keep_fewer_voters_where_all_would_not_fit_in_memory(monkeypatch):
    monkeypatch.setattr("explorer.studies.vote_limits.VOTE_BYTES", 120_000)
    X = np.random.default_rng(0).normal(size=(80, 2))
    split = SimpleNamespace(X_train=X, y_train=X[:, 0] > 0, X_test=X, y_test=X[:, 0] > 0)
    methods = ("p-mincq", "mincq", "lmnn-p-mincq")
    fitter = Classifiers(
        split, [SimpleNamespace(method=m, seed=0, variant="", standardise=True) for m in methods]
    )
    assert all("largest_k=20" in fitter.measure(method).tuned for method in methods)
    assert len(fitter._vote.voter_names_) == len(fitter._combined.vote_.voter_names_) == 20
