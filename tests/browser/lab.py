"""Starts JupyterLab on loopback, with everything that would contact another host turned off."""

import json
import secrets
import sys
import time
from contextlib import contextmanager

import nbformat
from playwright.sync_api import expect

from tests.browser.driver import TIMEOUT, Tab, free_port, running

_QUIET = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
    "--ServerApp.terminals_enabled=False",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
]
_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "extensionmanager-extension/plugin": {"enabled": False},
    "docmanager-extension/plugin": {"autosave": False},
    "notebook-extension/tracker": {"windowingMode": "none"},
}


@contextmanager
def jupyter_lab(folder):
    """Serves ``folder``, which also takes all of Jupyter's own files. Yields an address."""
    for name, values in _SETTINGS.items():
        path = folder / "config/lab/user-settings/@jupyterlab" / f"{name}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    port, token = free_port(), secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *_QUIET]
    command += ["--ip=127.0.0.1", f"--port={port}", "--ServerApp.port_retries=0"]
    command += ["--LabApp.expose_app_in_browser=True"]
    own = ("config", "data", "runtime")
    env = {f"JUPYTER_{name.upper()}_DIR": str(folder / name) for name in own}
    env.update(JUPYTER_TOKEN=token, IPYTHONDIR=str(folder / "ipython"))
    with running(command, port, folder / "log.txt", cwd=folder, env=env):
        yield f"http://127.0.0.1:{port}/doc/tree/{{}}?token={token}"


def write_notebook(path, *sources):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)


class LabTab(Tab):
    """A notebook in JupyterLab. Its last cell is kept for `evaluate`."""

    def open_notebook(self, name):
        self.page.goto(self.url.format(name))
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )

    def command(self, name, **args):
        self.page.evaluate(
            "([name, args]) => jupyterapp.commands.execute(name, args).then(() => {})", [name, args]
        )

    def cell(self, at):
        return self.page.locator(".jp-Notebook .jp-Cell").nth(at)

    def select(self, at):
        self.page.evaluate(
            "(at) => { jupyterapp.shell.currentWidget.content.activeCellIndex = at }", at
        )

    def run(self, at):
        self.select(at)
        self.command("notebook:run-cell")

    def show(self, at):
        """Run a cell that displays a widget, and wait for its plots."""
        self.run(at)
        expect(self.cell(at).locator(".number").first).to_be_visible()
        self.settle()

    def evaluate(self, source):
        """Run source in the last cell, as a user would, and return what it prints."""
        last = self.page.evaluate(
            """(source) => {
                const {cells} = jupyterapp.shell.currentWidget.content.model
                cells.get(cells.length - 1).sharedModel.setSource(source)
                return cells.length - 1
            }""",
            source,
        )
        self.run(last)
        return "".join(self.cell(last).locator(".jp-OutputArea-output").all_inner_texts()).strip()

    def wait_until(self, condition):
        """The kernel hears of the browser's changes a moment after they are made."""
        deadline = time.monotonic() + TIMEOUT / 1000
        while (printed := self.evaluate(f"print({condition})")) != "True":
            assert time.monotonic() < deadline, f"{condition}: {printed}"
            self.settle()

    def output_size(self, at):
        return self.page.evaluate(
            """(at) => {
                const {cells} = jupyterapp.shell.currentWidget.content.model
                return JSON.stringify(cells.get(at).toJSON()).length
            }""",
            at,
        )

    def number(self, at, label):
        """A headline number of the widget in a cell."""
        tiles = self.cell(at).locator(".number")
        return tiles.filter(has=self.page.get_by_text(label, exact=True)).locator(".value")
