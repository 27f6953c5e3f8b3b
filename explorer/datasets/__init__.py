"""Built-in datasets, the reader for users' tables, preprocessing and splits."""

# ruff: noqa: F401 (the imports are for type checkers)
from typing import TYPE_CHECKING

from explorer.utils.lazy import loader

if TYPE_CHECKING:
    from explorer.datasets.catalogue import list_datasets
    from explorer.datasets.folding import IndependentRows
    from explorer.datasets.loading import load_dataset
    from explorer.datasets.preprocessing import make_preprocessor
    from explorer.datasets.splits import sample_rows, split_rows, tuning_folds
    from explorer.datasets.synthetic import with_wrong_labels
    from explorer.reading.dataset import Dataset
    from explorer.reading.raw import AmbiguousTable
    from explorer.reading.reader import read_rows, read_table

# Loaded on first use, so that listing names needs neither pandas nor scikit-learn.
_HOMES = {
    "AmbiguousTable": "reading.raw",
    "Dataset": "reading.dataset",
    "IndependentRows": "datasets.folding",
    "list_datasets": "datasets.catalogue",
    "load_dataset": "datasets.loading",
    "make_preprocessor": "datasets.preprocessing",
    "read_rows": "reading.reader",
    "read_table": "reading.reader",
    "sample_rows": "datasets.splits",
    "split_rows": "datasets.splits",
    "tuning_folds": "datasets.splits",
    "with_wrong_labels": "datasets.synthetic",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:
    __getattr__ = loader(__name__, _HOMES)
    __dir__ = __all__.copy
