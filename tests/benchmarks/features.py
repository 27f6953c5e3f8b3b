"""Each feature through Python, the command and the page, at a usual size and ten times that.

python -m tests.benchmarks.features [WORD ...]     (only the features with a WORD in their title)

Figures are seconds of CPU on one thread. Commands run in this process, so their start is left out.
A page's figure includes reading the table and filling the plots, but no browser; it keeps at most
4,000 rows, of which a quarter are test rows.
"""

import io
import sys
import tempfile
import time
import warnings
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import partial

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from explorer import (
    BlendClassifier,
    BlendExplorer,
    BlendRegressor,
    GrowExplorer,
    PMinCqClassifier,
    VoteExplorer,
    inspection,
    plotting,
    save_model,
)
from explorer.cli import main
from explorer.datasets import make_preprocessor, read_table, split_rows
from explorer.votes import risk_bounds, vote_bounds

FEATURES = []


def feature(title, usual):
    """For a generator that prepares for a size, and yields each way's name and its work."""

    def register(ways):
        FEATURES.append((title, usual, ways))
        return ways

    return register


def table(n_rows, n_columns=20, has_classes=True):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("x")
    y = np.sin(2 * X["x0"]) + X["x1"] * X["x2"] + X.iloc[:, 3:10].sum(axis=1) / 3
    y += 0.5 * rng.normal(size=n_rows)
    return X, (y > 0.5).astype(int) if has_classes else y


def visits(n_rows):
    """Patients who return, with dates, words, and numbers written as text."""
    X, y = table(n_rows)
    rng = np.random.default_rng(1)
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=n_rows), unit="D")
    return X.assign(
        patient_id=1000 + rng.integers(n_rows // 5, size=n_rows),
        date=days.strftime("%Y-%m-%d"),
        ward=rng.choice(list("ABCDEF"), n_rows),
        dose=[f"{dose} mg" for dose in rng.integers(500, size=n_rows)],
    ), y


def predictions(n_rows, n_models, n_classes):
    """Of models in eight families, whose mistakes are alike. With no classes, they are numbers."""
    rng = np.random.default_rng(0)
    width = n_classes or 1
    signal = rng.normal(size=(n_rows, 1, width))
    shared = 0.5 * rng.normal(size=(n_rows, 8, width))[:, np.arange(n_models) % 8]
    own = rng.normal(size=(n_rows, n_models, width)) * np.linspace(0.3, 1.2, n_models)[:, None]
    scores = signal + shared + own
    if not n_classes:
        return scores[..., 0], signal[:, 0, 0] + rng.normal(size=n_rows)
    y = (signal[:, 0] + rng.gumbel(size=(n_rows, width))).argmax(axis=1)
    chances = softmax(scores, axis=2)
    return chances[..., 1] if n_classes == 2 else chances, y


def saved(X, y):
    pd.DataFrame(X).rename(columns=str).assign(outcome=y).to_csv("table.csv", index=False)
    return "table.csv"


def command(line):
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as errors:
        assert main(line.split()) == 0, errors.getvalue()


def shown(page, **settings):
    """The page, once it shows these settings."""
    page.param.update(**settings)
    if not page.boards:
        page.__panel__()
    assert page.is_settled and page.shown is not None, page.notices
    return page


def leaderboard(n_classes, scoring, n_rows):
    kind = BlendClassifier if n_classes else BlendRegressor
    blend = kind("precomputed", scoring=scoring).fit(*predictions(n_rows, 100, n_classes))
    yield "Python", blend.leaderboard


for n_classes, scorings in {
    0: (None, "neg_mean_absolute_error"),
    2: (None, "roc_auc", "f1", "accuracy"),
    3: (None, "roc_auc", "f1", "accuracy"),
}.items():
    for scoring in scorings:
        target = f"{n_classes} classes" if n_classes else "numbers"
        title = f"Leaderboard of 100 models, {target}, {scoring or 'default score'}: rows"
        feature(title, 1_000)(partial(leaderboard, n_classes, scoring))


def importance(kind, n_columns):
    """Python's blend learns from 1,000 rows, and the page's from 300."""
    X, y = table(400, n_columns, kind is BlendClassifier)
    page = shown(BlendExplorer(X, y))
    blend = kind().fit(*table(1_000, n_columns, kind is BlendClassifier))
    X, y = table(100, n_columns, kind is BlendClassifier)
    yield "Python", lambda: inspection.importance(blend, X, y)
    yield "page", lambda: shown(page, view="importance")
    yield "page's report", page.report
    scoring = blend.scoring_
    yield "permutation_importance", lambda: permutation_importance(blend, X, y, scoring=scoring)


for kind in (BlendClassifier, BlendRegressor):
    feature(f"Importance, {kind.__name__}, 100 rows: columns", 20)(partial(importance, kind))


@feature("Typing a table: rows", 10_000)
def typing(n_rows):
    X, y = visits(n_rows)
    path = saved(X, y)
    yield "Python, a frame", lambda: make_preprocessor().fit_transform(X)
    yield "Python, a file", lambda: read_table(path)
    yield "pandas.read_csv, which types less", lambda: pd.read_csv(path)


@feature("Finding copies, subjects and time, and splitting: rows", 10_000)
def dependence(n_rows):
    data = read_table(saved(*visits(n_rows)))
    yield "Python", lambda: split_rows(data)


@feature("A vote of stumps on returning patients: rows", 400)
def dependent_vote(n_rows):
    X, y = visits(n_rows)
    path = saved(X, y)
    yield "Python", lambda: PMinCqClassifier("stumps").fit(X, y)
    yield "command", lambda: command(f"fit {path} --voters stumps")
    yield "page", lambda: shown(VoteExplorer(path, voters="stumps"))


@feature("A threshold for F1 and ranges, 10 models' predictions: rows", 4_000)
def threshold(n_rows):
    X, y = predictions(n_rows, 10, 2)
    path = saved(pd.DataFrame(X).add_prefix("model_"), y)
    yield "Python", lambda: BlendClassifier("precomputed", scoring="f1").fit(X, y).leaderboard()
    yield "command", lambda: command(f"blend {path} --voters precomputed --scoring f1")
    yield "page", lambda: shown(BlendExplorer(path, voters="precomputed", scoring="f1"))
    tuned = TunedThresholdClassifierCV(GaussianNB(), scoring="f1")
    yield "TunedThresholdClassifierCV, of one model", lambda: tuned.fit(X, y)


@feature("A default blend and its report: rows", 400)
def report(n_rows):
    X, y = visits(n_rows)
    path = saved(X, y)
    yield "Python, no report", lambda: BlendClassifier().fit(X, y).leaderboard()
    yield "command", lambda: command(f"blend {path} --report report.html")
    page = BlendExplorer(path)
    yield "page", lambda: shown(page)
    yield "page, then the report", page.report


@feature("Explanations, 20 columns: rows explained", 10)
def explanations(n_rows):
    X, y = table(400)
    page = shown(BlendExplorer(X, y))
    blend = BlendClassifier().fit(X, y)
    save_model(blend, "blend.model")
    path = saved(X.head(n_rows), y.head(n_rows))
    yield "Python", lambda: inspection.explain(blend, X.head(n_rows))
    yield "command", lambda: command(f"predict blend.model {path} --explain 3")
    yield "page, always one row", lambda: shown(page, view="reasons")


@feature("Free text, 20 words a row: rows", 300)
def free_text(n_rows):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n_rows)
    words = np.array(["".join(word) for word in rng.choice(list("aeiouklmnrst"), (2_000, 6))])
    drawn = (rng.zipf(1.3, (n_rows, 20)) + y[:, None]) % len(words)
    X = pd.DataFrame({"comment": [" ".join(row) for row in words[drawn]]})
    path = saved(X, y)
    yield "Python", lambda: BlendClassifier().fit(X, y)
    yield "command", lambda: command(f"blend {path}")
    yield "page", lambda: shown(BlendExplorer(path))
    line = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegressionCV(Cs=3))
    yield "TF-IDF and LogisticRegressionCV", lambda: line.fit(X["comment"], y)


@feature("Growth of a forest of 100 trees: rows", 400)
def growth(n_rows):
    X, y = table(n_rows)
    forest = RandomForestClassifier(100, random_state=0)
    yield "scikit-learn's fit", lambda: forest.fit(X, y)
    yield "Python, plot_growth", lambda: plotting.plot_growth(forest, X, y)
    page = partial(GrowExplorer, X, y, method="random_forest", most_voters=100)
    yield "page, with the fit", lambda: shown(page())
    yield "page, weighed again", lambda: shown(page(view="weigh"))


@feature("Bias and variance, 10 refits of 10 trees: rows", 400)
def bias_variance(n_rows):
    X, y = table(n_rows)
    forest = RandomForestClassifier(10, random_state=0)
    half = slice(n_rows // 2)
    yield "Python", lambda: inspection.bias_variance(forest, X, y, n_refits=10)
    settings = {"method": "random_forest", "view": "bias", "n_refits": 10, "refit_voters": 10}
    yield "page, at every depth", lambda: shown(GrowExplorer(X, y, **settings))
    yield "scikit-learn's fits alone", lambda: [forest.fit(X[half], y[half]) for _ in range(10)]


def by_accuracy(H, y, prior):
    weights = prior * (y @ H)
    return weights / np.abs(weights).sum()


@feature("Own weights and bounds, 100 trees: rows", 400)
def own_weights(n_rows):
    X, y = table(n_rows)
    vote = PMinCqClassifier("trees", n_voters=100, certified=True).fit(X, y)
    H, signs = vote.training_outputs_, vote.training_signs_
    weights = by_accuracy(H, signs, vote.prior_)
    yield "vote_bounds", lambda: vote_bounds(H, signs, weights)
    yield "with_weights and risk_bounds", lambda: risk_bounds(vote.with_weights(weights))
    yield "with_solver(a function)", lambda: vote.with_solver(by_accuracy)
    own = PMinCqClassifier("trees", n_voters=100, solver=by_accuracy)
    yield "page, with the fit", lambda: shown(VoteExplorer(own, X, y))
    yield "page, Rivals", lambda: shown(VoteExplorer(X, y, voters="trees", view="rivals"))


@feature("Solvers, 1,000 rows: voters", 100)
def solvers(n_voters):
    vote = PMinCqClassifier("trees", n_voters=n_voters, certified=True).fit(*table(2_000))
    for name in ("path", "first_order", "tandem"):
        yield f"with_solver({name!r})", partial(vote.with_solver, name)


def seconds(ways, size):
    found = {}
    for name, work in ways(size):
        start = time.process_time()
        work()
        found[name] = time.process_time() - start
    return found


def print_table(words):
    print("| Feature | Through | Usual | Ten times | Ratio |\n|---|---|---|---|---|")
    for title, usual, ways in FEATURES:
        if words and not any(word.lower() in title.lower() for word in words):
            continue
        seconds(ways, usual // 2)  # imports and compiling
        small = seconds(ways, usual)
        large = seconds(ways, 10 * usual)
        label = f"{title} ({usual:,} and {10 * usual:,})"
        for name, own in small.items():
            row = f"{own:.3f} | {large[name]:.3f} | {large[name] / own:.1f}"
            print(f"| {label} | {name} | {row} |", flush=True)
            label = ""


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder, chdir(folder), threadpool_limits(1):
        print_table(sys.argv[1:])
