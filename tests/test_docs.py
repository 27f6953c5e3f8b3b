import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
REFERENCE = sorted((ROOT / "docs").glob("*.md"))
TUTORIALS = sorted((ROOT / "docs" / "tutorials").glob("*.md"))
PAGES = [README, *REFERENCE, *TUTORIALS]


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


# The tutorials are followed in tests/tutorials and tests/browser/test_first_class.py.
@pytest.mark.parametrize(
    "page", list(filter(examples, [README, *REFERENCE])), ids=lambda page: page.name
)
@pytest.mark.slow
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)


def test_links_lead_to_files():
    targets = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert targets
    assert [target for target in targets if not target.exists()] == []


def anchors(page):
    text = re.sub(r"^(`{3,}).*?^\1$", "", page.read_text(encoding="utf-8"), flags=re.M | re.S)
    headings = re.findall(r"^#+ (.+)", text.lower(), re.M)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_headings(page):
    links = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text(encoding="utf-8"))
    lost = [(to, at) for to, at in links if at not in anchors(page.parent / (to or page.name))]
    assert lost == []


def test_the_readme_lists_every_page_of_the_manual():
    listed = re.findall(r"^\| \[.*?\]\((.*?)\)", README.read_text(encoding="utf-8"), re.M)
    assert sorted(ROOT / name for name in listed) == sorted(REFERENCE + TUTORIALS)


def pictures(page):
    """Each picture's file, with its text for those who cannot see it."""
    found = re.findall(r"!\[([^]]*)\]\(([^)]+)\)", page.read_text(encoding="utf-8"))
    return {(page.parent / file).resolve(): description for description, file in found}


def test_every_picture_is_shown_described_and_small():
    shown = {file: description for page in PAGES for file, description in pictures(page).items()}
    assert set(shown) == set((ROOT / "docs" / "images").resolve().iterdir())
    assert [file for file, description in shown.items() if len(description.split()) < 5] == []
    assert [file for file in shown if file.stat().st_size > 100_000] == []


@pytest.mark.parametrize("page", TUTORIALS, ids=lambda page: page.name)
def test_a_tutorial_has_pictures_and_installs_as_the_readme_does(page):
    assert pictures(page)
    install = re.search(r"^```console\n(.*)", page.read_text(encoding="utf-8"), re.M)[1]
    assert re.sub(r'"\.\[\w+\]"', ".", install) in README.read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_package_loads_lazily_and_estimators_never_import_the_dashboard():
    program = """
import sys
import explorer
assert "numpy" not in sys.modules
data = explorer.load_dataset("haberman")
explorer.PMinCqClassifier().fit(data.X, data.y)
explorer.FeatureGraphRegressor().fit(data.X, data.X.iloc[:, 0])
assert not {"panel", "bokeh", "cvxpy"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
