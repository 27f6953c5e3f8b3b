"""A user's column and class names stay text, and stay as they were, in all that a page exports."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest

from explorer import GraphExplorer, VoteExplorer
from explorer.pages.widgets.export import offline_file
from explorer.utils.progress import silent
from tests.pages.screen import assert_code_prints_the_screen

MARKUP = "<img src=x onerror=alert(1)>"
SCRIPT = "</script><script>alert(2)</script>"
QUOTES = '\'"""\\{x}'


def table(target):
    X = np.random.default_rng(0).normal(size=(60, 4))
    frame = pd.DataFrame(X, columns=[MARKUP, "=1+1", SCRIPT, QUOTES])
    return frame.assign(
        **{f"y{QUOTES}": target(X[:, 0] + X[:, 2]), f"id{QUOTES}": np.arange(60) // 3}
    )


def shown_html(offline):
    """The text of every Div in an offline page: Bokeh sets that as HTML."""
    [document] = re.findall(r'<script type="application/json"[^>]*>(.*?)</script>', offline, re.S)
    texts = []

    def note(model):
        if model.get("name") == "Div":
            texts.append(model.get("attributes", {}).get("text", ""))
        return model

    json.loads(html.unescape(document), object_hook=note)
    return "".join(texts)


@pytest.mark.parametrize(
    ("page_type", "settings"),
    [
        (VoteExplorer, {"voters": "stumps"}),
        (
            VoteExplorer,
            {
                "view": "voters",
                "voters": "views",
                "grouping": "listed",
                "listed_views": f"{MARKUP}, {QUOTES}\n{SCRIPT}",
            },
        ),
        (GraphExplorer, {"group_size": 2, "inspect": 0}),
        (
            GraphExplorer,
            {"view": "order", "permutation": "explicit", "order": f"{QUOTES},{MARKUP}"},
        ),
    ],
)
@pytest.mark.slow
def test_hostile_names_in_the_offline_page_and_the_program(
    page_type, settings, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    classes = page_type is VoteExplorer
    table(lambda sums: np.where(sums > 0, MARKUP, SCRIPT) if classes else sums).to_csv(
        "it's.csv", index=False
    )
    page = page_type(
        "it's.csv", target=f"y{QUOTES}", split="group", split_column=f"id{QUOTES}", **settings
    )
    assert_code_prints_the_screen(page)
    offline = offline_file(page.subtitle(), page.shown, silent)["result.html"]
    assert "alert(1)" in offline
    assert MARKUP not in offline and SCRIPT not in offline
    texts = shown_html(offline)
    assert texts and "<img" not in texts and "<script" not in texts


@pytest.mark.parametrize("labels", [(False, True), (1, 2)], ids=str)
def test_labels_are_the_same_in_keys_and_predictions(labels):
    rows = table(lambda sums: np.array(labels)[(sums > 0).astype(int)])
    page = VoteExplorer(rows, target=f"y{QUOTES}")
    page.current()
    keys = shown_html(offline_file(page.subtitle(), page.shown, silent)["result.html"])
    assert f"▲</b><span>{labels[0]}</span>" in keys and f"●</b><span>{labels[1]}</span>" in keys
    assert {str(label) for label in page.estimator.predict(rows)} == set(map(str, labels))
