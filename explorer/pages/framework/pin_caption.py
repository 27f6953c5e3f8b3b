"""Says in words how a pinned result's settings differ from those on screen."""

import re
from collections.abc import Sequence

from explorer.pages.compare.settings import CompareSettings
from explorer.pages.computing.parameters import NOWHERE
from explorer.pages.computing.settings import Settings
from explorer.pages.prior.compute import number_words
from explorer.pages.widgets.form import Form
from explorer.utils.shortening import shorten, shorten_all

_LISTED = 3
_WHOLE_TEXT = 24
"""A text up to this length is quoted whole. Of a longer one, only the entries that differ are."""
_NO_DIFFERENCE = ("view", "inspect")  # they choose what to look at, and change no result


def changed_settings(page: Form, pinned: Settings) -> list[str]:
    """Those with a control, and those that a slider among the plots or a list of its own sets."""
    elsewhere = [
        name
        for name in page.names()
        if page.place_of(name) == NOWHERE and name not in _NO_DIFFERENCE
        if page.relevant(name) and getattr(page, name) != getattr(pinned, name)
    ]
    names = dict.fromkeys([*page.changed_since(pinned), *elsewhere])
    return [name for name in names if pinned.relevant(name)]


def differences(page: Form, pinned: Settings) -> str:
    """As in "Prior: Uniform (now 1/k)". Empty if nothing differs."""
    parts = (_difference(page, pinned, name) for name in changed_settings(page, pinned))
    return "; ".join(filter(None, parts))


def _difference(page: Form, pinned: Settings, name: str) -> str:
    label = page.param[name].label
    before, now = getattr(pinned, name), getattr(page, name)
    is_text = isinstance(before, str) and isinstance(now, str) and page.choices(name) is None
    if is_text and (isinstance(page, CompareSettings) or max(len(before), len(now)) > _WHOLE_TEXT):
        changes = _changed_entries(_entries(pinned, name), _entries(page, name))
        return f"{label}, {changes}" if changes else ""
    if name == "step":
        before, now = ("the last" if step < 0 else step for step in (before, now))
    elif name == "dataset" and before == now:
        before, now = _two_uploads(pinned, page)
    elif isinstance(before, float) and isinstance(now, float):
        # As few digits as tell the two apart.
        digits = next(n for n in range(3, 18) if f"{before:.{n}g}" != f"{now:.{n}g}")
        before, now = f"{before:.{digits}g}", f"{now:.{digits}g}"
    else:
        before, now = page.in_words(name, pinned), page.in_words(name)
    return f"{label}: {before} (now {now})"


def _entries(settings: Settings, name: str) -> list[str]:
    if isinstance(settings, CompareSettings):
        labels = {value: label for label, value in settings.on_offer(name).items()}
        labels |= {method.token: method.label for method in settings.estimators()}
        return [labels.get(entry, entry) for entry in settings.chosen(name)]
    text = getattr(settings, name)
    if name == "custom_prior":
        return number_words(text)
    entries = re.split(r"[\n;]" if name == "listed_views" else r"[,;\n~]", text)
    return [entry.strip() for entry in entries if entry.strip()]


def _changed_entries(before: Sequence[str], now: Sequence[str]) -> str:
    if len(before) == len(now):
        places = [at for at in range(len(now)) if before[at] != now[at]]
        parts = [
            "entry {}: {} (now {})".format(at + 1, *shorten_all([before[at], now[at]]))
            for at in places[:_LISTED]
        ]
        more = f", and {len(places) - _LISTED:,} more" if len(places) > _LISTED else ""
        return ", ".join(parts) + more
    start = _n_alike(before, now)
    end = _n_alike(before[start:][::-1], now[start:][::-1])
    old, new = (_listed(entries[start : len(entries) - end]) for entries in (before, now))
    return f"from entry {start + 1}: {old} (now {new})"


def _n_alike(first: Sequence[str], second: Sequence[str]) -> int:
    """How many entries the two start with."""
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def _listed(entries: Sequence[str]) -> str:
    if not entries:
        return "nothing"
    more = f" and {len(entries) - _LISTED:,} more" if len(entries) > _LISTED else ""
    return ", ".join(map(shorten, entries[:_LISTED])) + more


def _two_uploads(pinned: Settings, page: Settings) -> list[str]:
    before, now = pinned.upload.data, page.upload.data
    if before.name != now.name:
        return shorten_all([before.name, now.name])
    name = shorten(now.name)
    if before.y.name != now.y.name:
        return [f"{name}, predicting {y}" for y in shorten_all([before.y.name, now.y.name])]
    return [f"{name} as it was", "changed, or read another way"]
