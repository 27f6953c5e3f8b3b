"""`tests.pages.screen` makes the same check of every exported program that a test runs."""

import json
from importlib import import_module

import pytest
from scipy import stats

import explorer
from explorer.pages.computing.background import POOL
from explorer.pages.computing.settings import Upload
from explorer.pages.majority.page import MajorityExplorer
from explorer.studies import majority_error, run_study
from explorer.studies.tasks import run_task
from tests.public import PUBLIC, private_imports
from tests.test_docs import PAGES, ROOT, examples


def test_every_listed_name_exists_and_an_unlisted_one_is_caught():
    assert all(getattr(import_module(module), name) for module, name in PUBLIC)
    assert {("explorer", name) for name in explorer.__all__} <= PUBLIC
    assert private_imports("from explorer.pages.vote.compute.fit import fit_vote")
    assert private_imports("import explorer.pages.vote.compute.fit")


def test_docs_and_notebooks_import_only_public_names():
    sources = [example for page in PAGES for example in examples(page)]
    for notebook in (ROOT / "notebooks").glob("*.ipynb"):
        cells = json.loads(notebook.read_text(encoding="utf-8"))["cells"]
        sources += ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    assert [pair for source in sources for pair in private_imports(source)] == []


@pytest.mark.parametrize(
    ("page_type", "settings"),
    [
        (explorer.PriorExplorer, {}),
        (MajorityExplorer, {}),
        (explorer.GuaranteesExplorer, {"dataset": "iris", "voters": "stumps"}),
        (explorer.VoteExplorer, {"dataset": "iris", "view": "rivals"}),
        (explorer.GraphExplorer, {"view": "theorem3"}),
        (explorer.StabilityExplorer, {"n_refits": 5}),
        (explorer.CompareExplorer, {"datasets": "iris,upload", "methods": "nn", "repeats": 1}),
    ],
)
def test_exported_programs_import_only_public_names(page_type, settings, monkeypatch):
    monkeypatch.setattr(POOL, "run", lambda task, check: run_task(task))
    page = page_type(**settings, upload=Upload(explorer.load_dataset("wine")))
    assert private_imports(page.code()) == []


def test_a_study_runs_on_own_tables_and_refuses_unknown_names():
    wine = explorer.load_dataset("wine")
    result = run_study("votes", ["wine", "mine"], ["NN"], own={"mine": lambda seed: wine})
    assert result.means["NN"].nunique() == 1
    assert (len(result.rows), list(result.headline)) == (2, ["NN error"])
    for mistake in [
        ("vote", ["wine"], ["nn"]),
        ("votes", "wine", ["nn"]),
        ("votes", ["wine"], ["x"]),
    ]:
        with pytest.raises(ValueError, match=r"Choose from|lists of names"):
            run_study(*mistake)


def test_a_jury_may_be_larger_than_the_pages():
    assert majority_error(1001, 0.51, 0) == pytest.approx(stats.binom.cdf(500, 1001, 0.51))
