"""A blend's scorer, as people speak of it."""

from dataclasses import dataclass

from explorer.blends.base import Blend
from explorer.blends.scoring import Metric

# The usual scorers, each task's default first. A blend may have any other.
CLASS_SCORERS = {
    "neg_log_loss": "log loss",
    "roc_auc": "AUC",
    "average_precision": "average precision",
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "f1": "F1",
    "neg_brier_score": "Brier score",
}
NUMBER_SCORERS = {
    "neg_root_mean_squared_error": "RMSE",
    "neg_mean_absolute_error": "MAE",
    "r2": "R²",
}
_LABELS = CLASS_SCORERS | NUMBER_SCORERS | {"roc_auc_ovr": "AUC", "f1_macro": "mean F1"}
_LONGEST_CLASS = 16


@dataclass(frozen=True)
class Measure:
    """``sign`` turns "neg_log_loss" back into a loss."""

    label: str
    sign: int

    @classmethod
    def of(cls, blend: Blend, longest_class: int = _LONGEST_CLASS) -> "Measure":
        return cls.of_metric(blend._metric, longest_class)

    @classmethod
    def of_metric(cls, metric: Metric, longest_class: int = _LONGEST_CLASS) -> "Measure":
        name = metric.name
        plain = name.removeprefix("neg_").replace("_", " ")[:30]
        label = _LABELS.get(name, plain)
        if metric.classes is not None and metric.is_of_one_class:
            scored = metric.classes.tolist()[metric.positive]
            label += f" of “{_shortened(str(scored), longest_class)}”"
        return cls(label, -1 if name.startswith("neg_") else 1)

    @property
    def better(self) -> str:
        return "lower" if self.sign < 0 else "higher"


def _shortened(label: str, longest: int) -> str:
    return label if len(label) <= longest else f"{label[: longest - 1]}…"
