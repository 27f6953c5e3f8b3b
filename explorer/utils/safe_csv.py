"""Tables written for people to open."""

import pandas as pd

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def safe_csv(table: pd.DataFrame) -> str:
    """CSV in which no text cell or header can run as a spreadsheet formula."""
    safe = table.astype(object).map(_escape_formula).rename(columns=_escape_formula)
    return safe.to_csv(index=False, lineterminator="\n")


def _escape_formula(cell: object) -> object:
    if not isinstance(cell, str) or not cell.lstrip(" ").startswith(_FORMULA_STARTS):
        return cell
    is_signed_number = cell[0] in "+-" and cell[1:].replace(".", "", 1).isdecimal()
    return cell if is_signed_number else f"'{cell}"
