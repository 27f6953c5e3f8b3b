"""Where a server keeps its results on disk, and how much of them."""

import logging
import os
from pathlib import Path

from platformdirs import user_cache_path

from explorer.datasets.catalogue import DOWNLOADABLE
from explorer.pages.computing.cache import MEGABYTE, SHARED
from explorer.pages.computing.data_settings import DRAWING, UPLOAD
from explorer.pages.computing.disk_cache import DiskCache

_LOG = logging.getLogger("bokeh")  # the one logger that `panel serve` shows
DEFAULT_MEGABYTES = 1024
# The tables that are not bundled come from files of the user's, which may change.
_NOT_BUILT_IN = frozenset({UPLOAD, DRAWING, *DOWNLOADABLE})


def keep_results_on_disk() -> None:
    """A server that cannot do so says why, and runs all the same."""
    given = os.environ.get("ENSEMBLE_EXPLORER_CACHE")
    folder = Path(given).expanduser() if given else user_cache_path("ensemble-explorer", False)
    try:
        megabytes = int(os.environ.get("ENSEMBLE_EXPLORER_CACHE_MB") or DEFAULT_MEGABYTES)
        if megabytes > 0:
            SHARED.disk = DiskCache(folder / "page-results", megabytes * MEGABYTE, _NOT_BUILT_IN)
    except (OSError, ValueError) as error:
        _LOG.warning("Results are kept in memory only; see --cache-dir. %s", error)
