"""The conftest.py of `check_newest.py`: it fails a run in which some frozen file was never read."""

import os
import re
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent / "tests"
FROZEN = re.compile(r"/frozen/|version\d|-v\d")
ONLY_A_BROWSER_READS = "storage*.json"  # a student's progress
opened: set[str] = set()


def note_opening(event: str, arguments: tuple) -> None:
    if event == "open" and isinstance(arguments[0], (str, os.PathLike)):
        opened.add(os.fspath(arguments[0]))


sys.addaudithook(note_opening)


@pytest.hookimpl(trylast=True)
def pytest_sessionfinish(session: pytest.Session) -> None:
    unread = [
        str(path.relative_to(TESTS.parent))
        for path in sorted(TESTS.rglob("*"))
        if FROZEN.search(f"/{path.relative_to(TESTS).as_posix()}")
        and path.is_file()
        and path.suffix not in (".py", ".pyc")
        and not path.match(ONLY_A_BROWSER_READS)
        and str(path) not in opened
    ]
    if unread:
        print("\nAdd the tests of these frozen files to .ci/check_newest.py:", *unread, sep="\n")
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
