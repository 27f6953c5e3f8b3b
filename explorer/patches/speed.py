"""Spares Bokeh 3.9 and Panel 1.9 work that they repeat for each visitor's page and update."""

from contextvars import ContextVar
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Any

from explorer.patches.patch import patch

_DESCRIPTOR = "bokeh.core.property.descriptors:PropertyDescriptor"
_HAS_PROPS = "bokeh.core.has_props:HasProps"
_INLINE_BYTES = 4096
_THEME = "__themed_values__"
_SCALARS = frozenset({type(None), bool, int, float, str})


@patch(f"{_HAS_PROPS}.themed_values")
def read_themes_directly(themed_values: Any) -> list[Any]:
    """Bokeh raises and catches two errors each time that it finds a model without a theme."""

    def themed_if_any(model: Any) -> Any:
        return themed_values(model) if _THEME in model.__dict__ else None

    return [themed_if_any] if _THEME in themed_values.__code__.co_consts else [themed_values]


@patch(
    f"{_DESCRIPTOR}._get_default",
    f"{_DESCRIPTOR}.has_unstable_default",
    uses=[f"{_HAS_PROPS}.themed_values"],
)
def remember_defaults(get_default: Any, is_unstable: Any, themed_values: Any) -> list[Any]:
    """Bokeh looks up, copies and validates a default each time that it is read."""
    defaults: dict[tuple[Any, type], Any] = {}
    unstable: dict[tuple[Any, type], bool] = {}

    def is_unstable_once(descriptor: Any, model: Any) -> bool:
        key = descriptor, type(model)
        if key not in unstable:
            unstable[key] = is_unstable(descriptor, model)
        return unstable[key]

    def get_default_once(descriptor: Any, model: Any) -> Any:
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


@patch(f"{_HAS_PROPS}._overridden_defaults")
def remember_overrides(overrides: Any) -> list[Any]:
    """Bokeh gathers a class's defaults from all its bases, for each default of each model."""
    once: Any = cache(overrides.__func__)
    return [classmethod(once)]


@patch(
    "bokeh.model.util:visit_value_and_its_immediate_references",
    uses=["bokeh.model:Model", _HAS_PROPS, "bokeh.model.util:visit_immediate_value_references"],
)
def walk_past_scalars(_: Any, model: type, has_props: type, visit_within: Any) -> list[Any]:
    """Bokeh runs an import for each number and text that it meets while it looks for models."""

    def visit(value: Any, visitor: Any) -> None:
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
def skip_unsent_values(query_values: Any, themed_values: Any) -> list[Any]:
    """Bokeh works out every value of a model that it sends, and then drops the defaults."""

    def query_given(model: Any, query: Any, *, include_defaults: bool = True, **more: Any) -> Any:
        stores = [
            vars(model).get(name) for name in ("_property_values", "_unstable_default_values")
        ]
        if include_defaults or more.get("include_undefined") or None in stores:
            return query_values(model, query, include_defaults=include_defaults, **more)
        given = set().union(*stores, themed_values(model) or ())
        return query_values(
            model, lambda it: it.name in given and query(it), include_defaults=False, **more
        )

    return [query_given]


@patch(
    "param.parameterized:_instantiated_parameter",
    "panel.custom:ReactiveESM._get_properties",
    "panel.custom:ReactiveESM._get_children",
)
def read_parameters_uncopied(copy_for: Any, *readers: Any) -> list[Any]:
    """Panel looks at the type of each parameter of each widget, for which param copies them all."""
    reading: ContextVar[Any] = ContextVar("reading", default=None)

    def copy_unless_read(owner: Any, parameter: Any) -> Any:
        if reading.get() is owner:
            return owner.param.objects("existing")[parameter.name]
        return copy_for(owner, parameter)

    def only_reading(reader: Any) -> Any:
        def read(widget: Any, *args: Any, **options: Any) -> Any:
            token = reading.set(widget)
            try:
                return reader(widget, *args, **options)
            finally:
                reading.reset(token)

        return read

    return [copy_unless_read, *map(only_reading, readers)]


@patch("bokeh.core.serialization:Serializer._encode_bytes")
def inline_small_arrays(encode: Any) -> list[Any]:
    """Bokeh sends two websocket messages for each array, however short: a hundred for a result."""

    def encode_in_place(serializer: Any, content: Any) -> Any:
        if memoryview(content).nbytes > _INLINE_BYTES:
            return encode(serializer, content)
        return encode(type(serializer)(deferred=False), content)

    return [encode_in_place]


@patch("panel_material_ui:Select._debounce")
def hear_choices_at_once(_: int) -> list[Any]:
    """Panel waits 50 ms for more changes to a widget, which a choice from a list never brings."""
    return [0]


PATCHES = (
    read_themes_directly,
    remember_defaults,
    remember_overrides,
    walk_past_scalars,
    skip_unsent_values,
    read_parameters_uncopied,
    inline_small_arrays,
    hear_choices_at_once,
)
