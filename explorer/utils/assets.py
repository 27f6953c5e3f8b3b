"""JavaScript, CSS and HTML, which live in files beside the modules that use them."""

from pathlib import Path


def asset(module_file: str, name: str) -> str:
    """The text of a file, named from a module's folder: ``asset(__file__, "save.js")``."""
    return (Path(module_file).parent / name).read_text(encoding="utf-8")
