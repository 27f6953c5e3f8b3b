"""Repairs that rely on the internals of Panel and Bokeh."""
