"""Other people's objects, which skops stores, put so that any supported scikit-learn loads them.

Skops is imported only when there are some, since it imports the whole of scikit-learn. Its archive
holds arrays and `schema.json`, in which each object is a node with a `__loader__`.
"""

import io
import json
import warnings
import zipfile
from typing import Any, NamedTuple

from explorer.model_files.names import TAG

_SCHEMA = "schema.json"

Node = dict[str, Any]


class ForeignPart(NamedTuple):
    content: bytes
    #: Whether it holds estimators other than this package's and the pipelines around them.
    has_models: bool

    def types(self) -> list[str]:
        """Those that skops does not trust by itself."""
        import skops.io

        return skops.io.get_untrusted_types(data=self.content)

    def loaded(self, trusted: list[str]) -> Any:
        import skops.io
        from sklearn.exceptions import InconsistentVersionWarning

        # The stored predictions say more than this warning, which each tree would repeat.
        with warnings.catch_warnings(action="ignore", category=InconsistentVersionWarning):
            return skops.io.loads(self.content, trusted=trusted)


def dumped(objects: list[Any]) -> bytes:
    import skops.io

    return portable(skops.io.dumps(objects)).content


def portable(content: bytes) -> ForeignPart:
    classes = set()

    def rewrite(node: Node) -> Node:
        loader = node.get("__loader__")
        if loader == "ObjectNode" and str(node["__module__"]).startswith("sklearn."):
            classes.add(node["__class__"])
        if loader == "LossNode" and node["__module__"] == "_loss":  # as 1.8 names it
            return node | {"__module__": "sklearn._loss._loss"}
        return _tree_record(node) if loader == "TreeNode" else node

    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            entry = old.read(name)
            if name == _SCHEMA:
                schema = json.loads(entry, object_hook=rewrite)
                entry = json.dumps(schema, separators=(",", ":")).encode()
            new.writestr(name, entry)
    return ForeignPart(file.getvalue(), bool(classes - {"Pipeline"}))


def _tree_record(tree: Node) -> Node:
    """A dict of the tree's arrays. Skops would hand them, unchecked, to the installed `Tree`."""
    content = {
        TAG: _node("str", "JsonNode", content=json.dumps("tree"), is_json=True),
        "arguments": tree["__reduce__"]["args"],
        "state": tree["content"],
    }
    key_types = _node("list", "ListNode", content=[_node("str", "TypeNode")] * len(content))
    record = _node("dict", "DictNode", content=content, key_types=key_types)
    return record | {"__id__": tree.get("__id__")}


def _node(builtin: str, loader: str, **fields: Any) -> Node:
    return {"__class__": builtin, "__module__": "builtins", "__loader__": loader, **fields}
