"""Marked names, ids and cell values are planted in a table, and looked for in default files."""

import re
import warnings
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold, PredefinedSplit
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline

from explorer import BlendClassifier, BlendRegressor, load_model, save_model
from explorer.datasets import make_preprocessor, read_table
from explorer.model_files import archive, names
from explorer.model_files.container import unzipped
from explorer.model_files.unpacking import unpack
from explorer.model_files.walking import parts_of
from explorer.utils.keeping import ListsWhatToKeep
from tests.model_files.samples import CLASSIFIERS, REGRESSORS, answers, encoded, graph, vote

N_ROWS = 123
FOLDS = list(KFold(3, shuffle=True, random_state=0).split(np.arange(N_ROWS)))
RICHEST, POOREST, LONGEST_STAY, FIRST_ID = 987654.321, 1234.5678, 77.123456, 73310017
LAST_VISIT = pd.Timestamp("2031-05-17 13:14:15")

pytestmark = pytest.mark.filterwarnings("ignore")


def patients(visits):
    """With `visits` of 3, each patient has three rows, and the target moves with the date."""
    rng = np.random.default_rng(visits)
    person = np.arange(N_ROWS) // visits
    X = pd.DataFrame(
        {
            "name": [f"Zqx{chr(97 + i % 26)}{chr(97 + i // 26)} Smith" for i in person],
            "patient_id": FIRST_ID + 13 * person,
            "visit": LAST_VISIT - pd.to_timedelta(37 * np.arange(N_ROWS), "D"),
            "town": [*np.resize(["Lyon", "Oslo", "Rome"], N_ROWS - 2), "Zqxville", "Zqxburg"],
            "income": [RICHEST, POOREST, *rng.uniform(2e4, 9e5, N_ROWS - 2)],
            "age": rng.normal(50, 9, N_ROWS),
            "remark": [f"Zqx told us of matter {i} at great length" for i in range(N_ROWS)],
        },
        index=pd.Index([f"zqx-{i}" for i in range(N_ROWS)], name="record"),
    )
    X["town"] = pd.Categorical(X.town, [*X.town.unique(), "Zqxunused"])
    X.attrs["source"] = "Zqx clinic"
    stay = np.sin(X.age / 4) * 9 + 30 + rng.normal(size=N_ROWS) + (visits > 1) * person
    stay.iloc[5] = LONGEST_STAY
    return X, stay.rename("stay"), (stay > stay.median()).map({True: "long", False: "short"})


def of_two_columns(model):
    return make_pipeline(make_column_transformer(("passthrough", ["income", "age"])), model)


def fitted_elsewhere(model):
    X, _, y = patients(1)
    return of_two_columns(model).fit(X, y)


MORE_CLASSIFIERS = {
    "two_columns": lambda: vote([of_two_columns(LogisticRegression())]),
    "listed_folds": lambda: encoded(vote("stumps", n_voters=30, cv=FOLDS)),
    "raw_stumps": lambda: vote("stumps", n_voters=60, preprocessor=make_preprocessor()),
    "own_forest": lambda: BlendClassifier(
        [of_two_columns(RandomForestClassifier(3, oob_score=True))], cv=FOLDS
    ),
    "gated_stumps": lambda: vote("stumps", n_voters=60),
    "own_beside_trees": lambda: vote([of_two_columns(LogisticRegression()), "trees"]),
    "search": lambda: GridSearchCV(encoded(vote("trees")), {}, cv=FOLDS),
}
MORE_REGRESSORS = {
    "listed_graph": lambda: encoded(graph("rescaled").set_params(cv=FOLDS)),
    "gated_graph": lambda: graph("rescaled"),
    "predefined": lambda: BlendRegressor(
        [of_two_columns(Ridge())], cv=PredefinedSplit(np.arange(N_ROWS) % 3)
    ),
}
MODELS = CLASSIFIERS | MORE_CLASSIFIERS | REGRESSORS | MORE_REGRESSORS
WITHOUT_ROWS = {"default", "blend", "out_of_bag", "mincq", "rescaled", "neural", "own_nodes"}
WITHOUT_ROWS |= {*MORE_CLASSIFIERS, *MORE_REGRESSORS}


def is_rising(array):
    return array.dtype == float and array.ndim == 1 and (np.diff(array) >= 0).all()


class Unpacked:
    """All the bytes, texts, numbers and arrays of a file."""

    def __init__(self, path):
        header, packed, foreign = unzipped(path.read_bytes(), "", archive.VERSION)
        others = [] if foreign is None else foreign.loaded(foreign.types())
        self.parts = parts_of([unpack(packed, lambda: others), header])
        with zipfile.ZipFile(path) as zip_:
            body = b"".join(map(zip_.read, set(zip_.namelist()) - {"arrays.zst"}))
            body += pa.CompressedInputStream(zip_.open("arrays.zst"), "zstd").read()
        self.arrays = [part for part in self.parts if isinstance(part, np.ndarray)]
        for table in self.parts:
            if isinstance(table, pd.DataFrame):
                self.arrays += [np.asarray(one) for one in (table.index, *map(table.get, table))]
        # NumPy writes four bytes to a letter.
        texts = [str(array.tolist()) for array in self.arrays if array.dtype.kind in "OU"]
        texts += [part for part in self.parts if isinstance(part, str)]  # JSON escapes accents.
        self.text = (body + "".join(texts).encode()).lower()
        numbers = [array.ravel() for array in self.arrays if array.dtype.kind in "iuf"]
        numbers.append([part for part in self.parts if isinstance(part, int | float | np.number)])
        self.numbers = np.concatenate(numbers, dtype=float, casting="unsafe")

    def secrets(self):
        days = (LAST_VISIT - pd.Timestamp(0)) / pd.Timedelta(days=1)
        marked = [RICHEST, POOREST, LONGEST_STAY, np.log(LONGEST_STAY), days]
        ids = FIRST_ID + 13 * np.arange(N_ROWS)
        found = re.findall(rb"zqx[a-z -]{4}|zqx-\d|2031-05-17", self.text)
        found += [x for x in marked if np.isclose(self.numbers, x, rtol=1e-10, atol=0).any()]
        found += [LAST_VISIT for a in self.arrays if a.dtype.kind == "M" and LAST_VISIT.asm8 in a]
        return found + ids[np.isin(ids, self.numbers)].tolist()

    def row_by_row(self):
        """What has an entry for each row, but for the sorted errors behind a blend's intervals."""
        lists = [part for part in self.parts if isinstance(part, list)]
        shapes = [array.shape for array in self.arrays if not is_rising(array)] + [
            (len(part),) for part in lists
        ]
        return [shape for shape in shapes if N_ROWS in shape]


def saved(model, path, **options):
    """What saving said."""
    with warnings.catch_warnings(record=True, action="always") as said:
        save_model(model, path, **options)
    return " ".join(str(warning.message) for warning in said)


# Each kind of estimator meets both tables, or one where it shares its code with another kind.
@pytest.mark.parametrize(
    ("name", "visits"),
    [(name, (1, 3)[i % 2]) for i, name in enumerate(MODELS)]
    + [(name, (3, 1)[list(MODELS).index(name) % 2]) for name in ("default", "pool", "holdout")],
)
@pytest.mark.slow
def test_a_default_file_holds_nothing_of_the_people(name, visits, tmp_path):
    X, stay, grade = patients(visits)
    model = MODELS[name]().fit(X, grade if name in CLASSIFIERS | MORE_CLASSIFIERS else stay)
    said = saved(model, path := tmp_path / "kept.model")
    file = Unpacked(path)
    assert file.secrets() == []
    assert "will not check" not in said
    if name in WITHOUT_ROWS or not said:
        assert (said, file.row_by_row()) == ("", [])
    else:
        assert 0 < int(re.search(r"(\d+) encoded training rows", said)[1]) <= N_ROWS
    assert_allclose(answers(load_model(path), X), answers(model, X), atol=1e-12)


def test_the_search_finds_the_secrets_in_a_full_file(tmp_path):
    X, _, y = patients(3)
    model = MORE_CLASSIFIERS["two_columns"]().fit(X, y)
    assert saved(model, tmp_path / "all.model", full=True) == ""
    file = Unpacked(tmp_path / "all.model")
    assert {b"zqx-1", b"zqxvill", RICHEST, FIRST_ID} <= set(file.secrets())
    assert file.row_by_row()


@pytest.mark.parametrize("table", ["frame", "dataset"])
def test_the_table_that_is_passed_as_like_stays_behind_too(table, tmp_path):
    X, _, y = patients(3)
    like = X if table == "frame" else read_table(X, y=y, use=["name"])
    model = of_two_columns(vote("stumps")).fit(getattr(like, "X", like), y)
    assert saved(model, tmp_path / "kept.model", like=like) == ""
    assert Unpacked(tmp_path / "kept.model").secrets() == []
    rules = archive.read_model((tmp_path / "kept.model").read_bytes(), "").rules
    assert rules["levels"] == {} and "age" in rules["kinds"]


def test_saving_says_how_many_rows_nearest_neighbours_keep(tmp_path):
    X, stay, y = patients(1)
    for options, count in (({}, N_ROWS), ({"n_prototypes": 20}, 20)):
        model = encoded(vote("knn", **options)).fit(X, y)
        assert f"holds {count} encoded training rows" in saved(model, tmp_path / "kept.model")
    blend = BlendRegressor([of_two_columns(KNeighborsRegressor())], cv=3).fit(X, stay)
    assert f"holds up to {N_ROWS} encoded training rows" in saved(blend, tmp_path / "kept.model")


def test_a_model_that_nothing_predicts_with_is_left_out(tmp_path):
    X, _, y = patients(1)
    backwards = of_two_columns(KNeighborsClassifier(1)).fit(
        X, np.where(y == "long", "short", "long")
    )
    line = fitted_elsewhere(LogisticRegression())
    blend = BlendClassifier(
        [FrozenEstimator(backwards), of_two_columns(RandomForestClassifier(3))], cv=3
    ).fit(X, y)
    assert blend.weights_[0] == 0
    path = tmp_path / "kept.model"
    assert saved(blend, path) == ""
    assert Unpacked(path).row_by_row() == [] and Unpacked(path).secrets() == []
    with pytest.raises(ValueError, match=r"weight 0.*full=True"):
        load_model(path).voter_outputs(X)
    # A fitted voter that is not frozen is fitted again, and the first fit stays in the parameter.
    saved(vote([line]).fit(X, y), path)
    fitted = [part for part in Unpacked(path).parts if hasattr(part, "coef_")]
    assert len(fitted) == 1


def test_an_attribute_that_nobody_listed_is_left_out(tmp_path):
    X, _, y = patients(1)
    model = encoded(vote("stumps")).fit(X, y)
    model[0].seen_ = model[-1].seen_ = model[-1]._voters.seen = X
    saved(model, tmp_path / "kept.model")
    assert Unpacked(tmp_path / "kept.model").secrets() == []


def test_the_table_behind_the_preprocessors_numbers_stays_behind(tmp_path):
    X, _, y = patients(1)
    model = encoded(vote("stumps")).fit(X, y)
    model[-1].views = make_preprocessor().fit_transform(X, y)  # as a step of the user's might keep
    assert model[-1].views.source is not None
    saved(model, tmp_path / "kept.model")
    assert Unpacked(tmp_path / "kept.model").secrets() == []


def test_each_estimator_lists_what_a_file_keeps():
    kinds = [kind for kind in map(names.type_of, names.HOMES) if hasattr(kind, "fit")]
    unlisted = {kind.__name__ for kind in kinds if not issubclass(kind, ListsWhatToKeep)}
    assert unlisted == {"Basis"}  # a part of a model, kept whole


@pytest.mark.parametrize(
    ("column", "names"), [("seen_by", "Zoë Qux|Dr. Vvex"), ("doctor", "qux|vvex")]
)
@pytest.mark.slow
def test_a_few_names_that_many_rows_share_are_no_common_levels(tmp_path, column, names):
    X = pd.DataFrame({column: np.resize(names.split("|"), 40), "dose": np.arange(40) % 7})
    blend = BlendClassifier(cv=2).fit(X, np.arange(40) % 8 % 2 * (np.arange(40) % 5 > 0))
    save_model(blend, tmp_path / "kept.model")
    assert b"vvex" not in Unpacked(tmp_path / "kept.model").text.lower()
