"""The model on a page, as something to predict with and as a file."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from explorer.inspection.error_limits import conformal_radius
from explorer.model_files.archive import Written, model_file
from explorer.pages.blend.compute.fit import fit_blend
from explorer.pages.blend.settings import BlendSettings
from explorer.pages.computing.preparation import Prepared
from explorer.pages.graph.compute.fit import fit_graph
from explorer.pages.vote.compute.fit import fit_vote
from explorer.utils.progress import Progress, stage


@dataclass(frozen=True)
class PageModel:
    """``model`` takes raw rows. A graph's intervals are ± ``radius``, if that is finite."""

    model: BaseEstimator
    prepared: Prepared
    radius: float = np.inf


def page_model(settings: Any, progress: Progress) -> PageModel:
    """It is fitted again if it has left the cache."""
    if isinstance(settings, BlendSettings):
        blend = fit_blend(settings, progress)
        return PageModel(blend.model, blend.prepared)
    if settings.task == "classification":
        vote = fit_vote(settings, progress)
        return PageModel(vote.pipeline(), vote.prepared)
    # Other views of the Graph page ignore some of the model's settings.
    graph = fit_graph(settings.snapshot(view="tree"), progress)
    prepared = graph.prepared
    radius = np.inf
    if not prepared.no_test_reason and not prepared.dependence.is_beyond_twins:
        radius = conformal_radius(np.abs(graph.model.predict(prepared.X_test) - prepared.y_test))
    return PageModel(graph.pipeline(), prepared, radius)


def page_model_file(settings: Any, full: bool, progress: Progress) -> Written:
    found = page_model(settings, stage(progress, 0, 0.5))
    progress(0.5, "Writing the model")
    prepared = found.prepared
    n_train, n_test = len(prepared.train), prepared.n_test
    about: dict[str, Any] = {
        "fitted_on": fitted_on(
            prepared.data.name, n_train, n_test, n_train + n_test + prepared.n_unused
        )
    }
    if np.isfinite(found.radius):
        about["radius"] = found.radius
    return model_file(found.model, prepared.data.take(prepared.train), full, **about)


def fitted_on(table: str, n_fitted: int, n_tested: int, n_rows: int) -> str:
    """Which rows a saved model learned from, to end a sentence with."""
    if n_fitted == n_rows:
        return f"all {n_rows:,} rows of {table}"
    counts = {"tested it": n_tested, "were not sampled": n_rows - n_fitted - n_tested}
    others = " and ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"{n_fitted:,} of the {n_rows:,} rows of {table} ({others})"
