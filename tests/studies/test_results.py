import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer.datasets import load_dataset
from explorer.graphs import baselines
from explorer.graphs.trainings import TRAININGS
from explorer.pages.compare.board.tables import study_table_html
from explorer.studies.cells import Outcome
from explorer.studies.latex import to_latex
from explorer.studies.plan import Study, make_plan
from explorer.studies.readings import Reading
from explorer.studies.results import collect, read_results
from explorer.studies.summary import Summary
from explorer.studies.tables import all_tables, command, main_table

SAVED = (Path(__file__).parent / "fixtures" / "results-v1.csv").read_bytes()
VERSION_2 = Path(__file__).parent / "fixtures" / "results-v2.csv"


def made_up(study, errors, own=None):
    """Results with these errors, in the order of datasets, methods and repeats. None is pending."""
    plan = make_plan(study, own)
    pairs = zip(plan.keys, np.ravel(errors), strict=True)
    sizes = {"n_train": 100, "n_test": 100}
    return collect(
        plan, {key: Outcome(error, **sizes) for key, error in pairs if error is not None}
    )


def test_a_version_1_results_file_still_opens():
    results = read_results(SAVED)
    assert results.settings() == Study("votes", ("glass", "heart", "sonar"), ("nn", "p-mincq"), 2)
    table = pd.read_csv(Path(__file__).parent / "fixtures" / "results-v1.csv")
    assert dict(Summary(results).overall) == pytest.approx(
        dict(table.groupby("method")["error"].mean())
    )
    assert read_results(b"\xef\xbb\xbf" + SAVED).rows.equals(results.rows)


def test_a_version_2_results_file_still_opens():
    results = read_results(VERSION_2.read_bytes())
    name, columns = "größe's.csv", {"target": "the größe", "ignore": ["hint"]}
    keywords = {**columns, "task": "classification", "separator": "\t", "missing": ["-"]}
    assert results.readings == {name: Reading(name, keywords, max_rows=100)}
    assert results.settings().datasets == ("iris", name)
    assert results.to_csv() == VERSION_2.read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new"),
    [('""ignore""', '""x=print(1), y""'), ("100}", '""print(1)""}'), ('{""file', '[""file')],
)
def test_a_damaged_reading_is_refused(old, new):
    with pytest.raises(ValueError, match="'reading' is damaged"):
        read_results(VERSION_2.read_text("utf-8").replace(old, new).encode())


@pytest.mark.parametrize("name", ["=1+1", "NA", "007", "<img src=x onerror=alert(1)>", "a_b & 5%"])
def test_a_tables_name_stays_text(name):
    study = Study("votes", (name,), ("nn", "snn"), test_fraction=0.25)
    results = made_up(study, [1 / 3, 0.1], {name: lambda _: load_dataset("glass")})
    text = results.to_csv()
    assert "\n=" not in text
    again = read_results(text.encode())
    assert again.settings() == study
    assert again.rows["error"].tolist() == [1 / 3, 0.1]
    table = main_table(Summary(again))
    assert "<img" not in study_table_html(table)
    assert "a_b & 5%" not in to_latex([table], "")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "not CSV"),
        (pickle.dumps({"study": "votes"}), "not CSV"),
        (b"x,y\n1,2\n", "no column 'dataset'"),
        (SAVED.splitlines()[0], "exactly one of the studies"),
        (SAVED.replace(b",1\n", b",3\n"), "format '3'"),
        (SAVED.replace(b"P-MinCq", b"Other"), "method 'Other' is unknown"),
        (SAVED.replace(b",0.5,", b",half,"), "must hold numbers"),
        (SAVED.replace(b",0.5,", b",inf,"), "out of range"),
        (SAVED.replace(b"True", b"False", 1), "mixes raw and standardised"),
        (SAVED + SAVED.splitlines()[1], "twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_refused(content, complaint):
    with pytest.raises(ValueError, match=complaint):
        read_results(content)


def test_totals_count_only_splits_that_every_method_finished():
    study = Study("votes", ("glass", "heart", "sonar"), ("nn", "p-mincq"), repeats=2)
    errors = [[[0.1, 0.3], [0.1, 0.1]], [[0.4, 0.0], [0.5, None]], [[0.9, 0.9], [None, None]]]
    summary = Summary(made_up(study, errors))
    assert [list(map(str, row)) for row in main_table(summary).rows] == [
        ["glass", "20.0 ± 14.1", "10.0 ± 0.0"],
        ["heart", "20.0 ± 28.3", "50.0"],
        ["sonar", "90.0 ± 0.0", "…"],
        ["Mean", "30.00", "30.00"],
        ["Average rank", "1.50", "1.50"],
    ]
    test = summary.test("P-MinCq", "NN")
    assert (test.wins, test.losses, test.ties) == (1, 1, 0)


def test_regression_errors_are_pooled_as_ratios():
    study = Study("graphs", ("housing", "airfoil"), ("svm", "residual"))
    summary = Summary(made_up(study, [[1000, 250], [0.01, 0.01]]))
    assert dict(summary.overall) == pytest.approx({"SVM": 1, "FGA residual": 0.5})
    assert str(all_tables(summary)[-1].rows[0][2]) == "0.500"


def test_one_dataset_is_compared_over_its_splits():
    study = Study("votes", ("glass",), ("nn", "p-mincq"), repeats=3)
    summary = Summary(made_up(study, [[0.2, 0.3, 0.4], [0.1, 0.1, 0.1]]))
    assert summary.test("P-MinCq", "NN").t_test == pytest.approx(1 - np.sqrt(3 / 5))
    assert np.isnan(summary.critical_difference)


def test_latex_has_the_numbers_and_marks_the_best():
    study = Study("votes", ("glass", "heart"), ("nn", "p-mincq"), standardise=False)
    results = made_up(study, [[0.2, 0.1], [0.3, 0.4]])
    latex = to_latex(all_tables(Summary(results)), "")
    assert r"glass & 20.0 & \textbf{10.0} \\" in latex
    assert r"Test error (\%)" in latex
    assert command(results).endswith("glass,heart --methods nn,p-mincq --repeats 1 --seed 0 --raw")


def test_each_row_of_the_table_is_ranked_apart():
    study = Study("histograms", ("digits_histograms",), ("nn", "snn", "mincq"))
    summary = Summary(made_up(study, [[0.10, 0.11, 0.105], [0.3, 0.1, 0.2]]))
    assert dict(summary.ranks) == {"NN": 2, "SNN": 2, "MinCq": 2}


def test_methods_are_shown_as_the_pages_name_them_and_stored_as_before():
    study = Study("graphs", ("housing", "airfoil"), ("svm", "fga-svm"))
    stored = made_up(study, [[4, 2], [1, 1]])
    shown = stored.as_shown()
    assert Summary(shown).pairs == [("Loss-optimised", "Linear SVR")]
    assert (shown.to_csv(), shown.settings()) == (stored.to_csv(), stored.settings())
    assert ",FGA-SVM," in shown.to_csv()
    for names in (["Loss-optimised", "linear svr"], ["FGA-SVM", "SVM"], ["fga-svm", "svm"]):
        assert study.protocol.choose(names) == study.methods
    on_graph_page = {*baselines(), *(way.label.partition(" (")[0] for way in TRAININGS.values())}
    assert on_graph_page <= set(study.protocol.shown.values())
