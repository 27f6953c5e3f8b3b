"""Long names cut to fit, so that they can still be told apart."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import zip_longest


def shorten(text: object, limit: int = 40) -> str:
    """Cut from the middle, since names of one family mostly differ at their ends."""
    text = str(text)
    if len(text) <= limit:
        return text
    head = limit // 2
    return f"{text[:head]}…{text[len(text) - (limit - head - 1) :]}"


def shorten_all(names: Iterable[object], limit: int = 40) -> list[str]:
    """`shorten` names that are shown together. Different names stay different, in any order."""
    texts = [str(name) for name in names]
    labels = {text: shorten(text, limit) for text in texts}
    for alike in _sharing_a_label(labels):
        labels |= _around_the_difference(alike, limit)
    # Names can differ in more places than there is room for.
    still_alike = sorted(text for alike in _sharing_a_label(labels) for text in alike)
    for number, text in enumerate(still_alike, 1):
        labels[text] = f"{labels[text]} #{number}"
    return [labels[text] for text in texts]


def _sharing_a_label(labels: dict[str, str]) -> list[list[str]]:
    groups = defaultdict(list)
    for text, label in labels.items():
        groups[label].append(text)
    return [group for group in groups.values() if len(group) > 1]


def _around_the_difference(texts: list[str], limit: int) -> dict[str, str]:
    """The start of each text, and the stretch around the first place where they differ."""
    head = limit // 3
    room = limit - head - 2
    letters = enumerate(zip_longest(*texts))
    first = next(at for at, alike in letters if len(set(alike)) > 1)
    start = max(head, first - room // 3)
    labels = {}
    for text in texts:
        if len(text) > limit:
            more = "…" if len(text) > start + room else ""
            labels[text] = f"{text[:head]}…{text[start : start + room]}{more}"
    return labels
