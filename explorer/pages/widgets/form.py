"""Settings as a visitor meets them: which have controls, and how they are put in words."""

import re

import param

from explorer.pages.computing.parameters import FOLDED
from explorer.pages.computing.settings import Settings

_QUOTED_OR_WORD = re.compile(r"(?<!\w)'[^']*'|[\w-]+\.\w+|`?(?P<word>\w+)`?(?P<equals>=)?")


class Form(Settings):
    """Settings that have controls. Mix in the class that declares them."""

    asked = param.ClassSelector(
        class_=Settings, instantiate=False, doc="All the settings as one value. Never changed."
    )
    hidden = param.List([], item_type=str, doc="Settings whose controls are left out.")
    error = param.String(doc="What went wrong, and what to do about it.")

    @property
    def essential(self) -> tuple[str, ...]:
        """The settings whose controls are always in sight, in order."""
        in_sight = [name for name in self.names() if self.place_of(name) < FOLDED]
        return tuple(sorted(in_sight, key=self.place_of))

    @property
    def advanced(self) -> tuple[str, ...]:
        """Those folded away under "More settings"."""
        return tuple(name for name in self.names() if self.place_of(name) == FOLDED)

    def watched(self) -> tuple[str, ...]:
        """The parameters that decide which controls are on screen, and what they hold."""
        return "asked", "hidden"

    def slider_end(self, name: str) -> float:
        return max(self.param[name].softbounds[1], getattr(self, name))

    def offers(self, name: str) -> bool:
        """Whether a setting's control is on screen."""
        return self.relevant(name) and name not in self.hidden

    def label_of(self, name: str) -> str:
        """A control's label, less any hint in brackets."""
        return self.param[name].label.partition(" (")[0]

    def in_words(self, name: str, settings: Settings | None = None) -> str:
        """A setting's value here, or in other ``settings``, as its control shows it."""
        value = getattr(settings or self, name)
        options = (settings or self).choices(name) or self.choices(name) or {}
        # A value that is no longer offered, as on another table, still has its declared label.
        declared = getattr(self.param[name], "names", None) or {}
        labelled = (*options.items(), *declared.items())
        if named := [label for label, option in labelled if option == value]:
            return named[0]
        if isinstance(value, bool):
            return "on" if value else "off"
        text = f"{value:.3g}" if isinstance(value, float) else str(value)
        if not text:
            return "none"
        return text if len(text) <= 40 else f"{text[:39]}…"

    def changed_since(self, earlier: Settings) -> list[str]:
        """The settings that have a control and an effect here, and differ from ``earlier``."""
        names = [name for name in (*self.essential, *self.advanced) if self.relevant(name)]
        changed = [name for name in names if getattr(self, name) != getattr(earlier, name)]
        other_table = self.private and earlier.private and self.upload is not earlier.upload
        if other_table and "dataset" in names:
            return ["dataset", *changed]
        return changed

    def with_labels(self, message: str) -> str:
        """A message from the library, with its names for settings replaced by their labels.

        Quoted words are the user's, and a name counts only where it cannot be an English word.
        """
        labels = {}
        for name in (*self.essential, *self.advanced):
            labels[name] = labels[self.keyword_of(name) or name] = f"“{self.label_of(name)}”"

        def relabel(match: re.Match[str]) -> str:
            word = match["word"]
            equals = match["equals"]
            if word not in labels or not (equals or "_" in word):
                return match[0]
            return f"{labels[word]} = " if equals else labels[word]

        return _QUOTED_OR_WORD.sub(relabel, message)
