"""The address of a page: ``?v=1&page=vote&dataset=sonar&mu=0.05&…``, one key for each setting."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

LINK_VERSION = 1
# Read by Panel and Bokeh themselves.
_FOREIGN_KEYS = ("theme", "bokeh-session-id")


@dataclass(frozen=True)
class Link:
    page: str | None
    values: dict[str, str]
    complaints: list[str]


def write_link(page: str, values: Mapping[str, str]) -> str:
    return "?" + urlencode({"v": LINK_VERSION, "page": page, **values}, safe=",")


def read_link(address: str) -> Link:
    """Takes a whole address or only its query. A link without a version is taken as version 1."""
    query = address.partition("#")[0].split("?", 1)[-1].replace("&amp;", "&")  # as mail spoils it
    values = {
        key: text
        for key, text in parse_qsl(query, keep_blank_values=True)
        if key not in _FOREIGN_KEYS
    }
    complaints = []
    if (version := values.pop("v", "1")) != str(LINK_VERSION):
        complaints.append(
            f"its format is version {version[:10]!r}, and this release reads version {LINK_VERSION}"
        )
    return Link(values.pop("page", None), values, complaints)
