"""A new page is one new folder and one line in the registry."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import explorer

_PAGE = """
import pandas as pd
import param

from explorer.pages.computing.parameters import use
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.live_page import LivePage
from explorer.pages.widgets.views import View
from explorer.plotting.parts.board import Board


class SquareSettings(Settings):
    side = param.Integer(2, bounds=(1, 9), label="Side", doc="Its length.", metadata=use(place=1))


def run(settings, progress):
    return settings.side**2


class SquareBoard(Board):
    def show(self, area):
        self.headline.text = f"Area {area}"


def program(settings, area):
    return f"print({settings.side}**2)"


def tables(area):
    return {"square": pd.DataFrame({"area": [area]})}


class SquareExplorer(LivePage, SquareSettings):
    settings_type = SquareSettings
    views = {"square": View(run, SquareBoard, program, tables)}
"""
_USE = """
import explorer
from explorer import Dashboard, SquareExplorer

assert "SquareExplorer" in explorer.__all__
assert SquareExplorer(side=3).tables()["square"]["area"].tolist() == [9]

dashboard = Dashboard("?v=1&page=square&side=4")
assert "Square" in dashboard.__panel__().header[0].items
dashboard.current.side = 5
assert dashboard.current.boards[0].headline.text == "Area 25"
assert dashboard.link.endswith("&page=square&side=5")
"""


@pytest.mark.slow
def test_a_folder_and_a_line_give_a_tab_a_link_and_a_notebook_widget(tmp_path):
    package = shutil.copytree(Path(explorer.__file__).parent, tmp_path / "explorer")
    folder = package / "pages" / "square"
    folder.mkdir()
    (folder / "__init__.py").touch()
    (folder / "page.py").write_text(_PAGE)
    registry = package / "pages" / "registry.py"
    line = 'PAGES = {\n    "square": "SquareExplorer",'
    registry.write_text(registry.read_text().replace("PAGES = {", line))

    run = subprocess.run([sys.executable, "-c", _USE], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
