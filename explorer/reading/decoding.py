"""Choose the encoding of a text file."""

import codecs
import re

# UTF-32's marks come first, because one of them begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_LATIN = ("cp1250", "mac_roman", "cp850")
_OTHERS = ["cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "koi8_r"]
_OTHERS += ["cp932", "gb18030", "cp949", "cp950"]
# What other alphabets look like in a Western encoding: long runs of accents, or signs in a word.
_GARBLED = re.compile(
    r"[^\x00-\x7f]{4}|[a-z][À-ÖØ-Þ][a-z]|[¹³¿¥§¤¦¨¬¯¸ƒˆ˜‡‰‹›¼½¾][a-z]|[a-z][ŠŽŸ]"
    r"|[a-zA-Z][†„‚¶“”][a-zà-ÿ]"
)


def choose_encoding(content: bytes, given: str | None) -> tuple[str, list[str]]:
    """The encoding, and a note if it is a guess."""
    if given is not None:
        try:
            b"a".decode(given, "ignore")
        except (LookupError, UnicodeError):
            raise ValueError(f"There is no text encoding {given!r}. Try 'utf-8'.") from None
        return given, []
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding, []
    even, odd = content[0:2000:2], content[1:2000:2]
    for empty, full, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if empty.count(0) > 0.5 * len(empty) and full.count(0) < 0.05 * len(full):
            return encoding, []
    if content.isascii() or _decoded(content, "utf-8") is not None:
        return "utf-8", []
    encoding = _legacy_encoding(content)
    return encoding, [f"The text is not UTF-8. Read it as {encoding}; check any accents."]


def _decoded(content: bytes, encoding: str) -> str | None:
    try:
        return content.decode(encoding)
    except UnicodeDecodeError:
        return None


def _legacy_encoding(content: bytes) -> str:
    # Statistical detection misjudges a table with a few accents, so Windows' default goes first.
    first = re.search(rb"[\x80-\xff]", content)
    start = max(0, first.start() - 20) if first else 0
    lines = content[start : start + 2**18].splitlines()
    sample = b"\n".join([line for line in lines[:-1] or lines if not line.isascii()] or lines)
    sample = sample[:20_000]
    western = _decoded(sample, "cp1252")
    if western is not None and not _GARBLED.search(western):
        candidates = ["cp1252"]
    else:
        from charset_normalizer import from_bytes

        candidates = [name for name in _LATIN if _is_plain(_decoded(sample, name))]
        candidates += [match.encoding for match in from_bytes(sample, cp_isolation=_OTHERS)]
    candidates += ["cp1252"]
    return next((name for name in candidates if _decoded(content, name) is not None), "latin-1")


def _is_plain(text: str | None) -> bool:
    """Whether a text reads as words with a few accents."""
    if text is None or re.search(r"[^\x00-\x7f]{4}", text):
        return False
    return not re.search("[a-z][À-ÖØ-Þ][a-z]", text) and all(
        c.isascii() or c.isalpha() for c in text
    )
