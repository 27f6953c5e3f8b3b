"""The public names, read from the table in docs/api.md."""

import ast
import re
from pathlib import Path

_API = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
PUBLIC = {
    (module, name)
    for module, names in re.findall(r"^\| `(explorer[\w.]*)` \|([^|]+)\|", _API, re.M)
    for name in re.findall(r"`(\w+)`", names)
}


def private_imports(source):
    """What a program takes from the package that the table does not list."""
    taken = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            taken += [(node.module, alias.name) for alias in node.names]
        elif isinstance(node, ast.Import):
            taken += [(alias.name, "*") for alias in node.names]
    return [pair for pair in taken if pair[0].split(".")[0] == "explorer" and pair not in PUBLIC]
