"""Free text as numbers for the default models: what a line on its hashed n-grams predicts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.preprocessing import normalize

from explorer.datasets.dependence import Dependence
from explorer.reading.cells import cell_text, factorised

# Model files hold positions among these buckets, so how a text is hashed must never change.
_BUCKETS = 2**20
_TOKEN = r"\w+|[^\w\s]"
_LONGEST_TEXT = 20_000
_SPELLED_LENGTH = 300  # Only a text's first characters also give runs of letters.

# An n-gram counts only if this many texts and subjects have it, so a rare word leaves no trace.
_FEWEST_TEXTS = 3
_OWNERS_OF_A_STOCK_PHRASE = 10  # One text is enough if so many wrote it.
_MOST_KEPT = 60_000
_MOST_SPELLED_ROWS = 20_000
_PENALTIES = (0.5, 5.0)
_TOLERANCE = 0.01
_MOST_STEPS = 100


@dataclass(frozen=True, eq=False)
class HashedTexts:
    """The n-grams of a column's distinct texts: of words, and then of letters."""

    counts: sparse.csr_matrix
    codes: np.ndarray  # each row's text
    has_letters: bool

    @classmethod
    def of(cls, column: pd.Series, has_letters: bool | None = None) -> Self:
        """By default a long table does without letters, which would take most of the time."""
        codes, distinct = factorised(column)
        texts = [*(cell_text(text)[:_LONGEST_TEXT] for text in distinct.tolist()), ""]
        if has_letters is None:
            has_letters = len(texts) <= _MOST_SPELLED_ROWS
        words = _hasher(token_pattern=_TOKEN, ngram_range=(1, 2)).transform(texts)
        letters = _runs_of_letters(texts) if has_letters else sparse.csr_matrix(words.shape)
        counts = sparse.hstack([words, letters], format="csr", dtype=np.float32)
        return cls(counts, np.where(codes < 0, len(distinct), codes), has_letters)

    def take(self, rows: np.ndarray) -> Self:
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return type(self)(self.counts[used], codes, self.has_letters)


@dataclass(frozen=True, eq=False)
class TextScores:
    """The target as one column of text predicts it, centred and scaled. An empty text gets 0."""

    column: str
    has_letters: bool
    buckets: np.ndarray
    rarities: np.ndarray  # the inverse document frequency of each bucket
    weights: np.ndarray  # (buckets, outputs)

    def hashed(self, cells: pd.Series) -> HashedTexts:
        return HashedTexts.of(cells, self.has_letters)

    def __call__(self, texts: HashedTexts) -> np.ndarray:
        return (_tf_idf(texts, self.buckets, self.rarities) @ self.weights)[texts.codes]


def fit_text_scores(
    column: str,
    texts: HashedTexts,
    truth: np.ndarray,
    weights: np.ndarray | None,
    owners: np.ndarray,
    folds: np.ndarray,
) -> tuple[TextScores, np.ndarray]:
    """With each row's score from the other `folds`, lest the models learn to trust its own.

    `owners` are the rows' subjects, or else the rows themselves.
    """
    buckets, rarities = _common_buckets(texts, owners)
    X = _tf_idf(texts, buckets, rarities)[texts.codes]
    masses = np.ones(len(truth)) if weights is None else weights / weights.mean()
    unseen = np.zeros((len(_PENALTIES), *truth.shape))
    if len(np.unique(folds)) > 1:
        for fold in np.unique(folds):
            is_held = folds == fold
            lines = _ridge(X[~is_held], truth[~is_held], masses[~is_held], _PENALTIES)
            unseen[:, is_held] = [X[is_held] @ line for line in lines]
    # The models that follow set the scale, so a score is judged by its correlation alone.
    centred = truth - truth.mean(axis=0)
    best = int(np.argmax([np.vdot(own, centred) / (np.linalg.norm(own) or 1) for own in unseen]))
    scale = np.sqrt(np.square(unseen[best]).mean()) or np.inf
    (line,) = _ridge(X, truth, masses, [_PENALTIES[best]])
    line = (line / scale).astype(np.float32)
    return TextScores(column, texts.has_letters, buckets, rarities, line), unseen[best] / scale


def without_stock_phrases(dependence: Dependence, y: np.ndarray) -> Dependence:
    """Rows that share a text such as "Oil on canvas" are no copies if their targets differ.

    Kept in one fold, they would make the commonest texts look new to every model.
    """
    groups = dependence.groups
    if groups is None or dependence.has_subjects:
        return dependence
    by_group = pd.Series(y).groupby(groups)
    is_stock = ((by_group.transform("nunique") > 1) & (by_group.transform("size") > 2)).to_numpy()
    if not is_stock.any():
        return dependence
    alone = groups.max() + 1 + np.arange(len(y))
    return replace(
        dependence,
        groups=pd.factorize(np.where(is_stock, alone, groups))[0],
        rule=dependence.rule and f"{dependence.rule}, but for texts that recur with other targets",
    )


def _hasher(**options: object) -> HashingVectorizer:
    return HashingVectorizer(
        n_features=_BUCKETS, alternate_sign=False, norm=None, dtype=np.float32, **options
    )


def _runs_of_letters(texts: list[str]) -> sparse.csr_matrix:
    """Each distinct word is hashed once, which is many times quicker than hashing each text."""
    split = [text[:_SPELLED_LENGTH].lower().split() for text in texts]
    codes, words = pd.factorize(np.array([word for own in split for word in own], object))
    starts = np.cumsum([0, *map(len, split)])
    shape = len(texts), len(words) + 1
    has_word = sparse.csr_matrix((np.ones(len(codes), np.float32), codes, starts), shape)
    return has_word @ _hasher(analyzer="char_wb", ngram_range=(3, 5)).transform([*words, ""])


def _common_buckets(texts: HashedTexts, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The buckets that enough texts and enough owners fill, and how rare each is."""
    n_texts = texts.counts.getnnz(axis=0)
    n_owners = n_texts
    owners = pd.factorize(owners)[0]
    if min(owners.max() + 1, texts.counts.shape[0]) < len(owners):
        wrote = sparse.csr_matrix((np.ones(len(owners), np.float32), (owners, texts.codes)))
        n_owners = (wrote @ texts.counts).getnnz(axis=0)
    is_common = np.minimum(n_texts, n_owners) >= _FEWEST_TEXTS
    common = np.flatnonzero(is_common | (n_owners >= _OWNERS_OF_A_STOCK_PHRASE))
    kept = np.sort(common[np.argsort(-n_owners[common], kind="stable")[:_MOST_KEPT]])
    rarities = 1 + np.log((owners.max() + 1) / n_owners[kept])
    return kept.astype(np.int32), rarities.astype(np.float32)


def _tf_idf(texts: HashedTexts, buckets: np.ndarray, rarities: np.ndarray) -> sparse.csr_matrix:
    """Words and letters each get length 1, counted without the n-grams that were left out."""
    X = texts.counts[:, buckets].astype(float)
    X.data = (1 + np.log(X.data)) * rarities[X.indices]
    first_letters = int(np.searchsorted(buckets, _BUCKETS))
    halves = [half for half in (X[:, :first_letters], X[:, first_letters:]) if half.shape[1]]
    return sparse.hstack([*map(normalize, halves)], format="csr") if halves else X


def _ridge(
    X: sparse.csr_matrix, truth: np.ndarray, masses: np.ndarray, penalties: Sequence[float]
) -> list[np.ndarray]:
    """For each penalty, the weights (buckets x outputs) for the target less its mean.

    Conjugate gradients solve for every class and penalty in one pass over X, where scikit-learn's
    `Ridge` takes one for each.
    """
    centred = truth - np.average(truth, axis=0, weights=masses)
    penalty = np.repeat(penalties, truth.shape[1])
    residual = np.tile(X.T @ (masses[:, None] * centred), len(penalties))
    solution = np.zeros_like(residual)
    direction = residual.copy()
    squares = np.einsum("bo,bo->o", residual, residual)
    enough = _TOLERANCE**2 * squares
    for _ in range(_MOST_STEPS):
        if (squares <= enough).all():
            break
        product = X.T @ (masses[:, None] * (X @ direction)) + penalty * direction
        step = squares / np.maximum(np.einsum("bo,bo->o", direction, product), 1e-300)
        solution += step * direction
        residual -= step * product
        before = squares
        squares = np.einsum("bo,bo->o", residual, residual)
        direction = residual + squares / np.maximum(before, 1e-300) * direction
    return np.split(solution, len(penalties), axis=1)
