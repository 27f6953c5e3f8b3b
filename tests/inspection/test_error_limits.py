import numpy as np

from explorer.inspection.error_limits import tolerance_bound


def test_the_tolerance_bound_covers_as_often_as_it_says():
    samples = np.random.default_rng(0).uniform(size=(1000, 100))
    covered = np.mean([tolerance_bound(losses, 0.9, 0.05) >= 0.9 for losses in samples])
    assert 0.95 <= covered < 0.995
    assert tolerance_bound(samples[0, :28], 0.9, 0.05) == np.inf  # 0.9 ** 28 > 0.05
    assert tolerance_bound(samples[0, :29], 0.9, 0.05) == samples[0, :29].max()
