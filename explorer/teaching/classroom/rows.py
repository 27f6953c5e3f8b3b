"""The CSV of answers: one row for each student and question."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields


@dataclass(frozen=True)
class Row:
    """``name`` and ``file`` come with a handed-in file; the room's own answers have neither."""

    lesson: str
    step: int
    title: str
    question: str
    answer: str
    correct: bool | None
    first_answer: str
    time: str
    browser: str
    question_key: str
    name: str = ""
    file: str = ""


COLUMNS = [field.name for field in fields(Row)]


def answers_csv(rows: Iterable[Row]) -> bytes:
    import pandas as pd

    from explorer.utils.safe_csv import safe_csv

    ordered = sorted(rows, key=lambda row: (row.lesson, row.step, row.question_key, row.time))
    table = pd.DataFrame(map(astuple, ordered), columns=COLUMNS)
    return safe_csv(table).encode("utf-8-sig")  # without the mark, Excel garbles μ
