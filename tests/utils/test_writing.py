import errno
import os
import resource
import stat
from contextlib import contextmanager

import pytest

from explorer.utils.writing import always, check_writable, whole_file, write_file

pytestmark = pytest.mark.filterwarnings("error")


@contextmanager
def disk_of(n_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def old(tmp_path):
    (tmp_path / "notes.csv").write_bytes(b"old")
    return tmp_path / "notes.csv"


def test_text_is_utf8_with_its_own_line_ends_and_the_usual_mode(tmp_path, old):
    write_file(tmp_path / "new.csv", "μ\r\n\n")
    assert contents(tmp_path) == {"notes.csv": b"old", "new.csv": b"\xce\xbc\r\n\n"}
    assert (tmp_path / "new.csv").stat().st_mode == old.stat().st_mode


@pytest.mark.parametrize("size", [200, 200_000], ids=["on closing", "on writing"])
def test_a_full_disk_leaves_the_old_file_and_is_named(old, size):
    with (
        pytest.raises(OSError, match=r"Cannot write .*notes\.csv.*unchanged") as caught,
        disk_of(100),
    ):
        write_file(old, b"x" * size)
    assert caught.value.errno == errno.EFBIG
    assert contents(old.parent) == {"notes.csv": b"old"}


def test_an_interruption_leaves_nothing(old):
    with pytest.raises(KeyboardInterrupt), whole_file(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert contents(old.parent) == {"notes.csv": b"old"}


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_an_input_is_never_replaced_under_any_name(old, link):
    link(old, alias := old.with_name("alias.csv"))
    with pytest.raises(ValueError, match=r"overwrite the input .*notes\.csv"):
        check_writable(alias, inputs=[None, "iris", old])
    with pytest.raises(ValueError, match="overwrite the input"):
        write_file(alias, "new", inputs=[old], is_earlier_output=always)
    assert set(contents(old.parent).values()) == {b"old"}


def test_every_other_file_is_kept_as_a_backup(old):
    with pytest.warns(UserWarning, match=r"kept as notes\.backup\.csv"):
        write_file(old, "second")
    with pytest.warns(UserWarning, match=r"kept as notes\.backup-2\.csv"):
        write_file(old, "third", is_earlier_output=lambda path: 1 / 0)
    write_file(old, "third")  # nothing would be lost
    assert contents(old.parent) == {
        "notes.csv": b"third",
        "notes.backup.csv": b"old",
        "notes.backup-2.csv": b"second",
    }


def test_an_earlier_output_is_replaced_through_its_link_and_keeps_its_mode(old):
    old.chmod(0o600)
    (link := old.with_name("link.csv")).symlink_to(old)
    write_file(link, "new", is_earlier_output=lambda path: path.read_bytes() == b"old")
    assert contents(old.parent) == {"notes.csv": b"new", "link.csv": b"new"}
    assert link.is_symlink()
    assert stat.S_IMODE(old.stat().st_mode) == 0o600


def test_trouble_is_found_before_the_work(tmp_path):
    check_writable(tmp_path / "out.csv")
    with pytest.raises(OSError, match="gone does not exist"):
        check_writable(tmp_path / "gone" / "out.csv")
    with pytest.raises(OSError, match="is a folder"):
        check_writable(tmp_path)
    with pytest.raises(OSError, match=r"Cannot write .*out\.csv"), disk_of(0):
        check_writable(tmp_path / "out.csv")
    assert contents(tmp_path) == {}


def test_a_pipe_is_written_to_and_stays_a_pipe(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        check_writable(pipe)
        write_file(pipe, "rows")
        assert reader.read() == b"rows"
    assert pipe.is_fifo()
