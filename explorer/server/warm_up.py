"""Gets a server ready, so that its first visitor waits no longer than any other."""

import gc
import sys
import threading
import time
from subprocess import Popen

from bokeh.server.contexts import BokehServerContext
from bokeh.settings import settings as bokeh_settings
from threadpoolctl import threadpool_limits
from tornado.process import task_id

from explorer.pages.compare.compute.comparison import prepare_opening_study
from explorer.pages.computing.background import POOL
from explorer.pages.registry import PAGES, page_class
from explorer.patches.server import repair_server
from explorer.server.compiler import compile_solvers
from explorer.server.shared_results import keep_results_on_disk

_FIRST_VISIT_SECONDS = 8  # whoever started the server is opening its first page now


def load_pages() -> None:
    """Before the server forks, so that its processes share the work and the memory."""
    for name in PAGES:
        page_class(name)


def prepare_server(compiler: Popen | None, server_context: BokehServerContext) -> None:
    keep_results_on_disk()
    bokeh_settings.perform_document_validation.set_value(False)  # the same for every visitor
    repair_server()
    # A job lets go of the GIL in each array operation, and waits this long to get it back.
    sys.setswitchinterval(0.0005)
    # Visitors are served side by side already; threads inside BLAS would only fight them.
    threadpool_limits(1)
    gc.freeze()  # what is loaded by now stays, so the collector need not walk it for each visitor
    threading.Thread(target=_load_solvers, args=(compiler, server_context), daemon=True).start()


def _load_solvers(compiler: Popen | None, server_context: BokehServerContext) -> None:
    """The first page's come first. This process compiles those that ``compiler`` has not begun."""
    page_class("vote")().current()
    time.sleep(_FIRST_VISIT_SECONDS)
    if compiler:
        compiler.communicate()
    compile_solvers()
    page_class("graph")().current()
    page_class("blend")().current()
    if not server_context.sessions:  # a visitor's page must still go when they do
        gc.collect()
        gc.freeze()
    if not task_id():  # the other processes find it on disk
        POOL.warm_up()
        prepare_opening_study()
