"""What a default blend's file costs, beside the fit and beside the import of pandas and numba.

python -m tests.benchmarks.model_files [ROWS ...]

Each table is fitted, saved and loaded in a new process, so first calls count. A small one then goes
through a second time. Times are CPU time. Memory is the process's peak so far. The last table
compares the default files of several kinds of model.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

ROWS = (300, 1000, 20_000, 100_000)
TASKS = ("2 classes", "5 classes", "numbers")
SMALL = 1000
RUNS = 7
CLASSES = {"n_informative": 9, "flip_y": 0.05, "random_state": 0}


def table(task, n_rows):
    """20 columns: numbers, one of them with gaps, a category and a date."""
    import numpy as np
    import pandas as pd
    from sklearn.datasets import make_classification, make_friedman1

    if task == "numbers":
        X, y = make_friedman1(n_rows, 19, noise=1, random_state=0)
    else:
        X, y = make_classification(n_rows, 19, n_classes=int(task[0]), **CLASSES)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(X).add_prefix("x")
    X["x0"] = X.x0.mask(rng.random(n_rows) < 0.1)
    X["x1"] = pd.qcut(X.x1, 4, ["north", "east", "south", "west"])
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(700, size=n_rows), "D")
    return X, y


def cpu_seconds(function, *arguments, **options):
    start = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (1e6 if sys.platform == "darwin" else 1e3)


def fit_save_and_load(task, n_rows, folder):
    import explorer

    warnings.simplefilter("ignore")
    X, y = table(task, n_rows)
    X.head(1).to_csv(folder / "row.csv", index=False)

    def save_and_load(path, full):
        explorer.save_model(blend, path, full=full)
        explorer.load_model(path)

    for call in ("first", "second") if n_rows <= SMALL else ("first",):
        blend = explorer.BlendRegressor() if task == "numbers" else explorer.BlendClassifier()
        fitting = cpu_seconds(blend.fit, X, y)
        cells = [task, f"{n_rows:,}", call, f"{fitting:.1f} s", f"{peak_megabytes():.0f} MB"]
        for name in ("default", "full"):
            path = folder / f"{name}.model"
            seconds = cpu_seconds(save_and_load, path, name == "full")
            cells += [
                f"{path.stat().st_size / 1e6:.2f} MB",
                f"{seconds:.2f} s ({seconds / fitting:.2f})",
                f"{peak_megabytes():.0f} MB",
            ]
        print_row(*cells)


def cases():
    """With 1,000 training rows and 5,000 new ones."""
    import numpy as np
    from sklearn.datasets import make_classification, make_friedman1

    from explorer import BlendClassifier, BlendRegressor, PMinCqClassifier

    def classes(count):
        return make_classification(6 * SMALL, 20, n_classes=count, **CLASSES)

    X, y = make_friedman1(6 * SMALL, 20, noise=1, random_state=0)
    for count in (2, 5, 10):
        yield f"Blend, {count} classes", BlendClassifier(), classes(count)
    yield "Blend, numbers", BlendRegressor(), (X, y)
    yield "Blend, skewed numbers", BlendRegressor(), (X, np.exp(y / 8))
    yield "Vote of trees", PMinCqClassifier("trees"), classes(2)
    yield "Vote of mixed voters", PMinCqClassifier("mixed"), classes(2)


def compare_models(path):
    from explorer import load_model, save_model

    warnings.simplefilter("ignore")
    print_row("Model", "File", "Saving", "Loading", "5,000 rows", "One row")
    for name, model, (X, y) in cases():
        model.fit(X[:SMALL], y[:SMALL])
        times = [cpu_seconds(save_model, model, path), cpu_seconds(load_model, path)]
        for rows in (X[SMALL:], X[:1]):
            times.append(min(cpu_seconds(model.predict, rows) for _ in range(3)))
        size = f"{path.stat().st_size / 1e6:.2f} MB"
        print_row(name, size, *(f"{1000 * seconds:.1f} ms" for seconds in times))


def process_seconds(*arguments):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = used()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return used() - start


def command_and_peer(folder):
    """The medians of runs that take turns."""
    files = folder / "default.model", folder / "row.csv"
    command = "-m", "explorer", "predict", *files, "--out", folder / "predictions.csv"
    runs = [
        (process_seconds(*command), process_seconds("-c", "import pandas, numba"))
        for _ in range(RUNS)
    ]
    return map(statistics.median, zip(*runs, strict=True))


def print_row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def main(sizes):
    with tempfile.TemporaryDirectory() as root:
        folders = {(task, n): Path(root, f"{task} {n}") for n in sizes for task in TASKS}
        each_file = "Saving and loading (share of the fit)", "Peak"
        columns = "Fit", "Peak", "Default file", *each_file, "Full file", *each_file
        print_row("Target", "Rows", "Call", *columns)
        for (task, n_rows), folder in folders.items():
            folder.mkdir()
            subprocess.run(
                [sys.executable, "-m", __spec__.name, task, str(n_rows), folder], check=True
            )
        print()
        print_row("Target", "Rows", "`predict` on one row", "`import pandas, numba`", "Ratio")
        for (task, n_rows), folder in folders.items():
            command, peer = command_and_peer(folder)
            ratio = f"{command / peer:.2f}"
            print_row(task, f"{n_rows:,}", f"{command:.2f} s", f"{peer:.2f} s", ratio)
        print()
        compare_models(Path(root, "kept.model"))


if __name__ == "__main__":
    if len(sys.argv) > 1 and sys.argv[1] in TASKS:
        fit_save_and_load(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
    else:
        main([int(rows) for rows in sys.argv[1:]] or ROWS)
