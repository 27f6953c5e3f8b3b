"""The address of a page: ``?v=2&page=vote&dataset=sonar&mu=0.05&…``, one key for each setting.

People store links and lessons, and a setting that those leave out takes its default. So when a
default changes, the old one is filled in here, by the version of the link or the lesson. The pages
know only today's version.

A link holds every setting that has an effect, defaults included. Beside the settings it may have
``hide``; ``points``, for a drawing; ``saved``, if a saved study was open; ``lesson_edition``, a
hash of a lesson step's settings; and for an upload ``file``, ``fingerprint`` and ``read``, which
holds the keywords of `read_table` as JSON.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlencode

from explorer.pages.blend.settings import scores_classes
from explorer.pages.computing.data_settings import UPLOAD

LINK_VERSION = 2
# Read by Panel and Bokeh themselves.
_FOREIGN_KEYS = ("theme", "bokeh-session-id")

_CLASSIC_BOUNDS = {"quoted": "classic"}
_SECOND_CLASS = {"positive_class": "1"}
_UNTUNED_THRESHOLD = {"tune_threshold": "false"}
_UNREAD_TEXT = {"read_text": "false"}
_RANDOM_SPLIT = {"split": "random"}


@dataclass(frozen=True)
class Link:
    page: str | None
    values: dict[str, str]
    complaints: list[str]


def write_link(page: str, values: Mapping[str, str]) -> str:
    return "?" + urlencode({"v": LINK_VERSION, "page": page, **values}, safe=",")


def read_link(address: str) -> Link:
    """Takes a whole address or only its query, and gives its values in today's version.

    A link without a version was typed by hand, and means today's defaults.
    """
    query = address.partition("#")[0].split("?", 1)[-1].replace("&amp;", "&")  # as mail spoils it
    values = {
        key: text
        for key, text in parse_qsl(query, keep_blank_values=True)
        if key not in _FOREIGN_KEYS
    }
    version = values.pop("v", str(LINK_VERSION))
    page = values.pop("page", None)
    complaints = []
    if version == "1":
        values = _defaults_of_version_1(page, values) | values
    elif version != str(LINK_VERSION):
        complaints.append(
            f"its format is version {version[:10]!r}, and this release reads versions 1 to "
            f"{LINK_VERSION}"
        )
    return Link(page, values, complaints)


def lesson_defaults(page: str, lesson_format: int) -> dict[str, str]:
    """The settings whose defaults in a lesson of this format differ from the page's own."""
    if page == "guarantees" and lesson_format == 1:
        return dict(_CLASSIC_BOUNDS)
    if page == "blend" and lesson_format <= 2:
        return _SECOND_CLASS | _UNTUNED_THRESHOLD | _UNREAD_TEXT
    return {}


def _defaults_of_version_1(page: str | None, values: Mapping[str, str]) -> dict[str, str]:
    """Only those that bear on this link's result, so that the visitor goes on with today's."""
    if page == "lessons":
        page = _page_of_lesson_step(values)
    defaults: dict[str, str] = {}
    if values.get("dataset") == UPLOAD:
        defaults |= _RANDOM_SPLIT
    if page == "blend":
        if values.get("dataset") == UPLOAD and values.get("voters", "auto") == "auto":
            defaults |= _UNREAD_TEXT
        scoring = values.get("scoring", "")
        is_of_classes = scores_classes(scoring)
        if is_of_classes:
            defaults |= _UNTUNED_THRESHOLD
        if is_of_classes or scoring == "average_precision" or values.get("view") == "mistakes":
            defaults |= _SECOND_CLASS
    if page == "guarantees" and _is_from_before_views(values):
        defaults |= _CLASSIC_BOUNDS
    return defaults


def _is_from_before_views(values: Mapping[str, str]) -> bool:
    """The Guarantees page gained its views and its tighter bounds within version 1.

    What it wrote before then has no view, yet lists every setting, as a shortened link does not.
    """
    return "view" not in values and "sample_size" in values and "criterion" in values


def _page_of_lesson_step(values: Mapping[str, str]) -> str | None:
    """A lesson's link does not name its step's page, but it lists that page's settings."""
    if "signs" in values:
        return "blend"
    if "sample_size" in values:
        return "guarantees"
    return None
