"""What `serve` does for a class: it reports the lessons' mistakes, and opens the room.

Whatever takes time is left to `explorer.cli.background`, so that the server starts at once.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import segno
from platformdirs import user_cache_path, user_data_path

from explorer.cli.output import complain, say
from explorer.server.routes import add_routes
from explorer.teaching.classroom.room import Room
from explorer.teaching.classroom.routes import room_routes
from explorer.teaching.classroom.store import AnswerStore
from explorer.teaching.lessons.answer_form import ROOM_VARIABLE
from explorer.teaching.lessons.lesson import Lesson
from explorer.teaching.lessons.library import FOLDER_VARIABLE, TOLD, Library, load_library
from explorer.teaching.site.folder import Site
from explorer.utils.writing import check_writable

_NAME = "ensemble-explorer"
_BACKGROUND_PROCESSES: list[subprocess.Popen[bytes]] = []


def prepare_class(hosts: Sequence[str], local: str, answers: Path | None) -> None:
    """With ``hosts``, the HOST:PORT that students may type, there is a room."""
    library = load_library()
    say_notes(library.lessons.values())
    for mistake in library.mistakes:
        complain(mistake, "Left out")
    TOLD.update(library.mistakes)
    site = _open_room(library, hosts, local, answers) if hosts else None
    unrecorded = site is not None and any(site.unrecorded())
    if unrecorded:
        say("The site's plots are being recorded. Its texts and questions work meanwhile.")
    if unrecorded or library.to_check:
        _start_in_background([str(site.folder)] if site else [])


def say_notes(lessons: Iterable[Lesson]) -> None:
    for lesson in lessons:
        for note in lesson.notes:
            complain(f"{lesson.file}: {note}", "Note")


def _open_room(library: Library, hosts: Sequence[str], local: str, answers: Path | None) -> Site:
    # Each folder of lessons has a site of its own, so that two courses keep their recordings.
    course = hashlib.sha256(os.fsencode(os.environ.get(FOLDER_VARIABLE, ""))).hexdigest()[:8]
    cache = os.environ.get("ENSEMBLE_EXPLORER_CACHE") or user_cache_path(_NAME, False)
    folder = _writable(Path(cache).expanduser() / f"site-{course}", "the site's recordings")
    if answers is None:
        answers = _writable(user_data_path(_NAME, False), "the room's answers") / "answers.sqlite"
    addresses = [f"{_root(host)}/class/" for host in hosts]
    room = Room(AnswerStore(answers), lambda: load_library().lessons, folder, addresses)
    site = Site(folder, library.lessons, room="report")
    site.write_pages()
    add_routes(room_routes(room))
    os.environ[ROOM_VARIABLE] = "1"

    segno.make_qr(addresses[0]).terminal(compact=True, border=2)
    say(f"For students: {addresses[0]}")
    say(f"For you alone: {_root(local)}/teacher/?key={room.secret}")
    say(f"The answers are kept in {answers}, which holds {len(room.store.rows()):,} so far.")
    return site


def _root(host: str) -> str:
    return f"https://{host}" if host.endswith(":443") else f"http://{host}"


def _writable(folder: Path, contents: str) -> Path:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        check_writable(folder / "trial")
    except OSError:
        complain(f"{folder} cannot be written, so a restart will not find {contents}.", "Warning")
        return Path(tempfile.mkdtemp(prefix=f"{_NAME}-"))
    return folder


def _start_in_background(arguments: list[str]) -> None:
    command = [sys.executable, "-m", "explorer.cli.background", str(os.getpid()), *arguments]
    _BACKGROUND_PROCESSES.append(subprocess.Popen(command, stdin=subprocess.DEVNULL))
