"""Guess what each column is for: the target, a feature, or neither.

A column of whole numbers or labels is an identifier, and so no feature, if it is

- named as one (patient_id, PatientID, usubjid), and has three values or more;
- named as a person's number (subject, customer_code), with over ten values that are not words;
- made of serial codes with under 20 rows each, where the name is vague (P0012 under "code") or the
  letters name a person (PT-12);
- a row number: "rownames", "index", or a first column that counts up; or
- made of labels that seldom repeat and are no sentences, such as names, addresses and URLs.

A "product_code" stays a category, since new rows will share its values. So does an unnamed first
column of repeating years or groups.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explorer.reading.cells import are_whole, kind_of
from explorer.reading.dataset import quoted
from explorer.reading.free_text import FREE_TEXT, holds_sentences
from explorer.reading.raw import RawTable

# In order of confidence.
_TARGET_NAMES = ("target", "label", "labels", "survived", "class", "y", "outcome", "response")
_LIKELY_TARGETS = {
    *("diagnosis", "species", "churn", "churned", "exited", "attrition", "default", "fraud"),
    *("spam", "result", "quality", "price", "saleprice", "klasse", "classe", "clase"),
}
_IDENTIFIER = re.compile(r"(?i:(?:^|[\s_.-])(?:id|uuid|guid)(?:$|[\s_.-]))|[a-z](?:Id|ID)$")
_ROW_NUMBER = re.compile(
    r"(?i)index|idx|row\W?(?:no|num|number|names)?|n[or]\.?|#|unnamed: \d+|.*id"
)
_SUBJECTS = (
    r"(?:subject|subj|patient|participant|respondent|person|individual|customer|cust|client|user"
    r"|member|employee|student|household|account|animal|donor)"
)
_SUBJECT_ID = re.compile(rf"(?i)(?:u?{_SUBJECTS}|pat|pt)id|id{_SUBJECTS}")
# Alone, a word such as "customer" or "household" above numbers may be a count.
_SUBJECT_NUMBER = re.compile(
    rf"(?i)(?:{_SUBJECTS}|pat|pt)[\s_.-]?(?:no\.?|nr\.?|nbr|num|number|code|key|ref|identifier|#)"
    r"|subject|subj|patient|participant|respondent|mrn|identifier"
)
_TEXT_CODE = re.compile(r"([A-Za-z]{0,8})[\s_.-]?\d[\w.-]*")
_ANY_CODE = re.compile(r"(?i)code|key|ref|name|case|record|no\.?|nr\.?|number|pid")
_SUBJECT_PREFIXES = {"id", "pt", "pat", "patient", "sub", "subj", "subject", "cust", "user"}
_FEWEST_SUBJECTS = 10
_MOST_ROWS_EACH = 20
_MOST_FOLDS = 20
FOLD = re.compile(r"(?i)(?:k|cv)?[\s_-]?fold(?:[\s_-]?(?:id|no))?")
_MEASURE = re.compile(r"(?i)x|t|.*(?:year|age|time|day|week|month|size|dose).*")
_COMMENT = re.compile(
    r"(?i)(?:.*[\s_./-])?(?:(?:note|comment|remark|memo|annotation|description|commentaire"
    r"|remarque|comentario)s?|(?:bemerkung|anmerkung|notiz)(?:en)?|kommentare?|observaciones)"
    r"[\W\d_]*"
)
SAVED_INDEX = "a saved index"
FOLD_NUMBER = "a fold number"
UNINFORMATIVE = ("empty", "constant")
MAX_CLASSES = 100
_FEW_CLASSES = 30


@dataclass(frozen=True)
class Profile:
    """A column in brief. `unfit` says why it is no feature, and is empty if it is one.

    A column `is_sparse` if it is mostly blank, and not just for a block of rows to be predicted.
    """

    kind: str
    distinct: int
    gaps: int
    unfit: str
    filled: int
    is_sparse: bool

    @property
    def is_set_aside(self) -> bool:
        """Free text stays among a dataset's columns, for the models that can read it."""
        return self.unfit not in ("", FREE_TEXT)


def profile(name: str, column: pd.Series, raw: RawTable, is_first: bool) -> Profile:
    """`is_first` says that the column is the first of several features."""
    kind = kind_of(column)
    if kind == "number":
        values = column.to_numpy()
        values = values[~np.isnan(values)]
        # np.unique hashes whole numbers, which is several times slower than sorting them.
        ordered = np.sort(values)
        filled = len(values)
        n_changes = int(np.count_nonzero(ordered[1:] != ordered[:-1]))
        distinct = n_changes + 1 if filled else 0
        is_code = are_whole(values)
        counts_up = is_code and filled >= 10 and bool((np.diff(values) == 1).all())
    else:
        distinct = column.nunique()
        filled = int(column.count())
        is_code = kind == "category"
        counts_up = False
    gaps = len(column) - filled

    unfit = ""
    if filled == 0:
        unfit = "empty"
    # One word or nothing, like a tick, does tell rows apart.
    elif distinct == 1 and not (gaps and kind == "category"):
        unfit = "constant"
    elif name in raw.indexes and (is_code or kind == "date"):
        unfit = SAVED_INDEX
    elif name in raw.unnamed and gaps > filled:
        unfit = "notes beside the table"
    elif is_code and distinct > 2 and _IDENTIFIER.search(name):
        unfit = "an identifier"
    elif is_code and 1 < distinct <= _MOST_FOLDS and _is_fold(name, column):
        unfit = FOLD_NUMBER
    elif is_code and _names_subjects(name, column, distinct):
        unfit = "an identifier"
    elif is_code and distinct == len(column) > 2 and _ROW_NUMBER.fullmatch(name):
        # "acid" ends in "id" too, but it does not count the rows.
        is_word = name.lower().endswith("id") and kind == "number" and not counts_up
        if holds_sentences(name, column):  # as under "what they said"
            unfit = FREE_TEXT
        elif not is_word:
            unfit = "an identifier"
    elif counts_up and is_first and not _MEASURE.fullmatch(name):
        unfit = "a row number"
    elif kind == "category" and (distinct == filled >= 8 or distinct > max(20, filled / 2)):
        unfit = FREE_TEXT if holds_sentences(name, column) else "an identifier or free text"
    is_sparse = gaps > filled and not (distinct > 1 and _is_labelled_block(column))
    return Profile(kind, distinct, gaps, unfit, filled, is_sparse)


def _names_subjects(name: str, column: pd.Series, distinct: int) -> bool:
    """Whether a column of codes says whose row it is. A few values, or words, are a category."""
    if _SUBJECT_ID.fullmatch(name):
        return distinct > 2
    is_named = _SUBJECT_NUMBER.fullmatch(name) is not None
    if distinct <= _FEWEST_SUBJECTS:
        return False
    if kind_of(column) == "number":
        return is_named
    codes = [_TEXT_CODE.fullmatch(str(value)) for value in column.dropna().unique()[:1000]]
    if not all(codes):
        return False
    if is_named or re.fullmatch(_SUBJECTS, name, re.IGNORECASE):
        return True
    # Products, shops and diagnoses have such codes too, and new rows will share them.
    prefixes = {code[1].lower() for code in codes if code}
    is_serial = len(prefixes) == 1 and distinct > column.count() / _MOST_ROWS_EACH
    return is_serial and bool(_ANY_CODE.fullmatch(name) or prefixes <= _SUBJECT_PREFIXES)


def _is_fold(name: str, column: pd.Series) -> bool:
    if not FOLD.fullmatch(name):
        return False
    if kind_of(column) == "number":
        return True
    values = column.dropna().unique()
    return all(re.fullmatch(r"(?i)fold[\s_-]?\d+", str(value)) for value in values)


def is_named_as_id(name: str) -> bool:
    if FOLD.fullmatch(name):
        return False
    return bool(_IDENTIFIER.search(name) or _SUBJECT_ID.fullmatch(name))


def is_named_as_subject(name: str) -> bool:
    """Such as "patient", "customer_no" or "UserID"."""
    patterns = (_SUBJECT_ID, _SUBJECT_NUMBER, re.compile(rf"(?i){_SUBJECTS}(?:[\s_.-]id)?|nr"))
    return any(pattern.fullmatch(name) for pattern in patterns)


def may_name_rows(name: str) -> bool:
    """Whether a column of whole numbers could be an identifier, by its name."""
    patterns = (_ROW_NUMBER, _SUBJECT_ID, _SUBJECT_NUMBER, FOLD)
    return bool(_IDENTIFIER.search(name)) or any(pattern.fullmatch(name) for pattern in patterns)


def is_saved_index(column: pd.Series) -> bool:
    """Whether a first column without a name labels the rows, rather than groups such as years."""
    distinct = column.nunique()
    filled = column.count()
    if kind_of(column) != "number" or distinct == filled:
        return distinct > filled / 2
    # Stacked or resampled frames repeat their row numbers.
    are_years = 1500 < column.min() < 2200
    return column.min() == 0 or (distinct > filled / 2 and not are_years)


def _is_labelled_block(column: pd.Series) -> bool:
    """Whether the values come all together, as when training rows are stacked on test rows."""
    rows = np.flatnonzero(column.notna())
    return len(rows) >= 10 and bool(rows[-1] - rows[0] < len(rows))


def guess_target(
    profiles: dict[str, Profile], has_header: bool, task: str | None = None
) -> tuple[str, str]:
    """The likeliest target, for `task` if that is known, and why."""
    names = list(profiles)
    # What is called "target" is meant as one, and an error should say why it does not suit.
    suited = {
        name: column
        for name, column in profiles.items()
        if name.casefold() == "target" or _can_serve(column, task)
    }
    folded = {name.casefold(): name for name in suited}
    # Beside x, a y in the middle of the table is a coordinate.
    is_coordinate = "x" in map(str.casefold, names) and names[-1].casefold() != "y"
    for word in _TARGET_NAMES:
        if word in folded and not (word == "y" and is_coordinate):
            return folded[word], "of its name"
    if likely := [name for name in suited if name.casefold() in _LIKELY_TARGETS]:
        last = profiles[names[-1]]
        if task == "regression" or not (likely[-1].casefold() == "price" and last.distinct == 2):
            return likely[-1], "of its name"

    # A constant last column stays in the running. It may be a table with one class, and it is
    # better to say so than to predict one of the features.
    usable = [
        name
        for name, column in profiles.items()
        if column.unfit in ("", "constant") and column.kind != "date"
    ] or names
    asides = {
        name for name in usable if profiles[name].is_sparse or _is_comment(name, profiles[name])
    }
    full = [name for name in usable if name not in asides] or usable
    possible = [name for name in full if name in suited] or full
    best = [name for name in possible if _is_typical(profiles[name], task)] or possible

    labels = [name for name in best if 1 < profiles[name].distinct <= _FEW_CLASSES]
    if not has_header and len(best) > 2 and task != "regression":
        words = [name for name in best if profiles[name].kind == "category"]
        only_the_first = [best[0]]
        if only_the_first in (labels, words) and profiles[best[-1]].distinct > 10:
            return best[0], "it is the only column that looks like labels"
    target = best[-1]
    place = "last column" if target == names[-1] else "last usable column"
    why = f"it is the {place}" if target == full[-1] else f"it is the last column that suits {task}"
    if passed := [name for name in usable[usable.index(target) + 1 :] if name in asides]:
        why += f" (passing over {quoted(passed)} as comments or mostly blank)"
    return target, why


def _is_comment(name: str, column: Profile) -> bool:
    # A "Note" that holds numbers is a grade.
    return column.kind == "category" and _COMMENT.fullmatch(name) is not None


def _can_serve(column: Profile, task: str | None) -> bool:
    if task == "regression":
        return column.kind in ("number", "true/false")
    if task == "classification":
        recurs = column.kind != "number" or column.distinct <= max(10, column.filled / 2)
        return recurs and column.distinct <= MAX_CLASSES
    return True


def _is_typical(column: Profile, task: str | None) -> bool:
    if task == "regression":
        return column.distinct != 2
    if task == "classification" and column.kind == "number":
        return column.distinct <= min(_FEW_CLASSES, max(2, column.filled / 2))
    return True


def guess_task(y: pd.Series) -> str:
    """Words, two values or a few whole numbers that recur are classes."""
    if kind_of(y) != "number":
        return "classification"
    distinct = y.nunique()
    is_whole = bool((y == y.round()).all())
    named = str(y.name).casefold() in ("class", "label", "labels")
    few = distinct <= min(MAX_CLASSES if named else 10, max(2, len(y) / 2))
    is_binary = distinct == 2 and len(y) > 2
    return "classification" if (is_whole and few) or is_binary else "regression"
