"""A blend's fitted models, and what each of them predicts for new rows."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from explorer.blends.copies import outputs_of
from explorer.utils.keeping import NotKept


@dataclass(frozen=True, eq=False)
class FittedModels:
    """Each model predicts new rows with the mean of its copies."""

    names: list[str]
    classes: np.ndarray | None
    copies: list[list[Any]]  # models x copies
    encoders: list[Any]  # one for each copy, if any model needs it
    is_encoded: list[bool]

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
        return replace(self, copies=copies, encoders=encoders)
