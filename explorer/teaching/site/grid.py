"""Chooses the values of a step's controls that the site records.

A switch or a menu is recorded at every choice that needs no typing. A slider gets up to 11 round
values and those that the step names. A typed number gets the named values and a few around them.
Above `MAX_STATES` combinations, values that the step does not name are dropped.
"""

import math
from dataclasses import dataclass
from itertools import count
from typing import Literal

import param

from explorer.pages.computing.parameters import Text
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.live_page import LivePage
from explorer.teaching.lessons.lesson import STAGES, Stage, Step

MAX_STATES = 64
"""For each of a step's three stages."""
_ON_A_SLIDER = 11
_BETWEEN_NAMED = 5


@dataclass
class Axis:
    """One control. ``labels`` go by the values, as links write them; the ``named`` ones stay."""

    name: str
    label: str
    doc: str
    kind: Literal["switch", "menu", "slider"]
    labels: dict[str, str]
    named: set[str]
    snaps: bool

    def thin(self) -> bool:
        """Drop every other value that may go. False if none may."""
        spare = [text for text in self.labels if text not in self.named]
        dropped = spare[::2] if len(self.labels) > 2 else []
        self.labels = {text: label for text, label in self.labels.items() if text not in dropped}
        self.snaps |= bool(dropped)
        return bool(dropped)


def axes_of(live: LivePage, step: Step, stage: Stage) -> list[Axis]:
    """``live`` shows the stage as it opens. Raises a ValueError if no grid is small enough."""
    in_order = dict.fromkeys([*live.essential, *live.advanced, *stage.controls])
    axes = [_axis(live, step, name) for name in in_order if name in stage.controls]
    while (size := math.prod(len(axis.labels) for axis in axes)) > MAX_STATES:
        # `any` stops at the first axis that could be thinned, and the longest is tried first.
        if not any(axis.thin() for axis in sorted(axes, key=lambda axis: -len(axis.labels))):
            raise ValueError(
                f"its controls have {size:,} combinations, and the site records {MAX_STATES} at "
                "most. Show fewer controls, or record fewer values."
            )
    return axes


def _axis(live: LivePage, step: Step, name: str) -> Axis:
    parameter = live.param[name]
    default = live.settings_type().to_text(name)
    written = [step.stages[stage].settings.get(name, default) for stage in STAGES]
    written += [live.to_text(name), *step.recorded.get(name, ())]
    named = [_with(live, name, text) for text in dict.fromkeys(written)]
    kind: Literal["switch", "menu", "slider"] = "menu"
    if (choices := live.choices(name)) is not None:
        labels = _choices(live, name, named, others=name not in step.recorded)
        snaps = len(labels) < len(choices)
    elif isinstance(parameter, param.Boolean):
        kind = "switch"
        labels = {"false": "off", "true": "on"}
        snaps = False
    else:
        values = [getattr(settings, name) for settings in named]
        numbers = [value for value in values if not isinstance(value, str)]
        if numbers and name not in step.recorded:
            numbers += _numbers(parameter, numbers)
        labels = {value: value for value in values if isinstance(value, str)}
        labels |= {_with(live, name, str(n)).to_text(name): f"{n:,.10g}" for n in sorted(numbers)}
        if getattr(parameter, "softbounds", None):
            kind = "slider"
        snaps = True
    kept = {settings.to_text(name) for settings in named}
    return Axis(name, parameter.label, parameter.doc or "", kind, labels, kept, snaps)


def _with(live: LivePage, name: str, text: str) -> Settings:
    settings = live.snapshot()
    settings.set_from_text(name, text)
    return settings


def _choices(live: LivePage, name: str, named: list[Settings], others: bool) -> dict[str, str]:
    def texts(settings: Settings) -> dict[str, str]:
        options = (settings.choices(name) or {}).items()
        return {label: live.snapshot(**{name: value}).to_text(name) for label, value in options}

    offered = texts(live)
    # Under one label, a menu may offer the lesson's own value or its equal.
    for settings in named:
        if (own := settings.to_text(name)) not in offered.values():
            offered |= {label: text for label, text in texts(settings).items() if text == own}
    labels = {text: label for label, text in offered.items()}
    kept = [settings.to_text(name) for settings in named]
    labels |= {text: text for text in kept if text not in labels}
    return {
        text: label
        for text, label in labels.items()
        if text in kept or (others and not _needs_typing(live, _with(live, name, text)))
    }


def _needs_typing(before: Settings, after: Settings) -> bool:
    """A choice such as "Custom" opens a text field, which no recording can serve."""
    opened = (name for name in after.names() if after.relevant(name) and not before.relevant(name))
    return any(isinstance(after.param[name], Text) and not getattr(after, name) for name in opened)


def _numbers(parameter: param.Parameter, named: list[float]) -> list[float]:
    """Round values along a slider, or else between and around those that the lesson names."""
    whole = isinstance(parameter, param.Integer)
    low, high = min(named), max(named)
    if getattr(parameter, "softbounds", None):
        start, end = parameter.softbounds
        numbers = _round_values(start, end, _ON_A_SLIDER, whole)
    elif low < high:
        numbers = _round_values(low, high, _BETWEEN_NAMED, whole)
    elif low == 0:
        numbers = [1, 2, 3, 4]
    else:
        numbers = [low // 2 if whole else low / 2, low * 2]
    least, most = getattr(parameter, "bounds", None) or (0, math.inf)
    return [number for number in numbers if least <= number <= most]


def _round_values(low: float, high: float, most: int, whole: bool) -> list[float]:
    smallest = math.floor(math.log10((high - low) / most))
    for power in count(max(smallest, 0) if whole else smallest):
        for gap in (1 * 10**power, 2 * 10**power, 5 * 10**power):
            first, last = math.ceil(low / gap - 1e-9), math.floor(high / gap + 1e-9)
            if last - first < most:
                return [round(at * gap, 6 - power) for at in range(first, last + 1)]
    raise AssertionError("a gap wider than the range always ends the search")
