"""Helper processes find their parent's packages, and neither hinder nor outlive it."""

import os
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

_POLL_SECONDS = 0.25


def child_environment(**variables: str) -> dict[str, str]:
    """For a ``python -P`` that must import what this process does, and nothing from its folder."""
    paths = [path for path in sys.path if path]
    home = str(Path(__file__).parents[2])
    paths = paths if home in paths else [home, *paths]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(paths), **variables}


def end_with(parent_id: int) -> None:
    """End this process soon after that one, however it ends: a killed process warns nobody."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_POLL_SECONDS)
        os._exit(0)

    if parent_id != os.getpid():
        threading.Thread(target=watch, daemon=True, name="explorer-parent").start()


def work_in_background_for(parent_id: int) -> None:
    """Take a low priority, leave Ctrl+C to the parent, and end with it."""
    end_with(parent_id)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    process = psutil.Process()
    process.nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", min(19, process.nice() + 10)))
