"""The headline numbers of each view, for its board and for its exported program."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from explorer.pages.grow.compute.voters import GrowthResult
from explorer.pages.grow.compute.weigh import WeighResult

_PERCENT = ".1%"
_SIZE = ".4g"


@dataclass(frozen=True)
class Figure:
    """One column of a result's table as a headline number. ``form`` is its format."""

    column: str
    label: str
    form: str
    explanation: str

    def text(self, row: Mapping[str, float], missing: str) -> str:
        value = row.get(self.column, math.nan)
        return missing if math.isnan(value) else format(value, self.form)


BIAS_FIGURES = [
    Figure(
        "error",
        "Error",
        _SIZE,
        "Bias + variance − diversity: the mean squared error on test rows, over all the samples. "
        "For classes it is that of the probabilities, the Brier score.",
    ),
    Figure(
        "bias",
        "Bias",
        _SIZE,
        "The error that is left in the mean fit over all samples. It includes the targets' noise.",
    ),
    Figure(
        "variance",
        "Variance",
        _SIZE,
        "How far a fit moves from one sample to the next: one voter's if they are averaged, and "
        "the whole sum's in boosting.",
    ),
    Figure(
        "diversity",
        "Diversity",
        _SIZE,
        "How far the voters lie from their own average. Averaging takes this off the error.",
    ),
]


def growth_figures(result: GrowthResult) -> list[Figure]:
    form = _PERCENT if result.classes else _SIZE
    error = "The share of mistakes" if result.classes else "The mean squared error"
    figures = [
        Figure("training_error", "Training error", form, f"{error} on the training rows."),
        Figure(
            "out_of_bag_error",
            "Out-of-bag error",
            form,
            f"{error} on the training rows, each judged only by the voters that did not draw it.",
        ),
        Figure("test_error", "Test error", form, f"{error} on rows that no voter has seen."),
        Figure(
            "voter_error", "One voter alone", form, "The test error of a single voter, on average."
        ),
        Figure(
            "disagreement",
            "Disagreement",
            _PERCENT,
            "The share of test rows on which two voters differ, on average: their diversity.",
        ),
        Figure(
            "c_bound",
            "Training C-bound",
            _PERCENT,
            "The margins' variance over their mean square. It bounds the training error only.",
        ),
    ]
    sealed = {"test_error"} if result.no_test_reason == "sealed" else set()
    return [figure for figure in figures if figure.column in {*result.curves, *sealed}]


def weigh_figures(result: WeighResult) -> list[Figure]:
    rows = "Out-of-bag" if result.is_out_of_bag else "Training"
    figures = [
        Figure("mu", "Margin μ", ".3g", "The mean margin on the rows that weigh the voters."),
        Figure(
            "c_bound",
            f"{rows} C-bound",
            _PERCENT,
            "What P-MinCq minimises. The weights are fitted to these rows, so it is no guarantee.",
        ),
        Figure(
            "weighing_error",
            f"{rows} error",
            _PERCENT,
            "The share of the rows that weigh the voters whose margin is not above 0.",
        ),
        Figure(
            "test_error",
            "Test error",
            _PERCENT,
            "With these weights, on unseen rows. A tie counts as a mistake.",
        ),
        Figure(
            "own_test_error",
            "Ensemble's test error",
            _PERCENT,
            "The test error of the ensemble as scikit-learn weighs it. A tie counts as a mistake.",
        ),
    ]
    return figures[:3] if result.no_test_reason == "no test rows" else figures
