"""What a blend's score loses without each of its models."""

from collections.abc import Sequence

import numpy as np

from explorer.blends.moments import blocks
from explorer.blends.program import FRACTIONS, Lines, solve_lines
from explorer.blends.scoring import Metric
from explorer.blends.weighing import BlendWeighing, Trial, is_same_blend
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
    whole = [weighing.trial(tuner, sums) for sums in weighing.sums([lines])[0]]
    best = np.max([trial.score for trial in whole])

    def best_of(path: np.ndarray) -> float:
        trials: list[Trial] = []
        for sums, near in zip(path, whole, strict=True):
            same = (known for known in (near, *trials[-1:]) if is_same_blend(sums, known.sums))
            trials.append(next(same, None) or weighing.trial(tuner, sums, near))
        return np.max([trial.score for trial in trials])

    losses = []
    cells = len(fractions) * whole[0].sums.size
    # Summing for several models at once saves passes over the predictions.
    for models in blocks(np.arange(len(names)), cells):
        without = [_lines_without(weighing, lines, fractions, model) for model in models]
        for model, path in zip(models, weighing.sums(without), strict=True):
            progress(model / len(names), f"Dropping {names[model]}")
            loss = best - best_of(path)
            losses.append(0.0 if abs(loss) <= 1e-9 * abs(best) else loss)  # rounding
    return losses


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
