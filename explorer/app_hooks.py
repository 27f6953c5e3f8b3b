"""Run by `panel serve`: this file once, and its hooks in each process."""

import gc
import os
import sys
from typing import Any

from explorer.server.compiler import start_compiler

_COMPILER = start_compiler()  # before the imports below, which take seconds
gc.set_threshold(50_000)  # by default, building one page sets it off a hundred times

from explorer.pages.computing.background import POOL  # noqa: E402
from explorer.server.arrival import expect_visitors  # noqa: E402
from explorer.server.entrance import guard_entrance  # noqa: E402
from explorer.server.warm_up import load_pages, prepare_server  # noqa: E402
from explorer.utils.processes import end_with  # noqa: E402

_FIRST_PROCESS = os.getpid()
guard_entrance()
load_pages()


def on_server_loaded(server_context: Any) -> None:
    end_with(_FIRST_PROCESS)
    expect_visitors(server_context)
    prepare_server(_COMPILER, server_context)


def on_server_unloaded(server_context: Any) -> None:
    POOL.close()
    if os.getpid() != _FIRST_PROCESS:
        sys.exit(1)  # the first process, if it lives, replaces only a worker that failed
