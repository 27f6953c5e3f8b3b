"""How a table was read, as plain data, so that later rows are read the same way."""

import json
from typing import Any

import pandas as pd

from explorer.reading.cells import factorised, kind_of, level_text, with_own_type
from explorer.reading.dataset import Dataset
from explorer.reading.extent import Extent
from explorer.reading.free_text import text_columns
from explorer.reading.limits import MAX_LISTED_LEVELS
from explorer.reading.raw import clean_names

RULES_VERSION = 1
_ATTRIBUTE = "explorer.spelling"


def remember_spelling(X: pd.DataFrame, spelling: dict[str, Any]) -> None:
    """Have `spelling` travel with X and its slices, to whatever is fitted on them."""
    # As one string, since pandas deep-copies `attrs` for every column that it hands out.
    X.attrs[_ATTRIBUTE] = json.dumps(spelling)


def spelling_of(X: Any) -> dict[str, Any]:
    """How X's cells were written, as far as that is known.

    ``habits`` has each column's decimal mark, day order or date format, and ``units`` what stood
    beside its numbers. ``worded`` lists the columns of numbers or dates that held words too.
    ``missing`` is the keyword of `read_table`, and ``separator`` the file's.
    """
    unknown: dict[str, Any] = {"habits": {}, "units": {}, "worded": []}
    unknown |= {"missing": None, "separator": None}
    return unknown | json.loads(getattr(X, "attrs", {}).get(_ATTRIBUTE, "{}"))


def rules_of(like: Dataset | pd.DataFrame | dict[str, Any]) -> dict[str, Any]:
    """All that `read_rows` needs of a training table, in types that JSON can hold.

    >>> from explorer.datasets import read_table
    >>> rules = rules_of(read_table(b"mass;y\\n1,5;u\\n2.000;v\\n"))
    >>> rules["kinds"], rules["habits"]
    ({'mass': 'number'}, {'mass': ','})
    """
    if isinstance(like, dict):
        if like.get("version") != RULES_VERSION:
            raise ValueError(
                f"These reading rules have version {like.get('version')!r}, and this release reads "
                f"version {RULES_VERSION}. Upgrade ensemble-explorer."
            )
        return like
    X = like.X if isinstance(like, Dataset) else like
    columns = dict(zip(clean_names(X.columns), (column for _, column in X.items()), strict=True))
    kinds = {name: kind_of(with_own_type(column)) for name, column in columns.items()}
    texts = text_columns(X)
    levels = {}
    for name, kind in kinds.items():
        if kind == "category" and name not in texts:
            _, distinct = factorised(columns[name])
            if len(distinct) <= MAX_LISTED_LEVELS:
                levels[name] = [*map(level_text, distinct)]
    rules = {"version": RULES_VERSION, "kinds": kinds, "levels": levels, **spelling_of(X)}
    if not isinstance(like, Dataset):
        return rules | {"target": None, "width": len(kinds) + 1}
    rules["habits"] |= like.habits
    typed = pd.DataFrame({name: with_own_type(column) for name, column in columns.items()})
    rules["extent"] = Extent.of(typed.drop(columns=texts, errors="ignore"), like.y).as_json()
    return rules | {"target": str(like.y.name), "width": len(kinds) + like.aside.shape[1] + 1}
