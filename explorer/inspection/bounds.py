"""Which of a vote's risk bounds are worth a curve."""

from collections.abc import Mapping

import numpy as np

from explorer.votes.bounds.catalogue import BOUNDS
from explorer.votes.bounds.results import Bound


def informative_bounds(bounds: Mapping[str, Bound]) -> dict[str, Bound]:
    """Those of `risk_bounds` that say something beside its "tightest"."""
    has_guarantee = bounds["tightest"].holds is not False
    kept = {}
    for key, bound in bounds.items():
        repeats_another = key in ("tightest", "best") or (
            key == "theorem_3" and bound.terms["j"] == 0
        )
        # The paper's bound and the user's are always of interest, even where they are no guarantee.
        is_always_kept = key == "theorem_1" or key not in BOUNDS
        is_needless = has_guarantee and bound.holds is False and not is_always_kept
        if not (repeats_another or is_needless or np.isnan(bound.value).all()):
            kept[key] = bound
    return kept
