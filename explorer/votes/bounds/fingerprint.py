"""Notices weights that were assigned, or edited in place, after they were certified."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

_WATCHED = ("weights_", "intercept_", "prior_", "mu_")
EDITED = (
    "weights_, intercept_, prior_ or mu_ was changed after the fit, so what the fit found is about "
    "another model. Fit again, or for a vote use with_weights(w), which bounds your weights."
)


def fingerprint(state: Mapping[str, Any]) -> str:
    """A digest of the public attributes that a bound is about, from an estimator's `vars`."""
    values = [np.asarray(state[name], "<f8").tobytes() for name in _WATCHED if name in state]
    return hashlib.sha256(b"".join(values)).hexdigest()


def is_edited(model: Any) -> bool:
    return model._fingerprint != fingerprint(vars(model))


def refuse_edited(vote: Any) -> None:
    """A vote's plots show the weights that its fit found, so they must be those that it uses."""
    if is_edited(vote):
        raise ValueError(
            "This vote's weights_, prior_ or mu_ was changed after the fit. To see weights of your "
            "own, pass vote.with_weights(w); for another μ, vote.with_mu(mu)."
        )


def with_fingerprint(state: dict[str, Any]) -> dict[str, Any]:
    """For a model from a file that was written before models had one."""
    if "weights_" not in state:
        return state
    return {"_fingerprint": fingerprint(state)} | state
