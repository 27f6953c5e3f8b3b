import numpy as np
import pytest

from explorer.base.grouping import STRATEGIES, correlation_order, feature_groups


@pytest.fixture
def three_families():
    """Nine columns; column j is a noisy copy of source j % 3."""
    rng = np.random.default_rng(0)
    return np.tile(rng.normal(size=(200, 3)), 3) + 0.2 * rng.normal(size=(200, 9))


def test_correlated_groups_are_the_families(three_families):
    groups = feature_groups(three_families, 3, "correlated")
    assert [len(set(group % 3)) for group in groups] == [1, 1, 1]


def test_decorrelated_groups_mix_the_families(three_families):
    groups = feature_groups(three_families, 3, "decorrelated")
    assert [len(set(group % 3)) for group in groups] == [3, 3, 3]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_every_column_is_used_once_even_a_constant_one(three_families, strategy):
    groups = feature_groups(np.c_[three_families, np.full(200, 0.1)], 4, strategy, 0)
    assert [len(group) for group in groups] == [4, 4, 2]
    assert sorted(np.concatenate(groups)) == list(range(10))


def test_order_ignores_units_and_signs(three_families):
    rescaled = three_families * np.array([1e7, -1, 1e-5] * 3)
    assert list(correlation_order(rescaled, 2)) == list(correlation_order(three_families, 2))


@pytest.mark.parametrize(
    ("X", "size", "strategy", "message"),
    [
        ([[1.0]], 0, "identity", "group_size"),
        ([[1.0]], 2, "best", "strategy"),
        ([[np.nan]], 2, "correlated", "gaps"),
        ([1.0], 2, "identity", "table"),
    ],
)
def test_bad_input_is_named(X, size, strategy, message):
    with pytest.raises(ValueError, match=message):
        feature_groups(X, size, strategy)
