"""Odd columns and models that must be saved, and damaged files that must be refused."""

import datetime
import io
import json
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from explorer import BlendClassifier
from explorer.model_files import archive
from explorer.model_files.container import unzipped, zipped
from explorer.model_files.packing import pack
from explorer.model_files.unpacking import unpack
from explorer.model_files.walking import rewriter
from tests.model_files.samples import FROZEN, encoded, vote

RNG = np.random.default_rng(0)
AGES, TOWNS = RNG.uniform(18, 80, 60), RNG.choice(["Lyon", "Oslo", "Rome"], 60)
Y = (AGES + 20 * (TOWNS == "Oslo") > 55).astype(int)
PLAIN = pd.DataFrame({"age": AGES, "town": pd.Categorical(TOWNS)})
BANDS = PLAIN.assign(band=pd.cut(AGES, [0, 30, 50, 100]))
DUMMIES = pd.get_dummies(PLAIN, sparse=True)
DAYS = [datetime.date(2024, 1, 2), "pending", pd.Timestamp("2024-03-01", tz="Europe/Oslo")]
DATES_AND_WORDS = PLAIN.assign(day=[*DAYS, datetime.datetime(2024, 5, 6, 7)] * 15)
SHARES = RNG.dirichlet(np.ones(3), (60, 2))


def own(*steps):
    return vote([make_pipeline(*steps, LogisticRegression(max_iter=1000))])


def one_hot(column):
    return make_column_transformer((OneHotEncoder(), [column]))


def boosting():
    return HistGradientBoostingClassifier(max_iter=3, categorical_features="from_dtype")


def search(kind, depths, **options):
    return kind(DecisionTreeClassifier(), {"max_depth": depths}, cv=2, **options)


CASES = {
    "cut, blend": (lambda: BlendClassifier([encoded(LogisticRegression())], cv=2), BANDS),
    "cut, own encoder": (lambda: own(one_hot("band")), BANDS),
    "sparse dummies": (lambda: BlendClassifier([encoded(LogisticRegression())], cv=2), DUMMIES),
    "sparse dummies, vote": (own, DUMMIES),
    "boosting on categories": (lambda: BlendClassifier([boosting()], cv=2), PLAIN),
    "range": (lambda: vote([search(GridSearchCV, range(1, 3))]), AGES[:, None]),
    "distribution": (
        lambda: vote([search(RandomizedSearchCV, stats.randint(1, 3), n_iter=1)]),
        AGES[:, None],
    ),
    "dates and words": (lambda: own(one_hot("town")), DATES_AND_WORDS),
    "whole-number codes": (lambda: own(one_hot("code")), PLAIN.assign(code=AGES // 20 * 11)),
    "polars": (lambda: own(one_hot("town")), pl.from_pandas(PLAIN)),
    "sparse matrix": (own, sparse.csr_array(DUMMIES.to_numpy(float))),
    "texts": (lambda: own(CountVectorizer()), [f"from {town}" for town in TOWNS]),
    "probabilities": (lambda: BlendClassifier("precomputed"), SHARES),
    "ready classes": (lambda: vote("precomputed"), np.column_stack([Y, Y[::-1]]) + 5),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("case", CASES)
@pytest.mark.slow
def test_it_is_saved_with_a_check_and_loads_without_asking_for_trust(case, full):
    make, X = CASES[case]
    y = {"probabilities": SHARES[:, 0].argmax(axis=1), "ready classes": Y + 5}.get(case, Y)
    model = make().fit(X, y)
    content, notes = archive.model_file(model, full=full)
    assert notes == []
    loaded = archive.read_model(content, case).model
    assert_array_equal(loaded.predict_proba(X), model.predict_proba(X))


def test_a_polars_frames_text_column_is_read_as_text_in_new_files():
    model = own(one_hot("town")).fit(pl.from_pandas(PLAIN), Y)
    rules = archive.read_model(archive.model_file(model).content, "kept").rules
    assert rules["kinds"] == {"age": "number", "town": "category"}


@pytest.mark.parametrize("frame", [BANDS, DUMMIES, DATES_AND_WORDS])
def test_such_frames_come_back_as_they_were(frame):
    pd.testing.assert_frame_equal(unpack(pack(frame)), frame)


def rezipped(content, change):
    """With `change(name, entry)` for each entry."""
    old = zipfile.ZipFile(io.BytesIO(content))
    with zipfile.ZipFile(file := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return file.getvalue()


def with_header(content, change):
    def rewrite(name, entry):
        return json.dumps(change(json.loads(entry))) if name == "model.json" else entry

    return rezipped(content, rewrite)


def changed_array(part, change):
    return change(part) if isinstance(part, np.ndarray) else None


def with_arrays(content, change):
    header, packed, _ = unzipped(content, "", archive.VERSION)
    if packed is not None:
        return zipped(header, rewriter(lambda part, _: changed_array(part, change))(packed))

    def rewrite(name, entry):
        if name == "model.skops":
            return rezipped(entry, rewrite)
        if name.endswith(".npy"):
            np.save(file := io.BytesIO(), change(np.load(io.BytesIO(entry))))
            return file.getvalue()
        return entry

    return rezipped(content, rewrite)


def without(mapping, key):
    return {name: value for name, value in mapping.items() if name != key}


def test_a_header_that_lacks_a_key_is_damaged():
    content = (FROZEN / "v1/symmetric.model").read_bytes()
    keys = ("format", "version", "made_with", "rules", "about")
    changes = [lambda header, key=key: without(header, key) for key in keys]
    changes += [
        lambda header: header | {"rules": without(header["rules"], "kinds")},
        lambda header: header | {"made_with": None},
        lambda header: header | {"version": 0},
        lambda header: [],
    ]
    for change in changes:
        with pytest.raises(ValueError, match="is damaged"):
            archive.read_model(with_header(content, change), "kept.model")


@pytest.mark.parametrize("field", ["left_child", "feature", "right", "feature_idx"])
def test_a_wild_index_in_a_version_1_tree_is_refused_even_without_the_check(field):
    def damage(array):
        if field in (array.dtype.names or ()):
            array[field] += 10**6
        return array

    for name in ("v1/pool", "v1-scikit-learn-1.8/own_models"):
        content = with_arrays((FROZEN / f"{name}.model").read_bytes(), damage)
        with pytest.raises(ValueError, match="is damaged"):
            archive.read_model(content, name, check=False)


def test_wild_arrays_of_ours_are_refused_even_without_the_check():
    trees = archive.model_file(vote("trees").fit(AGES[:, None], Y)).content
    neighbours = archive.model_file(vote("knn").fit(AGES[:, None], Y)).content
    for content, damage in (
        (
            trees,
            lambda array: np.where(array == 0, 999, array) if array.dtype == np.int32 else array,
        ),
        (neighbours, lambda array: array[..., :9] if array.shape == (1, 60) else array),
    ):
        with pytest.raises(ValueError, match="is damaged"):
            archive.read_model(with_arrays(content, damage), "kept.model", check=False)


def test_an_own_model_that_this_scikit_learn_cannot_read_is_named_as_the_cause(monkeypatch):
    model = vote([RandomForestClassifier(2)]).fit(AGES[:, None], Y)
    content = with_header(
        archive.model_file(model).content,
        lambda header: header | {"made_with": {"scikit-learn": "9.9"}},
    )
    cause = (
        r"^kept holds a model of your own that scikit-learn [\d.]+ cannot read.*scikit-learn 9\.9"
    )
    monkeypatch.delattr("sklearn.ensemble._forest.RandomForestClassifier")
    with pytest.raises(ValueError, match=cause):
        archive.read_model(content, "kept")
