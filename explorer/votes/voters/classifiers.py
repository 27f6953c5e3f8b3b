"""Any scikit-learn classifier as a voter, weighed on its out-of-fold outputs."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.frozen import FrozenEstimator

from explorer.base.arrays.conversion import as_arrays
from explorer.base.foreign import FittedClassifier, fit_classifier, is_frozen
from explorer.base.foreign.classifiers import leads
from explorer.base.members import frozen_classes, other_labels
from explorer.utils.progress import Progress
from explorer.votes.voters.base import VoterRows
from explorer.votes.voters.ready import family_of
from explorer.votes.voters.refitted import RefittedVoters


class ClassifierVoter(RefittedVoters):
    """Outputs 2p − 1 from probabilities, else the tanh of a score, else ±1 from predictions.

    A `FrozenEstimator` is used as it is. A classifier with `oob_score=True` is weighed on its
    out-of-bag outputs, and any other on its out-of-fold outputs.
    """

    _kept = ("model", "_classes", "_usual_lead")

    #: The usual lead of the likeliest class, if leads take the place of timid probabilities.
    _usual_lead: float | None = None

    def __init__(self, name: str, classifier: Any, training: VoterRows, progress: Progress) -> None:
        self.names = [name]
        self.families = [family_of(name, default=name)]
        self._classifier = classifier
        self._classes = training.classes
        self.is_external = is_frozen(classifier)
        if isinstance(classifier, FrozenEstimator):
            classes, note = frozen_classes(name, classifier, training.classes)
            training.notes.extend(filter(None, [note]))
            self.model = FittedClassifier(classifier, classes)
            self.compression_size = 0
            return
        progress(0, f"Fitting {name}")
        self.model = self._fit(training, training.building)
        if not training.leave_out:
            return
        shares = getattr(self.model.model, "oob_decision_function_", None)
        if shares is None or training.folds is not None or training.groups is not None:
            self._held_out = self._cross_fit(name, training, progress)
            return
        shares = np.nan_to_num(shares)
        votes = 2 * shares - shares.sum(axis=1, keepdims=True)  # 0 if never out of bag.
        self._held_out = np.zeros((training.n_problems, len(training.codes), 1))
        self._held_out[:, training.building] = self._by_problem(self.model, votes)

    def sharpen_if_timid(self, training: VoterRows) -> None:
        """Vote with each class's lead, if 2p − 1 would clearly spoil the voter's own choices.

        Among many classes, timid probabilities such as AdaBoost's never pass ½. Every class then
        votes no, and the slightest difference between the classes' scales picks the winner.
        """
        if training.n_problems == 1 or not hasattr(self.model.model, "predict_proba"):
            return
        rows = training.building
        if self.covered is not None:
            rows = rows[self.covered[rows]]
        votes = self.training_outputs(training.X, rows, np.empty(0))[0, ..., 0]
        weights = np.ones(len(rows)) if training.row_weights is None else training.row_weights[rows]
        squares = np.maximum(votes**2 @ weights, 1e-300)
        scaled = votes * ((votes * training.signs[:, rows]) @ weights / squares)[:, None]
        own, voted = (scores.argmax(axis=0) == training.codes[rows] for scores in (votes, scaled))
        loss = weights * (1.0 * own - voted)
        if loss.sum() <= max(2 * np.linalg.norm(loss), 0.01 * weights.sum()):
            return
        top = leads(votes.T).max(axis=1)
        self._usual_lead = float(top.mean()) or 1.0
        self.compression_size = None
        if self._held_out is not None:
            self._held_out = self._sharpened(self._held_out)

    def turn_into_arrays(self) -> None:
        self._classifier = None
        self.model = replace(self.model, model=as_arrays(self.model.model))

    def _sharpened(self, votes: np.ndarray) -> np.ndarray:
        if self._usual_lead is None:
            return votes
        return np.tanh(leads(votes[..., 0].T) / self._usual_lead).T[..., None]

    def _fit(self, training: VoterRows, rows: np.ndarray) -> FittedClassifier:
        classifier = self._classifier if np.ptp(training.codes[rows]) else DummyClassifier()
        y = training.classes[training.codes]
        try:
            return fit_classifier(
                classifier, training.X, y, rows, training.row_weights, training.groups
            )
        except Exception as error:
            error.add_note(f"This comes from the voter {self.names[0]!r}, on {len(rows):,} rows.")
            raise

    def _votes(self, model: FittedClassifier, X: Any) -> np.ndarray:
        votes = model.votes(X)
        if not np.isfinite(votes).all():
            raise ValueError(f"The voter {self.names[0]!r} gave outputs that are not numbers.")
        return self._sharpened(self._by_problem(model, votes))

    def _by_problem(self, model: FittedClassifier, votes: np.ndarray) -> np.ndarray:
        """From one column for each class that the model knows, to one row for each problem."""
        if not np.isin(model.classes, self._classes).all():
            raise other_labels(self.names[0], model.classes, self._classes)
        full = np.full((len(self._classes), len(votes), 1), -1.0)
        full[np.searchsorted(self._classes, model.classes), :, 0] = np.clip(votes.T, -1, 1)
        return full if len(full) > 2 else full[1:]
