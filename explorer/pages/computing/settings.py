"""Settings: declared once, and written as plain values for links, lessons, code and cache keys."""

from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import param

from explorer.datasets import Dataset
from explorer.datasets.doubts import table_already_checked
from explorer.pages.computing.cache import MEGABYTE, SHARED, ResultCache
from explorer.pages.computing.opened import Opened
from explorer.pages.computing.parameters import (
    NumberOrWord,
    Refused,
    expected_text,
    parse_value,
    use,
)
from explorer.pages.computing.steps import Made, step_key
from explorer.utils.progress import Progress, silent

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Upload:
    """A visitor's own table. Its results live here, so they go when the visitor does."""

    data: Dataset
    cache: ResultCache = field(default_factory=lambda: ResultCache(96 * MEGABYTE))
    opened: Opened | None = None


class Settings(param.Parameterized):
    """The inputs of an experiment. Every parameter but ``upload`` holds a plain value.

    A parameter's ``label`` names its control and its ``doc`` is the one-sentence explanation.
    A number with ``softbounds`` gets a slider. Numbers need ``bounds``: a link can ask for
    anything within them. Its ``metadata``, from `use`, says the rest.
    """

    places: ClassVar[Mapping[str, int]] = {}
    """For inherited settings whose controls belong elsewhere on this page."""
    chosen_for: ClassVar[Mapping[str, Collection[str]]] = {}
    """For a setting such as μ, those that it depends on. A page resets it when one changes."""

    upload = param.ClassSelector(class_=Upload, precedence=-1, instantiate=False)

    @classmethod
    def plain_type(cls) -> type[Self]:
        """The class that declares the settings; a page that mixes it in overrides this."""
        return cls

    @classmethod
    def names(cls) -> tuple[str, ...]:
        declaring: Any = cls.plain_type()
        return _setting_names(declaring)

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.names()}

    def snapshot(self, **changes: Any) -> Self:
        """An independent copy for a worker thread to read."""
        return self.plain_type()(**{**self.values(), "upload": self.upload, **changes})

    @classmethod
    @cache
    def _use_of(cls, name: str) -> dict[str, Any]:
        return cls.param[name].metadata or use()

    def applies(self, name: str) -> bool:
        """Whether a setting's ``when`` holds."""
        return self._use_of(name)["when"](self)

    def relevant(self, name: str) -> bool:
        """Whether a setting has any effect, given the others. Override it for a whole view."""
        return self.applies(name)

    def same_result(self, other: Self) -> bool:
        if self.private and self.upload is not other.upload:
            return False
        return self.key == other.key

    def differences(self, earlier: Self) -> set[str]:
        """The settings that apply and have changed. Another upload is another ``dataset``."""
        names = {name for name in self.names() if getattr(self, name) != getattr(earlier, name)}
        if are_different_uploads(self.fingerprint, earlier.fingerprint):
            names.add("dataset")
        return {name for name in names if name == "dataset" or self.applies(name)}

    def dependents(self, changed: Collection[str]) -> set[str]:
        """Those that were `chosen_for` a setting that has changed."""
        return {
            name
            for name, others in self.chosen_for.items()
            if not set(others).isdisjoint(changed) and not self._is_tuned(name)
        }

    def _is_tuned(self, name: str) -> bool:
        """A word in place of a number, such as "auto", suits whatever the other settings are."""
        return isinstance(self.param[name], NumberOrWord) and type(getattr(self, name)) is str

    def off_the_menu(self, earlier: Self) -> set[str]:
        """The settings whose choices have changed, and leave their value out."""
        menus = {name: self.choices(name) for name in self.names()}
        return {
            name
            for name, menu in menus.items()
            if menu and getattr(self, name) not in menu.values() and menu != earlier.choices(name)
        }

    def place_of(self, name: str) -> int:
        return self.places.get(name, self._use_of(name)["place"])

    def lapsing(self) -> dict[str, str]:
        """The texts in effect that may lapse, each with the setting that calls for it."""
        pairs = ((name, self._use_of(name)["lapses_with"]) for name, _ in self.key)
        return {name: switch for name, switch in pairs if switch}

    def keyword_of(self, name: str) -> str:
        return self._use_of(name)["keyword"]

    def value_meaning(self, name: str, argument: Any) -> Any:
        """The setting's value that gives the estimator this argument."""
        meaning = self._use_of(name)["meaning"]
        known = {meant: value for value, meant in meaning.items()}
        return known.get(argument, argument) if isinstance(argument, str) else argument

    def keywords(self) -> dict[str, Any]:
        """The estimator's arguments, from the settings that declare a ``keyword``."""
        arguments = {}
        for name, value in self.key:
            declared = self._use_of(name)
            value = declared["meaning"].get(value, value)
            if declared["keyword"] and value is not None:
                arguments[declared["keyword"]] = value
        return arguments

    def choices(self, name: str) -> Mapping[str, Any] | None:
        """The labels and values on offer for a setting, or None where it takes free input."""
        parameter = self.param[name]
        return dict(parameter.get_range()) if isinstance(parameter, param.Selector) else None

    @property
    def private(self) -> bool:
        """Whether results depend on the upload."""
        return self.upload is not None

    @property
    def fingerprint(self) -> str | None:
        """The upload's, if results depend on it."""
        return self.upload.data.fingerprint if self.private else None

    @property
    def cache(self) -> ResultCache:
        return self.upload.cache if self.private else SHARED

    @property
    def key(self) -> tuple[tuple[str, Hashable], ...]:
        """The settings that have an effect, with their values."""
        return tuple((name, getattr(self, name)) for name in self.names() if self.relevant(name))

    def made(
        self,
        step: Callable[..., T],
        *inputs: object,
        progress: Progress = silent,
        beside: object = None,
    ) -> Made[T]:
        """``step(*inputs, progress)``, computed once for each value of its inputs."""
        key = step_key(step, *inputs)

        def compute() -> T:
            with table_already_checked():  # `prepare` does that, with the table's own names
                return step(*map(_given, inputs), progress)

        return Made(self.cache.get(key, compute, progress, beside), key)

    def cached(self, step: Callable[..., T], *inputs: object, progress: Progress = silent) -> T:
        """`made`, for a result that no later step takes."""
        return self.made(step, *inputs, progress=progress).value

    def to_text(self, name: str) -> str:
        """A setting as links and lessons write it."""
        value = getattr(self, name)
        return str(value).lower() if isinstance(value, bool) else str(value)

    def set_from_text(self, name: str, text: str) -> None:
        """The inverse of `to_text`. Raises a ValueError that says what the setting takes."""
        if name not in self.names():
            raise ValueError(f"there is no setting {name[:40]!r} on this page")
        parameter = self.param[name]
        try:
            setattr(self, name, parse_value(parameter, text.strip()))
        except ValueError as error:
            shown = text if len(text) <= 40 else f"{text[:40]}…"
            reason = expected_text(parameter) or error
            raise Refused(name, f"cannot be {shown!r}: {str(reason).removesuffix('.')}") from None


def are_different_uploads(fingerprint: str | None, other: str | None) -> bool:
    """None stands for settings that use no upload."""
    return fingerprint is not None and other is not None and fingerprint != other


def _given(value: object) -> object:
    """An input as its step receives it: with nothing that its key leaves out."""
    if isinstance(value, Settings):
        return value.plain_type()(**dict(value.key), upload=value.upload)
    return value.value if isinstance(value, Made) else value


@cache
def _setting_names(settings_type: Any) -> tuple[str, ...]:
    return tuple(name for name in settings_type.param if name not in ("name", "upload"))
