import pandas as pd
import pytest

from explorer import inspection
from tests.tutorials.tutorial import Tutorial, assert_printed


@pytest.mark.slow
def test_the_tutorial_runs_and_its_claims_hold(tmp_path):
    text = Tutorial("table-to-decision")
    names, printed = text.follow(tmp_path)
    blend, careful, costs = names["blend"], names["careful"], names["costs"]
    X_test, y_test = names["X_test"], names["y_test"]

    assert len(names["y"]) == text.figure("leaves # loans")
    assert 100 * (names["y"] == "bad").mean() == text.figure("#% went bad", within=1)

    assert_printed(text.blocks("text")[0], printed, within=0.021)
    board = blend.leaderboard()
    text.says("clearly beats `Constant`")
    assert board.low["Blend"] > board.high["Constant"]
    text.says("does not beat a good logistic regression")
    assert board.tied_with_blend["logistic: cautious"]

    text.says("So far that is one half")
    is_likely_bad = blend.predict_proba(X_test)[:, list(blend.classes_).index("bad")] > 0.5
    assert list(blend.predict(X_test) == "bad") == list(is_likely_bad)
    assert careful.threshold_ == text.figure("threshold is about #", within=0.005)

    assert costs["Threshold 0.5"] == text.figure("costs about # per application", within=0.1)
    assert costs["Refuse all"] == text.figure("everyone, at #", within=0.01)
    assert costs["Threshold by cost"] == text.figure("yours it costs about #", within=0.1)
    assert list(costs.sort_values().index[:3]) == [
        "Threshold by cost",
        "Refuse all",
        "Threshold 0.5",
    ]
    decided = careful.predict(X_test)
    text.says("refuses about half of the good loans")
    assert 0.4 < (decided[y_test == "good"] == "bad").mean() < 0.62
    assert len(y_test) == text.figure("only # test rows")
    row_costs = (decided != y_test) * y_test.map({"bad": 5, "good": 1})
    assert 2 * row_costs.sem() == text.figure("is uncertain by about #", within=0.05)

    text.says("The first test loan is refused")
    assert decided[0] == "bad"
    reasons = inspection.explain(careful, X_test.head(1)).iloc[0]
    assert reasons["baseline"] == text.figure("usual loans, about #", within=0.05)
    assert reasons.sum() == text.figure("they reach about #", within=0.07)
    text.says("Its amount is a main reason")
    assert "credit_amount_hundreds" in reasons.drop("baseline").nlargest(3)
    assert (tmp_path / "costs.png").exists() and (tmp_path / "why.png").exists()

    written = pd.read_csv(tmp_path / "decisions.csv")
    assert len(written) == text.figure("has the # applications")
    for column in ("predicted risk", "probability of bad", "reason 1", "reason 2"):
        assert text.says(f"`{column}`").strip("`") in written
    text.says("The file keeps the threshold")
    is_refused = written["probability of bad"] >= careful.threshold_
    assert list(written["predicted risk"] == "bad") == list(is_refused)
