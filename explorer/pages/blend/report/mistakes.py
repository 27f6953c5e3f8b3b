"""The report's part on how a blend errs: the page's own cards, on groups of rows."""

from dataclasses import replace

import numpy as np

from explorer.blends.base import Blend
from explorer.blends.path import answer
from explorer.pages.blend.board.intervals import IntervalBoard
from explorer.pages.blend.board.threshold import ThresholdBoard
from explorer.pages.blend.compute.fit import TestRows
from explorer.pages.blend.compute.intervals import interval_result
from explorer.pages.blend.compute.threshold import count_verdicts, threshold_result
from explorer.pages.blend.report.texts import decision_sentence
from explorer.plotting.parts.card import Card, text_block
from explorer.plotting.parts.markup import AREA, DOT, Mark, table_html
from explorer.plotting.parts.palette import BLUE, RED, SKY
from explorer.utils.progress import Progress
from explorer.utils.shortening import shorten_all

_ROWS_IN_A_GROUP = 10
_MOST_GROUPS = 20

Part = tuple[list[str], list[Card]]


def mistakes(blend: Blend, test: TestRows, progress: Progress) -> Part:
    """Sentences, and the cards under them."""
    if not hasattr(blend, "classes_"):
        return _of_numbers(blend, test, progress)
    if blend.threshold_ is None:
        return _of_many_classes(blend, test, progress)
    wanted = blend.classes_.tolist().index(blend.pos_label_)
    result = threshold_result(blend, blend.out_of_fold(progress=progress), test, wanted)
    board = ThresholdBoard()
    board.show(result)
    cards = {card.id: card for card in board.arranged}
    cards["confusion"].update(caption="Counts of rows at this threshold.")
    sentences = [decision_sentence(blend, result.out_of_fold.confusion[result.index])]
    if blend._metric.threshold == "auto":
        sentences.append(
            "The threshold was tuned on these rows, so the counts flatter it a little. The "
            "leaderboard allows for that."
        )
    order = ("confusion", "calibration", "precision_recall", "probabilities")
    return sentences, [cards[name] for name in order]


def _of_many_classes(blend: Blend, test: TestRows, progress: Progress) -> Part:
    unseen, predicted = blend._nested_answers(progress)
    assert predicted is not None
    tested = np.empty((0, unseen.shape[1])) if test.missing else answer(blend, test.outputs, test.X)
    result = threshold_result(blend, unseen, test, 0)
    typical = blend._evidence.is_typical
    y, unseen, predicted = (part[typical] for part in (blend._evidence.y, unseen, predicted))
    # Calibration of the likeliest class, whichever that is for a row.
    on_unseen, on_test = (
        count_verdicts(chances.max(axis=1), chances.argmax(axis=1) == truth, result.thresholds)
        for chances, truth in ((unseen, y), (tested, test.y))
    )
    board = ThresholdBoard()
    board.show(replace(result, out_of_fold=on_unseen, test=on_test))
    (calibration,) = (card for card in board.arranged if card.id == "calibration")
    calibration.update(
        caption="Each dot is a group of rows, by the probability of their likeliest class. On the "
        "dashed line, 80% sure means right 8 times in 10."
    )
    names = shorten_all(blend.classes_, 24)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, (y, predicted), 1)
    rows = []
    for code, name in enumerate(names):
        wrong = np.where(np.arange(len(names)) == code, 0, counts[code])
        confused = f"{names[wrong.argmax()]} ({wrong.max():,})" if wrong.any() else ""
        rows.append([name, f"{counts[code].sum():,}", f"{counts[code, code]:,}", confused])
    table = text_block(table_html(["Class", "Rows", "Found", "Most often taken for"], rows))
    by_class = Card("classes", "Right and wrong, by class", table, "Counts of rows, out of fold.")
    sentence = f"Out of fold, {np.trace(counts):,} of {len(y):,} rows get the right class."
    return [sentence], [by_class, calibration]


def _of_numbers(blend: Blend, test: TestRows, progress: Progress) -> Part:
    if blend.coverage > len(blend.scored_rows_) / (len(blend.scored_rows_) + 1):
        return [f"There are too few rows for intervals that hold {blend.coverage:.0%}."], []
    result = interval_result(blend, test, progress, most_plotted=None)
    n_groups = int(np.clip(len(result.actual) // _ROWS_IN_A_GROUP, 1, _MOST_GROUPS))

    def by_group(values: np.ndarray) -> np.ndarray:
        groups = np.array_split(values, n_groups, axis=-1)
        return np.stack([group.mean(axis=-1) for group in groups], axis=-1)

    held = result.held[result.index]
    sentence = (
        f"Each prediction comes with an interval that should hold the true value "
        f"{100 * blend.coverage:.3g}% of the time. "
    )
    if test.missing:
        sentence += "The intervals are set by the errors below, and no other rows have tested them."
    else:
        sentence += f"On the {len(test.y):,} test rows, {held:.0%} did."
    if len(result.actual) < _ROWS_IN_A_GROUP:
        return [sentence], []
    means = replace(
        result,
        predicted=by_group(result.predicted),
        actual=by_group(result.actual),
        reach=by_group(result.reach),
    )
    board = IntervalBoard()
    board.show(means)
    cards = {card.id: card for card in board.arranged}
    cards["residuals"].update(
        title="Errors, by size of prediction",
        key=[
            Mark(AREA, f"{SKY}88", "interval", "band"),
            Mark(DOT, BLUE, "mean error", "rows"),
            Mark(DOT, RED, "beyond it", "rows"),
        ],
        caption="Each dot is a group of rows. Above 0 the blend predicts too little, and below 0 "
        "too much. The band shows how far one row may be off.",
    )
    cards["spread"].update(
        title="Spread of the errors", caption="How often the blend is off by how much."
    )
    shown = ["residuals", "spread"] if test.missing else ["residuals", "spread", "coverage"]
    return [sentence], [cards[name] for name in shown]
