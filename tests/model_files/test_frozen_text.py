"""A frozen default file with a text model, ranges and a background. Never write it again."""

import json
from pathlib import Path

import pandas as pd
from numpy.testing import assert_allclose

from explorer import inspection, load_model

FOLDER = Path(__file__).parent / "frozen_text"
ROWS = pd.DataFrame({"said": ["a lovely box", "it was broken", None], "price": [0.0, 1.0, -1.0]})


def what_it_gives(blend):
    return {
        "probabilities": blend.predict_proba(ROWS).tolist(),
        "range": blend.leaderboard().loc["Blend", ["score", "low", "high"]].tolist(),
        "reasons": inspection.explain(blend, ROWS)[["baseline", "said"]].to_numpy().tolist(),
    }


def test_it_predicts_scores_and_explains_as_it_did():
    expected = json.loads((FOLDER / "answers.json").read_text("utf-8"))
    for name, values in what_it_gives(load_model(FOLDER / "reviews.model")).items():
        assert_allclose(values, expected[name], atol=1e-6, err_msg=name)
