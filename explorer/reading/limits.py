"""How large a table may be."""

MAX_BYTES = 100 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 20_000_000
# A format may store a text once and use it in every row.
MAX_TEXT_BYTES = 200 * 2**20
MAX_ROW_CHARACTERS = 4_000_000
MAX_UNPACKING_BYTES = 2**30
UNPACKS_TOO_FAR = (
    "The file unpacks to more than the limit allows: it repeats long texts, or has cells far "
    "outside its table. Leave those out, or save fewer rows or columns."
)
# 0/1 columns for one category, and for all of them together.
MAX_LEVELS = 20
MAX_INDICATORS = 2_000
# A model remembers a column's levels only up to this many.
MAX_LISTED_LEVELS = 1_000


def check_bytes(size: int, state: str = "") -> None:
    if size > MAX_BYTES:
        raise ValueError(
            f"The file is larger than the limit of {MAX_BYTES / 2**20:g} MB{state}. "
            "Save fewer rows or columns."
        )


def check_text(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise ValueError(UNPACKS_TOO_FAR)


def check_row(characters: int) -> None:
    if characters > MAX_ROW_CHARACTERS:
        raise ValueError(
            f"A row is longer than the limit of {MAX_ROW_CHARACTERS:,} characters. Save fewer "
            "columns, or check that the file has line ends and that its quotes are closed."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, unit in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells (rows × columns)"),
    ):
        if count > limit:
            raise ValueError(
                f"The table has more than the limit of {limit:,} {unit}. Use a part of it."
            )
