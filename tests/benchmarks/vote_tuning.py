"""Time a tuned P-MinCq fit beside a grid search of k-NN over k = 1 … 10, on the same ten folds.

Run with ``python -m tests.benchmarks.vote_tuning``. Times are CPU milliseconds on half of each
bundled set of the paper, standardised. The last columns are tuned fits of the other voter families.
"""

import time

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

from explorer.datasets import load_dataset, make_preprocessor, split_rows
from explorer.datasets.catalogue import DOWNLOADABLE, PAPER_CLASSIFICATION
from explorer.votes import PMinCqClassifier

FAMILIES = ("knn", "stumps", "rbf", "trees", "views", "mixed")


def milliseconds(model, X, y):
    times = []
    for _ in range(2):
        start = time.process_time()
        model.fit(X, y)
        times.append(time.process_time() - start)
    return 1e3 * min(times)


def main():
    print(f"{'data':12}{'rows':>6}" + "".join(f"{name:>8}" for name in ("search", *FAMILIES)))
    table = []
    for name in (name for name in PAPER_CLASSIFICATION if name not in DOWNLOADABLE):
        data = load_dataset(name)
        train, _ = split_rows(data, by="random")
        X, y = make_preprocessor().fit_transform(data.X.iloc[train]), data.y.iloc[train]
        folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(X, y))
        search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": range(1, 11)}, cv=folds)
        # The same seed draws the same folds.
        votes = [PMinCqClassifier(family, random_state=0) for family in FAMILIES]
        table.append([milliseconds(model, X, y.to_numpy()) for model in (search, *votes)])
        print(f"{name:12}{len(y):6}" + "".join(f"{t:8.0f}" for t in table[-1]), flush=True)
    print(f"{'median':18}" + "".join(f"{t:8.0f}" for t in np.median(table, axis=0)))
    ratios = [search / vote for search, vote, *_ in table]
    print(
        f"k-NN vote against the search: {min(ratios):.1f} to {max(ratios):.1f} times as fast, "
        f"median {np.median(ratios):.1f}"
    )


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
