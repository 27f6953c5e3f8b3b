"""What goes into the zip comes back as it was, and damage to any entry is noticed."""

import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra import numpy as arrays

from explorer.model_files import archive, array_stream
from explorer.model_files.container import unzipped, zipped
from tests.model_files.samples import vote
from tests.model_files.test_awkward_files import AGES, Y, rezipped

HEADER = {"version": archive.VERSION, "made_with": {}, "rules": None, "about": {}}


def through_a_file(value):
    contents = unzipped(zipped(HEADER, {"value": value}), "kept", archive.VERSION)
    assert contents.foreign is None
    return contents.packed["value"]


def assert_same_array(loaded, array):
    assert (loaded.dtype, loaded.shape) == (array.dtype, array.shape)
    assert loaded.tobytes() == array.tobytes()
    assert np.isfortran(loaded) == np.isfortran(array) and loaded.flags.writeable


DTYPES = arrays.scalar_dtypes() | arrays.unicode_string_dtypes() | arrays.byte_string_dtypes()


@settings(max_examples=60, deadline=None)
@given(arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)))
def test_any_array_keeps_its_bytes_and_its_order(array):
    views = [array, array.T, array[..., ::-2] if array.ndim else array]
    for loaded, view in zip(through_a_file(views), views, strict=True):
        assert_same_array(loaded, view)


def test_long_arrays_cross_blocks_in_planes_or_not(monkeypatch):
    monkeypatch.setattr(array_stream, "_BLOCK_CELLS", 700)
    rng = np.random.default_rng(0)
    long = [rng.normal(size=(50, 61)).T, rng.choice(rng.random(5), 3000)]
    layouts = array_stream.write_arrays(long, io.BytesIO())
    assert [layout.in_planes for layout in layouts] == [True, False]
    for loaded, array in zip(through_a_file(long), long, strict=True):
        assert_same_array(loaded, array)


def test_values_keep_their_types_and_what_is_shared_stays_shared():
    shared = [1.0, -np.inf, np.nan, 10**30, True, None, "é\ud800", b"\0\xff", b""]
    cells = [
        np.float32(0.1),
        np.int8(3),
        np.True_,
        np.str_("a"),
        np.str_(""),
        np.datetime64(3, "D"),
    ]
    objects = np.empty((2, 1), object)
    objects[:, 0] = [(1, 2), shared]
    value = {1: shared, "1": (shared, cells), (2, None): [{3}, frozenset("a"), objects, {}]}
    loaded = through_a_file(value)
    assert repr(loaded) == repr(value)
    assert loaded[1] is loaded["1"][0] is loaded[2, None][2][1, 0]


@pytest.fixture(scope="module")
def content():
    return archive.model_file(vote("trees").fit(AGES[:, None], Y)).content


def test_any_flipped_byte_among_the_arrays_is_damage(content):
    entry = zipfile.ZipFile(io.BytesIO(content)).read("arrays.zst")
    start = content.index(entry)
    for place in [*range(start, start + len(entry), 23), start + len(entry) - 1]:
        damaged = bytearray(content)
        damaged[place] ^= 1
        with pytest.raises(ValueError, match="is damaged"):
            archive.read_model(bytes(damaged), "kept", check=False)


@pytest.mark.parametrize(
    "change",
    [
        lambda listing: listing["arrays"].pop(),
        lambda listing: listing["arrays"].append(["<f8", [10**6], "C", False]),
        lambda listing: listing["arrays"].append(["|O", [0], "C", False]),
        lambda listing: listing["parts"].append(["list", [[len(listing["parts"])]]]),
        lambda listing: listing["parts"].insert(-1, ["range", [3]]),
        lambda listing: listing["parts"].insert(-1, ["foreign", 0]),
    ],
    ids=["fewer arrays", "more arrays", "pointers", "a circle", "a kind", "no foreign entry"],
)
def test_a_listing_that_does_not_fit_is_damage(content, change):
    def rewrite(name, entry):
        if name != "parts.json":
            return entry
        change(listing := json.loads(entry))
        return json.dumps(listing)

    with pytest.raises(ValueError, match="is damaged"):
        archive.read_model(rezipped(content, rewrite), "kept", check=False)
