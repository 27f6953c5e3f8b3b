import io

import numpy as np
import pandas as pd
import pytest
from bokeh.models import Div
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, log_loss, make_scorer, precision_score, recall_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from explorer import (
    BlendClassifier,
    BlendExplorer,
    Dashboard,
    GrowExplorer,
    inspection,
    load_dataset,
)
from explorer.datasets import read_rows
from explorer.model_files.archive import read_model
from explorer.pages.blend.compute.importance import REPEATS
from explorer.pages.computing.model_file import page_model_file
from explorer.pages.computing.predictions import page_predictions
from explorer.pages.computing.preparation import prepare
from explorer.pages.runtime.links import read_link
from explorer.teaching.lessons.folder import LessonFolder
from explorer.teaching.lessons.reader import read_lesson
from explorer.utils.progress import silent
from tests.blends.tables import loans, noisy_numbers
from tests.blends.test_text import reviews
from tests.pages.screen import assert_code_prints_the_screen, headline, precise_headline

OWN = [("bayes", GaussianNB()), ("logit", make_pipeline(StandardScaler(), LogisticRegression()))]
RECALL = make_scorer(recall_score, labels=["virginica"], average="macro")


def rows_for_testing(page):
    prepared = prepare(page.snapshot())
    return prepared.data.X.iloc[prepared.test], prepared.y_test


def predictions(n_classes, n_rows=240):
    """Three models' probabilities, rows x models x classes. The last model knows nothing."""
    rng = np.random.default_rng(0)
    codes = rng.integers(n_classes, size=n_rows)
    signal = np.eye(n_classes)[codes][:, None] * np.array([2, 1, 0])[:, None]
    labels = np.array(["a", "b", "c"])[codes]
    return softmax(signal + rng.normal(size=signal.shape), axis=2), labels


@pytest.mark.parametrize(
    "settings",
    [
        {"dataset": "iris", "voters": OWN, "scoring": "f1", "mu": 0.3},
        {"dataset": "iris", "voters": OWN, "view": "mistakes", "threshold": 0.123},
        {"dataset": "iris", "voters": OWN, "scoring": RECALL, "view": "importance"},
        {"dataset": "heart", "voters": OWN, "scoring": "average_precision", "sealed": True},
        {"dataset": "heart", "voters": OWN, "scoring": "f1", "threshold": 0.2, "positive_class": 0},
        {"dataset": "heart", "voters": OWN, "scoring": "f1", "view": "mistakes"},
        {"dataset": "diabetes", "voters": "simple", "scoring": "r2", "signs": "positive"},
        {"dataset": "diabetes", "voters": "simple", "view": "mistakes", "coverage": 0.8},
        {"dataset": "iris", "voters": OWN, "view": "reasons"},
        {"dataset": "diabetes", "voters": "simple", "view": "reasons", "sealed": True},
    ],
)
@pytest.mark.slow
def test_the_exported_program_prints_the_screen(settings):
    page = BlendExplorer(**settings)
    assert_code_prints_the_screen(page, voters=OWN, scoring=RECALL)
    assert page.error == "" and all(len(table) for table in page.tables().values())


def test_each_stop_of_the_slider_is_the_librarys_blend():
    page = BlendExplorer("heart", voters=OWN)
    page.screen()
    result, (X, y) = page.result, rows_for_testing(page)
    assert np.all(np.abs(result.weights) <= result.limits + 1e-9)
    for at in (0, len(result.weights) - 5):
        page.boards[0].frames.release(at)
        assert float(page.link["mu"]) == result.scores.mus[at]
        assert_allclose(page.model.weights_, result.weights[at])
        assert log_loss(y, page.estimator.predict_proba(X)) == pytest.approx(result.scores.test[at])


def test_precision_and_recall_are_scikit_learns_for_either_class():
    page = BlendExplorer("heart", voters=OWN, view="mistakes", threshold=0.3, positive_class=0)
    result, (X, y) = page.result, rows_for_testing(page)
    pair = y == page.model.classes_[0], page.model.predict_proba(X)[:, 0] >= 0.3
    assert result.test.precision[result.index] == pytest.approx(precision_score(*pair))
    assert result.test.recall[result.index] == pytest.approx(recall_score(*pair))


def downloads(page, table):
    """The predictions for ``table``, and the model file's blend."""
    rows = read_rows(table.to_csv(index=False).encode(), page.upload.data)
    text = page_predictions(page.snapshot(), rows, silent)
    saved = read_model(page_model_file(page.snapshot(), False, silent).content, "model")
    return pd.read_csv(io.StringIO(text)), saved.model


@pytest.mark.slow
def test_the_dragged_threshold_reaches_the_downloads_from_any_view():
    P, y = loans(600)
    table = pd.DataFrame(P, columns=["p", "q"])
    page = BlendExplorer(table.assign(loan=y), voters="precomputed", scoring="f1", view="mistakes")
    page.screen()
    page.boards[0].frames.release(list(page.result.thresholds).index(0.05))
    page.view = "blend"
    written, saved = downloads(page, table)
    assert_array_equal(written["predicted loan"] == "bad", written["probability of bad"] >= 0.05)
    assert_array_equal(saved.predict(table), written["predicted loan"])
    X, truth = rows_for_testing(page)
    expected = f1_score(truth, saved.predict(X), pos_label="bad")
    assert precise_headline(page)["Blend's test F1 of “bad”"] == f"{expected:.4g}"
    assert set(page.tables()["leaderboard"]["metric"]) == {"F1 of “bad”"}


def test_the_coverage_reaches_the_downloads():
    P, y = noisy_numbers()
    table = pd.DataFrame(P, columns=["p", "q", "r"])
    page = BlendExplorer(table, y, voters="precomputed", coverage=0.5)
    written, saved = downloads(page, table)
    ends = written[["50% interval from", "50% interval to"]]
    assert_allclose(ends, page.model.predict_interval(table, 0.5))
    assert_allclose(ends, saved.predict_interval(table))


@pytest.mark.slow
def test_a_stray_label_leaves_the_auc_of_the_other_classes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shares, labels = predictions(2)
    table = pd.DataFrame(shares[..., 1], columns=["p", "q", "r"]).assign(y=labels)
    table.loc[7, "y"] = "stray"
    table.to_csv("stray.csv", index=False)
    page = BlendExplorer("stray.csv", target="y", voters=OWN, scoring="roc_auc")
    assert "stray" in page.model.classes_ and float(headline(page)["Blend's test AUC"]) > 0.8
    assert page.result.leaderboard[["score", "test"]].notna().all(axis=None)
    assert_code_prints_the_screen(page, voters=OWN)


@pytest.mark.parametrize("version", [1, 2])
@pytest.mark.slow
def test_a_lesson_from_before_thresholds_were_tuned_opens_as_it_did(version, tmp_path):
    def opened(more=""):
        text = f"---\nformat: {version}\ntitle: Old\npage: blend\nvoters: simple\nscoring: f1\n"
        text += f"{more}---\n## Look\nAt this.\n### Predict\nWell?\n- [x] Yes\n- [ ] No\n"
        text += "### Try\nIt.\n### Explain\nSo.\n"
        (step,) = read_lesson(text, "old.md", LessonFolder(tmp_path)).steps
        page = BlendExplorer()
        assert page.apply(step.stages["try"].settings) == []
        return page

    old, new = opened(), opened("tune_threshold: true\npositive_class: auto\n")
    assert (old.model.pos_label_, old.model.threshold_) == (old.model.classes_[1], 0.5)
    assert new.model.pos_label_ == new.model.classes_[0] and new.model.threshold_ != 0.5


def test_importance_is_scikit_learns_by_the_tables_own_columns():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"kind": rng.choice(list("abc"), 80), "noise": rng.normal(size=80)})
    y = 3.0 * (table.kind == "a") + rng.normal(size=80)
    page = BlendExplorer(table, y, voters="simple", view="importance", scoring="r2")
    found = page.result.columns["importance"]
    reference = permutation_importance(
        page.model, *rows_for_testing(page), n_repeats=REPEATS, random_state=0
    )
    assert list(found.index) == ["kind", "noise"]
    assert_allclose(found, reference.importances_mean, atol=1e-12)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_predictions_made_elsewhere_are_blended_and_shuffled_by_model(n_classes):
    page = BlendExplorer(*predictions(n_classes), voters="precomputed")
    assert page.result.names == ("model 1", "model 2", "model 3")
    assert np.all(np.diff(page.model.weights_) < 0)
    page.view = "importance"
    assert list(page.result.columns.index) == ["model 1", "model 2", "model 3"]


@pytest.mark.parametrize("view", ["blend", "mistakes", "importance"])
@pytest.mark.slow
def test_nothing_on_a_sealed_page_depends_on_the_test_rows(view):
    shares, labels = predictions(2)
    table = pd.DataFrame(shares[..., 1], columns=["p", "q", "r"])
    first = BlendExplorer(table, labels, voters="precomputed", view=view, sealed=True)
    test = prepare(first.snapshot(sealed=False)).test
    table.iloc[test] = 1 - table.iloc[test]
    second = BlendExplorer(table, labels, voters="precomputed", view=view, sealed=True)
    assert "sealed" in headline(first).values() and headline(first) == headline(second)
    for one, other in zip(first.tables().values(), second.tables().values(), strict=True):
        pd.testing.assert_frame_equal(one, other)


def test_a_choice_that_is_no_longer_offered_keeps_its_label():
    page = BlendExplorer("iris", voters="simple")
    earlier = page.snapshot(scoring="neg_mean_absolute_error", voters="precomputed")
    assert page.in_words("scoring", earlier) == "MAE"
    assert page.in_words("voters", earlier) == "The columns are predictions"


@pytest.mark.slow
def test_own_objects_stay_with_their_widget_and_need_not_be_picklable():
    halved = make_pipeline(FunctionTransformer(lambda X: X / 2), GaussianNB())
    scorer = make_scorer(lambda y, predicted: np.mean(y == predicted))
    page = BlendExplorer("iris", voters=[("halved", halved), OWN[1]], scoring=scorer)
    assert page.result.names == ("halved", "logit")
    assert BlendExplorer("iris", voters=OWN).result.names == ("bayes", "logit")
    page.param.update(dataset="wine", scoring="auto")
    assert len(page.model.feature_names_in_) == load_dataset("wine").X.shape[1]
    stranger = BlendExplorer()
    assert stranger.open_link(page.link_values()) == []
    with pytest.raises(ValueError, match="cannot travel in a link"):
        stranger.current()


def test_a_blend_of_your_own_gives_the_page_its_settings():
    page = BlendExplorer(BlendClassifier(OWN, scoring="accuracy", positive=False), "iris")
    assert (page.result.names, page.model.scoring_, page.signs) == (
        ("bayes", "logit"),
        "accuracy",
        "any",
    )
    with pytest.raises(ValueError, match="no control for this blend's cv"):
        BlendExplorer(BlendClassifier(cv=3), "iris")


def test_settings_that_do_not_suit_the_table_give_way_with_a_notice():
    page = BlendExplorer("diabetes", voters="simple", scoring="roc_auc", mu=5.0)
    assert "Blend's test RMSE" in headline(page)
    assert [notice[:12] for notice in page.notices] == ["AUC does not", "μ = 5 is out"]


@pytest.mark.slow
def test_a_votes_margin_does_not_follow_the_visitor_here():
    dashboard = Dashboard("?page=blend&voters=simple&dataset=iris")
    dashboard.go_to("vote", dataset="iris", mu=0.01)
    dashboard.go_to("blend")
    assert dashboard.current.mu == "auto"


@pytest.mark.slow
def test_users_names_stay_text():
    shares, labels = predictions(2)
    name = "<img src=x onerror=alert(1)>"
    table = pd.DataFrame(shares[..., 1], columns=[name, "Blend", "r"])
    page = BlendExplorer(table, labels, voters="precomputed")
    page.screen()
    board = page.boards[0]
    texts = "".join(block.text for block in board.root.select({"type": Div}))
    assert "&lt;img" in texts and "<img" not in texts
    assert len(page.result.leaderboard) == 8


def test_the_worst_mistake_is_explained_until_another_row_is_clicked():
    page = BlendExplorer("heart", voters=OWN, view="reasons")
    X, y = rows_for_testing(page)
    own_class = page.model.predict_proba(X)[
        np.arange(len(y)), np.searchsorted(page.model.classes_, y)
    ]
    assert headline(page)["Row"] == str(X.index[own_class.argmin()])
    for forged in ("3", -1, True, [4]):
        page.boards[-1].clicks.model.tags = [forged, 1]
    assert page.row == "worst"
    page.boards[-1].clicks.model.tags = [int(X.index[0]), 2]
    assert_allclose(page.result.explained, inspection.explain(page.model, X.head(1)))


@pytest.mark.slow
def test_a_stored_link_leaves_free_text_unread_and_other_pages_say_that_they_do():
    X, y = reviews()
    page = BlendExplorer(X, y, view="reasons")
    assert page.result.explained["said"].abs().item() > 0.2
    assert not any("unread" in note for note in page.result.notes)
    page.open_link(read_link("?v=1&page=blend&dataset=upload&view=reasons").values)
    assert any("left unread: 'said'" in note for note in prepare(page.snapshot()).notes)
    assert page.read_text is False


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_table_of_text_alone_is_blended_and_other_pages_say_where_to_go():
    X, y = reviews()
    assert BlendExplorer(X[["said"]], y).model.score(X[["said"]], y) > 0.9
    with pytest.raises(ValueError, match="only the Blend page"):
        GrowExplorer(X[["said"]], y).tables()
