"""A study records the guarantee and the divergence of each certified vote."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

from explorer import PMinCqClassifier, load_dataset
from explorer.datasets import make_preprocessor, split_rows
from explorer.studies import run_study
from explorer.studies.results import read_results
from explorer.votes import risk_bounds
from tests.votes.coverage import least_squares

MINE = PMinCqClassifier(n_voters=9, solver=least_squares, certified=True, cv=2)
UNCHECKED = PMinCqClassifier(n_voters=9, solver=least_squares, certified="holdout", cv=2)


@cache
def study():
    own = [("Mine", MINE), ("Unchecked", UNCHECKED), GaussianNB()]
    return run_study("votes", ["breast", "heart"], ["trees-p-mincq", "trees-prior", *own])


def test_the_guarantee_is_that_of_a_vote_whose_scaling_saw_only_its_building_rows():
    data = load_dataset("breast")
    train, _ = split_rows(data, 0.5, by="random", seed=0)
    vote = PMinCqClassifier(**MINE.get_params() | {"preprocessor": make_preprocessor()})
    bounds = risk_bounds(vote.fit(data.X.iloc[train], data.y.iloc[train]))
    row = study().rows.set_index(["dataset", "method"]).loc["breast", "Mine"]
    assert row["guarantee"] == bounds["tightest"].value
    assert row["kl"] == bounds["tandem"].terms["K"]


def test_only_bounds_that_hold_are_recorded_and_tested():
    assert list(study().guarantees) == ["Trees, P-MinCq", "Trees, prior", "Mine"]
    tests = study().tests.set_index(["method", "rival"])
    gaps = study().guarantees["Mine"] - study().guarantees["Trees, prior"]
    assert tests.loc["Mine", "Trees, prior"]["guarantee_difference"] == pytest.approx(gaps.mean())
    assert np.isnan(tests.loc["Mine", "GaussianNB"]["guarantee_difference"])
    for title in ("Guaranteed risk", "Paired tests of the guarantees", "KL divergence"):
        assert title in study().to_latex()


def test_the_file_keeps_them():
    again = read_results(study().results.to_csv().encode()).rows
    pd.testing.assert_frame_equal(again[["guarantee", "kl"]], study().rows[["guarantee", "kl"]])
