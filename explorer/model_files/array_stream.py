"""Arrays end to end in one Zstandard stream, a block at a time, so that none is held twice."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa

_KINDS = "biufcMmSU"
_BLOCK_CELLS = 2**17
_FEWEST_FOR_PLANES = 256
_SAMPLE_CELLS = 4096


class Layout(NamedTuple):
    """How an array lies in the stream."""

    dtype: str
    shape: tuple[int, ...]
    order: str
    #: Whether each block has its cells' first bytes, then their second bytes, and so on. Signs,
    #: exponents and unused digits then lie together, and shrink to little.
    in_planes: bool


def is_raw(dtype: np.dtype) -> bool:
    """Whether any bytes are harmless as cells of this type. Python objects are not."""
    return dtype.kind in _KINDS and dtype.itemsize > 0


def write_arrays(arrays: list[np.ndarray], file: IO[bytes]) -> list[Layout]:
    layouts = []
    with pa.CompressedOutputStream(file, "zstd") as stream:
        for array in arrays:
            order = "F" if np.isfortran(array) else "C"
            cells = _cells(array, order)
            in_planes = _is_smaller_in_planes(cells)
            for block in _blocks(cells):
                if in_planes:
                    for plane in block.T:
                        stream.write(plane.tobytes())
                        stream.flush()  # so that each plane gets a code of its own
                else:
                    stream.write(block.tobytes())
            layouts.append(Layout(array.dtype.str, array.shape, order, in_planes))
    return layouts


def read_arrays(layouts: list[Layout], file: IO[bytes]) -> list[np.ndarray]:
    arrays = []
    with pa.CompressedInputStream(file, "zstd") as stream:
        for dtype, shape, order, in_planes in layouts:
            if not is_raw(np.dtype(dtype)):
                raise ValueError(f"No array may hold {dtype}.")
            array = np.empty(shape, dtype, "F" if order == "F" else "C")
            for block in _blocks(_cells(array, order)):
                target = block.T if in_planes else block
                content = np.frombuffer(stream.read(block.size), np.uint8)
                target[...] = content.reshape(target.shape)  # which fails if the stream ran out
            arrays.append(array)
        if stream.read(1):  # At its end, a zip's entry compares its checksum.
            raise ValueError("The stream holds more than its arrays.")
    return arrays


def _cells(array: np.ndarray, order: str) -> np.ndarray:
    """A row of bytes for each cell. It is a view, unless the array skips through memory."""
    flat = (array.T if order == "F" else array).ravel()
    return flat.view(np.uint8).reshape(len(flat), array.itemsize)


def _blocks(cells: np.ndarray) -> Iterator[np.ndarray]:
    for start in range(0, len(cells), _BLOCK_CELLS):
        yield cells[start : start + _BLOCK_CELLS]


def _is_smaller_in_planes(cells: np.ndarray) -> bool:
    """It is not if a few values keep coming back, as a forest's probabilities do."""
    if len(cells) < _FEWEST_FOR_PLANES or cells.shape[1] not in (2, 4, 8):
        return False
    sample = cells[:_SAMPLE_CELLS]
    return sum(map(_compressed_size, sample.T)) < _compressed_size(sample)


def _compressed_size(cells: np.ndarray) -> int:
    return pa.compress(cells.tobytes(), "zstd").size
