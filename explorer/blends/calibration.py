"""From a weighted sum of probabilities, which may leave [0, 1], back to probabilities.

They are softmax(a·asinh(p/f) + one offset a class). Above the floor f, asinh is a logarithm, so
a = 1 changes little; below it, it keeps the order of the rows, where clipping would tie them.
Where some labels are wrong, a sum near 0 is far from certain, and a higher floor says so.

Numpy is slow along a short last axis, so the work is done on arrays of classes x rows.
"""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class BlendCalibration:
    floor: float
    slope: float
    offsets: np.ndarray

    def __call__(self, blended: np.ndarray) -> np.ndarray:
        """Probabilities (rows x classes)."""
        scores = soft_logs(blended, self.floor)
        scores *= self.slope
        scores += self.offsets[:, None]
        scores -= scores.max(axis=0)
        odds = np.exp(scores, out=scores)
        odds /= odds.sum(axis=0)
        return odds.T


def each_class(outputs: np.ndarray) -> np.ndarray:
    """With a last axis for every class: of two, only the second has an output."""
    return np.concatenate([1 - outputs, outputs], -1) if outputs.shape[-1] == 1 else outputs


def soft_logs(blended: np.ndarray, floor: float) -> np.ndarray:
    """asinh(p/f), as classes x rows."""
    by_class = blended.T if blended.shape[1] > 1 else np.concatenate([1 - blended.T, blended.T])
    scaled = np.multiply(by_class, 1 / floor, order="C")
    return np.arcsinh(scaled, out=scaled)


def highest_class(merits: np.ndarray) -> np.ndarray:
    """`merits.argmax(axis=1)`, several times as quick for a few classes."""
    by_class = np.ascontiguousarray(merits.T)
    last = len(by_class) - 1
    countdown = np.arange(last, -1, -1, dtype=np.min_scalar_type(last))[:, None]
    return last - ((by_class == by_class.max(axis=0)) * countdown).max(axis=0).astype(np.intp)
