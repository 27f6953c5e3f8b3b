"""The zip that a model file is, and its entries.

`model.json` describes the model. `parts.json` and `arrays.zst` hold what is plain, and
`foreign.skops` any other objects. Versions 1 and 2 had the whole model in `model.skops`.
"""

import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from explorer.model_files.array_stream import read_arrays, write_arrays
from explorer.model_files.foreign import ForeignPart, dumped, portable
from explorer.model_files.plain import put_together, taken_apart

FORMAT = "ensemble-explorer model"
_HEADER = "model.json"
_PARTS = "parts.json"
_ARRAYS = "arrays.zst"
_FOREIGN = "foreign.skops"
_OLD_BODY = "model.skops"
_RULES: dict[str, type] = {
    **dict.fromkeys(("version", "width"), int),
    **dict.fromkeys(("kinds", "levels", "habits", "units"), dict),
    **dict.fromkeys(("missing", "separator", "target"), object),
}


class Contents(NamedTuple):
    header: dict[str, Any]
    #: The packed model and its check. None before version 3, when `foreign` was all of it.
    packed: Any
    foreign: ForeignPart | None


def zipped(header: dict[str, Any], packed: dict[str, Any]) -> bytes:
    pieces = taken_apart(packed)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zip_:
        zip_.writestr(_HEADER, json.dumps({"format": FORMAT} | header, indent=1))
        # An entry that is given as a `ZipInfo` is not compressed again.
        with zip_.open(zipfile.ZipInfo(_ARRAYS), "w", force_zip64=True) as entry:
            layouts = write_arrays(pieces.arrays, entry)
        listing = {"parts": pieces.parts, "arrays": layouts}
        zip_.writestr(_PARTS, json.dumps(listing, separators=(",", ":")))
        if pieces.foreign:
            zip_.writestr(_FOREIGN, dumped(pieces.foreign))
    return file.getvalue()


def unzipped(content: bytes, source: str, latest: int) -> Contents:
    """Nothing in it is an object of any library yet. `latest` is the last version that is known."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as zip_:
            header = json.loads(zip_.read(_HEADER))
            if not (header["format"] == FORMAT and header["version"] > latest):
                return _contents(zip_, header, latest)
    except Exception:  # Damage shows as an error of zipfile, zlib or json, or as a missing key.
        raise ValueError(
            f"{source} is not a model file, or is damaged. Such files come from save_model, --save "
            "or a page's Export menu. Pickles are never opened."
        ) from None
    raise ValueError(
        f"{source} has format version {header['version']}, and this release reads up to "
        f"{latest}. Upgrade ensemble-explorer."
    )


def holds_model(path: Path) -> bool:
    with zipfile.ZipFile(path) as zip_:
        return json.loads(zip_.read(_HEADER))["format"] == FORMAT


def _contents(zip_: zipfile.ZipFile, header: dict[str, Any], latest: int) -> Contents:
    if not _is_whole(header, latest):
        raise ValueError("The header lacks something.")
    if header["version"] < 3:
        return Contents(header, None, portable(zip_.read(_OLD_BODY)))
    listing = json.loads(zip_.read(_PARTS))
    with zip_.open(_ARRAYS) as entry:
        arrays = read_arrays(listing["arrays"], entry)
    has_foreign = any(part[0] == "foreign" for part in listing["parts"])
    foreign = portable(zip_.read(_FOREIGN)) if has_foreign else None
    return Contents(header, put_together(listing["parts"], arrays), foreign)


def _is_whole(header: dict[str, Any], latest: int) -> bool:
    rules = header["rules"]
    return (
        header["format"] == FORMAT
        and header["version"] in range(1, latest + 1)
        and isinstance(header["made_with"], dict)
        and isinstance(header["about"], dict)
        and (rules is None or all(isinstance(rules[key], kind) for key, kind in _RULES.items()))
    )
