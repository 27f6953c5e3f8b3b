from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from explorer import BlendClassifier, BlendRegressor, inspection, load_model, save_model
from explorer.reading.joining import model_names
from tests.blends.tables import loans, noisy_numbers, noisy_probabilities, shops

MODELS = ["lgbm", "knn", "net"]
JOINED = "blend labels.csv lgbm_oof.csv knn_oof.csv net_oof.csv --target kind"


def write_models(P, labels, role, first_id=0):
    """Each file has its own order of rows and of columns, and its own way to write an id."""
    for k, model in enumerate(MODELS):
        ids = np.arange(len(P)) + first_id
        columns = [f"p_{label}" for label in labels]
        table = pd.DataFrame(P[:, k], columns=columns).iloc[:, :: (-1) ** k]
        table.insert(0, "id", [ids, [f"{i:05}" for i in ids], ids * 1.0][k])
        style = {"sep": ";", "decimal": ","} if k == 1 else {}
        table.sample(frac=1, random_state=k).to_csv(f"{model}_{role}.csv", index=False, **style)


@pytest.fixture
def three_classes(run):
    (P, codes), labels = noisy_probabilities(120), np.array(["blue", "green", "red"])
    pd.DataFrame({"id": range(90), "kind": labels[codes[:90]]}).to_csv("labels.csv", index=False)
    write_models(P[:90], labels, "oof")
    write_models(P[90:], labels, "test", 1000)
    return BlendClassifier("precomputed").fit(P[:90], labels[codes[:90]]).predict_proba(P[90:])


def test_files_are_joined_on_their_ids_and_paired_by_name(run, three_classes):
    status, out, err = run(f"{JOINED} --test '*_test.csv' --save b.model")
    assert (status, err) == (0, "") and "fitted on all 90 rows" in out and "Greedy selection" in out
    assert run("predict b.model net_test.csv lgbm_test.csv knn_test.csv --out again.csv")[0] == 0
    for name in ("predictions.csv", "again.csv"):
        written = pd.read_csv(name).sort_values("id")
        assert written.id.tolist() == list(range(1000, 1030))
        assert_allclose(written.filter(like="probability"), three_classes, atol=1e-7)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("lgbm_oof.csv", lambda t: t[t.id != 7], "lacks 1 id of labels.csv: '7'"),
        ("lgbm_oof.csv", lambda t: pd.concat([t, t[t.id == 7]]), "repeats 1 id: '7'"),
        ("lgbm_oof.csv", lambda t: pd.concat([t, t[:1].assign(id=99)]), "that labels.csv lacks"),
        ("lgbm_oof.csv", lambda t: t.rename(columns={"id": "row"}), "no id column 'id'"),
        ("lgbm_oof.csv", lambda t: t.rename(columns={"p_red": "p_pink"}), "do not match the"),
        ("lgbm_oof.csv", lambda t: t.assign(p_pink=0.01), "do not match the classes"),
        ("lgbm_oof.csv", lambda t: t.assign(p_red=t.p_red.where(t.id != 7)), "none for 1 id: '7'"),
        ("lgbm_oof.csv", lambda t: t.assign(p_red=t.p_red / 2), "do not add up to 1"),
        ("lgbm_oof.csv", lambda t: t.assign(kind="red"), "differs from the target"),
        ("net_test.csv", lambda t: t[1:], "lacks 1 id of knn_test.csv"),
        ("labels.csv", lambda t: t.assign(id=t.id.where(t.id != 7)), "empty in 1 row"),
    ],
)
def test_a_faulty_file_is_named(run, three_classes, name, change, message):
    change(pd.read_csv(name)).to_csv(name, index=False)
    status, _, err = run(f"{JOINED} --test '*_test.csv'")
    assert status == 1 and err.startswith(f"Error: {name}: ") and message in err
    assert not Path("predictions.csv").exists()


def test_a_model_without_a_test_file_is_named(run, three_classes):
    assert "no file for 'net'" in run(f"{JOINED} --test knn_test.csv --test lgbm_test.csv")[2]


@pytest.mark.slow
def test_one_column_is_the_second_class_unless_its_name_says_otherwise(run):
    P, codes = noisy_probabilities(90, n_classes=2)
    y = np.array(["no", "yes"])[codes]
    for k, (column, place) in enumerate([("score", 1), ("p_no", 0), ("0", 1)]):
        table = {"id": range(90), "fold": 1, "kind": y, column: P[:, k, place]}
        pd.DataFrame(table).to_csv(f"{MODELS[k]}.csv", index=False)
    assert run("blend lgbm.csv knn.csv net.csv --target kind --scoring roc_auc --save m")[0] == 0
    expected = BlendClassifier("precomputed", scoring="roc_auc").fit(P[..., 1], y)
    assert_allclose(load_model("m").weights_, expected.weights_, atol=1e-7)


def test_p_0_is_turned_round_and_a_models_number_is_not(run):
    P, y = noisy_probabilities(90, n_classes=2)
    for k, (column, place) in enumerate([("p_0", 0), ("model_0", 1), ("proba_class_0", 0)]):
        table = {"id": range(90), "kind": y, column: P[:, k, place]}
        pd.DataFrame(table).to_csv(f"{MODELS[k]}.csv", index=False)
    assert run("blend lgbm.csv knn.csv net.csv --target kind --save m")[0] == 0
    expected = BlendClassifier("precomputed").fit(P[..., 1], y)
    assert_allclose(load_model("m").weights_, expected.weights_, atol=1e-6)


def test_a_test_file_that_is_still_in_logarithms_is_named(run):
    P, y = noisy_numbers(90)
    P, y, ids = 500 + 50 * P, 500 + 50 * y, range(90)
    pd.DataFrame({"id": ids, "kind": y}).to_csv("labels.csv", index=False)
    for k, model in enumerate(MODELS):
        new = np.log(P[:20, k]) if model == "knn" else P[:20, k]
        pd.DataFrame({"id": ids, "p": P[:, k]}).to_csv(f"{model}_oof.csv", index=False)
        pd.DataFrame({"id": ids[:20], "p": new}).to_csv(f"{model}_test.csv", index=False)
    status, out, err = run(f"{JOINED} --test *_test.csv")
    assert status == 0 and "Warning: 20 of 20 rows have 'knn' outside" in out + err
    assert np.isinf(pd.read_csv("predictions.csv").iloc[:, -2:]).all(axis=None)


@pytest.mark.parametrize("command", ["blend --folds 2", "fit"])
def test_predict_names_rows_in_another_unit_and_gives_them_no_interval(run, command):
    X, y = shops(80)
    X = X.assign(size=50 + X["size"], opened=X["opened"].dt.year)
    X.assign(sales=y).to_csv("shops.csv", index=False)
    new = X.dropna()[:10]
    new.assign(size=new["size"] * ([100] * 3 + [1] * 7)).to_csv("new.csv", index=False)
    assert run(f"{command} shops.csv --target sales --save m")[0] == 0
    _, out, err = run("predict m new.csv")
    assert (out + err).count("3 of 10 rows have 'size' outside the training range") == 1
    widths = pd.read_csv("predictions.csv").iloc[:, -2:].diff(axis=1).iloc[:, -1]
    assert np.isinf(widths).tolist() == [True] * 3 + [False] * 7


def test_models_are_named_after_their_files_or_folders():
    for files, names in [
        (["oof_lgbm.csv", "cat-v2.oof.csv.gz", "nn_test_1.csv"], ["lgbm", "cat-v2", "nn_1"]),
        (["lgbm/oof.csv", "latest/oof_preds.csv"], ["lgbm", "latest"]),
    ]:
        assert model_names(list(map(Path, files))) == names


def test_a_table_is_blended_saved_and_predicted_with_intervals(run):
    X, y = shops(60)
    X.assign(sales=y).to_csv("shops.csv", index=False, sep=";", decimal=",")
    shops(5, seed=1)[0].iloc[:, ::-1].to_csv("new.csv", index=False)
    status, out, err = run(
        "blend shops.csv --target sales --folds 2 --test-fraction 0.2 --predict new.csv --save m "
        "--split random"
    )
    assert (status, err) == (0, "") and "48 of the 60 rows of shops.csv (12 tested it)" in out
    assert "48 of the 60 rows" in run("predict m new.csv --out again.csv")[1]
    assert Path("again.csv").read_bytes() == Path("predictions.csv").read_bytes()
    assert "90% interval to" in pd.read_csv("again.csv")


@pytest.mark.slow
def test_a_cost_sets_the_threshold_that_predict_uses(run):
    P, y = loans(1000)
    pd.DataFrame(P, columns=["p", "q"]).assign(loan=y).to_csv("loans.csv", index=False)
    command = "blend loans.csv --target loan --voters precomputed"
    status, out, err = run(f"{command} --miss-cost 19 --save m")
    assert (status, err) == (0, "") and "Constant" in out and "cost of 'bad'" in out
    assert "'bad' where that class's probability is at least 0.05" in run("predict m loans.csv")[1]
    written = pd.read_csv("predictions.csv")
    assert ((written["predicted loan"] == "bad") == (written["probability of bad"] >= 0.05)).all()
    out = run(f"{command} --scoring f1 --pos-label good --threshold 0.8")[1]
    assert "f1 of 'good'" in out and "at least 0.8." in out
    assert "--pos-label must be one of 'bad', 'good'" in run(f"{command} --pos-label 1")[2]
    assert "leave --scoring out" in run(f"{command} --miss-cost 2 --scoring f1")[2]


def test_the_coverage_is_saved_with_the_model(run):
    P, y = noisy_numbers(60)
    pd.DataFrame(P, columns=MODELS).assign(y=y).to_csv("all.csv", index=False)
    run("blend all.csv --voters precomputed --coverage 0.8 --save m")
    for _ in range(2):  # Its own earlier output needs no backup.
        run("predict m all.csv")
    assert "80% interval to" in pd.read_csv("predictions.csv")
    assert len(list(Path().glob("predictions*"))) == 1
    assert "are for classes" in run("blend all.csv --threshold 0.3")[2]


def test_a_table_of_predictions_with_weights_and_groups(run):
    P, y = noisy_numbers(60)
    table = pd.DataFrame(P, columns=MODELS).assign(w=1 + np.arange(60) % 2, site=np.arange(60) // 6)
    table.assign(y=y).to_csv("all.csv", index=False)
    flags = "--weight-column w --split group --split-column site --test-fraction 0.3 --refit"
    assert "all 60 rows" in run(f"blend all.csv --voters precomputed {flags} --mu 0.01 --save m")[1]
    expected = BlendRegressor("precomputed", mu=0.01).fit(P, y, table.w)
    assert_allclose(load_model("m").weights_, expected.weights_)


@pytest.mark.parametrize(
    ("flags", "rows"),
    [
        ("--target size", "30 of the 40 rows of shops.csv (10 tested it)"),
        ("--target town --voters stumps --refit", "all 40 rows of shops.csv"),
    ],
)
@pytest.mark.slow
def test_fit_saves_the_model_that_made_its_predictions(run, flags, rows):
    X, y = shops(40)
    X.fillna(0).assign(sales=y).to_csv("shops.csv", index=False)
    assert rows in run(f"fit shops.csv {flags} --predict shops.csv --save m")[1]
    assert run("predict m shops.csv --out again.csv")[0] == 0
    assert Path("again.csv").read_bytes() == Path("predictions.csv").read_bytes()


def test_predict_asks_for_trust_and_reads_rows_for_a_model_without_names(run):
    X, y = noisy_numbers(60)
    voters = [Ridge(), LGBMRegressor(n_estimators=2, verbose=-1)]
    save_model(blend := BlendRegressor(voters, cv=2).fit(X, y), "m")
    np.savetxt("new.csv", X, delimiter=",")
    status, _, err = run("predict m new.csv")
    assert status == 1 and "--trust lightgbm" in err
    assert run(f"predict m new.csv {err[err.index('--trust') :]}")[0] == 0
    assert_allclose(pd.read_csv("predictions.csv")["predicted target"], blend.predict(X))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("blend iris --scoring auc", "get_scorer_names"),
        ("blend iris --refit", "needs --save"),
        ("blend iris --full", "needs --save"),
        ("blend iris --save nowhere/m", "does not exist"),
        ("blend iris --id id", "goes with files of predictions"),
        ("blend labels.csv lgbm_oof.csv --save labels.csv", "overwrite the input"),
        ("predict labels.csv labels.csv", "not a model file"),
    ],
)
def test_mistakes_are_caught_before_the_work(run, three_classes, line, message):
    status, out, err = run(line)
    assert (status, out) == (1, "") and message in err


@pytest.mark.parametrize("command", ["fit iris --voters knn", "blend iris --folds 2"])
@pytest.mark.slow
def test_full_keeps_what_another_mu_needs(run, command):
    said = run(f"{command} --save m")[1]
    assert ("encoded training rows" in " ".join(said.split())) == ("knn" in command)
    assert "encoded" not in run(f"{command} --save all --full")[1]
    default, full = (load_model(name) for name in ("m", "all"))
    default, full = (getattr(model, "steps", [(0, model)])[-1][1] for model in (default, full))
    assert_allclose(full.with_mu(default.mu_).weights_, default.weights_)
    with pytest.raises(ValueError, match="--full"):
        default.with_mu(default.mu_)


@pytest.mark.slow
def test_blend_leads_with_its_verdict_and_predict_gives_reasons(run):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(150, 3)), columns=["noise", "dose", "age"])
    table.assign(ill=table.dose + 0.3 * table.age > rng.normal(0, 0.5, 150)).to_csv(
        "t.csv", index=False
    )
    status, out, err = run("blend t.csv --folds 3 --save m")
    assert (status, err) == (0, "") and "95% range" in out.splitlines()[1]
    assert "on rows that the models did not see: dose " in " ".join(out.split())
    table.head(3).to_csv("new.csv", index=False)
    for _ in range(2):
        assert "probability of True" in run("predict m new.csv --explain 2")[1]
    assert not list(Path().glob("*backup*"))
    written = pd.read_csv("predictions.csv")
    effects = inspection.explain(load_model("m"), table.head(3)).iloc[:, 1:]
    assert written["reason 1"].tolist() == effects.abs().idxmax(axis=1).tolist()
    assert_allclose(written["effect 2"].abs(), effects.abs().median(axis=1))
