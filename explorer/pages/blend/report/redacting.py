"""Notes and warnings without the cells that they quote."""

import re
from collections.abc import Iterable

from explorer.reading.cells import gap_words
from explorer.reading.dataset import quoted

_HIDDEN = "[not shown]"
_OPENING_QUOTE = r"""(?<![^\s(\[])['"]"""
_WITHOUT_VALUES = (
    # Another library's error may say anything.
    (r"(failed, and is left out\. \w+): .*", r"\1."),
    (r"(cannot take the table as it is \(\w+): .*(\), so it gets)", r"\1\2"),
    (
        r"^The target is .*, while all the others lie from .*?\. If",
        "The target of a few rows lies over ten times as far out as any other. If",
    ),
    # Advice on arguments and flags is no use to the report's reader.
    (r" To (?:overrule this|keep a column), .*", ""),
)


def without_cells(note: str, names: Iterable[object]) -> str:
    """Only the `names` of columns, classes and models may stay in quotes.

    A cell may itself hold quotes, so all is hidden from its first quote to the last one before the
    next name.

    >>> without_cells("Not a number in 2 cells ('Ann', 'Bo'): 'age'.", ["age"])
    "Not a number in 2 cells ([not shown]): 'age'."
    """
    for pattern, replacement in _WITHOUT_VALUES:
        note = re.sub(pattern, replacement, note, flags=re.DOTALL)
    harmless = [*names, ".", ",", "%", "NA", "N/A", "NaN", *gap_words(None)]
    forms = {form for name in harmless for form in (quoted([name]), repr(str(name)))}
    shown = "|".join(re.escape(form) for form in sorted(forms, key=len, reverse=True))
    pieces = re.split(rf"(?<![^\s(\[])({shown})(?![^\s,.:;)\]])", note)
    for position in range(0, len(pieces), 2):
        pieces[position] = re.sub(
            rf"""{_OPENING_QUOTE}.*['"]""", _HIDDEN, pieces[position], flags=re.DOTALL
        )
    return "".join(pieces)
