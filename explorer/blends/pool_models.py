"""The default models once they are fitted. They predict without scikit-learn."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from explorer.base.arrays.models import ArrayClassifier, ArrayRegressor
from explorer.base.rounding import widened

LARGE = 10_000  # rows
_OVERSHOOT = 0.1  # of the target's range


class Predicts(Protocol):
    def predict(self, X: np.ndarray) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class PoolClassifier:
    """`classes` has the user's label for each column of the model's probabilities."""

    model: ArrayClassifier
    classes: np.ndarray


@dataclass(frozen=True, eq=False)
class WithinRange:
    """Keeps a smooth model near y's range, which one mistyped cell would throw it far out of."""

    regressor_: Predicts
    range_: np.ndarray

    @staticmethod
    def rescaled(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What its regressor learns from."""
        return X, y

    @classmethod
    def around(cls, regressor: Predicts, y: np.ndarray) -> Self:
        overshoot = _OVERSHOOT * np.ptp(y)
        return cls(regressor, widened(y.min() - overshoot, y.max() + overshoot))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.clip(self.regressor_.predict(X), *self.range_)


@dataclass(frozen=True, eq=False)
class OnLogScale:
    """A model of log y. It stays near y's range, since exp turns a wild value into a huge one."""

    regressor_: Predicts
    range_: np.ndarray

    @staticmethod
    def rescaled(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.arcsinh(X), np.log(y)

    @classmethod
    def around(cls, regressor: Predicts, logs: np.ndarray) -> Self:
        return cls(regressor, widened(logs.min(), logs.max()))

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.exp(np.clip(self.regressor_.predict(np.arcsinh(X)), *self.range_))


FittedPoolModel = PoolClassifier | ArrayRegressor | WithinRange | OnLogScale
