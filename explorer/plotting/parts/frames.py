"""A slider that switches precomputed frames in the browser, with no server behind it."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource, CustomJS, CustomJSTickFormatter, Div, Row, Slider, Toggle

from explorer.plotting.parts.palette import BLUE
from explorer.plotting.parts.signal import Signal
from explorer.utils.assets import asset

_SHOW_FRAME = asset(__file__, "assets/show_frame.js")
_JUMP = asset(__file__, "assets/jump_to_frame.js")
_RELEASE = asset(__file__, "assets/release_slider.js")
_LABEL = asset(__file__, "assets/slider_label.js")
_PLAY = asset(__file__, "assets/play.js")
_SLIDER_CSS = asset(__file__, "assets/slider.css")
_PLAY_CSS = asset(__file__, "assets/play.css")
_WRAPPED_TITLE_CSS = asset(__file__, "assets/wrapped_slider_title.css")

Columns = Mapping[str, Any]


class Frames:
    """Drives sources and texts from arrays whose first axis is the frame."""

    def __init__(self, name: str, *, playable: bool = False) -> None:
        self.name = name
        self.index = 0
        self.n_frames = 0
        self._store = ColumnDataSource()
        self.slider = Slider(
            start=0,
            end=1,
            value=0,
            step=1,
            name=name,
            title="",
            format=CustomJSTickFormatter(args={"store": self._store}, code=_LABEL),
            tooltips=False,
            bar_color=BLUE,
            sizing_mode="stretch_width",
            margin=(2, 12),
            stylesheets=[_SLIDER_CSS, _WRAPPED_TITLE_CSS] if playable else [_SLIDER_CSS],
        )
        self._released = Signal()
        self._listeners: list[Callable[[int], None]] = []
        self._columns: dict[ColumnDataSource, dict[str, np.ndarray]] = {}
        self._texts: dict[Div, Sequence[str]] = {}
        self._next: dict[ColumnDataSource, tuple[Columns, Columns]] = {}
        self._serial = count()
        self._labels: Sequence[str] = ()
        self.keeps_place = False
        """Whether a `load` of the same frames leaves a drag or a replay where it has got to."""

        show = CustomJS(args={"store": self._store, "slider": self.slider}, code=_SHOW_FRAME)
        jump = CustomJS(code=_JUMP)
        self.slider.js_on_change("value", show)
        self.slider.js_on_change("tags", jump, show)
        release = self._released.callback(_RELEASE)
        self.slider.js_on_change("value_throttled", release)
        self._released.on(self.release)
        self.root = Row(self.slider, sizing_mode="stretch_width")
        if playable:
            toggle = Toggle(label="Play", width=70, align="center", button_type="primary")
            toggle.stylesheets = [_PLAY_CSS]
            play = self._released.callback(_PLAY, toggle=toggle, slider=self.slider)
            toggle.js_on_change("active", play)
            self.root.children = [toggle, self.slider]

    def move(
        self, source: ColumnDataSource, fixed: Columns | None = None, **columns: np.ndarray
    ) -> None:
        """Give a source, at the next `load`, its moving ``columns`` and those that stay ``fixed``.

        A moving column holds numbers or strings, in the shape (frames, rows), or (frames,) for one
        row, or (frames, height, width) for a one-row image. Every frame has the same number of
        rows: hide a row with NaN. Floats travel in single precision.
        """
        moving = {
            name: values[:, None] if values.ndim == 1 else values
            for name, values in columns.items()
        }
        self._next[source] = fixed or {}, moving

    def load(self, labels: Sequence[str], index: int, texts: Mapping[Div, Sequence[str]]) -> None:
        """Replace all frames and show the one at ``index``.

        ``labels`` holds the slider's title in each frame, and ``texts`` each Div's HTML.
        """
        self.index = index
        self.n_frames = len(labels)
        self._texts = dict(texts)
        self._columns = {}
        self._take_moves()
        for div, frames in self._texts.items():
            div.text = frames[index]
        self._store.data = self._pack(labels)
        if self.keeps_place and labels == self._labels:
            self.slider.tags = [None, next(self._serial)]
        else:
            self.jump(index)
        self._labels = labels

    def jump(self, index: int) -> None:
        """Move the browser's slider to a frame."""
        self.index = index
        self.slider.update(
            end=max(self.n_frames - 1, 1),
            disabled=self.n_frames < 2,
            value=index,
            # The browser may have moved since Python last set the value; a new tag always lands.
            tags=[index, next(self._serial)],
        )

    def select(self, index: int) -> "Frames":
        """Have `data_of` give this frame of all that has been moved. Nothing goes to a browser."""
        self.index = index
        self._take_moves()
        return self

    def _take_moves(self) -> None:
        for source, (fixed, moving) in self._next.items():
            self._columns[source] = dict(moving)
            source.data = {**fixed, **self._moving_columns(source)}
        self._next = {}

    def on_release(self, listener: Callable[[int], None]) -> None:
        """Call ``listener`` with the frame at which the visitor lets go or pauses."""
        self._listeners.append(listener)

    def data_of(self, source: ColumnDataSource) -> dict[str, Any]:
        """What the browser shows in a source at the frame last released."""
        return {**source.data, **self._moving_columns(source)}

    def text_of(self, div: Div) -> str:
        return self._texts[div][self.index] if div in self._texts else div.text

    def release(self, index: object) -> None:
        """Do what letting go of the slider at this frame does."""
        if isinstance(index, int) and 0 <= index < self.n_frames:
            self.index = index
            for listener in self._listeners:
                listener(index)

    def _moving_columns(self, source: ColumnDataSource) -> dict[str, Any]:
        return {
            name: [values[self.index]] if values.ndim == 3 else values[self.index]
            for name, values in self._columns.get(source, {}).items()
        }

    def _pack(self, labels: Sequence[str]) -> dict[str, list[Any]]:
        arrays: dict[str, list[Any]] = {}

        def add(values: np.ndarray) -> dict[str, Any]:
            words: list[str] = []
            if values.dtype.kind in "UO":
                numbered: dict[str, int] = {}
                flat = [
                    numbered.setdefault(word, len(numbered)) for word in values.ravel().tolist()
                ]
                values = np.array(flat, np.int32)
                words = list(numbered)
            elif values.dtype.itemsize > 4 or values.dtype == bool:
                values = values.astype(np.float32)
            name = f"array{len(arrays)}"
            arrays[name] = [values.ravel()]
            return {"array": name, "words": words}

        sources = [
            {
                "id": source.id,
                "columns": [
                    {"name": name, "shape": list(values.shape[1:]), **add(values)}
                    for name, values in columns.items()
                ],
            }
            for source, columns in self._columns.items()
        ]
        texts = [{"id": div.id, **add(_pieces(frames))} for div, frames in self._texts.items()]
        plan = {"name": self.name, "slider": self.slider.id, "labels": list(labels)}
        plan.update(sources=sources, texts=texts)
        return {"plan": [plan], **arrays}


def _pieces(frames: Sequence[str]) -> np.ndarray:
    """Cut HTML before each opening tag, so that what the frames share is sent once."""
    cut = [re.split(r"(?=<[a-z])", text) for text in frames]
    width = max(map(len, cut))
    return np.array([pieces + [""] * (width - len(pieces)) for pieces in cut], dtype=object)
