"""Repairs that rely on the internals of Panel and Bokeh.

Each patch checks all that it touches, and steps aside if any of it is gone. Its test also runs
without it, and so fails once the library is mended: delete the patch then. A patch for speed stays
only while `tests.benchmarks.patches` shows that it pays. What the product cannot do without is in
`internals.py`.

Outside this package, the only underscored names of those libraries are the documented hooks for
subclasses: `_esm`, `_stylesheets` and `_handle_msg` in Panel, and `_validate` in param.
"""
