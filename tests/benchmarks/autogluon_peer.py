"""AutoGluon's side of `versus_autogluon`, which runs this file with the peer's own Python.

    python autogluon_peer.py FOLDER

The folder has train.parquet, test.parquet and task.json. A predictor that is there is not refitted.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor, __version__

TARGET = "the target"
METRICS = {"binary": "log_loss", "multiclass": "log_loss", "regression": "mean_squared_error"}


def fit(folder, kind):
    train = pd.read_parquet(folder / "train.parquet")
    predictor = TabularPredictor(TARGET, kind, METRICS[kind], folder / "predictor", verbosity=0)
    start = time.process_time()
    predictor.fit(train, num_cpus=1)
    (folder / "fit.json").write_text(json.dumps({"fit": time.process_time() - start}))


def least_seconds(work, repeats):
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        seconds.append(time.process_time() - start)
    return min(seconds)


def main(folder):
    kind = json.loads((folder / "task.json").read_text())["kind"]
    if not (folder / "fit.json").exists():
        fit(folder, kind)
    predictor = TabularPredictor.load(str(folder / "predictor"))
    predictor.persist()  # or every call would read the models from the disk
    answer = predictor.predict if kind == "regression" else predictor.predict_proba
    test = pd.read_parquet(folder / "test.parquet")
    answers = answer(test)
    np.save(folder / "answers.npy", answers if kind == "regression" else answers.sort_index(axis=1))
    many = test.iloc[np.arange(10_000) % len(test)].reset_index(drop=True)
    result = json.loads((folder / "fit.json").read_text())
    result["10,000 rows"] = least_seconds(lambda: answer(many), 3)
    result["one row"] = least_seconds(lambda: answer(many[:1]), 10)
    result["version"] = __version__
    (folder / "result.json").write_text(json.dumps(result))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
