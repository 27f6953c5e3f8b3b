"""Tell a column of sentences from one of names, addresses or codes.

It needs over 20 different texts, which repeat under ten times on average. A mean cell needs 4 words
if they are mostly in lower case, and 7 if they are mostly capitalised. Under a name such as
"comment" 2 and 4 are enough, and a column with a name such as "author" is never text.
"""

import json
import re

import pandas as pd

from explorer.reading.limits import MAX_LEVELS

FREE_TEXT = "free text"

_ATTRIBUTE = "explorer.texts"
_SAMPLE = 200  # distinct cells
_MOST_REPEATS = 10  # on average. Sentences that repeat more often are the levels of a category.
_WORDS_OF_A_REMARK = 2
_WORDS_OF_A_SENTENCE = 4
_WORDS_OF_NO_NAME = 7
_WORD = re.compile(r"\W*([^\W\d_])[^\d_/@]*")
# Chinese, Japanese and Thai put no spaces between words, which have about two signs each.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u4e00-\u9fff]{2}")
_NAMES_SOMEONE = re.compile(
    r"(?i)(?:.*[\s_.-])?(?:(?:first|last|full|sur|user|file)?names?|nom|nombre|address|addr|adresse"
    r"|street|authors?|cast|passenger|patient|customer|person|owner|contact|e-?mail)[\W\d_]*"
    r"|name[\s_.-].*"
)
_NAMES_A_TEXT = re.compile(
    r"(?i).*(?:text|comment|review|remark|note|description|message|feedback|summary|title"
    r"|headline|tweet|narrative|reason|complaint|question).*"
)


def holds_sentences(name: str, column: pd.Series) -> bool:
    """Names are a few words with capitals, and codes are not words at all.

    >>> remarks = pd.Series([f"it came {days} days late, and broken" for days in range(30)])
    >>> names = pd.Series([f"Smith, Mrs. Ann {'I' * number}" for number in range(1, 31)])
    >>> holds_sentences("x1", remarks), holds_sentences("x1", names)
    (True, False)
    """
    if column.dtype.kind != "O" or _NAMES_SOMEONE.fullmatch(name):
        return False
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.dtype.categories) <= MAX_LEVELS:
        return False
    filled = column.dropna()
    if len(filled) <= MAX_LEVELS or not isinstance(filled.iloc[0], str):
        return False
    counts = filled.astype(str).value_counts(sort=False)
    # One stock answer, such as "no comment", may fill most of a column of remarks.
    if len(counts) <= max(MAX_LEVELS, (len(filled) - counts.max()) / _MOST_REPEATS):
        return False
    cells = counts.index[:: max(1, len(counts) // _SAMPLE)]
    tokens = [token for cell in cells for token in _UNSPACED.sub(" w ", cell[:1000]).split()]
    initials = [word[1] for word in map(_WORD.fullmatch, tokens) if word]
    if len(initials) <= len(tokens) / 2:
        return False
    n_words = len(initials) / len(cells)
    is_prose = sum(letter.islower() for letter in initials) > len(initials) / 2
    if not is_prose and sum(map(_has_house_number, cells)) > len(cells) / 2:
        return False
    if _NAMES_A_TEXT.fullmatch(name):
        return n_words >= (_WORDS_OF_A_REMARK if is_prose else _WORDS_OF_A_SENTENCE)
    return n_words >= (_WORDS_OF_A_SENTENCE if is_prose else _WORDS_OF_NO_NAME)


def _has_house_number(cell: str) -> bool:
    return "," in cell and any(sign.isdigit() for sign in cell.partition(",")[0][:40])


def mark_as_text(X: pd.DataFrame, names: list[str]) -> None:
    """Have X and its slices say that these columns are free text, however few rows are left."""
    if names:
        X.attrs[_ATTRIBUTE] = json.dumps(names)


def text_columns(X: pd.DataFrame) -> list[str]:
    return json.loads(X.attrs.get(_ATTRIBUTE, "[]"))
