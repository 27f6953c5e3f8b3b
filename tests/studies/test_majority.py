import itertools

import numpy as np
import pytest

from explorer.pages.majority.page import MajorityExplorer
from explorer.studies.majority import error_floor, majority_error, simulate, tally_chances


def test_independent_voters_match_an_enumeration():
    outcomes = np.array(list(itertools.product([0, 1], repeat=7)))
    chances = np.prod(np.where(outcomes, 0.7, 0.3), axis=1)
    assert majority_error(7, 0.7, 0) == pytest.approx(chances[outcomes.sum(axis=1) < 4].sum())


@pytest.mark.parametrize(("accuracy", "correlation"), [(0.7, 0), (0.7, 0.3), (0.4, 0.8), (0.6, 1)])
def test_simulated_voters_have_the_stated_accuracy_correlation_and_error(accuracy, correlation):
    right = simulate(accuracy, correlation, seed=0, n_questions=20_000)[:11]
    assert right.mean() == pytest.approx(accuracy, abs=0.01)
    assert np.corrcoef(right)[0, 1:].mean() == pytest.approx(correlation, abs=0.02)
    lost = np.mean(right.sum(axis=0) < 6)
    assert lost == pytest.approx(majority_error(11, accuracy, correlation), abs=0.01)


@pytest.mark.parametrize("correlation", [0, 1e-300, 1e-7, 1e-3, 0.5, 1 - 1e-12, 1])
@pytest.mark.parametrize("accuracy", [0.05, 0.5, 0.95])
def test_chances_sum_to_one_and_a_large_jury_nears_the_floor(accuracy, correlation):
    np.testing.assert_allclose(tally_chances([1, 101], accuracy, correlation).sum(axis=1), 1, 1e-5)
    floor = error_floor(accuracy, correlation)
    assert majority_error(101, accuracy, correlation) == pytest.approx(floor, abs=0.005)


def test_exported_code_prints_the_numbers_on_screen(capsys):
    page = MajorityExplorer(jury=20, correlation=0.3)
    page.screen()
    exec(page.code(), {})
    printed = dict(line.split(": ") for line in capsys.readouterr().out.splitlines())
    assert len(printed) == 4
    for label, value in printed.items():
        assert f'{label}</span><span class="value">{value}<' in page.boards[0].headline.text
    error = page.tables()["majority"].set_index("voters").majority_error[21]
    assert f"{error:.1%}" == printed["Error of the majority"]
