"""Runs beside a server, at low priority: checks the teacher's lessons, and records the site."""

import sys
from pathlib import Path

from explorer.cli.output import complain, say
from explorer.utils.processes import work_in_background_for


def check_and_record(folder: Path | None) -> None:
    from explorer.server.shared_results import keep_results_on_disk
    from explorer.teaching.lessons.library import load_library
    from explorer.teaching.site.folder import Site
    from explorer.teaching.site.recorder import check_lesson

    keep_results_on_disk()  # where the live lessons then find them
    library = load_library()
    own = {name: library.lessons[name] for name in library.own}
    mistakes = []
    for name, lesson in library.to_check:
        mistakes += check_lesson(name, lesson, for_site=folder is not None)
    for mistake in mistakes:
        complain(mistake, "Mistake")
    if own or library.broken:
        n_mistakes = len(library.mistakes) + len(mistakes)
        say(f"Lessons of yours that were run to their end: {len(own)}. Mistakes: {n_mistakes}.")
    if folder is None:
        return
    site = Site(folder, own | library.lessons)  # today's class is likely on the teacher's own
    if steps := list(site.unrecorded()):
        for name, number in steps:
            site.record(name, number)
        say("The site's plots are all recorded.")


if __name__ == "__main__":
    server, *site_folder = sys.argv[1:]
    work_in_background_for(int(server))
    try:
        check_and_record(Path(*site_folder) if site_folder else None)
    except OSError as error:
        complain(error)
