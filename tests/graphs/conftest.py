import pytest

from explorer.datasets import load_dataset


def alternate_rows(name):
    data = load_dataset(name)
    X, y = data.X.to_numpy(float), data.y.to_numpy(float)
    return X[::2], y[::2], X[1::2], y[1::2]


@pytest.fixture(scope="session")
def halves():
    """A dataset's even rows for training and its odd rows for testing."""
    return alternate_rows


@pytest.fixture(scope="session")
def housing():
    return alternate_rows("housing")
