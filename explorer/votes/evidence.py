"""All that the weighing needs to know of the voters, whatever the prior and μ."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np

from explorer.utils.progress import Progress, silent
from explorer.votes.voters.base import BuiltVoters, VoterRows

_BLOCK_BYTES = 2**24
_BLOCK_ROWS = 4096
_BLOCK_DISTANCES = 2**25  # Keeps progress reports frequent while neighbours are sought.
_SINGLE_PRECISION_CELLS = 2**25

Block = tuple[slice, np.ndarray]


@dataclass(frozen=True, eq=False)
class FoldProgram:
    """The rows that a fold learns from and holds out, as positions among the weighing rows.

    Only voters that differ from fold to fold, as k-NN voters do, need `products` and `outputs`.
    """

    kept: np.ndarray  # A mask.
    held: np.ndarray
    active: np.ndarray  # (n_voters,)
    margins: np.ndarray  # (n_problems, n_voters)
    products: np.ndarray | None = None  # HᵀH with row weights: (n_problems, n_voters, n_voters)
    outputs: np.ndarray | None = None  # (n_problems, len(held), n_voters)


@dataclass(frozen=True, eq=False)
class VoteEvidence:
    """The program on all the weighing rows, and on each fold of them."""

    rows: np.ndarray
    row_weights: np.ndarray  # Sum to 1.
    total_weight: float  # What they summed to before.
    codes: np.ndarray
    signs: np.ndarray  # (n_problems, len(rows))
    outputs: np.ndarray  # (n_problems, len(rows), n_voters); bytes, if each is −1, 0 or 1.
    gram: np.ndarray
    margins: np.ndarray
    folds: list[FoldProgram]

    def fold_gram(self, fold: FoldProgram, problem: int) -> np.ndarray:
        """M on the rows that `fold` learns from. All the folds' at once would not fit in memory."""
        share = np.sum(self.row_weights, where=fold.kept)
        if fold.products is not None:
            return fold.products[problem] / (share * self.total_weight)
        if share < 0.5:
            return _products(self.outputs[problem], self.row_weights, fold.kept) / share
        gram = _products(self.outputs[problem], self.row_weights, ~fold.kept)
        np.subtract(self.gram[problem], gram, out=gram)
        return np.divide(gram, share, out=gram)

    def held_out(
        self, fold: FoldProgram | None, width: int = 1
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Blocks of a fold's held-out rows with their outputs; of all the rows if it is None.

        The blocks leave room for `width` numbers for each row and problem.
        """
        held = np.arange(len(self.rows)) if fold is None else fold.held
        step = _rows_within(8 * len(self.outputs) * (self.outputs.shape[2] + width))
        for part in (slice(start, start + step) for start in range(0, len(held), step)):
            if fold is None or fold.outputs is None:
                yield held[part], self.outputs[:, held[part]].astype(float, copy=False)
            else:
                yield held[part], fold.outputs[:, part].astype(float, copy=False)


def gather_evidence(
    voters: BuiltVoters,
    training: VoterRows,
    rows: np.ndarray,
    folds: Iterable[tuple[np.ndarray, np.ndarray]],
    progress: Progress,
) -> VoteEvidence:
    """Pass once over `rows`, a block at a time, for the whole set and for every fold."""
    keep, held = _mark_folds(len(training.codes), rows, folds)
    chosen: slice | np.ndarray = slice(None) if len(rows) == len(training.codes) else rows
    kept = keep[:, chosen]
    signs = training.signs[:, chosen]
    weights = np.ones(len(rows)) if training.row_weights is None else training.row_weights[rows]
    totals = [np.sum(weights, where=mask) for mask in kept]
    n_problems = len(signs)
    n = len(voters.names)

    blocks = _vote_blocks(voters, training, rows, keep, progress)
    first = next(blocks)
    differ = len(first[1]) > 1
    are_signs = first[1].dtype == np.int8
    float_type = np.float32 if signs.size * n > _SINGLE_PRECISION_CELLS else float
    dtype = np.int8 if are_signs else float_type
    # Unweighted sums of signs are whole numbers, which take less time and room.
    are_counts = are_signs and training.row_weights is None
    count_type = np.int16 if len(rows) < 2**15 else np.int32
    outputs = np.empty((n_problems, len(rows), n), dtype)
    fold_outputs = [np.empty((n_problems, len(part), n), dtype) for part in held if differ]
    products = np.zeros((len(first[1]), n_problems, n, n), count_type if are_counts else float)
    margins = np.zeros((len(keep), n_problems, n))

    for block, votes in chain([first], blocks):
        outputs[:, block] = votes[0]
        if not differ:
            votes = outputs[None, :, block]  # As rounded, so that `fold_gram` subtracts the same.
        for f, part in enumerate(held if differ else []):
            start, stop = np.searchsorted(part, [block.start, block.stop])
            fold_outputs[f][:, start:stop] = votes[f + 1][:, part[start:stop] - block.start]
        for f, p in np.ndindex(votes.shape[:2]):
            folds_served = slice(f, f + 1) if differ else slice(None)
            shares = kept[folds_served, block] * (weights[block] * signs[p, block])
            if are_counts:
                used = np.flatnonzero(kept[f, block])  # With shared votes, that is every row.
                counted = votes[f, p].take(used, axis=0).astype(np.float32)
                margins[folds_served, p] += shares.take(used, axis=1).astype(np.float32) @ counted
                np.add(products[f, p], counted.T @ counted, out=products[f, p], casting="unsafe")
            else:
                margins[folds_served, p] += shares @ votes[f, p]
                products[f, p] += _products(votes[f, p], weights[block], kept[f, block])

    margins /= np.reshape(totals, (-1, 1, 1))
    own = zip(products[1:], fold_outputs, strict=True)
    return VoteEvidence(
        rows=rows,
        row_weights=np.divide(weights, totals[0], out=weights),
        total_weight=totals[0],
        codes=training.codes[chosen],
        signs=signs,
        outputs=outputs,
        gram=products[0] / totals[0],
        margins=margins[0],
        folds=[
            FoldProgram(kept[f], part, voters.active(keep[f]), margins[f], *next(own, ()))
            for f, part in enumerate(held, start=1)
        ],
    )


def fold_votes(
    voters: BuiltVoters, training: VoterRows, evidence: VoteEvidence, fold: FoldProgram
) -> np.ndarray:
    """The votes on the rows that `fold` learns from: shape (n_problems, n_rows, n_voters)."""
    if fold.outputs is None:
        return evidence.outputs[:, fold.kept]
    # Neighbours must vote again, or the held-out rows' labels would be in these votes.
    rows = evidence.rows[fold.kept]
    keep = np.ones((1, len(training.codes)), dtype=bool)
    keep[0, evidence.rows[~fold.kept]] = False
    blocks = _vote_blocks(voters, training, rows, keep, silent)
    return np.concatenate([votes[0] for _, votes in blocks], axis=1)


def _mark_folds(
    n_rows: int, rows: np.ndarray, folds: Iterable[tuple[np.ndarray, np.ndarray]]
) -> tuple[np.ndarray, list[np.ndarray]]:
    """The training rows that the whole set, then each fold, may use; and each fold's held rows.

    Rows that do not weigh the voters are never held out from them.
    """
    keep = [np.ones(n_rows, dtype=bool)]
    held = []
    for fit, part in folds:
        keep.append(keep[0].copy())
        keep[-1][rows] = False
        keep[-1][fit] = True
        held.append(np.searchsorted(rows, part).astype(np.int32))
    return np.array(keep), held


def _vote_blocks(
    voters: BuiltVoters, training: VoterRows, rows: np.ndarray, keep: np.ndarray, progress: Progress
) -> Iterator[Block]:
    """The first block allows for the bulkiest votes, and shows how large the others can be."""
    start = 0
    most = max(256, _BLOCK_DISTANCES // len(rows))
    step = min(most, _rows_within(8 * len(keep) * training.n_problems * len(voters.names)))
    while start < len(rows):
        progress(start / len(rows), "Collecting votes")
        block = slice(start, start + step)
        votes = voters.training_outputs(training.X, rows[block], keep)
        yield block, votes
        start = block.stop
        step = _rows_within(votes.nbytes // votes.shape[2])
        step = min(step, most) if len(votes) > 1 else step


def _products(outputs: np.ndarray, weights: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """HᵀH over the `chosen` rows, each times its weight."""
    rows = np.flatnonzero(chosen)
    step = _rows_within(8 * outputs.shape[1])
    total = None
    for part in (rows[start : start + step] for start in range(0, max(len(rows), 1), step)):
        scaled = outputs[part] * np.sqrt(weights[part])[:, None]
        total = scaled.T @ scaled if total is None else np.add(total, scaled.T @ scaled, out=total)
    return np.asarray(total)


def _rows_within(row_bytes: int) -> int:
    return min(max(_BLOCK_BYTES // row_bytes, 32), _BLOCK_ROWS)
