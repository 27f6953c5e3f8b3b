"""What `fit` and `blend` say of how the rows were split, and of what the table cannot settle."""

from typing import Any

from explorer.cli.output import complain, say
from explorer.datasets import Dataset
from explorer.datasets.splits import dependence_under, doubts_about


def report_split(whole: Dataset, used: Dataset, given: dict[str, Any]) -> None:
    """`used` is the sample of the `whole` table that was split."""
    if given["split"] == "auto" and (rule := dependence_under(used).rule):
        parts = "folds and test rows" if given["test_fraction"] else "folds"
        say(f"Note: The {parts} {rule}. To overrule this, pass --split random, group or time.")
    has_features = given["voters"] != "precomputed" and not given.get("predictions")
    for doubt in doubts_about(whole, has_features):
        complain(doubt, "Warning")
