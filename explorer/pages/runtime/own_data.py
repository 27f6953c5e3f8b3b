"""What a widget's first argument means: a built-in dataset's name, or the user's own table."""

from typing import Any

from explorer.datasets import Dataset
from explorer.pages.computing.data_settings import UPLOAD, DataSettings
from explorer.pages.computing.settings import Upload


def data_params(data: Any, y: Any, target: str | int | None, task: str | None) -> dict[str, Any]:
    """The parameters that put ``data`` on a page."""
    if data is None:
        return {}
    if isinstance(data, str) and data in DataSettings.param.dataset.objects:
        return {"dataset": data}
    remarks = []
    if not isinstance(data, Dataset):
        from explorer.datasets import read_table

        data = read_table(data, target, y=y, task=task)
        if y is None and target is None:
            remarks.append(
                f"The column to predict was guessed: {data.y.name!r}, in {len(data.y):,} rows. "
                "Name another with target=."
            )
    return {"dataset": UPLOAD, "upload": Upload(data), "remarks": remarks}
