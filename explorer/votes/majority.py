"""How a weighted majority vote is fitted and used. `classifier` holds its public faces."""

import copy
import warnings
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from explorer.base.fitting import FitReport, fit_whole
from explorer.base.folds import fold_count
from explorer.base.foreign import RequestsMetadata, tags_of
from explorer.base.foreign.nesting import unfitted
from explorer.base.indexing import take_rows
from explorer.base.labels import winners
from explorer.base.members import NamedVoters
from explorer.datasets.twins import fresh_rows
from explorer.solver.program import check_margins
from explorer.utils.checks import check_choice, is_between
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage
from explorer.votes.bounds.catalogue import beats_a_constant
from explorer.votes.bounds.fingerprint import fingerprint
from explorer.votes.bounds.record import GIVEN_WEIGHTS, record_fit
from explorer.votes.evidence import VoteEvidence
from explorer.votes.features import new_features
from explorer.votes.fixed import check_weights, in_voters_order
from explorer.votes.memorising import memorising_note
from explorer.votes.solvers import Solver, weighing_function
from explorer.votes.training import prepare_training, read_recipe
from explorer.votes.tuning import (
    PAPER_GRID,
    USUAL_FRACTION,
    best_candidate,
    cautious_candidate,
    vote_scores,
)
from explorer.votes.voters.build import build_voters, is_classifier_member, list_members, traits
from explorer.votes.weighing import TUNING_DELTA, VoteWeighing, weigh

_BLOCK_CELLS = 2**22


class MajorityVote(ListsWhatToKeep, NamedVoters, RequestsMetadata, ClassifierMixin, BaseEstimator):
    """Fitting has three steps, and each can be redone alone: voters, prior, μ."""

    _kept = (
        "classes_",
        "preprocessor_",
        "_recipe",
        "_voters",
        "weights_",
        "_scales",
        "_calibration",
        "voter_names_",
        "voter_families_",
        "prior_",
        "mu_",
        "mu_max_",
        "c_bound_",
        "cv_error_",
        "_n_rows",
        "_saved_bounds",
        "_fingerprint",
    )

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Build the voters and weigh them.

        `groups` go to `cv`; with a number of folds, each group is kept in one fold. Without them,
        such folds allow for the copies, repeating identifiers and time that X shows. k-NN voters
        weigh a row without its whole group, and trees draw whole groups.

        `progress(fraction, text)` is called as the work goes on, and may cancel it by raising.
        """
        self._check_margin_parameters()
        return fit_whole(self, X, y, sample_weight, groups, progress)

    def with_mu(self, mu: float | str) -> Self:
        """A fitted copy at another μ, equal to a fresh fit. Nothing is solved again."""
        check_is_fitted(self)
        if not self._has_mu or weighing_function(self.solver):
            raise ValueError(
                "Only the P-MinCq program has a μ, and this vote has other weights or another "
                "solver. with_solver('path') weighs the same voters by the program."
            )
        other = copy.copy(self)
        other.mu = mu
        other._check_margin_parameters()
        other._apply_mu()
        return other

    def with_weights(self, weights: ArrayLike) -> Self:
        """A fitted copy that votes with these signed weights, which have the shape of `weights_`.

        A Series or a frame that is labelled with `voter_names_` is matched by name.

        Its bounds and plots are those of the new weights. They may have been chosen on any row, so
        it has no `cv_error_` and no hold-out bound, and its probabilities are calibrated on the
        weighing rows. To have those, pass the function that makes the weights as `solver`.
        Fitting the copy again, or `with_prior`, replaces the weights by those of its `solver`.
        """
        check_is_fitted(self)
        shape = self._weighing.evidence.margins.shape
        ordered = in_voters_order(weights, self.voter_names_)
        checked = check_weights(ordered, shape if shape[0] > 1 else shape[1:])
        other = copy.copy(self)
        other._record = replace(self._record, weights_origin=GIVEN_WEIGHTS)
        other._adopt(self._weighing.with_weights(np.atleast_2d(checked)))
        other._apply_mu()
        return other

    def with_solver(self, solver: str | Solver, *, progress: Progress | None = None) -> Self:
        """The same fitted voters, weighed by another `solver`. It is equal to a fresh fit."""
        check_is_fitted(self)
        other = copy.copy(self)
        other.solver = solver
        other._check_margin_parameters()
        other._apply_prior(stage(progress, 0, 1), known=self._weighing.evidence)
        other._apply_mu()
        return other

    @property
    def training_outputs_(self) -> np.ndarray:
        return _per_class([np.array(problem.outputs, float) for problem in self.problems_])

    @property
    def training_signs_(self) -> np.ndarray:
        return _per_class([np.array(problem.signs, float) for problem in self.problems_])

    @property
    def training_fresh_(self) -> np.ndarray | None:
        if self._record.twins is None:
            return None
        only_building = np.setdiff1d(self.building_rows_, self.training_rows_)
        return fresh_rows(self._record.twins, self.training_rows_, only_building)

    def voter_outputs(self, X: ArrayLike, problem: int | None = 0) -> np.ndarray:
        """The votes on new rows in one binary problem, of shape (n_rows, n_voters).

        With `problem=None`, those in all: (n_problems, n_rows, n_voters). On the training rows
        the voters may remember the labels: `training_outputs_` holds the votes that were weighed.
        """
        features = self._features(X)
        outputs = self._voters.outputs(features)
        return outputs if problem is None else outputs[problem]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """The weighted vote Hw, positive for `classes_[1]`: shape (n_rows,).

        With more classes, each one's vote on the labels' scale: shape (n_rows, n_classes).
        """
        scores = self._decide(X)
        return scores[0] if len(scores) == 1 else (scores * self._scales).T

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class that wins the vote. A tie goes to the first class."""
        scores = self._decide(X)
        return self.classes_[winners(scores * self._scales)]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Probabilities of shape (n_rows, n_classes), calibrated on the held-out folds."""
        scores = self._decide(X)
        return self._calibration.probabilities(scores * self._scales)

    def decision_path(self, X: ArrayLike, mus: ArrayLike) -> np.ndarray:
        """`decision_function` at each μ, stacked along a first axis."""
        scores = self._path_scores(X, mus)
        return scores[0] if len(scores) == 1 else scores.transpose(1, 2, 0)

    def predict_path(self, X: ArrayLike, mus: ArrayLike) -> np.ndarray:
        """Each prediction's position in `classes_`, of shape (len(mus), n_rows)."""
        return winners(self._path_scores(X, mus))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.voters == "knn":
            tags.input_tags.pairwise = self.metric == "precomputed"
            tags.input_tags.positive_only = self.metric in ("precomputed", "chi2", "intersection")
        tags.classifier_tags.multi_class = self.voters != "precomputed"
        with suppress(ValueError):  # `fit` reports bad voters.
            readers = (
                [self.preprocessor]
                if self.preprocessor is not None
                else [
                    member[1] if is_classifier_member(member) else None
                    for member in list_members(self.voters)
                ]
            )
            if all(reader is not None for reader in readers):
                inputs = [tags_of(reader).input_tags for reader in readers]
                for tag in ("sparse", "allow_nan", "pairwise"):
                    setattr(tags.input_tags, tag, all(getattr(own, tag) for own in inputs))
        return tags

    def _fit(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, progress: Progress | None
    ) -> FitReport:
        recipe = read_recipe(self)
        prepared = prepare_training(self, recipe, X, y, sample_weight, groups)
        training = prepared.training
        built = 0.05 if all(traits(member).quick for member in recipe.members) else 0.85
        voters = build_voters(training, recipe, stage(progress, 0, built))

        self._recipe = recipe
        self._training = training
        self._voters = voters
        self._free_rows = prepared.roles.weighing
        self.classes_ = training.classes
        self.preprocessor_ = prepared.preprocessor
        self.building_rows_ = training.building
        self.held_out_rows_ = prepared.roles.held_out
        self.voter_names_ = voters.names
        self.voter_families_ = voters.families
        recording = stage(progress, built, built)
        self._record = record_fit(self, sample_weight, prepared.dependence, recording)
        self._apply_prior(stage(progress, built, 1))
        self._apply_mu()
        notes = [*training.notes, memorising_note(voters, training, self._weighing.evidence)]
        return FitReport(prepared.rows, notes)

    def _kept_state(self) -> dict[str, Any]:
        from explorer.votes.bounds.guarantees import bounds_to_save  # which imports this module

        state = super()._kept_state()
        if "_weighing" in vars(self):
            state |= {"_n_rows": len(self.building_rows_), "_saved_bounds": bounds_to_save(self)}
            state["_recipe"] = replace(self._recipe, members=unfitted(self._recipe.members))
        return state

    @property
    def _has_mu(self) -> bool:
        return self._weighing.has_mu

    @property
    def _has_given_weights(self) -> bool:
        return self._record.weights_origin == GIVEN_WEIGHTS

    def _check_margin_parameters(self) -> None:
        weighing_function(self.solver)
        check_choice("criterion", self.criterion, ("auto", "error", "c_bound", "cautious", "bound"))
        is_tuned = isinstance(self.mu, str) and self.mu in ("auto", "paper")
        if not (is_tuned or is_between(self.mu, 0, np.inf)):
            raise ValueError(f"mu must be a positive number, 'auto' or 'paper'; got {self.mu!r}.")

    def _apply_prior(self, progress: Progress, known: VoteEvidence | None = None) -> None:
        prior = getattr(self, "prior", "uniform")
        weighing = weigh(
            self._voters,
            self._training,
            self._free_rows,
            prior,
            weighing_function(self.solver),
            fold_count(self, needs_folds=False),
            progress,
            known,
        )
        self._record = self._record.under(prior, self.solver)
        self._adopt(weighing)

    def _adopt(self, weighing: VoteWeighing) -> None:
        self._weighing = weighing
        self.problems_ = weighing.problems
        self.prior_ = _per_class([problem.path.prior.copy() for problem in self.problems_])
        self.mu_max_ = weighing.mu_max
        self.mu_grid_ = weighing.mu_grid
        self.training_rows_ = weighing.evidence.rows
        self.training_weights_ = weighing.evidence.row_weights
        self.cv_curves_ = weighing.validation.at_fractions if weighing.validation else None

    def _apply_mu(self) -> None:
        self._uses_cvxpy = self._has_mu and self.solver == "cvxpy"
        self.mu_, self.cv_error_ = self._choose_mu(self.mu)
        paths = [problem.path for problem in self.problems_]
        if self._uses_cvxpy:
            paths = [path.with_cvxpy() for path in paths]
        weights = [path.weights(self.mu_) for path in paths]
        self._scales = np.array([p.label_scale(w) for p, w in zip(paths, weights, strict=True)])
        self._calibration = self._weighing.calibration(self.mu_)
        self.c_bound_ = _per_class([float(path.c_bound(self.mu_)) for path in paths])
        self.weights_ = _per_class(weights)
        self._fingerprint = fingerprint(vars(self))

    def _choose_mu(self, given: float | str) -> tuple[float, float]:
        """μ, and the cross-validated error there."""
        if not self._has_mu:
            return self.mu_max_, float(self.cv_curves_.error[0]) if self.cv_curves_ else np.nan
        validation = self._weighing.validation
        is_paper = given == "paper"
        curves = validation.at_paper_grid if validation and is_paper else self.cv_curves_
        if not isinstance(given, str):
            mu = float(check_margins(given, self.mu_max_))
            return mu, float(curves.error[self._weighing.nearest_stop(mu)]) if curves else np.nan

        candidates = np.minimum(PAPER_GRID, self.mu_max_) if is_paper else self.mu_grid_
        criterion = self._criterion(is_paper)
        if criterion == "bound":
            best = best_candidate(self._weighing.mean_bound(candidates))
            is_chosen = self.criterion == "bound" or curves is None
            if is_chosen or beats_a_constant(self, candidates[best], TUNING_DELTA):
                return float(candidates[best]), float(curves.error[best]) if curves else np.nan
            criterion = self._uncertified_criterion()
        if curves is None:
            warnings.warn(
                f"μ cannot be cross-validated: {self._why_no_folds()}. It is set to "
                f"{USUAL_FRACTION} μ_max = {USUAL_FRACTION * self.mu_max_:.4g}.",
                stacklevel=6,
            )
            return USUAL_FRACTION * self.mu_max_, np.nan
        elif criterion == "cautious":
            best = cautious_candidate(curves, candidates / self.mu_max_)
        else:
            best = best_candidate(curves.error if criterion == "error" else curves.c_bound)
        return float(candidates[best]), float(curves.error[best]) if curves else np.nan

    def _criterion(self, is_paper: bool) -> str:
        if self.criterion != "auto":
            return self.criterion
        if is_paper:
            return "error"
        if self._record.mode in (True, "out_of_bag"):
            return "bound"
        return self._uncertified_criterion()

    def _uncertified_criterion(self) -> str:
        # Weak voters need a small margin, so caution about leaving a large one would cost accuracy.
        strong = (traits(member).strong for member in self._recipe.members)
        return "cautious" if all(strong) else "c_bound"

    def _why_no_folds(self) -> str:
        if not fold_count(self, needs_folds=False) or self._training.folds is not None:
            return "cv gives no folds"
        codes, counts = np.unique(self._weighing.evidence.codes, return_counts=True)
        return f"the class {self.classes_.tolist()[codes[counts.argmin()]]!r} has only one row"

    def _features(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        return new_features(self, self._recipe, X)

    def _decide(self, X: ArrayLike) -> np.ndarray:
        features = self._features(X)
        return self._scores(features, np.atleast_2d(self.weights_)[:, None])[:, 0]

    def _path_scores(self, X: ArrayLike, mus: ArrayLike) -> np.ndarray:
        features = self._features(X)
        checked = check_margins(mus, self.mu_max_).ravel()
        return self._scores(features, self._weighing.weights(checked, len(self.problems_) > 1))

    def _scores(self, features: Any, weights: np.ndarray) -> np.ndarray:
        step = max(1, _BLOCK_CELLS // (weights.shape[0] * weights.shape[2]))
        starts = range(0, max(features.shape[0], 1), step)
        blocks = (take_rows(features, slice(start, start + step)) for start in starts)
        return np.concatenate([vote_scores(self._voters.outputs(b), weights) for b in blocks], -1)


def _per_class(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else np.array(values)
