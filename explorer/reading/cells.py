"""A column of text as its distinct values, so that each is examined once."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "nan", "nat", "null", "(null)", "<na>", "\\n", "missing"}
    | {"?", ".", "--", "—", "–"}
    | {"#n/a", "#na", "#nv", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# Gaps among numbers, but possibly levels among words: "none", or "-" beside "+".
NO_NUMBER = MISSING | {"-", "none", "nil", "unknown", "n.d.", "nd", "..", "...", "*", "-nan"}
NO_NUMBER |= {":", ": c", ": u", ": z"}  # statistics offices' marks, with the reason
NO_NUMBER |= {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
YES = frozenset({"yes", "y", "true", "t"})
NO = frozenset({"no", "n", "false", "f"})
ZERO_PADDED = r"0\d+"
# Normalising can make a text 18 times as long.
_LONGEST_LABEL = 200
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00\u200b\u200e\u200f\ufeff]")


@dataclass(frozen=True)
class Cells:
    """Row i holds `values[codes[i]]`."""

    codes: np.ndarray
    values: pa.Array

    @classmethod
    def of(cls, column: pa.Array | pd.Series) -> "Cells":
        if isinstance(column, pd.Series):
            codes, distinct = factorised(column)
            values = pa.array([*map(cell_text, distinct.tolist()), ""], pa.large_string())
            return cls(np.where(codes < 0, len(distinct), codes), _tidy(values))
        encoded = column.dictionary_encode()
        return cls(encoded.indices.to_numpy(), _tidy(encoded.dictionary))

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def among(self, words: frozenset[str]) -> np.ndarray:
        listed = pa.array(list(words), pa.large_string())
        return mask(pc.is_in(pc.utf8_lower(self.values), listed))


def with_own_type(column: pd.Series) -> pd.Series:
    """Numbers and dates that are Python objects, as databases give them, in pandas' own types."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.to_timestamp()
    if holds_categories_of_dates(column.dtype):
        return column.astype(column.dtype.categories.dtype)
    if column.dtype != object:
        return column
    held = pd.api.types.infer_dtype(column)
    if held in ("decimal", "floating", "mixed-integer-float"):
        return pd.to_numeric(column).astype(float)
    if held == "date":
        return pd.to_datetime(column, utc=True)
    return column.infer_objects()


def holds_categories_of_dates(dtype: object) -> bool:
    return isinstance(dtype, pd.CategoricalDtype) and dtype.categories.dtype.kind == "M"


def kind_of(column: pd.Series) -> str:
    kinds = {"i": "number", "u": "number", "f": "number", "M": "date", "b": "true/false"}
    return kinds.get(column.dtype.kind, "category")


def are_whole(numbers: np.ndarray) -> bool:
    return all((part == np.round(part)).all() for part in (numbers[:100], numbers))


def gap_words(missing: Iterable[str] | None) -> frozenset[str]:
    """The labels that are gaps, in lower case: the user's own, or the usual ones."""
    return MISSING | {"-"} if missing is None else frozenset(map(str.lower, ("", *missing)))


def gap_codes(missing: Iterable[str] | None) -> list[float]:
    """The numbers among the user's gaps, such as -999."""
    numbers = (word.replace(",", ".") for word in missing or ())
    return [float(word) for word in numbers if re.fullmatch(r"[-+]?\d+(\.\d*)?(e[-+]?\d+)?", word)]


def factorised(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    try:
        return pd.factorize(column)
    except TypeError:  # lists and the like have no hash
        return pd.factorize(column.map(str, na_action="ignore"))


def mask(array: pa.Array) -> np.ndarray:
    return array.to_numpy(zero_copy_only=False)


def matching(values: pa.Array, pattern: str) -> np.ndarray:
    return mask(pc.match_substring_regex(values, f"^(?:{pattern})$"))


def level_text(value: object) -> str:
    """A level's name. A gap elsewhere in its column turns 1 into 1.0, which is the same level."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def level_key(text: str) -> str:
    """What is left of a label without its case, width, spacing and final full stop."""
    if len(text) > _LONGEST_LABEL:
        return text
    plain = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text))
    return " ".join(plain.casefold().split()).removesuffix(".")


def yes_no_spellings(levels: Iterable[str]) -> dict[str, str]:
    """The level that stands for each key of yes and no; nothing, unless all levels are such.

    Earlier levels are preferred, and words to letters.
    """
    spelled: dict[str, str] = {}
    for level in levels:
        key = level_key(level)
        if key not in YES | NO:
            return {}
        spelled.setdefault(key, level)
    keys = sorted(spelled, key=lambda key: len(key) == 1)
    # Without a word among them, letters such as T, N and F are codes for something else.
    are_letters = all(len(key) == 1 for key in keys)
    are_one_pair = set(keys) <= {"y", "n"} or set(keys) <= {"t", "f"}
    if are_letters and not are_one_pair:
        return {}
    spellings: dict[str, str] = {}
    for key in reversed(keys):  # so that the preferred one overwrites the others
        side = YES if key in YES else NO
        spellings |= dict.fromkeys(side, spelled[key])
    return spellings


def cell_text(value: object) -> str:
    return value.decode("utf-8", "replace") if isinstance(value, bytes) else level_text(value)


def _tidy(values: pa.Array) -> pa.Array:
    unusual = pc.match_substring_regex(values, r"[^ -~]")
    if pc.any(unusual).as_py():
        cleaned = [
            " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
            for text in values.filter(unusual).to_pylist()
        ]
        values = pc.replace_with_mask(values, unusual, pa.array(cleaned, values.type))
    return pc.utf8_trim_whitespace(values)
