"""What a blend's score loses without each of its models."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from explorer.blends.moments import blocks
from explorer.blends.program import FRACTIONS, Lines, solve_lines
from explorer.blends.scoring import Metric
from explorer.blends.weighing import BlendWeighing, is_same_blend
from explorer.utils.progress import Progress


def losses_if_dropped(
    weighing: BlendWeighing,
    metric: Metric,
    fraction: float,
    names: Sequence[str],
    progress: Progress,
) -> list[float]:
    """The blend's loss without each model, at μ or a few smaller values.

    A smaller μ widens the box, so that the other models can take the dropped one's place.
    """
    fractions = np.append(FRACTIONS[fraction * (1 - 1e-9) > FRACTIONS][::-4][::-1], fraction)
    tuner = weighing.tuner(metric)
    lines = weighing.lines(fractions)
    whole = [weighing.trial(tuner, sums) for sums in weighing.sums([lines])]
    best = np.max([trial.score for trial in whole])

    def best_of(is_new: np.ndarray, is_whole: np.ndarray, path: Iterator[np.ndarray]) -> float:
        scores = [whole[at].score for at in np.flatnonzero(is_whole)]
        for near in (whole[at] for at in np.flatnonzero(is_new)):
            sums = next(path)
            is_same = is_same_blend(sums, near.sums)  # as when a twin takes the model's place
            scores.append(near.score if is_same else weighing.trial(tuner, sums, near).score)
        return np.max(scores)

    losses = []
    # Summing for several models at once saves passes over the predictions.
    for models in blocks(np.arange(len(names)), len(fractions) * whole[0].sums.size // 2):
        without = [_lines_without(weighing, lines, fractions, model) for model in models]
        kinds = [_new_and_whole(own, lines) for own in without]
        new = [_only(own, is_new) for own, (is_new, _) in zip(without, kinds, strict=True)]
        path = iter(weighing.sums(new))
        for model, (is_new, is_whole) in zip(models, kinds, strict=True):
            progress(model / len(names), f"Dropping {names[model]}")
            loss = best - best_of(is_new, is_whole, path)
            losses.append(0.0 if abs(loss) <= 1e-9 * abs(best) else loss)  # rounding
    return losses


def _new_and_whole(lines: list[Lines], whole: list[Lines]) -> tuple[np.ndarray, np.ndarray]:
    """The values of μ that need a score, and those whose weights are the `whole` blend's.

    The others repeat the weights of the μ before.
    """
    own, of_whole = (np.hstack([part.weights for part in parts]) for parts in (lines, whole))
    is_whole = np.isclose(own, of_whole, rtol=1e-9, atol=0).all(axis=1)
    repeats = np.append(False, np.isclose(own[1:], own[:-1], rtol=1e-9, atol=0).all(axis=1))
    return ~is_whole & ~repeats, is_whole


def _only(lines: list[Lines], mus: np.ndarray) -> list[Lines]:
    return [
        replace(
            own, weights=own.weights[mus], intercepts=own.intercepts[mus], scales=own.scales[mus]
        )
        for own in lines
    ]


def _lines_without(
    weighing: BlendWeighing, lines: list[Lines], fractions: np.ndarray, model: int
) -> list[Lines]:
    """For each part. Where the model has no weight, the others' stay as they are."""
    moments, parts = weighing.evidence.moments, weighing.parts
    box = weighing.box.without(model)
    return [
        solve_lines(moments, parts[parts != part], box, fractions)
        if own.weights[:, model].any()
        else own
        for part, own in zip(parts, lines, strict=True)
    ]
