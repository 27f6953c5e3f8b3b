"""The weekday, month and hour of a date, each as 0/1 columns."""

import numpy as np

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_LABELS = {"weekday": _WEEKDAYS, "month": _MONTHS, "hour": tuple(map(str, range(24)))}
_SECONDS_A_DAY = 86_400
MOST_PART_COLUMNS = sum(map(len, _LABELS.values()))


def varying_parts(days: np.ndarray) -> dict[str, list[int]]:
    """The values of each part that varies among these dates, and recurs enough to learn from."""
    known = days[~np.isnan(days)]
    parts = {name: np.unique(values).tolist() for name, values in _parts(known).items()}
    if _are_monthly(known):
        del parts["weekday"]
    return {name: seen for name, seen in parts.items() if 1 < len(seen) <= len(known) / 2}


def part_indicators(days: np.ndarray, parts: dict[str, list[int]]) -> np.ndarray:
    """A gap, and a value that training lacked, are 0 in all of a part's columns."""
    is_known = ~np.isnan(days)
    values = _parts(np.where(is_known, days, 0))
    blocks = [values[name][:, None] == np.array(seen) for name, seen in parts.items()]
    return 1.0 * (np.hstack(blocks) & is_known[:, None])


def part_names(column: str, parts: dict[str, list[int]]) -> list[str]:
    return [f"{column} {name}={_LABELS[name][i]}" for name, seen in parts.items() for i in seen]


def _parts(days: np.ndarray) -> dict[str, np.ndarray]:
    whole, seconds = np.divmod(np.rint(days * _SECONDS_A_DAY).astype(np.int64), _SECONDS_A_DAY)
    return {
        "weekday": (whole + 3) % 7,  # 1970 began on a Thursday
        "month": whole.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12,
        "hour": seconds // 3600,
    }


def _are_monthly(days: np.ndarray) -> bool:
    """Whether each date stands for a month, so that its weekday is an accident."""
    dates = np.unique(np.floor(days)).astype(np.int64).astype("datetime64[D]")
    # The day after a month's last is the first.
    offsets = (day - day.astype("datetime64[M]") for day in (dates, dates + np.timedelta64(1, "D")))
    return any(len(np.unique(offset)) == 1 for offset in offsets)
