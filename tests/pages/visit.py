"""A visitor without a browser, who works the dashboard's own widgets and decides when jobs end."""

from contextlib import contextmanager
from itertools import count
from unittest.mock import patch

import panel as pn
import panel_material_ui as pmui

from explorer import Dashboard
from explorer.pages.computing.background import POOL
from explorer.pages.computing.cache import MEGABYTE, ResultCache
from explorer.pages.computing.settings import Upload
from explorer.pages.data.board import overview_html
from explorer.pages.registry import PAGES, page_class
from explorer.pages.runtime.links import read_link
from explorer.pages.widgets.runner import Runner
from explorer.studies.tasks import run_task
from explorer.utils.progress import silent
from tests.pages.screen import numbers_in


class _HeldJob:
    def __init__(self, runner, work, on_result, on_error):
        self.runner, self.work, self.on_result, self.on_error = runner, work, on_result, on_error

    def cancel(self):
        pass

    def finish(self):
        if self.runner._job is not self:
            return
        self.runner._job = None
        try:
            result = self.work(silent)
        except ValueError as error:
            self.on_error(error)
        else:
            self.on_result(result)
        if self.runner._job is None:
            self.runner.busy = False


class Visit:
    """Every job waits for `wait`, so whatever is done before that is done in mid-run."""

    def __init__(self, link=""):
        self._jobs, self._serial = [], count()
        self.open(link)

    def open(self, link):
        self._dragged = {}
        with self._holding():
            self.dashboard = Dashboard(link)
            self.shell = self.dashboard.__panel__()
        return self

    @property
    def page(self):
        """In a lesson, the page beside the text."""
        return getattr(self.dashboard.current, "live", self.dashboard.current)

    @property
    def board(self):
        boards = getattr(self.page, "boards", [])
        return boards[-1] if boards else None

    @property
    def link(self):
        return read_link(self.dashboard.link).values

    def wait(self, n_jobs=100):
        with self._holding():
            for _ in range(n_jobs):
                if self._jobs:
                    self._jobs.pop(0).finish()
        return self

    def do(self, action, *args):
        with self._holding():
            action(*args)
        return self

    def go_to(self, name):
        return self.do(setattr, self.shell.header[0], "active", list(PAGES).index(name))

    def set(self, name, value):
        """Use a setting's control or tab."""
        if name == "view":
            at = list(self.page.choices("view").values()).index(value)
            return self.do(setattr, self.tabs, "active", at)
        if name not in self.controls():
            self.click("More settings")
        widget = self.controls()[name]
        if isinstance(widget, pmui.IntSlider | pmui.FloatSlider):
            with pn.util.edit_readonly(widget):
                both = {"value": value, "value_throttled": value}
                return self.do(widget.param.update, both)
        is_text = isinstance(widget, pmui.TextInput | pmui.TextAreaInput)
        return self.do(setattr, widget, "value", str(value) if is_text else value)

    def click(self, label):
        return self.do(self.button(label).param.trigger, "clicks")

    def cancel(self):
        return self.do(self.page.runner.cancel)

    def drag(self, share):
        """As in a browser, the slider moves whether or not Python hears of it."""
        frames, dragged = self.board.frames, self._dragged

        def on_jump(attribute, old, new):
            if new[0] is not None:
                dragged[frames] = None

        if frames not in dragged:
            frames.slider.on_change("tags", on_jump)
        dragged[frames] = at = round(share * (frames.n_frames - 1))
        return self.do(setattr, frames._released.model, "tags", [at, next(self._serial)])

    def upload(self, name, table):
        self.go_to("data")
        return self.do(self.page.receive, name, table.to_csv(index=False).encode()).wait()

    def button(self, label):
        buttons = [b for b in self._find(pmui.Button) if b.label == label and b.visible]
        return buttons[0] if buttons else None

    def controls(self):
        """The widgets on screen, by their settings' names."""
        return {
            name: widget
            for widget in self._find(pn.widgets.WidgetBase)
            for name in (css.removeprefix("setting-") for css in widget.css_classes)
            if name in self.page.names() and widget.visible
        }

    @property
    def tabs(self):
        return next((tabs for tabs in self._find(pmui.TabMenu) if tabs.visible), None)

    def numbers(self):
        """The headline in the browser; None if there is no result to see."""
        if self.dashboard.page == "data":
            return self.page.shown and overview_html(self.page.shown)
        stages = [column for column in self._find(pn.Column) if "stage" in column.css_classes]
        if self.board is None or stages[0].styles["visibility"] == "hidden":
            return None
        frames, headline = self.board.frames, self.board.headline
        if not frames or headline not in frames._texts:
            return numbers_in(headline.text)
        at = self._dragged.get(frames)
        return numbers_in(frames._texts[headline][frames.slider.value if at is None else at])

    def pinned_numbers(self):
        row = self.board and self.board.root.select_one({"name": "pinned"})
        return numbers_in(row.text) if row and row.visible else None

    def afresh(self):
        """The page that the link opens for a stranger with the same file, with nothing cached."""
        upload = self.dashboard.current.upload
        page = page_class(self.dashboard.page)(upload=upload and Upload(upload.data))
        empty = ResultCache(256 * MEGABYTE)
        with (
            patch("explorer.pages.computing.settings.SHARED", empty),
            patch("explorer.pages.compare.compute.comparison.SHARED", empty),
            studies_in_this_process(),
        ):
            assert page.open_link(self.link) == []
            page.__panel__()
        return getattr(page, "live", page)

    def _find(self, kind):
        return self.shell.main[0].select(kind)

    @contextmanager
    def _holding(self):
        def hold(runner, *job):
            self._jobs.append(_HeldJob(runner, *job))
            runner._job, runner.busy = self._jobs[-1], True

        with patch.multiple(Runner, start=hold, run_now=hold), studies_in_this_process():
            yield


def studies_in_this_process():
    return patch.object(POOL, "run", lambda task, check: run_task(task))
