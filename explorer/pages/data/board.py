"""A table's overview as HTML. Every name and value in it stays text."""

from explorer.pages.data.compute.overview import MAX_COLUMNS, Overview
from explorer.plotting.parts.markup import Number, numbers_html, template
from explorer.utils.assets import asset
from explorer.utils.shortening import shorten_all

CSS = asset(__file__, "assets/overview.css")
_OVERVIEW = template(asset(__file__, "assets/overview.html"))


def overview_html(table: Overview) -> str:
    cut = MAX_COLUMNS if max(table.n_features, table.n_aside) > MAX_COLUMNS else None
    names = shorten_all(column.name for column in table.columns)
    return _OVERVIEW(table=table, names=names, numbers=numbers_html(_headline(table)), cut=cut)


def _headline(table: Overview) -> list[Number]:
    train, test = (f"{count:,}" for count in table.split) if table.split else ("–", "–")
    is_classes = table.task == "classification"
    return [
        Number("rows", "Rows", f"{table.n_rows:,}", "The rows that have a target."),
        Number(
            "features", "Features", f"{table.n_features:,}", "The columns that a model learns from."
        ),
        Number(
            "task",
            "Classes" if is_classes else "Task",
            f"{table.columns[0].distinct:,}" if is_classes else "regression",
            "Classes suit the Vote page; a numeric target suits the Graph page.",
        ),
        Number("gaps", "Gaps", f"{table.n_gaps:,}", "Feature cells without a value."),
        Number(
            "training_rows", "Training rows", train, "Scaling, tuning and fitting see only these."
        ),
        Number("test_rows", "Test rows", test, "These measure the finished model."),
    ]
