"""A blend's fitted models, and what each of them predicts for new rows."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from threadpoolctl import ThreadpoolController

from explorer.base.handing_over import safe_for
from explorer.blends.pool_models import LARGE, FittedPoolModel, PoolClassifier
from explorer.utils.keeping import NotKept


@dataclass(frozen=True, eq=False)
class FittedModels:
    """Each model predicts new rows with the mean of its copies: one for each fold, or just one."""

    names: list[str]
    classes: np.ndarray | None
    copies: list[list[Any]]  # models x copies
    encoders: list[Any]  # one for each copy, if any model needs it
    is_encoded: list[bool]
    #: The folds' copies, if they were kept beside models that were fitted again on all rows.
    of_folds: "FittedModels | None" = None

    def outputs(self, X: Any, wanted: np.ndarray | None = None) -> np.ndarray:
        """Shape (rows, models, outputs), with zeros for the models that are not `wanted`."""
        n_outputs = 1 if self.classes is None or len(self.classes) == 2 else len(self.classes)
        outputs = np.zeros((X.shape[0], len(self.names), n_outputs))
        if wanted is None or not wanted.any():
            used = [k for k, copies in enumerate(self.copies) if copies or wanted is None]
        else:
            used = np.flatnonzero(wanted).tolist()
        if not all(self.copies[k] for k in used):
            raise NotKept("This needs the models of weight 0")
        texts = self.encoders[0].hashed_texts(X) if self.encoders else {}
        for index in range(max(map(len, self.copies))):
            encoded = self.encoders[index].transform(X, texts) if self.encoders else None
            for k in (k for k in used if index < len(self.copies[k])):
                table = encoded if self.is_encoded[k] else X
                try:
                    own = outputs_of(self.copies[k][index], table, self.classes)
                except Exception as error:
                    error.add_note(f"This comes from the model {self.names[k]!r}.")
                    raise
                outputs[:, k] += own / len(self.copies[k])
        return outputs

    def only(self, wanted: np.ndarray) -> Self:
        """Without the copies of the other models."""
        copies = [
            own if is_wanted else [] for own, is_wanted in zip(self.copies, wanted, strict=True)
        ]
        encoders = self.encoders if (wanted & self.is_encoded).any() else []
        return replace(self, copies=copies, encoders=encoders, of_folds=None)

    def with_folds_apart(self) -> Self:
        """The last copies predict, and the others become `of_folds`."""
        earlier = [own[:-1] for own in self.copies]
        of_folds = replace(self, copies=earlier, encoders=self.encoders[:-1])
        last = [own[-1:] for own in self.copies]
        return replace(self, copies=last, encoders=self.encoders[-1:], of_folds=of_folds)


def outputs_of(copy: Any, X: Any, classes: np.ndarray | None) -> np.ndarray:
    """Shape (rows, outputs). A classifier with no probabilities gets them from its votes."""
    with nullcontext() if isinstance(copy, FittedPoolModel) else few_threads(X.shape[0]):
        if classes is None:
            predictions = copy.predict(safe_for(copy, X))
            outputs = np.asarray(predictions, dtype=float).reshape(X.shape[0], 1)
        else:
            outputs = _probabilities(copy, X, classes)
            outputs = outputs[:, 1:] if len(classes) == 2 else outputs
    if not np.isfinite(outputs).all():
        raise ValueError("Some of its predictions are NaN or infinite.")
    return outputs


def _probabilities(copy: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    if isinstance(copy, PoolClassifier):
        shares = copy.model.predict_proba(X)
    else:
        shares = (1 + copy.votes(X)) / 2
        shares /= shares.sum(axis=1)[:, None]
    if np.array_equal(copy.classes, classes):
        return shares
    of_all = np.zeros((len(shares), len(classes)))
    of_all[:, np.searchsorted(classes, copy.classes)] = shares
    return of_all


def few_threads(n_rows: int) -> AbstractContextManager:
    """On a small table, OpenMP's threads spend their time waiting for each other."""
    return _controller().limit(limits=1) if n_rows <= LARGE else nullcontext()


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="openmp")
