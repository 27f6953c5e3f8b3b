"""`ensemble-explorer merge`: students' handed-in files as one CSV."""

import csv
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from explorer.cli.output import complain, say
from explorer.utils.writing import write_file


def merge(
    sources: Annotated[
        list[Path],
        Argument(exists=True, help="Handed-in files, folders of them, or a room's answers file."),
    ],
    out: Annotated[Path, Option(help="The CSV file to write.")] = Path("answers.csv"),
) -> None:
    """Merge the answers that students saved on the published site into one CSV file."""
    from explorer.cli.files import check_csv
    from explorer.teaching.classroom.hand_in import merge_answers
    from explorer.teaching.classroom.rows import answers_csv

    check_csv(out, [], "Answers")
    merged = merge_answers(sources)
    for remark in merged.remarks:
        complain(remark, "Warning")
    if not merged.rows:
        raise ValueError("There are no answers to merge, so nothing was written.")
    write_file(out, answers_csv(merged.rows), inputs=merged.files, is_earlier_output=_was_merged)
    say(f"Files: {len(merged.files)}; students: {merged.n_students}; answers: {len(merged.rows)}.")
    say(f"Wrote {out}.")


def _was_merged(path: Path) -> bool:
    """A CSV with the room's own answers, or with the teacher's marks, is worth a backup."""
    from explorer.teaching.classroom.rows import COLUMNS

    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file)
        return rows.fieldnames == COLUMNS and all(row["file"] for row in rows)
