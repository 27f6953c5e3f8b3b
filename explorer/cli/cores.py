"""How many processes `blend` starts when it is not told."""

import psutil
from joblib import cpu_count

from explorer.datasets import Dataset
from explorer.datasets.preprocessing import encoded_width

_MOST_JOBS = 8
# One core fits about this much in 5 s. With less, starting the processes costs all that they save.
_WORTH_SHARING = 4_000_000
_COLUMNS_A_ROW = 100  # what a row costs whatever its width
_NUMBERS_AGAINST_CLASSES = 4  # how much slower the pool for numbers is
_PROCESS_BYTES = 300 * 2**20
_BYTES_A_CELL = 64  # a fold's rows, and the copies that a model makes of them
_SAMPLED_ROWS = 2_000


def quickest_jobs(data: Dataset, n_rows: int, n_folds: int) -> int:
    """One for a small table. Otherwise one for each core, as far as the free memory goes."""
    width = encoded_width(data.X.iloc[:: max(1, len(data.y) // _SAMPLED_ROWS)])
    if data.task == "regression":
        effort = _NUMBERS_AGAINST_CLASSES
    else:  # Boosting grows a tree for each class, or one for two classes.
        n_classes = data.y.nunique()
        effort = n_classes if n_classes > 2 else 1
    # The folds each leave out their share of the rows, and one more fit takes them all.
    if n_folds * n_rows * (width + _COLUMNS_A_ROW) * effort < _WORTH_SHARING:
        return 1
    room = psutil.virtual_memory().available // (_PROCESS_BYTES + _BYTES_A_CELL * n_rows * width)
    return max(1, min(cpu_count(), _MOST_JOBS, room))
