"""LaTeX to MathML, which browsers draw by themselves, with no script and no network."""

import re
import unicodedata
from contextlib import suppress
from html import escape, unescape
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

MAX_LENGTH = 2000
# The converter also knows commands that would set `href` and `style`.
_ATTRIBUTES = frozenset(
    {"accent", "accentunder", "columnalign", "depth", "display", "displaystyle", "fence", "form"}
    | {"height", "largeop", "linethickness", "lspace", "mathcolor", "mathsize", "mathvariant"}
    | {"maxsize", "minsize", "movablelimits", "notation", "rspace", "scriptlevel", "separator"}
    | {"stretchy", "voffset", "width"}
)
_N_PARTS = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "mover", "munder"), 2)
_ENVIRONMENT = re.compile(r"[pbBvV]?matrix\*?|smallmatrix|array|cases|split|align\*?|equation\*?")


def formula_html(latex: str, display: bool) -> str:
    """Raises a ValueError for what the converter would otherwise draw wrongly, unsaid."""
    try:
        return _html(_convert(latex.strip(), display))
    except ValueError as error:
        raise ValueError(f"the formula {' '.join(latex.split())[:40]} {error}.") from None


def _convert(latex: str, display: bool) -> Element:
    if len(latex) > MAX_LENGTH:
        raise ValueError(f"has more than {MAX_LENGTH:,} characters")
    bare = re.sub(r"\\.", "", latex)
    if bare.count("{") != bare.count("}"):
        raise ValueError("has a brace without its partner")
    latex = re.sub(r"(\\begin|\\end)\{aligned\}", r"\1{align*}", latex)
    for name in re.findall(r"\\begin\{(.*?)\}", latex):
        if not _ENVIRONMENT.fullmatch(name):
            raise ValueError(f"uses {name[:20]}; write aligned, cases, array or a matrix")
    try:
        return convert_to_element(latex, display="block" if display else "inline")
    except Exception:  # its errors share no base class, and have no text
        raise ValueError("is not complete LaTeX") from None


def _html(element: Element) -> str:
    tag = element.tag
    text = element.text or ""
    if unknown := re.fullmatch(r"\\[A-Za-z]+", text):
        raise ValueError(f"uses the unknown command {unknown[0][:20]}")
    if len(element) != _N_PARTS.get(tag, len(element)):
        raise ValueError("lacks a part of a fraction, an index or an accent")
    attributes = {name: value for name, value in element.items() if name in _ATTRIBUTES}
    text = "".join(_styled(sign, attributes.get("mathvariant", "")) for sign in unescape(text))
    written = "".join(f' {name}="{escape(value)}"' for name, value in attributes.items())
    return f"<{tag}{written}>{escape(text)}{''.join(map(_html, element))}</{tag}>"


def _styled(sign: str, variant: str) -> str:
    """Chromium ignores ``mathvariant``, so bold and the like must be characters of their own."""
    if variant not in ("", "normal"):
        style = variant.upper().replace("BOLD-", "BOLD ")
        plain = re.sub("LATIN |GREEK |LETTER ", "", unicodedata.name(sign, ""))
        for name in (f"MATHEMATICAL {style} {plain}", f"{style} {plain}"):
            with suppress(KeyError):
                return unicodedata.lookup(name)
    return sign
