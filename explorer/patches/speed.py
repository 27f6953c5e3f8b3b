"""Spares Bokeh 3.9 and Panel 1.9 work that they repeat for each visitor's page and update."""

from dataclasses import fields, is_dataclass
from typing import TYPE_CHECKING, Any

from explorer.patches.patch import Function, patch

if TYPE_CHECKING:
    from bokeh.core.has_props import HasProps
    from bokeh.core.property.descriptors import PropertyDescriptor

_DESCRIPTOR = "bokeh.core.property.descriptors:PropertyDescriptor"
_HAS_PROPS = "bokeh.core.has_props:HasProps"
_THEME = "__themed_values__"
_SCALARS = frozenset({type(None), bool, int, float, str})


@patch(f"{_HAS_PROPS}.themed_values")
def read_themes_directly(themed_values: Function) -> list[Function]:
    """Bokeh raises and catches two errors each time that it finds a model without a theme."""

    def themed_if_any(model: "HasProps") -> Any:
        return themed_values(model) if _THEME in model.__dict__ else None

    keeps_theme_there = _THEME in themed_values.__code__.co_consts
    return [themed_if_any if keeps_theme_there else themed_values]


@patch(
    f"{_DESCRIPTOR}._get_default",
    f"{_DESCRIPTOR}.has_unstable_default",
    uses=[f"{_HAS_PROPS}.themed_values"],
)
def remember_defaults(
    get_default: Function, is_unstable: Function, themed_values: Function
) -> list[Function]:
    """Bokeh looks up, copies and validates a default each time that it is read."""
    defaults: dict[tuple[object, type], object] = {}
    unstable: dict[tuple[object, type], bool] = {}

    def is_unstable_once(descriptor: "PropertyDescriptor", model: "HasProps") -> bool:
        key = descriptor, type(model)
        if key not in unstable:
            unstable[key] = is_unstable(descriptor, model)
        return unstable[key]

    def get_default_once(descriptor: "PropertyDescriptor", model: "HasProps") -> Any:
        key = descriptor, type(model)
        if descriptor.name in (themed_values(model) or ()):
            return get_default(descriptor, model)
        if key in defaults:
            return defaults[key]
        default = get_default(descriptor, model)
        if type(default) in _SCALARS and not is_unstable_once(descriptor, model):
            defaults[key] = default
        return default

    return [get_default_once, is_unstable_once]


@patch(
    "bokeh.model.util:visit_value_and_its_immediate_references",
    uses=["bokeh.model:Model", _HAS_PROPS, "bokeh.model.util:visit_immediate_value_references"],
)
def walk_past_scalars(
    _: Function, model: type, has_props: type, visit_within: Function
) -> list[Function]:
    """Bokeh runs an import for each number and text that it meets while it looks for models."""

    def visit(value: object, visitor: Function) -> None:
        if type(value) in _SCALARS:
            return
        if isinstance(value, list | tuple):
            for item in value:
                if type(item) not in _SCALARS:
                    visit(item, visitor)
        elif isinstance(value, dict):
            visit([part for item in value.items() for part in item], visitor)
        elif isinstance(value, model):
            visitor(value)
        elif isinstance(value, has_props):
            visit_within(value, visitor)
        elif is_dataclass(value):
            visit([getattr(value, field.name) for field in fields(value)], visitor)

    return [visit]


@patch(f"{_HAS_PROPS}.query_properties_with_values", uses=[f"{_HAS_PROPS}.themed_values"])
def skip_unsent_values(query_values: Function, themed_values: Function) -> list[Function]:
    """Bokeh works out every value of a model that it sends, and then drops the defaults."""

    def query_given(
        model: "HasProps", query: Function, *, include_defaults: bool = True, **more: Any
    ) -> Any:
        values = vars(model).get("_property_values")
        unstable = vars(model).get("_unstable_default_values")
        if include_defaults or more.get("include_undefined") or values is None or unstable is None:
            return query_values(model, query, include_defaults=include_defaults, **more)
        given = {*values, *unstable, *(themed_values(model) or ())}
        return query_values(
            model, lambda it: it.name in given and query(it), include_defaults=False, **more
        )

    return [query_given]


@patch("panel_material_ui:Select._debounce")
def hear_choices_at_once(_: int) -> list[int]:
    """Panel waits 50 ms for more changes to a widget, which a choice from a list never brings."""
    return [0]


PATCHES = (
    read_themes_directly,
    remember_defaults,
    walk_past_scalars,
    skip_unsent_values,
    hear_choices_at_once,
)
