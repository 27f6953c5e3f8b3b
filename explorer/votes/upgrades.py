"""Votes from model files that were written before a vote noted what its bounds are about."""

from typing import Any

from explorer.votes.bounds.fingerprint import with_fingerprint


def vote_state(state: dict[str, Any]) -> dict[str, Any]:
    if "_weighing" in state:
        state = {"_uses_cvxpy": state["solver"] == "cvxpy"} | state
    return with_fingerprint(state)
