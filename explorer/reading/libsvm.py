"""Read LIBSVM's sparse rows: a label, then index:value pairs."""

import io
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from explorer.reading import limits
from explorer.reading.raw import RawTable

_ROW = re.compile(r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?)(?:\s+(?:qid|\d+):[-+\w.]+)*+")


def is_libsvm(head: str) -> bool:
    rows = [line.partition("#")[0].strip() for line in head.split("\n", 20)[:20]]
    # The first few pairs are enough, and the head may end in the middle of one.
    rows = [" ".join(row.split(None, 5)[:5]) for row in rows if row]
    matches = sum(bool(_ROW.fullmatch(row)) for row in rows)
    return matches > 0.8 * len(rows) and any(":" in row for row in rows)


def read(lines: Iterator[str]) -> RawTable:
    from sklearn.datasets import load_svmlight_file

    blocks = []
    labels = []
    n_rows = 0
    width = 0
    for first, text in _batches(lines):
        try:
            block, y = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)
        except (ValueError, OverflowError) as error:
            raise ValueError(
                f"The LIBSVM file has a bad row at or after line {first:,}: {str(error)[:120]}"
            ) from error
        blocks.append(block)
        labels.append(y)
        n_rows = n_rows + len(y)
        width = max(width, block.shape[1])
        limits.check_shape(n_rows, width)
    X = np.zeros((n_rows, width), order="F")
    start = 0
    for block in blocks:
        X[start : start + block.shape[0], : block.shape[1]] = block.toarray()
        start += block.shape[0]
    first_index = 0 if any((block.indices == 0).any() for block in blocks) else 1
    columns = {f"x{index}": pd.Series(X[:, index]) for index in range(first_index, width)}
    columns["label"] = pd.Series(np.concatenate(labels))
    notes = ["Read as LIBSVM, where an absent value is 0."]
    return RawTable(columns, notes, format="libsvm", target="label")


def _batches(lines: Iterator[str]) -> Iterator[tuple[int, str]]:
    """Short stretches of text with their first line's number, since the parser keeps the GIL."""
    batch: list[str] = []
    first = 1
    size = 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if size > 2**17:
            yield first, "".join(batch)
            first = first + len(batch)
            batch = []
            size = 0
    if batch:
        yield first, "".join(batch)
