"""The one way in which the product writes a file: whole or not at all, and over nobody's work."""

import errno
import filecmp
import os
import secrets
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

Name = str | os.PathLike
Recogniser = Callable[[Path], bool]
"""Tells whether an existing file is an earlier output of the same kind, and so may be replaced."""


class CannotWrite(OSError):
    """Its message names the file and the cause."""


def always(path: Path) -> bool:
    """The `Recogniser` for a folder that holds nothing but the product's own files."""
    return True


def write_file(
    path: Name,
    content: str | bytes,
    *,
    inputs: Iterable[Name | None] = (),
    is_earlier_output: Recogniser | None = None,
) -> None:
    """Write bytes, or text as UTF-8 with its line ends as they are. See `whole_file`."""
    with whole_file(path, inputs=inputs, is_earlier_output=is_earlier_output) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def whole_file(
    path: Name,
    *,
    inputs: Iterable[Name | None] = (),
    is_earlier_output: Recogniser | None = None,
) -> Iterator[BinaryIO]:
    """A binary file that takes the place of ``path`` only once the block has ended well.

    One of ``inputs`` is never replaced, under any of its names. Any other file that is there, and
    is no earlier output, is kept as ``NAME.backup.EXT``, with a warning that says so.
    """
    path = Path(path)
    with _errors_naming(path):
        _refuse_to_replace(path, inputs)
        if _is_stream(path):
            with path.open("wb") as file:
                yield file
            return
        target = Path(os.path.realpath(path))  # a symbolic link stays one
        backup = None
        with _draft_beside(target) as draft:
            with draft.open("wb") as file:
                if target.exists():
                    with suppress(OSError):  # some file systems have no modes
                        shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            if _is_worth_keeping(target, draft, is_earlier_output):
                backup = target.replace(_free_backup_name(target))
            draft.replace(target)
    if backup:
        warnings.warn(f"{path} held something else, which is kept as {backup.name}.", stacklevel=3)


def check_writable(path: Name, *, inputs: Iterable[Name | None] = ()) -> None:
    """Raise now what writing ``path`` would raise after the work, as far as that can be known."""
    path = Path(path)
    with _errors_naming(path):
        _refuse_to_replace(path, inputs)
        if not _is_stream(path):
            with _draft_beside(Path(os.path.realpath(path))) as draft:
                draft.write_bytes(b"\n")  # a full disk still has room for an empty file


def cannot_write(path: Name, error: OSError) -> CannotWrite:
    """For the few files that grow in place, such as a journal."""
    named = CannotWrite(f"Cannot write {path}: {error.strerror or error}.")
    named.errno = error.errno
    return named


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    try:
        yield
    except CannotWrite:
        raise
    except OSError as error:
        named = cannot_write(path, error)
        if os.path.isfile(path):  # noqa: PTH113 (it never raises)
            named.args = (f"{named} The file that was there is unchanged.",)
        raise named from error


def _refuse_to_replace(path: Path, inputs: Iterable[Name | None]) -> None:
    if not path.parent.is_dir():
        raise OSError(errno.ENOENT, f"the folder {path.parent} does not exist")
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if not path.is_file():
        return
    for source in inputs:
        if source is not None and Path(source).is_file() and path.samefile(source):
            raise ValueError(
                f"Writing {path} would overwrite the input {source}. Choose another name."
            )
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, "it is read-only")


def _is_stream(path: Path) -> bool:
    """A pipe or a device, such as /dev/stdout, is written to and never replaced."""
    return path.exists() and not path.is_file()


@contextmanager
def _draft_beside(target: Path) -> Iterator[Path]:
    """In the same folder, since only a rename within one file system happens at once."""
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    draft.touch(exist_ok=False)
    try:
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _is_worth_keeping(target: Path, draft: Path, is_earlier_output: Recogniser | None) -> bool:
    if not target.exists() or not target.stat().st_size:
        return False
    # A file that the recogniser cannot even read is not one of ours.
    with suppress(Exception):
        if is_earlier_output and is_earlier_output(target):
            return False
    return not filecmp.cmp(target, draft, shallow=False)


def _free_backup_name(target: Path) -> Path:
    numbers = ("" if number == 1 else f"-{number}" for number in count(1))
    names = (target.with_name(f"{target.stem}.backup{n}{target.suffix}") for n in numbers)
    return next(name for name in names if not os.path.lexists(name))
