"""The votes of the k nearest neighbours, for every k and every fold from one sort."""

import numpy as np

from explorer.utils.checks import DamagedArrays
from explorer.utils.compiling import kernel
from explorer.votes.neighbours.distances import TIE, Reference, nearest
from explorer.votes.neighbours.tree_index import index_pays, indexed_nearest

_BLOCK_CELLS = 2**20
_CACHED_CELLS = 2**16


def neighbour_votes(
    reference: Reference,
    signs: np.ndarray,
    X: np.ndarray,
    max_k: int,
    *,
    mean: bool = False,
    keep: np.ndarray | None = None,
    own_rows: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    dtype: type = float,
) -> np.ndarray:
    """The sign, or the mean, of the k nearest labels for k = 1 … max_k.

    Rows at equal distance share their places equally. A voter that has fewer than k rows to
    consult abstains.

    Parameters
    ----------
    signs : ndarray of shape (n_problems, n_reference)
        The reference rows' labels in each binary problem: ±1, times the row's weight if it has one.
    keep : boolean ndarray of shape (n_folds, n_reference), optional
        The reference rows that each fold may consult. By default one fold has them all.
    own_rows : ndarray of shape (n_rows,), optional
        Each row's position in the training set, to leave it out of its own neighbourhood.
    groups : ndarray of integers, one for each row of the training set, optional
        With `own_rows`, each row's whole group is left out.

    Returns
    -------
    ndarray of shape (n_folds, n_problems, n_rows, max_k)
    """
    n_reference = len(reference.rows)
    if signs.shape[1:] != (n_reference,):  # The kernel checks no index.
        raise DamagedArrays("its reference rows do not match their labels")
    if keep is None:
        keep = np.ones((1, n_reference), dtype=bool)
    keep = np.array(keep, order="C")
    signs = np.array(signs, dtype=float, order="C")
    depth = _likely_depth(max_k, keep)
    votes: np.ndarray = np.empty((len(keep), len(signs), len(X), max_k), dtype)

    def count(order: np.ndarray, near: np.ndarray, start: int) -> bool:
        """Fill `votes` from the row `start` on. False if some list of neighbours ran out."""
        complete = True
        step = max(1, _CACHED_CELLS // (len(keep) * len(signs) * max_k))
        for first in range(0, len(order), step):
            part = slice(first, min(first + step, len(order)))
            counted = np.zeros((len(keep), len(signs), part.stop - first, max_k))
            complete &= _count_votes(order[part], near[part], signs, keep, mean, counted)
            votes[:, :, start + first : start + part.stop] = counted
        return complete

    # Long runs of equal distances need ever deeper searches, until the index no longer pays.
    done = 0
    if groups is None or own_rows is None:
        own_keys = own_rows
        keys = reference.rows
        n_own = 1
    else:
        own_keys = groups[own_rows]
        keys = groups[reference.rows]
        n_own = int(np.bincount(keys).max())
    while done < len(X) and index_pays(reference, len(X), depth + n_own):
        block = slice(done, done + max(1, _BLOCK_CELLS // (4 * (depth + n_own))))
        order, near = indexed_nearest(reference, X[block], depth + n_own + 1)
        if own_keys is not None:
            is_own = keys.take(order, mode="clip") == own_keys[block, None]
            order, near = _without(order, near, is_own)
        if count(order, near, done):
            done = block.stop
        else:
            depth *= 2
    depth = _likely_depth(max_k, keep)
    for block, distances in reference.blocks(X, done):
        if n_own > 1 and own_keys is not None:
            distances[own_keys[block, None] == keys] = np.inf
        elif own_rows is not None:
            leave_out(distances, own_rows[block], reference.rows)
        while not count(*nearest(distances, depth), block.start) and depth < n_reference:
            depth *= 2
    return votes


def leave_out(distances: np.ndarray, own_rows: np.ndarray, reference_rows: np.ndarray) -> None:
    """Put each row infinitely far from itself: by position, because rows may be repeated."""
    places = np.minimum(np.searchsorted(reference_rows, own_rows), len(reference_rows) - 1)
    present = np.flatnonzero(reference_rows[places] == own_rows)
    distances[present, places[present]] = np.inf


@kernel()
def _without(
    order: np.ndarray, near: np.ndarray, is_own: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Close up each list of neighbours over those that are left out, in place."""
    for i in range(len(order)):
        length = 0
        for j in range(order.shape[1]):
            order[i, length], near[i, length] = order[i, j], near[i, j]
            length += not is_own[i, j]
        near[i, length:] = np.inf
    return order, near


def _likely_depth(max_k: int, keep: np.ndarray) -> int:
    """How many neighbours hold `max_k` of every fold's rows, if folds are drawn at random."""
    share = max(keep.mean(axis=1).min(), 1 / keep.shape[1])
    return int((max_k + 6 * np.sqrt(max_k * (1 - share)) + 2) / share)


@kernel(error_model="numpy")
def _count_votes(
    order: np.ndarray,
    near: np.ndarray,
    signs: np.ndarray,
    keep: np.ndarray,
    mean: bool,
    votes: np.ndarray,
) -> bool:
    """Fill `votes`, for every fold and problem. False if some list of neighbours ran out."""
    complete, depth, max_k = True, order.shape[1], votes.shape[3]
    ends, runs, kept = np.empty(depth, np.bool_), np.empty(depth, np.intp), np.empty(depth, np.intp)
    leads, wholes = np.empty(depth), np.empty(depth)
    for i in range(len(order)):
        length, has_ties = _mark_ties(near[i], ends)
        for fold in range(len(keep)):
            n_kept = n_runs = 0
            for j in range(length):
                row = kept[n_kept] = order[i, j]
                n_kept += keep[fold, np.uintp(row)]
                runs[n_runs] = n_kept
                n_runs += ends[j]
                if n_kept >= max_k and ends[j]:
                    break
            complete &= n_kept >= max_k
            for problem in range(len(signs)):
                _add_up(signs[problem], kept[:n_kept], leads, wholes)
                if has_ties:
                    _share_places(runs[:n_runs], leads, wholes)
                out = votes[fold, problem, i]
                for k in range(min(n_kept, max_k)):
                    lead, whole = leads[k], wholes[k]
                    sign = (1.0 if lead > 1e-13 * whole else 0.0) - (lead < -1e-13 * whole)
                    out[k] = lead / whole if mean else sign
    return complete


@kernel(inner=True)
def _mark_ties(near: np.ndarray, ends: np.ndarray) -> tuple[int, bool]:
    """Mark where each run of equal distances ends; count the finite ones, and say if any tie."""
    has_ties = False
    for j in range(len(near)):
        if near[j] == np.inf:
            return j, has_ties
        ends[j] = j + 1 == len(near) or near[j + 1] > near[j] + TIE * abs(near[j])
        has_ties |= not ends[j]
    return len(near), has_ties


@kernel(inner=True)
def _add_up(signs: np.ndarray, rows: np.ndarray, leads: np.ndarray, wholes: np.ndarray) -> None:
    lead = whole = 0.0
    for k in range(len(rows)):
        label = signs[np.uintp(rows[k])]
        lead, whole = lead + label, whole + abs(label)
        leads[k], wholes[k] = lead, whole


@kernel(inner=True)
def _share_places(stops: np.ndarray, leads: np.ndarray, wholes: np.ndarray) -> None:
    """Make both sums rise evenly through each run of tied rows."""
    start, lead, whole = 0, 0.0, 0.0
    for run in range(len(stops)):
        stop = stops[run]
        if stop > start:
            tied = stop - start
            last_lead, last_whole = leads[stop - 1], wholes[stop - 1]
            for place in range(1, tied):
                # Both are multiplied by `tied`, so that unweighted sums stay whole numbers.
                leads[start + place - 1] = lead * tied + place * (last_lead - lead)
                wholes[start + place - 1] = whole * tied + place * (last_whole - whole)
            start, lead, whole = stop, last_lead, last_whole
