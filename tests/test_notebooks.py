"""`pytest --nbmake notebooks` runs them; this checks how they are stored."""

from pathlib import Path

import nbformat


def test_the_seven_notebooks_are_stored_without_outputs():
    paths = sorted((Path(__file__).parents[1] / "notebooks").glob("*.ipynb"))
    assert len(paths) == 7
    for path in paths:
        cells = nbformat.read(path, as_version=4).cells
        assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells), path
