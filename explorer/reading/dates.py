"""Dates as people write them, and whether the day or the month comes first."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explorer.reading.cells import matching

_TIME = r"(?:,?[ T:]\d{1,2}:\d\d.{0,24})?"
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MONTH = rf"(?i:({'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?)"
_YEAR_FIRST = r"\d{4}(?:[-/.]\d\d?[-/.]\d\d?|-\d\d)"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_NAMED = rf"(?:\d\d?[- ]?{_MONTH}[- ]?|{_MONTH} \d\d?,? )(?:\d\d)?\d\d|{_MONTH}[- ]\d{{4}}"
_WEEKDAY = r"(?i:(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?,? )"
_QUARTER = r"\d{4}[- ]?[Qq][1-4]"
_BATCH = 5_000
_DURATION = r"(?:(?P<days>-?\d{1,9}) days?,? \+?)?(?P<h>\d{1,9}):(?P<m>\d\d):(?P<s>\d\d(?:\.\d+)?)"


def look_like_dates(values: pa.Array) -> np.ndarray:
    return matching(
        values, f"(?:{_YEAR_FIRST}|{_YEAR_LAST}|{_WEEKDAY}?(?:{_NAMED})){_TIME}|{_QUARTER}"
    )


def day_order(values: pa.Array) -> tuple[set[bool], str | None]:
    """The orders that some date proves (True: day first), and a date that reads both ways."""
    dates = values.filter(matching(values, f"(?:{_YEAR_LAST}){_TIME}"))
    if len(dates) == 0:
        return set(), None
    parts = pc.extract_regex(dates, r"^(?P<first>\d+)\D(?P<second>\d+)")
    first, second = (parts.field(i).cast(pa.int64()).to_numpy() for i in range(2))
    proven = {order for order, day in ((True, first), (False, second)) if (day > 12).any()}
    if not proven and matching(dates, r"\d+\..*").all():
        proven = {True}  # no country writes month.day.year
    unclear = np.flatnonzero((first <= 12) & (second <= 12) & (first != second))
    return proven, dates[int(unclear[0])].as_py() if len(unclear) else None


def read_dates(values: pa.Array, day_first: bool) -> np.ndarray:
    """Moments in microseconds, converted to UTC where a zone is given; NaT for the rest."""
    moments = np.full(len(values), np.datetime64("NaT", "us"))
    with suppress(pa.ArrowInvalid):  # ISO dates in every cell, the usual case
        values[:20].cast(pa.timestamp("us"))  # a sample fails sooner than the whole column
        return values.cast(pa.timestamp("us")).to_numpy()
    texts = pc.ascii_upper(values)
    left = np.flatnonzero(look_like_dates(values))
    # pandas is quick and strict only with a known format, so every date is put year first.
    for pattern, replacement in (
        (f"^{_WEEKDAY}", ""),
        *((rf"^(\d{{4}})[- ]?Q{q + 1}$", rf"\1-{3 * q + 1}-1") for q in range(4)),
        (r"^(\d\d?)[-/.](\d\d?)[-/.](\d+)", r"\3-\2-\1" if day_first else r"\3-\1-\2"),
        (rf"^(\d\d?)[- ]?{_MONTH}[- ]?(\d+)", r"\3-\2-\1"),
        (rf"^{_MONTH} (\d\d?),? (\d+)", r"\3-\1-\2"),
        (rf"^{_MONTH}[- ](\d+)", r"\2-\1-1"),
        (r"^(\d{4})[/.](\d+)[/.]", r"\1-\2-"),
        (r"^(69|[7-9]\d)-", r"19\1-"),
        (r"^\d\d-", r"20\0"),
        (r"^([^: ]+-\d+):", r"\1 "),
        (r", | (?:UTC|GMT)$", " "),
    ):
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    for number, month in enumerate(_MONTHS, 1):
        texts = pc.replace_substring(texts, month, str(number))
    for form in ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p"):
        for start in range(0, len(left), _BATCH):
            batch = left[start : start + _BATCH]
            moments[batch] = parse(pc.utf8_trim_whitespace(texts.take(batch)), form)
        left = left[np.isnat(moments[left])]
    return moments


def read_durations(values: pa.Array) -> tuple[np.ndarray, bool]:
    """26:30:00 or "1 day, 2:30:00" in days, else NaN; and whether any is no time of day."""
    days = np.full(len(values), np.nan)
    found = matching(values, _DURATION)
    if not found.any():
        return days, False
    parts = pc.extract_regex(values.filter(found), _DURATION).flatten()
    whole, hours, minutes, seconds = (
        pc.replace_substring_regex(part, "^$", "0").cast(pa.float64()).to_numpy() for part in parts
    )
    days[found] = whole + (hours * 3600 + minutes * 60 + seconds) / 86400
    return days, bool((hours >= 24).any() or matching(parts[0], ".+").any())


def in_days(column: pd.Series) -> np.ndarray:
    """Days since 1970, in UTC; NaN for a gap."""
    if not isinstance(column.dtype, np.dtype):
        column = pd.to_datetime(column, utc=True).dt.tz_localize(None)
    moments = column.to_numpy().astype("datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def parse(texts: pa.Array, form: str) -> np.ndarray:
    parsed = pd.to_datetime(texts.to_pylist(), format=form, errors="coerce", utc=True)
    return parsed.tz_localize(None).as_unit("us").to_numpy()
