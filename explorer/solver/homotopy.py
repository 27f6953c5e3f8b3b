"""The homotopy that minimises ½wᵀMw − λbᵀw over the box |w| ≤ P, for every λ.

For large λ, w = P·sign(b). As λ falls, the free weights (those inside the box) move linearly until
one reaches a bound, or the multiplier of a bound weight reaches zero.

With the factor R of `explorer.solver.factor` and z = R_FF⁻ᵀ b_F:

    the free weights move at     dw_F/dλ = R_FF⁻¹ z
    a bound weight's gradient is (Mw − λb)_k = offset_k − λ·pull_k,   pull = b − Rᵀz

A knot adds or removes one row of R, which updates `pull` and `offset` in O(n).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explorer.solver import lookahead
from explorer.solver.factor import (
    add,
    back_substitute,
    eliminate,
    inner,
    move_in_factor,
    move_place,
    outer,
    swap_places,
)
from explorer.solver.knots import Block, block_weights
from explorer.solver.lanes import aligned_zeros

LOOKAHEAD_FROM = 400  # voters; a smaller factor stays in the processor's cache
_KNOTS_PER_VOTER = 60  # Real paths have up to 12; more means that the homotopy is cycling.
_BLOCK_WEIGHTS = 2**17
# The rows of `voters`. Weights are measured from the centre of the box.
_PULL, _OFFSET, _WEIGHT, _BOX, _MOVABLE, _VELOCITY = range(6)


class _State(NamedTuple):
    """Every array is indexed by place; `order` gives the voter at each."""

    order: np.ndarray
    factor: np.ndarray
    voters: np.ndarray
    z: np.ndarray
    events: np.ndarray  # the λ at which each voter would change if no other did; 0 if never


def trace_path(
    gram: np.ndarray, margins: np.ndarray, prior: np.ndarray, centre: np.ndarray
) -> Iterator[tuple[np.ndarray, Block]]:
    """Yield λ, falling, and the weights within `centre` ± `prior`, in blocks of knots.

    `gram` must be positive definite and `prior` positive. The last λ is 0 unless the homotopy
    broke down.
    """
    n = len(margins)
    weights = np.where(margins < 0, -prior, prior)
    neutral = margins == 0
    voters = np.array([neutral, gram @ (centre + weights), weights, prior, neutral, np.zeros(n)])
    state = _State(np.arange(n), aligned_zeros(n, n), voters, z=np.zeros(n), events=np.zeros(n))
    n_free = 0
    if neutral.any():
        # However large λ is, voters with no margin only minimise wᵀMw. A first homotopy, in which
        # they alone move, finds their starting weights.
        for n_free, _, _ in _blocks(gram, neutral, state, 0):  # noqa: B007
            pass
        state.z[:] = voters[_VELOCITY] = 0
    voters[_PULL] = margins[state.order]
    voters[_MOVABLE] = True
    for _, lambdas, block in _blocks(gram, margins, state, n_free):
        if centre.any():
            resting, columns, moving = block
            resting += centre
            # The path ends at w = 0, a corner of this box, where rounding makes up endless events.
            arrived = np.abs(block_weights(block, slice(None))).max(axis=1) <= 1e-12
            if arrived.any():
                end = arrived.argmax()
                moving[end, columns] = -resting
                yield np.append(lambdas[:end], 0.0), (resting, columns, moving[: end + 1])
                return
        yield lambdas, block


def _blocks(
    gram: np.ndarray, margins: np.ndarray, state: _State, n_free: int
) -> Iterator[tuple[int, np.ndarray, Block]]:
    n = len(gram)
    level = np.inf
    last = -1
    log = lookahead.new_log(margins) if n >= LOOKAHEAD_FROM else None
    size = max(min(8 * n + 8, _BLOCK_WEIGHTS // n), 64)
    moving = np.empty((size, n + 1))
    for _ in range(0, _KNOTS_PER_VOTER * n + 100, size):
        lambdas, resting, columns = np.empty(size), np.empty(n), np.zeros(n, int)
        resting[state.order] = state.voters[_WEIGHT]
        block = resting, columns, moving
        n_knots, n_free, last = _follow(gram, state, log, n_free, level, last, lambdas, block)
        if n_knots:
            kept = moving[:n_knots, : columns.max() + 1].copy()
            yield n_free, lambdas[:n_knots], (resting, columns, kept)
        if n_knots < size or lambdas[-1] == 0:
            return
        level = lambdas[-1]


@outer
def _follow(
    gram: np.ndarray,
    state: _State,
    log: lookahead.Log | None,
    n_free: int,
    level: float,
    last: int,
    lambdas: np.ndarray,
    block: Block,
) -> tuple[int, int, int]:
    """Go on from λ = `level`, where the voter now at `last` changed, until `block` is full.

    With no `log`, numba compiles none of its branches, which shortens the first start.
    """
    order, factor, voters, z, events = state
    weights, velocity, width = voters[_WEIGHT], voters[_VELOCITY], 1
    for knot in range(len(lambdas)):
        next_level, place = _next_event(voters, events, n_free, level, last)
        if level < np.inf:
            add(weights[:n_free], next_level - level, velocity)
        level = lambdas[knot] = next_level
        if 0 <= place < n_free:
            weights[place] = -np.copysign(voters[_BOX, place], velocity[place])
        width = _record(block, knot, width, order[:n_free], weights)
        if place < 0:
            return knot + 1, n_free, last
        if place < n_free:
            last = n_free = n_free - 1
            _bind(order, factor, voters, z, place, last, level)
            if log is not None:
                lookahead.bind(log, factor, order, z, last, voters[_PULL, last], velocity)
        else:
            row, pull = factor[n_free, n_free : len(order)], voters[_PULL, place]
            if log is None:
                column = gram[order[place]]
            else:
                column = lookahead.release(log, gram, factor, order, n_free, events, place, pull)
            order[n_free], order[place] = order[place], order[n_free]
            swap_places(voters, n_free, place)
            swap_places(factor[:n_free], n_free, place)
            for k in range(len(row)):
                row[k] = column[np.uintp(order[n_free + k])]
            if log is None:
                eliminate(factor, n_free, row)
            else:
                velocity[n_free] = pull / row[0]
                lookahead.add_at(velocity, -velocity[n_free], column, order[:n_free])
            if not row[0] > 0:  # M is not numerically definite
                return knot, n_free, last
            z[n_free] = _release(row, voters, n_free, level)
            last, n_free = n_free, n_free + 1
        if log is None:
            back_substitute(factor, z, n_free, velocity)
    return len(lambdas), n_free, last


@inner
def _record(block: Block, knot: int, width: int, free: np.ndarray, weights: np.ndarray) -> int:
    """Write the `free` voters' weights into `block`, and return how many columns are in use."""
    resting, columns, moving = block
    row, before = moving[knot], moving[knot - 1]
    for k in range(width):
        row[k] = before[k] if knot else 0.0
    for i in range(len(free)):
        voter = np.uintp(free[i])
        if columns[voter] == 0:
            for earlier in range(knot):
                moving[earlier, width] = resting[voter]
            resting[voter], columns[voter], width = 0.0, width, width + 1
        row[np.uintp(columns[voter])] = weights[i]
    return width


@inner
def _next_event(
    voters: np.ndarray,
    events: np.ndarray,
    n_free: int,
    level: float,
    last: int,
) -> tuple[float, int]:
    """The λ of the next knot and the place of the voter that changes there; (0, -1) at the end.

    The voter at `last` cannot undo its change: only rounding could ask for it.
    """
    weights, box, velocity = voters[_WEIGHT], voters[_BOX], voters[_VELOCITY]
    for i in range(n_free):
        room = box[i] + np.copysign(1.0, velocity[i]) * weights[i]
        event = level - room / abs(velocity[i])
        events[i] = event if (event > 0) & (velocity[i] != 0) & ((i != last) | (room > 0)) else 0.0
    pull, offset, bound = voters[_PULL, n_free:], voters[_OFFSET, n_free:], events[n_free:]
    weights, movable = weights[n_free:], voters[_MOVABLE, n_free:]
    for i in range(len(bound)):
        event = offset[i] / pull[i]
        bound[i] = event if (event > 0) & (movable[i] * weights[i] * pull[i] > 0) else 0.0
    if last >= n_free:
        events[last] = 0.0
    # Positive floats order as their bits do, and an integer maximum vectorises.
    bits, largest = events.view(np.int64), 0
    for i in range(len(bits)):
        largest = max(largest, bits[i])
    for place in range(len(bits) if largest else 0):
        if bits[place] == largest:
            return min(events[place], level), place
    return 0.0, -1


@inner
def _release(row: np.ndarray, voters: np.ndarray, n_free: int, level: float) -> float:
    """Turn the eliminated `row` into R's next, and return z's next entry."""
    scale = 1 / np.sqrt(row[0])
    for k in range(len(row)):
        row[k] *= scale
    z = voters[_PULL, n_free] * scale
    add(voters[_PULL, n_free:], -z, row)
    add(voters[_OFFSET, n_free:], -level * z, row)
    return z


@inner
def _bind(
    order: np.ndarray,
    factor: np.ndarray,
    voters: np.ndarray,
    z: np.ndarray,
    place: int,
    end: int,
    level: float,
) -> None:
    """Move the voter at `place` to the `end` of the free set, then out of it."""
    for i in range(place, end):
        order[i], order[i + 1] = order[i + 1], order[i]
    move_place(voters, place, end)
    move_in_factor(factor, z, place, end)
    voters[_PULL, end] = voters[_OFFSET, end] = 0.0
    add(voters[_PULL, end:], z[end], factor[end, end:])
    add(voters[_OFFSET, end:], level * z[end], factor[end, end:])
