"""Work is counted, not timed."""

import builtins
from unittest.mock import Mock

import panel_material_ui as pmui
import pytest
from bokeh.core.has_props import HasProps
from bokeh.core.property.bases import Property
from bokeh.core.serialization import Serializer
from bokeh.document import Document
from bokeh.models import ColumnDataSource, CustomJS, Div, LinearAxis
from bokeh.themes import built_in_themes

from explorer import VoteExplorer
from explorer.patches import speed


def count_calls(monkeypatch, owner, name, action):
    calls, original = [], getattr(owner, name)
    with monkeypatch.context() as spying:
        spying.setattr(owner, name, lambda *a, **k: calls.append(a) or original(*a, **k))
        action()
    return len(calls)


def test_a_missing_theme_raises_nothing(repaired, monkeypatch):
    patched, div = repaired(speed.read_themes_directly), Div()
    assert (count_calls(monkeypatch, HasProps, "__getattr__", div.themed_values) == 0) == patched


def test_a_default_is_validated_once(repaired, monkeypatch):
    patched, div = repaired(speed.remember_defaults), Div()
    assert div.visible
    assert (
        count_calls(monkeypatch, Property, "prepare_value", lambda: div.visible) == 0
    ) == patched


def test_texts_cost_no_import_each(repaired, monkeypatch):
    patched = repaired(speed.walk_past_scalars)
    source = ColumnDataSource()
    script = CustomJS(args={"texts": ["a"] * 1000, "nested": {"pair": (1, source)}})
    assert source in script.references()
    assert (count_calls(monkeypatch, builtins, "__import__", script.references) < 100) == patched


def test_a_default_that_is_not_sent_is_not_worked_out(repaired, monkeypatch):
    patched, div, sent = repaired(speed.skip_unsent_values), Div(text="a"), {}

    def send():
        sent.update(div.properties_with_values(include_defaults=False))

    assert (count_calls(monkeypatch, Property, "prepare_value", send) == 0) == patched
    assert sent == {"text": "a"}


def test_a_choice_is_heard_at_once_and_typing_is_not(repaired):
    patched, waits = repaired(speed.hear_choices_at_once), []
    for widget in (pmui.Select(options=["a", "b"]), pmui.TextInput()):
        document = Mock(add_timeout_callback=lambda _, wait: waits.append(wait))
        widget._server_change(document, "root", None, "value", "a", "b")
    assert [wait > 0 for wait in waits] == [not patched, True]


@pytest.mark.slow
def test_the_same_page_is_sent_with_the_patches(monkeypatch):
    page = VoteExplorer("iris")
    board = page.view_of(page).board()
    board.show(page.result)
    Document(theme=built_in_themes["dark_minimal"]).add_root(board.root)

    def state():
        models = sorted(board.root.references(), key=lambda model: model.id)
        values = [repr(model.properties_with_values(include_undefined=True)) for model in models]
        return values, repr(Serializer(deferred=False).encode(board.root))

    before, plain = state(), LinearAxis().axis_line_color
    for patch in speed.PATCHES:
        assert patch.apply(monkeypatch.setattr)
    assert LinearAxis().axis_line_color == plain
    assert state() == state() == before
    assert LinearAxis().axis_line_color == plain
    assert Div().tags is not Div().tags
