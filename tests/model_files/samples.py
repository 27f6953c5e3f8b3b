"""A small fitted model of every kind, and the frozen files that every release must open.

    python -m tests.model_files.samples

writes the files of today's format version, if its folders are not there yet: a default file of
each kind, and a full one of some. Never edit a release's.
"""

import json
import warnings
from pathlib import Path

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from explorer import BlendClassifier, BlendRegressor, FeatureGraphRegressor, graphs, votes
from explorer.datasets import make_preprocessor, read_rows, read_table
from explorer.model_files.archive import VERSION, model_file
from explorer.votes import PMinCqClassifier

FROZEN = Path(__file__).parent / "frozen"
NEW_ROWS = b"town;mass;day\nOslo;1.250;03/04/2024\nLyon;;11/02/2024\nRome;2.900;01/01/2024\n"


def table(target):
    """With a decimal comma and the day first, which `NEW_ROWS` leaves open."""
    rng, lines = np.random.default_rng(0), ["day;town;mass;price;grade"]
    for i in range(36):
        mass, month = rng.uniform(1000, 3000), 1 + i % 5
        price = ((mass - 1800) / 500) ** 2 + month / 3 + (i % 2) + 0.1 * rng.normal()
        cells = f"{13 + i % 9}/0{month}/2024;{('Lyon', 'Oslo')[i % 2]};{mass:.1f};{price:.2f}"
        lines.append(f"{cells.replace('.', ',')};{'abc'[int(mass > 1600) + int(mass > 2300)]}")
    other = {"price": "grade", "grade": "price"}[target]
    return read_table("\n".join(lines).encode(), target, ignore=[other])


def vote(voters, **params):
    return PMinCqClassifier(voters, **{"n_voters": 3, "cv": 2} | params)


def graph(training, **params):
    return FeatureGraphRegressor(training, 2, cv=2, max_sweeps=1, **params)


def encoded(model):
    return make_pipeline(make_preprocessor(), model)


def quick_boosting():
    return HistGradientBoostingClassifier(max_iter=8, min_samples_leaf=3)


CLASSIFIERS = {
    "families": lambda: encoded(vote(["knn", "stumps", "rbf", "trees", "views", GaussianNB()])),
    "holdout": lambda: vote("knn", certified="holdout", preprocessor=make_preprocessor()),
    "out_of_bag": lambda: encoded(vote("trees", certified="out_of_bag")),
    "mincq": lambda: encoded(votes.MinCqClassifier("stumps", n_voters=2, certified=True)),
    "lmnn": lambda: encoded(votes.LMNNClassifier(cv=2)),
    "lmnn_vote": lambda: encoded(votes.LMNNPMinCqClassifier(vote("knn"), cv=2)),
    "nearest": lambda: make_pipeline(
        make_preprocessor(), votes.LMNN(max_iter=3), votes.TunedKNeighborsClassifier(cv=2)
    ),
    "symmetric": lambda: encoded(votes.SymmetricNeighborsClassifier(cv=2)),
    "blend": lambda: BlendClassifier(
        [encoded(quick_boosting()), encoded(GaussianNB())], cv=2, certified="holdout"
    ),
    "default": lambda: BlendClassifier(cv=2),
    "mixed": lambda: encoded(vote("mixed")),
    "own_models": lambda: encoded(
        vote([RandomForestClassifier(2, random_state=0), quick_boosting(), SVC()])
    ),
}
REGRESSORS = {
    "rescaled": lambda: encoded(graph("rescaled", permutation="swaps", n_permutations=2)),
    "residual": lambda: encoded(graph("residual")),
    "neural": lambda: encoded(graph("layered", node="neural")),
    "own_nodes": lambda: encoded(graph("rescaled", node=Ridge())),
    "rbf_svr": lambda: encoded(graphs.TunedRBFSVR(cv=2)),
    "pool": lambda: BlendRegressor(cv=2),
}


def fitted(name):
    data = table("grade" if name in CLASSIFIERS else "price")
    with warnings.catch_warnings(action="ignore"):
        return (CLASSIFIERS | REGRESSORS)[name]().fit(data.X, data.y), data


def answers(model, X):
    """Always numbers: probabilities, positions among the classes, or predictions."""
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)
    predicted = model.predict(X)
    return np.searchsorted(model.classes_, predicted) if hasattr(model, "classes_") else predicted


def freeze(folder, names, full):
    folder.mkdir(parents=True)
    expected = {}
    for name in names:
        model, data = fitted(name)
        (folder / f"{name}.model").write_bytes(model_file(model, data, full).content)
        expected[name] = answers(model, read_rows(NEW_ROWS, data).X).tolist()
    (folder / "answers.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*new label in 'town'")
    freeze(FROZEN / f"v{VERSION}", CLASSIFIERS | REGRESSORS, full=False)
    in_full = ["blend", "default", "families", "holdout", "out_of_bag", "pool"]
    freeze(FROZEN / f"v{VERSION}-full", in_full, full=True)
