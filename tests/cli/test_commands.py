import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import Ridge

from explorer import BlendRegressor, load_dataset, save_model


@pytest.fixture
def tables(run):
    """A table with a subject column and one category, and new rows in another column order."""
    data = load_dataset("moons", n_samples=160, noise=0.1)
    table = data.X.assign(site=["[red]", "b"] * 80, subject=np.arange(160) // 40, outcome=data.y)
    table.to_csv("mine.csv", index=False)
    table[["subject", "site", "x2", "x1"]].assign(memo="=1+1").to_csv("new.csv", index=False)
    Path("unclear.csv").write_text("a;y\n" + "1,234;x\n2,500;z\n" * 9, encoding="utf-8")
    return table


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from explorer.cli import main; main(['study', 'votes', '--help']); "
        "print({'numpy', 'pandas', 'panel', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.check_output(
        [sys.executable, "-X", "utf8", "-c", program], encoding="utf-8"
    )
    assert "scheduler" in printed
    assert printed.endswith("set()\n")


def test_datasets(run):
    _, listing, _ = run("datasets --task regression")
    assert re.search(r"housing +regression +bundled", listing)
    assert re.search(r"pyrim +regression +download", listing)
    assert "sonar" not in listing
    assert "208 rows, 60 features" in run("datasets sonar")[1]


def test_fit_tests_bounds_and_predicts(run, tables):
    status, printed, _ = run("fit mine.csv --target outcome --voters knn --predict new.csv")
    assert status == 0
    error, bound = (
        float(re.search(pattern, printed)[1])
        for pattern in (r"P-MinCq.* ([\d.]+)%", r"most ([\d.]+)%")
    )
    wrong = round(error * 40 / 100)
    assert bound == pytest.approx(100 * stats.beta.ppf(0.95, wrong + 1, 40 - wrong), abs=0.05)
    assert re.search(r"The commonest class +50.0%", printed)
    assert "Weights (the largest 20 of 60)" in printed

    written = pd.read_csv("predictions.csv")
    assert (written["predicted outcome"] == tables["outcome"]).mean() > 0.8
    assert ((written["probability of B"] > 0.5) == (written["predicted outcome"] == "B")).all()
    assert set(written["memo"]) == {"'=1+1"}


def test_fit_explains_a_residual_graph_by_column_and_gives_intervals(run, tables):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=1400), "idle": rng.normal(size=1400)})
    rows["side"] = rng.choice(list("pqr"), 1400)
    rows["y"] = rows["x"] ** 2 + (rows["side"] == "q") + 0.3 * rng.normal(size=1400)
    rows[:400].to_csv("mine.csv", index=False)
    rows[400:].to_csv("new.csv", index=False)
    for _ in range(2):  # the first output is known for one, so it needs no backup
        _, printed, _ = run(
            "fit mine.csv --training residual --test-fraction 0.6 --predict new.csv"
        )
    listed = printed.partition("Importance")[2]
    assert listed.index(" x ") < listed.index(" side ") < listed.index(" idle ")
    written = pd.read_csv("predictions.csv")
    inside = written["y"].between(written["90% interval from"], written["90% interval to"])
    assert inside.mean() == pytest.approx(0.9, abs=0.05)
    assert not list(Path().glob("*backup*"))


def test_fit_gives_a_graphs_weights_and_no_bound_for_grouped_rows(run, tables):
    tables.assign(outcome=3 * tables["x1"] - tables["x2"]).to_csv("mine.csv", index=False)
    status, printed, _ = run(
        "fit mine.csv --target outcome --raw --split group --split-column subject"
    )
    assert status == 0
    assert float(re.search(r"x1 +(\S+)", printed)[1]) == pytest.approx(3, abs=0.3)
    assert "site=[red]" in printed or "site=b" in printed
    assert "bound: none" in printed


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("fitt", "No such command"),
        ("fit", "Missing argument"),
        ("fit gone.csv", "gone.csv"),
        ("fit mine.csv --target outcom", "outcome"),
        ("fit mine.csv --target outcome --voters knn --mu 5", "μ_max"),
        ("fit mine.csv --target outcome --voters nope", "nope"),
        ("fit mine.csv --target outcome --test-fraction 2", "between 0 and 1"),
        ("fit mine.csv --target outcome --predict unclear.csv", "lacks"),
        ("fit mine.csv --predict new.csv --out new.csv", "overwrite"),
        ("fit mine.csv --predict new.csv --out p.xlsx", "--out p.csv"),
        ("fit mine.csv --predict new.csv --out p.csv.gz", "--out p.csv;"),
        ("fit mine.csv --predict-sheet New", "needs --predict FILE"),
        ("fit mine.csv --predict new.csv --predict-encoding nope", "--predict new.csv: "),
        ("fit unclear.csv --target y --separator ';' --predict gone.csv", "does not exist"),
        ("study votes --repeats 0", "--repeats"),
        ("study votes --datasets sonr", "Did you mean sonar?"),
        ("study votes --datasets sonar --methods best", "Choose from"),
        ("study votes --datasets sonar --jobs 0", "--jobs"),
        ("study votes --datasets sonar --data-dir gone", "does not exist"),
        ("study graphs --datasets sonar", "classification"),
        ("datasets --task other", "regression"),
        ("serve --port 0", "--port"),
    ],
)
def test_a_mistake_is_one_line(run, tables, line, complaint):
    status, printed, complaints = run(line)
    assert (status in (1, 2), printed) == (True, "")
    assert complaints.count("\n") == 1
    assert complaint in complaints


def test_the_readers_question_names_the_flag(run):
    Path("dates.csv").write_text("day,x,y\n" + "01/02/2024,1,a\n03/04/2024,2,b\n" * 9, "utf-8")
    assert "--day-first" in run("fit dates.csv --target y")[2]


def test_the_second_file_has_its_own_sheet(run, tables):
    with pd.ExcelWriter("book.xlsx") as book:
        tables.to_excel(book, sheet_name="2023", index=False)
        tables.head(50).drop(columns="outcome").to_excel(book, sheet_name="New", index=False)
    line = "fit book.xlsx --sheet 2023 --voters knn --predict book.xlsx"
    question = run(line)[2]
    assert "--predict book.xlsx: " in question
    assert "--predict-sheet 'New'" in question
    assert "Wrote 50 predictions" in run(f"{line} --predict-sheet New --out P.CSV")[1]


@pytest.mark.parametrize(
    ("second", "answer"),
    [
        ("a;day\n1,250;2024-01-02\n", "--predict-decimal ','"),
        ("a,day\n1,01/02/2024\n", "--no-predict-day-first"),
        ("1,first\n" + "2,soon\n" * 9, "--no-predict-header"),
    ],
    ids=["decimal", "day order", "header"],
)
def test_a_question_about_the_second_file_names_a_flag_that_settles_it(run, second, answer):
    rows = (f"{i * i},2024-01-{i:02},{'uv'[i % 2]}\n" for i in range(1, 31))
    Path("first.csv").write_text("a,day,y\n" + "".join(rows), "utf-8")
    Path("second.csv").write_text(second, "utf-8")
    line = "fit first.csv --voters knn --predict second.csv"
    assert answer in run(line)[2]
    assert run(f"{line} {answer}")[0] == 0


def test_predict_gives_ones_own_models_the_names_that_they_were_fitted_on(run):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["rent ", "a  b"])
    blend = BlendRegressor([Ridge(), Ridge(30)]).fit(X, (X @ [1, 2]).rename("y"))
    save_model(blend, "kept.model")
    X.iloc[:, ::-1].to_csv("new.csv", index=False)
    assert run("predict kept.model new.csv")[0] == 0
    np.testing.assert_allclose(pd.read_csv("predictions.csv")["predicted y"], blend.predict(X))
