import json
import os
import pickle
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.metrics import make_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from explorer import BlendRegressor, load_model, save_model
from explorer.datasets import read_rows
from explorer.graphs.graph import Affine
from explorer.model_files import archive, names
from explorer.model_files.container import unzipped
from explorer.model_files.packing import pack
from explorer.model_files.trust import foreign
from explorer.model_files.unpacking import unpack
from explorer.utils.compiling import uncompiled
from explorer.votes import risk_bounds
from tests.blends.tables import noisy_numbers, shops
from tests.model_files.samples import CLASSIFIERS, FROZEN, NEW_ROWS, REGRESSORS, answers, fitted


@pytest.fixture
def path(tmp_path):
    return tmp_path / "kept.model"


def line_blend(**params):
    return BlendRegressor([Ridge()], cv=3, **params).fit(*noisy_numbers(40))


@pytest.mark.filterwarnings("error", "ignore:.*a new label in")
@pytest.mark.parametrize("name", CLASSIFIERS | REGRESSORS)
@pytest.mark.slow
def test_every_estimator_comes_back_and_reads_a_file_as_its_table_was_read(name):
    model, data = fitted(name)
    content = archive.model_file(model).content
    saved = archive.read_model(content, name)
    rows = read_rows(NEW_ROWS, saved.rules).X
    assert (rows.mass[0], rows.day[0].month) == (1250, 4)
    assert_array_equal(answers(saved.model, rows), answers(model, read_rows(NEW_ROWS, data).X))
    others = unzipped(content, name, archive.VERSION).foreign
    assert (others is not None) == (name in ("families", "blend", "own_models", "own_nodes"))
    assert others is None or b'"__module__":"explorer' not in others.content


@pytest.mark.filterwarnings("error", "ignore:.*new label in 'town'")
@pytest.mark.parametrize(
    "file", sorted(FROZEN.glob("*/*.model")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
@pytest.mark.slow
def test_the_frozen_files_of_every_release_give_their_answers(file):
    expected = json.loads((file.parent / "answers.json").read_text())[file.stem]
    saved = archive.read_model(file.read_bytes(), file.stem)
    assert_allclose(answers(saved.model, read_rows(NEW_ROWS, saved.rules).X), expected, atol=1e-7)
    if file.stem in ("default", "pool"):
        with uncompiled():
            half = archive.read_model(file.read_bytes(), file.stem, only_to_predict=True).model
            assert_allclose(answers(half, read_rows(NEW_ROWS, saved.rules).X), expected, atol=1e-7)
        assert hasattr(half, "fit") == file.parent.name.startswith(("v1", "v2"))
    if file.stem in ("blend", "holdout", "mincq", "out_of_bag"):
        assert 0 < risk_bounds(saved.model)["tightest"].value <= 1
    if file.stem == "pool":
        assert saved.model.leaderboard().score.notna().all()
    is_whole = file.parent.name.startswith("v1") or file.parent.name.endswith("full")
    if is_whole and hasattr(saved.model, "with_mu"):
        assert saved.model.with_mu(saved.model.mu_max_).mu_ == saved.model.mu_max_


def test_every_kind_of_model_has_a_frozen_file():
    assert {file.stem for file in FROZEN.glob("*/*.model")} == {*CLASSIFIERS, *REGRESSORS}


def test_each_of_the_librarys_types_has_a_name_of_its_own():
    assert [names.name_of(names.type_of(name)) for name in names.HOMES] == list(names.HOMES)


def test_renamed_types_new_attributes_and_new_parameters_still_load(monkeypatch):
    record = pack(Affine(np.ones(2), 3.0))
    record["name"], record["state"]["bias"] = "graphs.Line", record["state"].pop("intercept")
    with pytest.raises(ValueError, match=r"'graphs\.Line', which this release lacks"):
        unpack(record)
    monkeypatch.setitem(names.HOMES, "graphs.Line", "graphs.graph.Affine")
    monkeypatch.setitem(
        names.UPGRADES,
        "graphs.Line",
        lambda old: {"weights": old["weights"], "intercept": old["bias"]},
    )
    assert unpack(record)(np.ones((1, 2))) == 5
    record = pack(line_blend())
    del record["state"]["verbose"]
    assert unpack(record).get_params()["verbose"] is False


def test_other_libraries_load_only_when_trusted(path):
    X, y = noisy_numbers(80)
    blend = BlendRegressor([LGBMRegressor(n_estimators=3, verbose=-1)], cv=2).fit(X, y)
    save_model(blend, path)
    with pytest.raises(ValueError, match=r"trusted=\[.*lightgbm") as refusal:
        load_model(path)
    with pytest.raises(TypeError, match="must list"):
        load_model(path, trusted=True)
    assert_array_equal(load_model(path, trusted=refusal.value.types).predict(X), blend.predict(X))


def test_no_function_is_trusted_for_being_near_a_trusted_one():
    asked = [
        "posix.getcwd",
        "sklearn.datasets._base.clear_data_home",
        "sklearn.metrics._scorer.partial",
        "explorer.utils.writing.write_file",
    ]
    assert foreign([*asked, "sklearn.tree._tree.Tree"]) == asked
    with pytest.raises(ValueError, match="this release lacks"):
        unpack({"__explorer__": "name", "name": "datasets.fetch"})


def test_a_model_whose_answers_have_changed_is_refused(path, monkeypatch):
    save_model(line_blend(), path)
    predict = Ridge.predict
    monkeypatch.setattr(Ridge, "predict", lambda self, X: 1.001 * predict(self, X))
    with pytest.raises(ValueError, match=r"predict is off by .* saved with .*scikit-learn \d"):
        load_model(path)
    assert load_model(path, check=False).weights_.shape == (1,)


def test_other_files_and_later_formats_are_refused(path, monkeypatch):
    whole = archive.model_file(line_blend()).content
    for content in (b"", pickle.dumps(Ridge()), whole[:-200], whole[:900] + whole[901:]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a model file, or is damaged"):
            load_model(path)
    path.write_bytes(whole)
    assert json.loads(zipfile.ZipFile(path).read("model.json"))["version"] == 3
    monkeypatch.setattr(archive, "VERSION", 2)
    with pytest.raises(ValueError, match=r"version 3.*Upgrade"):
        load_model(path)


def test_a_scoring_function_stays_behind_and_can_be_passed_again(path):
    scorer = make_scorer(lambda y, predicted: -np.abs(y - predicted).max())
    save_model(blend := line_blend(scoring=scorer), path, full=True)
    with pytest.raises(ValueError, match="not saved with the model"):
        load_model(path).leaderboard()
    again = load_model(path).reweigh(scoring=scorer)
    assert_allclose(again.leaderboard().score, blend.leaderboard().score)
    save_model(blend, path)
    assert_allclose(load_model(path).leaderboard().score, blend.leaderboard().score)


def test_what_cannot_be_kept_fails_before_the_file_is_touched(path):
    save_model(line_blend(), path)
    before = path.read_bytes()
    steps = FunctionTransformer(lambda X: X), BlendRegressor("precomputed")
    with pytest.raises(ValueError, match="Define it with def"):
        save_model(make_pipeline(*steps).fit(*noisy_numbers(40)), path)
    with pytest.raises(NotFittedError):
        save_model(BlendRegressor(), path)
    assert path.read_bytes() == before and os.listdir(path.parent) == [path.name]  # noqa: PTH208


def test_a_first_step_that_reads_text_needs_the_table(path):
    X, y = shops(40)
    towns = make_column_transformer((OneHotEncoder(), ["town"]))
    model = make_pipeline(towns, BlendRegressor([Ridge()], cv=3)).fit(X, y)
    with pytest.warns(UserWarning, match="will not check itself"):
        save_model(model, path)
    assert archive.read_model(path.read_bytes(), "").rules is None
    save_model(model, path, like=X)
    assert_array_equal(load_model(path).predict(X), model.predict(X))


def test_frames_keep_their_types():
    X = shops(6)[0].assign(mixed=[1, "a", None, 2.5, "b", 1], count=pd.array([1, None] * 3))
    X = X.assign(town=X.town.astype("category"), opened=X.opened.dt.tz_localize("UTC"))
    pd.testing.assert_frame_equal(unpack(pack(X)), X)
    frame = pl.from_pandas(X.drop(columns="mixed"))
    assert unpack(pack(frame)).equals(frame)


@pytest.mark.parametrize("keys", ["town", "opened", ["town", "opened"]])
def test_a_table_to_look_values_up_in_keeps_its_index(keys):
    means = shops(9)[0].groupby(keys)["size"].mean()
    pd.testing.assert_series_equal(unpack(pack(means)), means)
    pd.testing.assert_index_equal(unpack(pack(means.index)), means.index)
