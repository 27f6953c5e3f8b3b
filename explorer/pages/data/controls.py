"""The controls of a visitor's file: its target, task and columns, and how it is read."""

from collections.abc import Callable
from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.pages.data.compute.own_file import OwnFile
from explorer.pages.widgets.controls import LOOK, folded, listen

_AUTOMATIC = "Automatic"
_LISTED = "Empty cells and my list"
_FILE_OPTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "separator": (
        "Separator",
        {"Comma": ",", "Semicolon": ";", "Tab": "\t", "Spaces": " ", "Bar": "|"},
    ),
    "header": ("Column names", {"None": False, **{f"On line {n}": n for n in range(1, 21)}}),
    "decimal": (
        "The mark in 1,234 or 1.234",
        {"Decimals follow a point": ".", "Decimals follow a comma": ","},
    ),
    "day_first": ("The order in 01/02/2024", {"Day first": True, "Month first": False}),
    "missing": (
        "What counts as missing",
        {"Only empty cells": (), _LISTED: ("NA", "?")},
    ),
    "encoding": (
        "Encoding",
        {
            "UTF-8": "utf-8",
            "UTF-16": "utf-16",
            "Western (Windows)": "cp1252",
            "Western (Mac)": "mac_roman",
            "Central European": "cp1250",
            "Cyrillic": "cp1251",
            "Greek": "cp1253",
            "Turkish": "cp1254",
            "Hebrew": "cp1255",
            "Arabic": "cp1256",
            "Japanese": "cp932",
            "Korean": "cp949",
            "Simplified Chinese": "gb18030",
            "Traditional Chinese": "cp950",
        },
    ),
}


class FileControls:
    """Shows one `OwnFile`, and hands ``on_change`` the file with the visitor's new choice."""

    def __init__(self, on_change: Callable[[OwnFile], None], prefix: str = "setting") -> None:
        self._on_change = on_change
        self._prefix = prefix
        self._file: OwnFile | None = None
        self._updates: dict[str, Callable[..., None]] = {}
        self._roles = pn.Column(sizing_mode="stretch_width")
        self._options = folded("How the file is read", self._option_widgets)
        self.view = pn.Column(
            self._roles, self._options, sizing_mode="stretch_width", visible=False
        )

    def show(self, file: OwnFile | None) -> None:
        self._file = file
        self.view.visible = file is not None
        if file is None:
            return
        if file.table is not None and not self._roles.objects:
            self._roles.objects = [
                self._widget("sheet", "Sheet"),
                self._widget("target", "Target"),
                self._widget("task", "Task"),
                self._widget("aside", "Columns set aside", pmui.MultiChoice),
            ]
        self._roles.visible = file.table is not None
        self._sync()

    def _option_widgets(self) -> pn.Column:
        widgets = [self._widget(name, label) for name, (label, _) in _FILE_OPTIONS.items()]
        listed = self._widget("gaps", "My list, apart by commas", pmui.TextInput)
        widgets.insert(list(_FILE_OPTIONS).index("missing") + 1, listed)
        self._sync()
        return pn.Column(*widgets, sizing_mode="stretch_width")

    def _widget(self, name: str, label: str, kind: Any = pmui.Select) -> Any:
        widget = kind(label=label, css_classes=[f"{self._prefix}-{name}"], **LOOK)
        if kind is not pmui.MultiChoice:
            widget.size = "small"
        self._updates[name] = listen(widget, lambda value: self._choose(name, value))
        return widget

    def _sync(self) -> None:
        for name, state in self._states().items():
            if name in self._updates:
                self._updates[name](**state)

    def _states(self) -> dict[str, dict[str, Any]]:
        file = self._file
        if file is None:
            return {}
        states: dict[str, dict[str, Any]] = {}
        # The widgets hold labels, since a Select cannot tell True from 1.
        for name, (_, choices) in _FILE_OPTIONS.items():
            chosen = repr(getattr(file.options, name))
            label = next((key for key, value in choices.items() if repr(value) == chosen), None)
            states[name] = {"options": [_AUTOMATIC, *choices], "value": label or _AUTOMATIC}
        gaps = file.options.missing
        states["gaps"] = {"value": ", ".join(gaps or ()), "visible": bool(gaps)}
        if gaps:
            states["missing"]["value"] = _LISTED
        if (table := file.table) is not None:
            names = list(table.profiles)
            target = file.target_column
            task = file.upload.data.task if file.upload else file.task or "classification"
            states["target"] = {"options": names, "value": target}
            states["task"] = {"options": ["classification", "regression"], "value": task}
            others = [name for name in names if name != target]
            states["aside"] = {"options": others, "value": file.aside}
            states["sheet"] = {"options": table.sheets, "visible": len(table.sheets) > 1}
            if table.sheets:
                states["sheet"]["value"] = table.sheet
        return states

    def _choose(self, name: str, value: Any) -> None:
        if self._file is None:
            return
        if name in _FILE_OPTIONS:
            value = _FILE_OPTIONS[name][1].get(value)
        elif name == "gaps":
            name = "missing"
            value = value.split(",")
        choices = self._file.choices_for(value) if name == "aside" else {name: value}
        self._on_change(self._file.changed(**choices))
