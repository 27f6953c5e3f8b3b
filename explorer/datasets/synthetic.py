"""Generated datasets. In the toys, `noise` is the standard deviation added to each coordinate."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from explorer.reading.tasks import check_task

Generated = tuple[pd.DataFrame, pd.Series]


def _moons(second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    arc = np.exp(1j * rng.uniform(0, np.pi, second.size))
    return np.where(second, 1 + 0.5j - arc, arc)


def _circles(second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where(second, 0.5, 1.0) * np.exp(1j * rng.uniform(0, 2 * np.pi, second.size))


def _xor(second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    across, up = rng.uniform(0.05, 1, (2, second.size))
    return rng.choice([-1, 1], second.size) * (across + 1j * np.where(second, -up, up))


def _spirals(second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    # The square root spreads points evenly along an arm.
    radius = np.sqrt(rng.uniform(0.01, 1, second.size))
    return np.where(second, -radius, radius) * np.exp(3j * np.pi * radius)


def _blobs(second: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return np.where(second, 0.5 + 0.5j, -0.5 - 0.5j)


# Each shape places the points in the complex plane.
TOYS = {"moons": _moons, "circles": _circles, "xor": _xor, "spirals": _spirals, "blobs": _blobs}


def toy(name: str, seed: int, n_samples: int, noise: float) -> Generated:
    """Two classes of equal size, "A" and "B", in the plane."""
    rng = np.random.default_rng(seed)
    second = rng.permutation(n_samples) % 2 == 1
    points = TOYS[name](second, rng)
    X = np.column_stack([points.real, points.imag]) + noise * rng.normal(size=(n_samples, 2))
    return pd.DataFrame(X, columns=["x1", "x2"]), pd.Series(np.where(second, "B", "A"))


def power_sum(seed: int, n_samples: int, noise: float, n_features: int, power: float) -> Generated:
    """y = (Σx)^power, plus noise as a fraction of y's standard deviation."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(size=(n_samples, n_features))
    y = X.sum(axis=1) ** power
    y += noise * y.std() * rng.normal(size=n_samples)
    return pd.DataFrame(X, columns=[f"x{i + 1}" for i in range(n_features)]), pd.Series(y)


def true_curve(x: np.ndarray) -> np.ndarray:
    """What `curve` is without its noise."""
    return np.sin(2 * np.pi * x) + x


def curve(seed: int, n_samples: int, noise: float) -> Generated:
    """One wave on a slope, with x uniform on [0, 1]. `noise` is the deviation added to y."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=n_samples)
    return pd.DataFrame({"x": x}), pd.Series(true_curve(x) + noise * rng.normal(size=n_samples))


def with_wrong_labels(y: ArrayLike, share: float, *, task: str, seed: int = 0) -> np.ndarray:
    """A copy of y in which a share of the rows take the target of another row.

    For the task "classification", that row is of another class. A larger share changes the same
    rows, and more.

    >>> labels = ["a", "b"] * 10
    >>> int(sum(with_wrong_labels(labels, 0.25, task="classification") != labels))
    5
    """
    check_task(task)
    if not 0 <= share <= 1:
        raise ValueError(f"share must be from 0 to 1; got {share!r}.")
    right = np.asarray(y)
    changed = right.copy()
    # A stream of its own, since the same seed also generates and splits the rows.
    rng = np.random.default_rng([seed, 1])
    for row in rng.permutation(len(right))[: round(share * len(right))]:
        is_other = right != right[row] if task == "classification" else np.arange(len(right)) != row
        if is_other.any():
            changed[row] = rng.choice(right[is_other])
    return changed


def patch_histograms(images: np.ndarray) -> pd.DataFrame:
    """For images with values 0 to 16, the share of 2×2 patches that show each pattern."""
    shades = np.pad(np.digitize(images, [3, 11]), ((0, 0), (1, 1), (1, 1)))
    patches = np.lib.stride_tricks.sliding_window_view(shades, (2, 2), axis=(1, 2))
    patterns = patches.reshape(len(images), -1, 4) @ [27, 9, 3, 1]
    counts = np.array([np.bincount(image, minlength=81) for image in patterns])
    names = [f"patch_{np.base_repr(pattern, 3):0>4}" for pattern in range(81)]
    return pd.DataFrame(counts / patterns.shape[1], columns=names)
