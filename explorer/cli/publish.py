"""`ensemble-explorer publish`: the lessons as a static site."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from explorer.cli.output import complain, progress_bar, say


def publish(
    folder: Annotated[Path, Argument(file_okay=False, help="Where to write the site.")],
    lessons: Annotated[
        Path | None, Option(exists=True, file_okay=False, help="A folder of your own lessons.")
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Publish just this lesson, by its name in links. Repeatable."),
    ] = None,
) -> int:
    """Write the lessons as a website that needs no Python and no network."""
    from explorer.cli.classroom import say_notes
    from explorer.reading.raw import counted
    from explorer.teaching.lessons.library import load_library
    from explorer.teaching.site.folder import Site
    from explorer.teaching.site.recorder import check_lesson

    library = load_library(lessons)
    if unknown := [name for name in only or () if name not in library.lessons | library.broken]:
        raise ValueError(f"There is no lesson {unknown[0]!r}, only {', '.join(library.lessons)}.")
    chosen = {name: each for name, each in library.lessons.items() if not only or name in only}
    mistakes: list[str] = []
    for name in only or library.broken:
        mistakes += library.broken.get(name, ())
    say_notes(chosen.values())
    with progress_bar() as bar:
        task = bar.add_task("", total=None)
        for name, lesson in library.to_check:
            if not only or name in only:
                bar.update(task, description=f"Checking {lesson.file}")
                mistakes += check_lesson(name, lesson, for_site=True)
        if not mistakes:
            site = Site(folder, chosen)
            steps = list(site.unrecorded())
            for done, (name, number) in enumerate(steps):
                doing = f"Recording {name}, step {number}"
                bar.update(task, description=doing, completed=done, total=len(steps))
                site.record(name, number)
            site.write_pages()
    for mistake in mistakes:
        complain(mistake)
    if mistakes:
        complain("Nothing was published. Correct the lessons, and run this again.")
        return 1
    megabytes = sum(path.stat().st_size for path in site.files()) / 1e6
    published = counted(sum(len(lesson.steps) for lesson in chosen.values()), "step")
    say(f"Published {published} in {megabytes:.1f} MB; {len(steps)} had to be recorded.")
    say(f"Open {folder / 'index.html'}, or copy the folder to any web host.")
    return 0
