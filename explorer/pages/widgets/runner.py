"""Runs one page's latest job off the event loop, with a progress bar and a cancel button."""

import asyncio
import logging
import time
from collections.abc import Callable
from functools import partial
from html import escape
from typing import TypeVar

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.document import Document

from explorer.pages.runtime.jobs import Job
from explorer.pages.widgets.prose import Prose
from explorer.utils.progress import Progress, silent

T = TypeVar("T")

PATIENCE_SECONDS = 0.3
_LOOK_SECONDS = 0.05  # for a new preview
_LOG = logging.getLogger("explorer")


def served_document() -> Document | None:
    """The current visitor's document on a server; None in a notebook or a script."""
    document = pn.state.curdoc
    return document if document is not None and document.session_context else None


def explain(error: BaseException) -> str:
    """A message for the page. Anything but a refused input is a fault, and is also logged."""
    if isinstance(error, ValueError | OSError):
        return str(error)
    _LOG.error("A computation failed", exc_info=error)
    return f"The computation failed ({type(error).__name__}: {error}). Try other settings."


class Runner(param.Parameterized):
    """A new job cancels the one before, so a stale result never lands last.

    Callbacks run on the event loop, holding the document's lock, and may change the page.
    Where there is no event loop, as in a script, the work is done at once.
    """

    job_type: type[Job] = Job
    shows_previews = True

    busy = param.Boolean(False)
    report = param.Parameter(None, doc="(fraction, text) once a job has run long enough to show.")
    preview = param.Parameter(None, doc="What such a job has found so far, if it tells.")

    def __init__(self, on_cancel: Callable[[], None] | None = None) -> None:
        super().__init__()
        self._on_cancel = on_cancel
        self._document = served_document()
        self._job: Job | None = None
        self._followers: set[asyncio.Task[None]] = set()

    def start(
        self,
        work: Callable[[Progress], T],
        on_result: Callable[[T], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        """Run ``work(progress)``, then call one of the two callbacks, unless it is cancelled."""
        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            self.run_now(work, on_result, on_error)
            return
        if self._job:
            self._job.cancel()
        self._job = self.job_type(work)
        self.param.update(busy=True, preview=None)
        follower = loop.create_task(self._follow(self._job, on_result, on_error))
        self._followers.add(follower)
        follower.add_done_callback(self._followers.discard)

    def run_now(
        self,
        work: Callable[[Progress], T],
        on_result: Callable[[T], None],
        on_error: Callable[[Exception], None],
    ) -> None:
        """Like `start`, but blocks until the callback has run."""
        self.stop()
        try:
            result = work(silent)
        except Exception as error:
            on_error(error)
        else:
            on_result(result)

    def stop(self) -> None:
        """Cancel the job, if there is one, and drop its outcome."""
        if self._job:
            self._job.cancel()
        self._job = None
        self.param.update(busy=False, report=None, preview=None)

    def cancel(self) -> None:
        """What the cancel button does."""
        if self._job:
            self.stop()
            if self._on_cancel:
                self._on_cancel()

    def post(self, callback: Callable[[], None]) -> None:
        """From the event loop, run a callback where it may change the page."""
        if self._document is None:
            callback()
        elif self._document.session_context is not None:
            self._document.add_next_tick_callback(partial(self._once_loaded, callback))

    def _once_loaded(self, callback: Callable[[], None]) -> None:
        # Panel drops what changes between a browser's fetching of a page and its first paint.
        if pn.state.loaded:
            callback()
        else:
            pn.state.onload(partial(self.post, callback))

    def view(self) -> pn.viewable.Viewable:
        """The bar and its button. It floats in a corner, so that plots never jump."""
        bar = Prose(sizing_mode=None, margin=(4, 8), align="center", styles={"flex": "0 1 auto"})
        # Built now: adding a widget to a live page is slow, and this one is wanted when it is busy.
        cancel = pmui.Button(label="Cancel", on_click=lambda _: self.cancel())
        box = pn.Row(bar, cancel, visible=False, styles=_FLOATING, css_classes=["progress"])

        def update(event: param.parameterized.Event) -> None:
            if event.new is not None:
                fraction, text = event.new
                bar.object = (
                    f'<div role="status">{escape(text)}</div>'
                    f'<progress value="{fraction:.2f}" style="width:220px"></progress>'
                )
            box.visible = event.new is not None

        self.param.watch(update, "report")
        return box

    async def _follow(
        self, job: Job, on_result: Callable[[T], None], on_error: Callable[[Exception], None]
    ) -> None:
        done = asyncio.Event()
        loop = asyncio.get_running_loop()
        job.future.add_done_callback(lambda _: loop.call_soon_threadsafe(done.set))
        due = time.monotonic() + PATIENCE_SECONDS
        pause = PATIENCE_SECONDS
        seen = None
        while not done.is_set():
            try:
                await asyncio.wait_for(done.wait(), pause)
            except TimeoutError:
                pause = _LOOK_SECONDS
                if time.monotonic() >= due or job.preview is not seen:
                    due = time.monotonic() + PATIENCE_SECONDS
                    seen = job.preview
                    self.post(partial(self._show_progress, job))
        self.post(partial(self._finish, job, on_result, on_error))

    def _show_progress(self, job: Job) -> None:
        if job is self._job:
            self.report = (job.fraction, job.text)
            if self.shows_previews and job.preview is not self.preview:
                self.preview = job.preview

    def _finish(
        self, job: Job, on_result: Callable[[T], None], on_error: Callable[[Exception], None]
    ) -> None:
        if job is not self._job:
            return
        self._job = None
        try:
            error = job.future.exception()
            if error is None:
                on_result(job.future.result())
            elif isinstance(error, Exception):
                on_error(error)
        finally:
            if self._job is None:
                self.param.update(busy=False, report=None, preview=None)


_FLOATING = {
    "position": "fixed",
    "right": "16px",
    "bottom": "16px",
    "z-index": "50",
    "max-width": "calc(100vw - 32px)",
    "padding": "6px",
    "border": "1px solid #8888",
    "border-radius": "8px",
    "background": "var(--mdc-theme-surface, Canvas)",
}
