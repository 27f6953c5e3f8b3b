import os
import time

import numpy as np
import pytest

from explorer import CompareExplorer, GraphExplorer, VoteExplorer, load_dataset
from explorer.pages.computing import disk_cache
from explorer.pages.computing.background import POOL
from explorer.pages.computing.cache import MEGABYTE, SHARED, ResultCache
from explorer.pages.computing.disk_cache import DiskCache
from explorer.pages.computing.settings import Upload
from explorer.server.shared_results import keep_results_on_disk
from explorer.studies.tasks import run_task
from tests.pages.screen import headline
from tests.utils.test_writing import disk_of


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Each call is another process, or the next start, on the same folder."""
    monkeypatch.setattr(disk_cache, "software_hash", lambda: "this release")

    def start(max_bytes=MEGABYTE):
        cache = ResultCache(MEGABYTE)
        cache.disk = DiskCache(tmp_path / "cache", max_bytes, {"upload"})
        return cache

    return start


def get(cache, key, value):
    found = cache.get(key, lambda: value)
    cache.disk.flush()
    return found


def test_a_result_outlives_a_restart_but_not_an_upgrade(start, monkeypatch):
    get(start(), ("fit", 0.5), "first")
    assert get(start(), ("fit", 0.5), "second") == "first"
    assert get(start(), ("fit", 0.25), "other") == "other"
    monkeypatch.setattr(disk_cache, "software_hash", lambda: "the next release")
    assert get(start(), ("fit", 0.5), "second") == "second"


def test_writing_waits_for_the_steps_that_follow(start, monkeypatch):
    monkeypatch.setattr(disk_cache, "_PAUSE_SECONDS", 3600)
    (cache := start()).get("key", lambda: "value")
    time.sleep(0.1)
    assert cache.disk.read("key") is None
    cache.disk.flush()
    assert cache.disk.read("key") == "value"


def test_any_edit_or_library_is_an_upgrade(tmp_path, monkeypatch):
    (package := tmp_path / "explorer").mkdir()
    monkeypatch.setattr("explorer.__file__", str(package / "__init__.py"))
    hashes = set()
    for name, text in [("solver.py", "a = 1"), ("solver.py", "a = 2"), ("wine.csv", "1")]:
        (package / name).write_text(text, encoding="utf-8")
        hashes.add(disk_cache.software_hash())
    monkeypatch.setattr(disk_cache, "version", lambda name: "99")
    assert len(hashes | {disk_cache.software_hash()}) == 4


@pytest.mark.parametrize("key", [("fit", (("dataset", "upload"),)), ("fit", object())])
def test_a_private_or_unwritable_key_stays_in_memory(start, tmp_path, key):
    get(start(), key, "value")
    assert list((tmp_path / "cache").iterdir()) == []


@pytest.mark.parametrize("damage", [lambda b: b[:-3], lambda b: b.replace(b"first", b"wrong")])
def test_a_damaged_file_is_a_miss_and_is_mended(start, tmp_path, damage):
    get(start(), "key", "first")
    (file,) = (tmp_path / "cache").iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert get(start(), "key", "second") == get(start(), "key", "third") == "second"


def test_the_folder_is_bounded_and_keeps_what_is_used(start, tmp_path):
    caches, folder = [start(), start()], tmp_path / "cache"
    (folder / "notes.txt").write_text("mine", encoding="utf-8")
    get(caches[0], "favourite", "kept")
    for number in range(120):
        get(caches[number % 2], number, np.zeros(3000))
        assert caches[0].disk.read("favourite") == "kept"
        assert sum(path.stat().st_size for path in folder.iterdir()) < MEGABYTE
    assert caches[0].disk.read(0) is None
    assert (folder / "notes.txt").exists()


def test_only_the_users_own_files_are_read(start, tmp_path, monkeypatch):
    get(cache := start(), "key", "value")
    assert (tmp_path / "cache").stat().st_mode & 0o777 == 0o700
    with monkeypatch.context() as other_user:
        other_user.setattr(os, "getuid", lambda: 54321)
        assert cache.disk.read("key") is None
    (tmp_path / "cache").chmod(0o777)
    with pytest.raises(PermissionError, match="open to other users"):
        start()


def test_a_server_does_without_a_disk_that_fails(start, tmp_path, monkeypatch, caplog):
    cache = start()
    with disk_of(10):
        assert get(cache, "key", "value" * 100) == "value" * 100
    monkeypatch.setenv("ENSEMBLE_EXPLORER_CACHE", os.devnull)
    keep_results_on_disk()
    assert SHARED.disk is None
    assert "could not be kept" in caplog.text and "memory only" in caplog.text


@pytest.mark.slow
def test_pages_show_the_same_from_disk_and_leave_nothing_of_a_visitors_there(tmp_path, monkeypatch):
    monkeypatch.setenv("ENSEMBLE_EXPLORER_CACHE", str(tmp_path))
    monkeypatch.setattr(SHARED, "disk", None)
    monkeypatch.setattr(POOL, "run", lambda task, check: run_task(task))
    keep_results_on_disk()

    def files():
        SHARED.disk.flush()
        return {path: path.stat().st_ino for path in tmp_path.glob("*/*")}

    mine = load_dataset("moons", n_samples=40, seed=77)
    points = "~".join(f"{x / 4}_{x % 3 / 4}_{'AB'[x % 2]}" for x in range(-4, 4))
    for page in (
        VoteExplorer(mine),
        VoteExplorer("drawing", points=points),
        CompareExplorer(upload=Upload(mine), datasets="upload", methods="nn", repeats=1),
    ):
        assert headline(page) and not page.error
    assert files() == {}

    def numbers():
        return [
            headline(VoteExplorer("iris", seed=7701)),
            headline(GraphExplorer("power_sum", n_samples=40, n_features=4, seed=7701)),
            headline(CompareExplorer(datasets="iris", methods="nn", repeats=1, first_seed=7701)),
        ]

    computed, stored = numbers(), files()
    monkeypatch.setattr(SHARED, "_entries", ResultCache(256 * MEGABYTE)._entries)
    assert numbers() == computed
    assert files() == stored != {}  # nothing was computed, and so written, again
