import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from explorer.datasets import list_datasets, load_dataset, read_table
from explorer.datasets.catalogue import CATALOGUE, DOWNLOADABLE, PAPER_CLASSIFICATION
from explorer.datasets.synthetic import TOYS, patch_histograms

# Features, and the published size of each class (or of the whole set).
PUBLISHED = {
    "australian": (14, [383, 307]),
    "blood": (4, [570, 178]),
    "breast": (9, [458, 241]),
    "colon": (2000, [40, 22]),
    "german": (24, [700, 300]),
    "glass": (9, [163, 51]),
    "haberman": (3, [225, 81]),
    "heart": (13, [150, 120]),
    "ionosphere": (34, [225, 126]),
    "letterAB": (16, [789, 766]),
    "letterDO": (16, [805, 753]),
    "letterOQ": (16, [783, 753]),
    "liver": (6, [200, 145]),
    "musk1": (166, [269, 207]),
    "sonar": (60, [111, 97]),
    "voting": (16, [267, 168]),
    "wdbc": (30, [357, 212]),
    "wpbc": (32, [151, 47]),
    "digits_histograms": (81, [183, 174]),
    "iris": (4, [50, 50, 50]),
    "wine": (13, [71, 59, 48]),
    "housing": (13, [506]),
    "concrete": (8, [1030]),
    "airfoil": (5, [1503]),
    "diabetes": (10, [442]),
}


@pytest.mark.parametrize("name", [name for name in CATALOGUE if not CATALOGUE[name].options])
def test_real_data_has_its_published_size(name):
    data = load_dataset(name)
    sizes = data.y.value_counts().tolist() if data.task == "classification" else [len(data.y)]
    assert (data.X.shape[1], sizes) == PUBLISHED[name]
    assert data.description and data.credit


@pytest.mark.parametrize("name", ["breast", "colon", "housing", "voting"])
def test_the_reader_agrees_with_the_built_in_copy(name):
    data = load_dataset(name)
    read = read_table(data.X.assign(target=data.y).to_csv(index=False).encode())
    np.testing.assert_array_equal(read.X, data.X)
    assert (read.task, read.y.tolist()) == (data.task, data.y.tolist())


def test_lists():
    assert list_datasets("regression") == [
        "housing",
        "concrete",
        "airfoil",
        "diabetes",
        "power_sum",
        "curve",
    ]
    assert len(set(PAPER_CLASSIFICATION) & {*list_datasets("classification"), *DOWNLOADABLE}) == 20


@pytest.mark.parametrize("name", ["../data/sonar", "sonar.csv", "/sonar", "", None, ["sonar"]])
def test_only_catalogue_names_load(name, tmp_path):
    with pytest.raises(ValueError, match="no dataset named"):
        load_dataset(name, data_dir=tmp_path)


@pytest.mark.parametrize(
    ("name", "options"),
    [("sonar", {"noise": 1}), ("moons", {"n_samples": 10.5}), ("moons", {"noise": np.nan})],
)
def test_a_bad_option_is_named(name, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        load_dataset(name, **options)


def test_editing_a_loaded_dataset_does_not_change_the_next():
    before = load_dataset("sonar").fingerprint
    edited = load_dataset("sonar")
    edited.X.iloc[0, 0] = 9
    assert edited.fingerprint != before == load_dataset("sonar").fingerprint


@pytest.mark.parametrize("name", TOYS)
def test_toys_are_seeded_balanced_and_harder_with_noise(name):
    first, again, other = (load_dataset(name, n_samples=80, seed=seed) for seed in (1, 1, 2))
    assert first.fingerprint == again.fingerprint != other.fingerprint
    assert first.y.value_counts().tolist() == [40, 40]
    clean, noisy = (
        cross_val_score(KNeighborsClassifier(1), data.X, data.y).mean()
        for data in (load_dataset(name, noise=0), load_dataset(name, noise=1))
    )
    assert clean > 0.95 and noisy < 0.8


def test_power_sum_follows_its_formula():
    data = load_dataset("power_sum", n_samples=20, n_features=4, power=3)
    np.testing.assert_allclose(data.y, data.X.sum(axis=1) ** 3)


def test_one_dark_pixel_shows_in_four_patches():
    shares = patch_histograms(np.array([[[16]]])).iloc[0]
    corners = ["patch_0002", "patch_0020", "patch_0200", "patch_2000"]
    pd.testing.assert_series_equal(shares[shares > 0], pd.Series(0.25, corners, name=0))


def test_listing_names_imports_nothing_heavy():
    code = "import sys, explorer; explorer.list_datasets(); assert 'pandas' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
