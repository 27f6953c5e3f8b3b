"""Takes snapshots of any Bokeh models as they change. `assets/scene.js` plays them back."""

import json
import re
from collections.abc import Callable, Iterable
from typing import Any

from bokeh.core.serialization import Serializer
from bokeh.document import Document
from bokeh.document.events import DocumentChangedEvent
from bokeh.model import Model
from bokeh.models import Column, LayoutDOM

Changes = dict[str, dict[str, Any]]
"""By model and property, the values that differ from those with which the model first came."""

_SHORT = 120
_POOLED = re.compile(r'\{"pooled":(\d+)\}')


def to_json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


class Scene:
    """Values are in Bokeh's own wire format, and each long one is kept once, in ``pool``.

    Each text is recorded as ``reword`` gives it.
    """

    def __init__(self, reword: Callable[[str], str] = str) -> None:
        self._reword = reword
        self.root = Column(sizing_mode="stretch_width", styles={"min-width": "0"})
        self.models: dict[str, dict[str, Any]] = {}
        self.pool: dict[str, int] = {}
        self._changes: Changes = {}
        self._unchanged: set[str] = set()
        self._document = Document()
        self._document.add_root(self.root)
        self._document.on_change(self._note_change)

    def snapshot(self, content: LayoutDOM) -> Changes:
        self.root.children = [content]
        present = set(self._document.models)
        serializer = Serializer(references=present, deferred=False)
        for model in present:
            if model.id not in self._unchanged:
                self._record(model, serializer)
        # A model that is out of the document reports no change, so it is read anew if it returns.
        self._unchanged = {model.id for model in present}
        return {model.id: self._changes[model.id] for model in present if self._changes[model.id]}

    def pooled_in(self, parts: Iterable[object]) -> set[int]:
        """The places in the pool that these parts need."""
        texts = list(self.pool)
        needed: set[int] = set()
        unread = [to_json(part) for part in parts]
        while unread:
            found = set(map(int, _POOLED.findall(unread.pop()))) - needed
            needed |= found
            unread += [texts[at] for at in found]
        return needed

    def _note_change(self, event: DocumentChangedEvent) -> None:
        if hasattr(event, "model"):
            self._unchanged.discard(event.model.id)

    def _record(self, model: Model, serializer: Serializer) -> None:
        def encoded(values: dict[str, Any]) -> dict[str, Any]:
            return {name: self.pooled(serializer.encode(value)) for name, value in values.items()}

        now = encoded(model.properties_with_values(include_defaults=False))
        entry = {"name": model.__qualified_model__, "attributes": now}
        first = self.models.setdefault(model.id, entry)["attributes"]
        if now.keys() != first.keys():
            # Bokeh leaves defaults out, but the way back to an earlier snapshot needs them.
            defaults = type(model)().properties_with_values(include_undefined=True)
            missing = encoded({name: defaults[name] for name in now.keys() ^ first.keys()})
            first |= {name: value for name, value in missing.items() if name not in first}
            now = missing | now
        self._changes[model.id] = {name: v for name, v in now.items() if v != first[name]}

    def pooled(self, value: Any) -> Any:
        if isinstance(value, dict):
            value = {key: self.pooled(part) for key, part in value.items()}
        elif isinstance(value, list | tuple):
            value = [self.pooled(part) for part in value]
        elif isinstance(value, str):
            value = self._reword(value)
        else:
            return value
        text = to_json(value)
        if len(text) <= _SHORT:
            return value
        return {"pooled": self.pool.setdefault(text, len(self.pool))}
