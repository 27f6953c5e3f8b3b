import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from explorer import (
    BlendClassifier,
    BlendRegressor,
    FeatureGraphRegressor,
    PMinCqClassifier,
    inspection,
    load_model,
    read_table,
    save_model,
)
from explorer.blends.text import HashedTexts
from explorer.datasets import read_rows
from explorer.reading.free_text import holds_sentences

WORDS = ["the", "parcel", "came", "today", "and", "it", "was", "in", "a", "box", "we", "paid"]
pytestmark = pytest.mark.filterwarnings("ignore:Set aside as an identifier")


def reviews(n_rows=120):
    rng = np.random.default_rng(0)
    is_happy = np.arange(n_rows) % 2 == 1
    texts = [
        " ".join([*rng.choice(WORDS, 6), "lovely" if happy else "broken"]) for happy in is_happy
    ]
    texts[1] += " zqxjkv"
    texts[2] = None
    names = [f"Ann {chr(65 + i % 26)}{'e' * (1 + i // 26)} Smith" for i in range(n_rows)]
    X = pd.DataFrame({"who": names, "said": texts, "price": rng.normal(size=n_rows)})
    return X, pd.Series(is_happy, name="happy")


@pytest.fixture(scope="module")
def blend():
    return BlendClassifier(cv=3).fit(*reviews())


def test_the_pool_reads_sentences_as_one_column_and_no_names(blend):
    X, y = reviews()
    new = pd.DataFrame({"said": ["a lovely box", "it was broken", None], "price": 0.0})
    assert blend.predict(new)[:2].tolist() == [True, False]
    assert inspection.importance(blend, X, y, n_repeats=1).index[0] == "said"
    reasons = inspection.explain(blend, X.head(2))
    assert np.sign(reasons["said"]).tolist() == [-1, 1] and (reasons["who"] == 0).all()


def test_a_file_holds_no_word_and_knows_nothing_of_a_rare_one(blend, tmp_path):
    from tests.model_files.test_secrets import Unpacked

    save_model(blend, tmp_path / "kept.model")
    assert not any(word in Unpacked(tmp_path / "kept.model").text for word in (b"lovely", b"zqx"))
    loaded = load_model(tmp_path / "kept.model")
    new = pd.DataFrame({"said": ["a box zqxjkv", "a box vkjxqz", "a box lovely"], "price": 0.0})
    chances = loaded.predict_proba(new)
    assert_allclose(chances, blend.predict_proba(new), atol=1e-12)
    assert_array_equal(chances[0], chances[1])
    assert chances[2, 1] > chances[0, 1]


def test_a_word_of_one_subject_is_rare_however_often_it_is_used():
    X, y = reviews()
    X.loc[:9, "said"] += " qwxzpf"
    blend = BlendRegressor(cv=3).fit(X[["said"]], 1.0 * y, groups=np.arange(120) // 10)
    buckets = HashedTexts.of(pd.Series(["qwxzpf"])).counts.indices
    for encoder in blend._models.encoders:
        assert not np.isin(buckets, encoder.text_columns[0].buckets).any()


def test_hashing_stays_as_model_files_expect():
    assert sorted(HashedTexts.of(pd.Series(["Ab!"])).counts.indices) == [
        10401,
        400628,
        526357,
        1288777,
        1593141,
        1757836,
        1922686,
        2058823,
        2067789,
    ]


def test_a_file_of_text_is_read_and_its_new_rows_raise_no_doubts():
    X, y = reviews()
    data = read_table(X.assign(happy=y).to_csv(index=False).encode())
    assert data.X.columns.tolist() == ["said", "price"] and data.aside.columns.tolist() == ["who"]
    assert read_rows(b"said,price\nnew words here,0.1\n", like=data).notes == []


@pytest.mark.parametrize(
    "model",
    [PMinCqClassifier("stumps"), FeatureGraphRegressor(), BlendRegressor(cv=2, read_text=False)],
)
def test_other_models_say_that_they_leave_it_unread(model):
    X, y = reviews()
    data = read_table(X, y=1.0 * y + 0, task="regression")
    with pytest.warns(UserWarning, match="left unread: 'said'"):
        model.fit(data.X, data.y)
    assert len(model.predict(data.X[["price"]])) == len(y)


@pytest.mark.parametrize(
    ("name", "cell", "is_text"),
    [
        ("x", "Cumings, Mrs. John Bradley (Florence B{})", False),
        ("full name", "maria de la cruz y b{}", False),
        ("x", "12 North Baker Street, Apt {}, New York", False),
        ("x", "https://example.org/a/b/{}", False),
        ("x", "ann.{}@example.org", False),
        ("comment", "too slow {}", True),
        ("x", "PUMP FAILED AFTER THE SEAL WAS CHANGED BY {}", True),
        ("x", "这个包裹今天到了但是盒子已经坏了我们很不满意{}", True),
    ],
)
def test_what_counts_as_sentences(name, cell, is_text):
    column = pd.Series([cell.format("a" * count) for count in range(1, 40)])
    assert holds_sentences(name, column) is is_text
