"""Weigh them again: an ensemble's voters under P-MinCq, with its own weights as the prior.

The slider ends at the ensemble itself, whose mean margin is μ₀. Below μ₀ it shows P-MinCq, whose
C-bound is never higher, since the ensemble's weights, scaled down, are among those it may choose.
If every voter beats chance, μ₀ is μ_max, and the two meet without a jump.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from explorer.inspection.ensemble_votes import voters_of
from explorer.inspection.ensembles import read_ensemble
from explorer.inspection.growth_curves import c_bound
from explorer.inspection.margins import VOTE_BINS
from explorer.inspection.surfaces import Points, Surface, in_bytes, surface_of
from explorer.pages.computing.preparation import prepare
from explorer.pages.grow.compute.canvas import canvas_of
from explorer.pages.grow.compute.fit import EnsembleRecipe, features, fit_voters, recipe_of
from explorer.pages.grow.compute.voters import fewer_voters_note
from explorer.pages.grow.settings import GrowSettings
from explorer.solver.path import margin_path
from explorer.utils.progress import Progress, silent, stage

MOST_WEIGHED = 600
_SHARES = np.concatenate([[0.01, 0.02, 0.03], np.arange(2, 41) / 40])
_TIE = 1e-12


@dataclass(frozen=True)
class WeighResult:
    """``curves`` and the arrays have a row for each share of the ensemble's own margin.

    ``arguments`` are those of `voters_of` for the rows that weigh the voters.
    """

    index: int
    curves: pd.DataFrame
    classes: tuple[str, ...]
    prior: np.ndarray
    weights: np.ndarray
    weighing_shares: np.ndarray
    test_shares: np.ndarray | None
    surface: Surface
    points: Points
    no_test_reason: str
    arguments: dict[str, object]
    recipe: EnsembleRecipe
    unfitted: BaseEstimator
    notes: tuple[str, ...]

    @property
    def is_out_of_bag(self) -> bool:
        return bool(self.arguments["out_of_bag"])


def run_weigh(settings: GrowSettings, progress: Progress = silent) -> WeighResult:
    prepared = prepare(settings, progress)
    if prepared.data.task != "classification":
        raise ValueError("P-MinCq weighs votes for classes, and this table's target is a number.")
    recipe = recipe_of(settings, prepared)
    model = fit_voters(settings, prepared, recipe, stage(progress, 0, 0.7)).value
    ensemble = read_ensemble(model)
    classes = model.classes_.tolist()
    positive = classes[1 if len(classes) == 2 else min(settings.positive_class, len(classes) - 1)]
    n_voters = min(settings.n_voters, ensemble.n_voters)
    if n_voters > MOST_WEIGHED:
        raise ValueError(f"This view weighs at most {MOST_WEIGHED} voters. Lower “Voters”.")
    progress(0.7, "Weighing the voters")
    chosen = {"n_voters": n_voters, "positive_class": positive}
    # A tree is right on nearly all the rows that it drew, so only the others can tell its worth.
    out_of_bag = ensemble.draws(len(prepared.train)) is not None
    outputs, prior = voters_of(model, features(prepared, "train"), **chosen, out_of_bag=out_of_bag)
    labels = recipe.labels(prepared.y_train, prepared)
    signs = np.where(labels == positive, 1, -1)
    own_margin = float(np.mean(signs * (outputs @ prior)))
    if own_margin <= _TIE:
        raise ValueError(
            "This ensemble's mean margin is not above 0, so P-MinCq cannot start from it. Try "
            "more voters, deeper trees or another class."
        )

    shares = np.union1d(_SHARES, [settings.mu_share])
    mus = shares * own_margin
    path = margin_path(outputs, signs, prior)
    weights = np.vstack([path.weights(mus[:-1]), prior])
    margins = _margins(weights, outputs, signs) / mus[:, None]
    curves = {
        "mu_share": shares,
        "mu": mus,
        "c_bound": [c_bound(frame) for frame in margins],
        "weighing_error": np.mean(margins <= 0, axis=1),
    }
    test_signs = np.where(prepared.y_test == positive, 1, -1)
    test_margins = np.empty((len(shares), 0))
    if not prepared.no_test_reason:
        tested, _ = voters_of(model, features(prepared, "test"), **chosen)
        test_margins = _margins(weights, tested, test_signs)
        curves["test_error"] = np.mean(test_margins <= 0, axis=1)
        curves["own_test_error"] = np.full(len(shares), curves["test_error"][-1])

    # Every voter speaks on a test row, and only a third out of bag: those margins differ in size.
    has_outline = not (prepared.no_test_reason or out_of_bag)

    progress(0.9, "Drawing the decision surface")
    canvas = canvas_of(prepared)
    on_cells, _ = voters_of(model, canvas.cells, **chosen)
    sides = (classes[0] if len(classes) == 2 else "the rest", positive)
    is_positive = np.concatenate([signs, test_signs])[canvas.drawn] > 0
    is_judged = ~canvas.is_test if prepared.no_test_reason else canvas.is_test
    missed = (np.hstack([margins, test_margins]) <= 0)[:, canvas.drawn] & is_judged
    notes = [*prepared.notes, *fewer_voters_note(model, settings)]
    if n_worse := int(np.sum(path.voter_margins < -_TIE)):
        notes.append(
            f"On their own, {n_worse} of these {n_voters} voters do worse than chance. So "
            "P-MinCq differs from the ensemble even just below its μ."
        )
    return WeighResult(
        index=int(np.searchsorted(shares, settings.mu_share)),
        curves=pd.DataFrame(curves),
        classes=tuple(map(str, classes)),
        prior=prior,
        weights=weights,
        weighing_shares=VOTE_BINS.shares(margins),
        test_shares=VOTE_BINS.shares(test_margins / mus[:, None]) if has_outline else None,
        surface=in_bytes(surface_of(canvas.plane, weights @ on_cells.T, sides)),
        points=Points(
            canvas.plane.places[canvas.drawn], is_positive.astype(int), canvas.is_test, missed
        ),
        no_test_reason=prepared.no_test_reason,
        arguments={**chosen, "out_of_bag": out_of_bag},
        recipe=recipe,
        unfitted=recipe.unfitted(prepared),
        notes=tuple(notes),
    )


def _margins(weights: np.ndarray, outputs: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """Of shape (frames, rows). Rounding keeps a tie a tie, and so an error."""
    return np.round(weights @ outputs.T * signs, 12)
