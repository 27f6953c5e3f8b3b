"""The report's sentences."""

import numpy as np

from explorer.blends.base import Blend
from explorer.inspection.measures import Measure
from explorer.utils.shortening import shorten

_MEANINGS = {
    "neg_log_loss": "Log loss judges the predicted probabilities: 0 is perfect, and being sure and "
    "wrong costs most.",
    "roc_auc": "The AUC is the chance that a row of a class is ranked above a row of another: 1 is "
    "perfect, and 0.5 is guessing.",
    "average_precision": "Average precision is high when the rows of the class come first in the "
    "ranking: 1 is perfect.",
    "accuracy": "Accuracy is the share of rows that get the right class.",
    "balanced_accuracy": "Balanced accuracy is the share of each class that is found, averaged "
    "over the classes.",
    "f1": "F1 is high when most rows of a class are found with few false alarms: 1 is perfect.",
    "neg_brier_score": "The Brier score is the mean squared error of the probabilities: 0 is "
    "perfect.",
    "neg_root_mean_squared_error": "RMSE is the typical size of an error, in the target's own "
    "units. Large errors count most.",
    "neg_mean_absolute_error": "MAE is the average size of an error, in the target's own units.",
    "r2": "R² is the share of the target's variation that is predicted: 1 is perfect, and 0 is no "
    "better than the average.",
}
RANGES = (
    "The range allows for the luck of which rows were in the table. It is for new rows that are "
    "like these, and does not hold if things change."
)
OUT_OF_FOLD = (
    "“Out of fold” means that the rows were cut into parts, called folds, and that each part was "
    "predicted by models that had not learned from it."
)
RANGES_IN_TIME = (
    "The range is about the periods that were tested. Rows from further ahead may fare far worse."
)


def introduction(blend: Blend, target: str) -> str:
    kind = f"which of {len(blend.classes_)} classes" if hasattr(blend, "classes_") else "a number"
    meaning = _MEANINGS.get(blend.scoring_.removesuffix("_ovr").removesuffix("_macro"), "")
    return (
        f"A blend is a weighted mix of several models, here {len(blend.weights_)}. This one "
        f"predicts “{shorten(target, 60)}”: {kind}{' a row has' if kind != 'a number' else ''}. "
        f"{meaning}"
    )


def leaderboard_caption(measure: Measure, is_tested: bool) -> str:
    test = " “Test” is the score on the rows that were kept apart." if is_tested else ""
    return (
        f"The best comes first; {measure.better} is better. ★ marks those that cannot be told from "
        f"the best.{test} “Weight” is a model's part in the mix, and “Lost without it” is how much "
        "worse the blend would score without that model. In italics are simpler ways to mix the "
        "same models, and “Constant”, which gives every row the same answer."
    )


def split_sentences(blend: Blend, n_training: int, n_test: int, rule: str) -> list[str]:
    """`rule` ends "The folds …", or is empty if they are shuffled."""
    n_folds = len(blend._evidence.all_parts)
    n_scored = len(blend.scored_rows_)
    learned = f"The blend learned from {n_training:,} rows, in {n_folds} folds."
    if n_scored < n_training:
        learned += f" Its scores are on {n_scored:,} of them."
    if n_test:
        tested = f"Another {n_test:,} rows were kept apart from the start, as a test."
    else:
        tested = "No rows were kept apart as a further test."
    return [learned, f"The folds {rule or 'were drawn at random'}.", tested]


def decision_sentence(blend: Blend, counts: np.ndarray) -> str:
    """`counts` is (other, wanted) x (passed, flagged), out of fold."""
    (_, false_alarms), (missed, found) = counts
    return (
        f"A row is flagged as “{shorten(blend.pos_label_, 40)}” when its probability is at least "
        f"{100 * blend.threshold_:.3g}%, the threshold. Out of fold, that finds {found:,} of the "
        f"{found + missed:,} such rows (the recall), and {found:,} of the "
        f"{found + false_alarms:,} flags are right (the precision)."
    )
