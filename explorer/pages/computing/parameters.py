"""How one setting is declared, and how its value is read from the text of a link or a lesson."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import param

FOLDED = 10
"""The place of a control under "More settings"."""
NOWHERE = 11
"""The place of a setting that gets no control."""


def use(
    place: int = FOLDED,
    when: Callable[[Any], bool] = lambda settings: True,
    keyword: str = "",
    meaning: Mapping[Any, Any] | None = None,
    lapses_with: str = "",
) -> dict[str, Any]:
    """The ``metadata`` of a setting: what its type, ``label`` and ``doc`` leave to be said.

    Parameters
    ----------
    place : 1 to 9 keeps its control in sight, in that order; or `FOLDED`, or `NOWHERE`.
    when : whether it has any effect, given the other settings. Only then does it have a control,
        a key in the link, and a part in the result.
    keyword : the estimator's argument that it sets, on the page and in the exported program.
    meaning : the values that the estimator knows as others. None leaves the argument out.
    lapses_with : for a text that suits one table or one set of voters, the setting that calls for
        it. That goes back to its default when another change makes the text impossible.
    """
    return {
        "place": place,
        "when": when,
        "keyword": keyword,
        "meaning": meaning or {},
        "lapses_with": lapses_with,
    }


def slider(start: float, end: float, **options: Any) -> dict[str, Any]:
    """The keywords of a number whose slider runs over all that it may be."""
    return {"bounds": (start, end), "softbounds": (start, end), **options}


def view_setting(**labels: str) -> param.Selector:
    """A page's views, by their names in links. They get tabs in place of a control."""
    objects = {label: name for name, label in labels.items()}
    return param.Selector(objects=objects, metadata=use(place=NOWHERE))


class Refused(ValueError):
    """A text that a setting cannot take. ``problem`` follows the setting's name or its label."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name} {problem}")
        self.problem = problem


class Text(param.String):
    """A string of bounded length, since links and widgets are open to any visitor."""

    __slots__ = ["max_length"]

    def __init__(self, default: str = "", *, max_length: int = 200, **params: Any) -> None:
        self.max_length = max_length
        super().__init__(default=default, **params)

    def _validate(self, value: Any) -> None:
        super()._validate(value)
        if len(value) > self.max_length:
            raise ValueError(f"it has {len(value):,} characters; the limit is {self.max_length:,}")


class NumberOrWord(param.Parameter):
    """Subclasses say which numbers and words they take, in ``_validate``."""

    def parse(self, text: str) -> float | str:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return text.lower()


def parse_value(parameter: param.Parameter, text: str) -> object:
    if isinstance(parameter, NumberOrWord):
        return parameter.parse(text)
    if isinstance(parameter, param.Selector):
        return _option_named(text, {str(option).lower(): option for option in parameter.objects})
    if isinstance(parameter, param.Boolean):
        return _option_named(text, {"true": True, "false": False})
    if isinstance(parameter, param.Integer):
        return int(text)
    if isinstance(parameter, param.Number):
        number = float(text.replace(",", "."))
        if not math.isfinite(number):
            raise ValueError(text)
        return number
    return text


def _option_named(text: str, options: Mapping[str, object]) -> object:
    if text.lower() not in options:
        raise ValueError(text.lower())
    return options[text.lower()]


def expected_text(parameter: param.Parameter) -> str:
    if isinstance(parameter, param.Selector):
        options = [str(option) for option in parameter.objects]
        more = ", …" if len(options) > 8 else ""
        return f"choose from {', '.join(options[:8])}{more}"
    if isinstance(parameter, param.Boolean):
        return "write true or false"
    if isinstance(parameter, param.Number):
        kind = "a whole number" if isinstance(parameter, param.Integer) else "a number"
        low, high = parameter.bounds
        return f"give {kind} from {low} to {high}"
    return ""
