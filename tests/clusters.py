"""A Dask cluster on loopback, whose worker's threads are in this process."""

import threading
from contextlib import contextmanager

import distributed

from explorer.blends import attempts


def loopback_cluster(n_threads=1, n_workers=1):
    loopback = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    workers = {"n_workers": n_workers, "threads_per_worker": n_threads, "processes": False}
    return distributed.LocalCluster(**workers, **loopback, protocol="tcp")


@contextmanager
def fits_done_by(monkeypatch):
    """Yields a list with the thread's name for each fit of one of a blend's models."""
    names, fit_copy = [], attempts.fit_copy

    def recording(*arguments):
        names.append(threading.current_thread().name)
        return fit_copy(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(attempts, "fit_copy", recording)
        yield names
