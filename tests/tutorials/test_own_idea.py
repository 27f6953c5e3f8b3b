import numpy as np
import pytest

from tests.tutorials.tutorial import Tutorial, assert_printed


@pytest.mark.slow
def test_the_tutorial_runs_and_its_claims_hold(tmp_path):
    text = Tutorial("own-idea")
    names, printed = text.follow(tmp_path)
    mine, votes, study = names["mine"], names["votes"], names["study"]

    text.says("five points more accurate gets nearly three times the weight")
    answers = np.ones((20, 2))
    answers[0, 1] = -1
    better, worse = names["trust_the_accurate"](answers, np.ones(20), np.full(2, 0.5))
    assert 2.5 < better / worse < 3

    assert len(names["data"].y) == text.figure("has # tumours")
    text.says("gives your function the other half")
    assert mine.training_outputs_.shape == (len(names["y"]) / 2, text.figure("grows the # trees"))
    assert set(np.unique(mine.training_outputs_)) == {-1, 1}
    text.says("best trees get nearly twice that")
    assert 1.7 < (mine.weights_ / mine.prior_).max() < 2
    text.says("weighs the same trees on the same rows")
    for rival in votes.values():
        assert np.array_equal(rival.training_outputs_, mine.training_outputs_)

    assert_printed(text.blocks("text")[0], printed, within=0.005)
    assert f"bound {text.figure('at most #% of new rows') / 100}," in text.blocks("text")[0]
    assert len(names["y_test"]) == text.figure("among # test rows")

    for heading in ("Paired tests", "Paired tests of the guarantees"):
        assert text.quotes(heading) in printed.splitlines()
    for file in ("my-idea/table.tex", "my-idea/report.html", "weights.png", "study.png"):
        assert (tmp_path / file).exists()
    for error in study.means.mean():
        assert 100 * error == text.figure("average about #%", within=1)
    tests = study.tests.set_index(["method", "rival"])
    text.says("far above 0.05")
    text.says("P-MinCq does not beat the plain vote")
    assert tests.t_test.min() > 0.2
    assert study.guarantees["P-MinCq"].mean() > study.guarantees["Plain"].mean()
    text.says("the plain vote beats yours on all eight tables")
    assert tests.guarantee_wins["Plain", "Mine"] == len(names["tables"]) == 8
