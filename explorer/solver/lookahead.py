"""Spares a large homotopy most passes over its factor, which no longer fits the cache.

A knot needs the *column* of the voter j that changes: M_FF⁻¹M_Fj at the free voters, and M_j less
what the free set explains at the bound ones. One pass serves several voters almost as fast as one,
so the columns of those nearest to release are computed together, and kept in a log. Each knot adds
its own column, which brings any earlier one up to date in O(n), and serves if that voter changes
back.

Columns made from columns let rounding grow at the free voters. So each is checked against
b_Fᵀcolumn = b_j − pull_j, and computed anew if it fails.
"""

from typing import NamedTuple

import numpy as np

from explorer.solver.factor import inner
from explorer.solver.lanes import LANES, aligned_zeros, load, spread, store
from explorer.solver.passes import back_substitute_many, explain_many

_BATCH = LANES  # A processor with wider registers has more arithmetic to spare.
_ENTRIES = 112  # An older column takes longer to update than to compute anew.
_TOLERANCE = 1e-13
_PREPARED, _RELEASED, _BOUND = 0, -1, 1


class Log(NamedTuple):
    """A ring of the latest columns. They are indexed by voter, as places keep changing."""

    columns: np.ndarray
    entries: np.ndarray  # the voter and the kind of each
    latest: np.ndarray  # the number of each voter's last entry, and then that of the very last
    margins: np.ndarray
    given: np.ndarray  # This and `solved` are rows to work in, by place.
    solved: np.ndarray


def new_log(margins: np.ndarray) -> Log:
    n = len(margins)
    return Log(
        columns=aligned_zeros(_ENTRIES, n),
        entries=np.zeros((_ENTRIES, 2), int),
        latest=np.append(np.zeros(n, int), _ENTRIES),
        margins=margins.astype(float),
        given=aligned_zeros(_BATCH, n),
        solved=aligned_zeros(_BATCH, n),
    )


@inner
def release(
    log: Log,
    gram: np.ndarray,
    factor: np.ndarray,
    order: np.ndarray,
    n_free: int,
    events: np.ndarray,
    place: int,
    pull: float,
) -> np.ndarray:
    """Log the release of the voter at `place`, and return its column."""
    voter = order[place]
    while True:
        is_fresh = not _is_logged(log.latest, voter)
        if is_fresh:
            _prepare(log, gram, factor, order, n_free, events, place)
        column = _replay(log, voter, _RELEASED)
        if is_fresh or _is_sound(log.margins, column, order[:n_free], voter, pull):
            return column
        log.latest[-1] += _ENTRIES  # Every column is now too old.


@inner
def bind(
    log: Log,
    factor: np.ndarray,
    order: np.ndarray,
    z: np.ndarray,
    end: int,
    pull: float,
    velocity: np.ndarray,
) -> None:
    """Log the binding of the voter that is now at `end`, and update `velocity`."""
    voter, free, bound, row = order[end], order[:end], order[end:], factor[end, end:]
    is_logged = _is_logged(log.latest, voter)
    column = _replay(log, voter, _BOUND) if is_logged else _append(log, voter, _BOUND)
    if is_logged and _is_sound(log.margins, column, free, voter, pull):
        add_at(velocity, velocity[end], column, free)
    else:
        for i in range(end):
            log.given[0, i], log.given[1, i] = factor[i, end], z[i]
        back_substitute_many(factor, end, log.given, log.solved[:2])
        for i in range(end):
            column[np.uintp(free[i])], velocity[i] = log.solved[0, i], log.solved[1, i]
    for k in range(len(bound)):
        column[np.uintp(bound[k])] = row[0] * row[k]


@inner
def add_at(target: np.ndarray, scale: float, column: np.ndarray, voters: np.ndarray) -> None:
    for i in range(len(voters)):
        target[i] += scale * column[np.uintp(voters[i])]


@inner
def _is_logged(latest: np.ndarray, voter: int) -> bool:
    return latest[-1] - latest[voter] < _ENTRIES - 1


@inner
def _is_sound(
    margins: np.ndarray, column: np.ndarray, free: np.ndarray, voter: int, pull: float
) -> bool:
    miss, size = margins[voter] - pull, abs(margins[voter]) + abs(pull)
    for i in range(len(free)):
        part = margins[np.uintp(free[i])] * column[np.uintp(free[i])]
        miss, size = miss - part, size + abs(part)
    return abs(miss) < _TOLERANCE * size


@inner
def _append(log: Log, voter: int, kind: int) -> np.ndarray:
    log.latest[voter] = log.latest[-1] = log.latest[-1] + 1
    entry = log.latest[-1] % _ENTRIES
    log.entries[entry, 0], log.entries[entry, 1] = voter, kind
    return log.columns[entry]


@inner
def _replay(log: Log, voter: int, kind: int) -> np.ndarray:
    """Append the voter's last column, updated by the knots since.

    While a voter is free, its column is kept as a multiple of its column of −M_FF⁻¹.
    """
    since = log.latest[voter]
    known, column = log.columns[since % _ENTRIES], _append(log, voter, kind)
    _scale(column, 1.0, known)
    is_free, pivot = kind == _BOUND, known[voter]
    if is_free:
        column[voter] = -1.0
    for number in range(since + 1, log.latest[-1]):
        entry = number % _ENTRIES
        other, sign, change = log.entries[entry, 0], log.entries[entry, 1], log.columns[entry]
        if sign != _PREPARED:
            share = change[voter] / change[other]
            if is_free:
                share = column[other] if sign == _BOUND else pivot * share
            column[other], scale = 0.0, spread(sign * share)
            for k in range(0, len(column), LANES):
                store(column, k, load(column, k) + scale * load(change, k))
            if sign == _RELEASED:
                column[other] = share
    if is_free:
        _scale(column, -1 / column[voter], column)
    return column


@inner
def _scale(out: np.ndarray, scale: float, values: np.ndarray) -> None:
    for k in range(0, len(out), LANES):
        store(out, k, spread(scale) * load(values, k))


@inner
def _prepare(
    log: Log,
    gram: np.ndarray,
    factor: np.ndarray,
    order: np.ndarray,
    n_free: int,
    events: np.ndarray,
    place: int,
) -> None:
    """Log the columns of `place` and of the bound voters with the next `events`."""
    places, given, solved = np.full(_BATCH, place), log.given, log.solved
    events[place] = -1.0  # It fills the batch if there are too few others.
    for i in range(n_free, len(order)):
        if events[i] > events[places[-1]] and not _is_logged(log.latest, order[i]):
            j = _BATCH - 1
            while j > 1 and events[i] > events[places[j - 1]]:
                places[j], j = places[j - 1], j - 1
            places[j] = i
    for i in range(n_free):
        for j in range(_BATCH):
            given[j, i] = factor[i, np.uintp(places[j])]
    free, bound = order[:n_free], order[n_free:]
    explain_many(factor, n_free, given, solved)
    for j in range(_BATCH):
        voter, explained = order[places[j]], solved[j, n_free:]
        column, row = _append(log, voter, _PREPARED), gram[voter]
        for k in range(len(bound)):
            column[np.uintp(bound[k])] = row[np.uintp(bound[k])] - explained[k]
    back_substitute_many(factor, n_free, given, solved)
    for j in range(_BATCH):
        column = log.columns[log.latest[order[places[j]]] % _ENTRIES]
        for i in range(n_free):
            column[np.uintp(free[i])] = solved[j, i]
