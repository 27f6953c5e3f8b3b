"""The one gate by which a frame reaches an estimator."""

from explorer.reading.typed import TypedColumns, typed_columns

__all__ = ["TypedColumns", "typed_columns"]
