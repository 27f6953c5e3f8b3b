"""Choose the encoding of a text file."""

import io
import re
from itertools import islice

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"),
    *(f"cp{page}" for page in (874, *range(1250, 1259))),
    *("koi8-r", "mac-roman", "cp850", "cp932", "gb18030", "cp949", "big5"),
]
_WORD = re.compile(rb"[\0A-Za-z\x80-\xff]{2,}")
# Such as µg, °C and m³. They belong to no language, and would pass for words of another alphabet.
_UNIT = re.compile(rb"\xb5(?:[A-Za-z]|mol)|\xb0[CF]|[ck]?m[\xb2\xb3]")
_BLOCK_BYTES = 2**16
_MOST_BLOCKS = 16
_WIDE_ZEROS = 0.1
_PLAIN_WORDS = 4


def choose_encoding(content: bytes, given: str | None) -> tuple[str, list[str]]:
    """The encoding, and a note if it is a guess."""
    if given is not None:
        try:
            b"a".decode(given, "ignore")
        except (LookupError, UnicodeError):
            raise ValueError(f"There is no text encoding {given!r}. Try 'utf-8'.") from None
        return given, []
    if _is_plain(content):
        return "utf-8", []
    import chardet  # which most files do without

    found = chardet.detect(
        _sample(content),
        prefer_superset=True,
        compat_names=False,
        include_encodings=_ENCODINGS,
        empty_input_encoding="cp1252",
    )
    encoding = found["encoding"] or "utf-8"  # None is binary data, which is refused later
    if encoding.startswith("utf") or content.isascii():
        return encoding, []
    return encoding, [f"The text is not UTF-8. Read it as {encoding}; check any accents."]


def _is_plain(text: bytes) -> bool:
    return text.isascii() and b"\0" not in text


def _sample(content: bytes) -> bytes:
    """The distinct words that are not ASCII. A whole table, of digits and repeats, misleads.

    A few plain words follow them. Alone, one or two accented words could be of any language.
    """
    start = content[:_BLOCK_BYTES]
    if start.count(0) > _WIDE_ZEROS * len(start):
        return start  # UTF-16 or -32, whose characters a search for words would cut in two
    file = io.BytesIO(content)
    blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
    sample = b"".join(islice((block for block in blocks if not _is_plain(block)), _MOST_BLOCKS))
    words = dict.fromkeys(_WORD.findall(sample))
    accented = [word for word in words if not (_is_plain(word) or _UNIT.fullmatch(word))]
    plain = [word for word in words if _is_plain(word)][:_PLAIN_WORDS]
    return b" ".join(accented + plain if accented else [])
