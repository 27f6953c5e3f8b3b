import base64
import html
import json
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer.pages.blend.report.redacting import without_cells


def contents(path):
    """The texts and the arrays of a report's document."""
    page = Path(path).read_text(encoding="utf-8")
    document = re.search(r'<script type="application/json"[^>]*>(.*?)</script>', page, re.DOTALL)
    texts, numbers = [], []

    def note(part):
        if part.get("type") == "ndarray" and part["dtype"] != "object":
            raw = base64.b64decode(part["array"]["data"])
            raw = zlib.decompress(raw, 31) if raw[:2] == b"\x1f\x8b" else raw
            numbers.append(np.frombuffer(raw, part["dtype"]))
        texts.extend(value for value in part.values() if isinstance(value, str))
        return part

    json.loads(html.unescape(document[1]), object_hook=note)
    return " ".join(texts), numbers


@pytest.mark.parametrize("target", ["two", "many", "number"])
@pytest.mark.slow
def test_the_report_tells_all_and_holds_no_row(run, target):
    rng = np.random.default_rng(0)
    dose = rng.normal(size=133)
    amount = 1000 * (dose + rng.normal(0, 0.5, 133))
    amount[7] = 98765432
    y = {"two": amount > 0, "many": np.digitize(amount, [-500, 500]), "number": amount}[target]
    age = ["Zqx O'Hara', said", *rng.integers(20, 80, 132)]
    table = pd.DataFrame({"<b>dose</b>": dose, "age": age, "y": y})
    table.to_csv("t.csv", index=False)
    status, out, _ = run("blend t.csv --folds 3 --test-fraction 0.25 --report r.html")
    assert status == 0 and "Zqx" in out
    text, arrays = contents("r.html")
    assert "Zqx" not in text and "said" not in text and "98765432" not in text
    assert "Not a number, so read as missing" in text and "95% range" in text and "μ" not in text
    assert ("over ten times as far" in text) == (target == "number")
    assert ("Calibration" if target != "number" else "Spread of the errors") in text
    assert not {133, 99, 100, 33, 34} & {len(array) for array in arrays}
    assert arrays and not any(np.isin(amount, array).any() for array in arrays)


def test_a_report_that_cannot_be_written_is_refused_before_the_work(run):
    assert "--report r.html" in run("blend iris --report r.pdf")[2]
    assert "does not exist" in run("blend iris --report nowhere/r.html")[2]


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("Merged spellings, such as 'Zqx' into 'zqx': 'town', 'age'.", ": 'town', 'age'."),
        ("Dropped flags, as in \"12 Zqx's\": 'age'.", "Dropped flags"),
        ("Left out line 9 ('Zqx.\nzqx'), a footnote below the table.", "a footnote"),
        ("The model 'net' failed, and is left out. ValueError: no Zqx", "'net' failed"),
        ("3 gaps filled with the training rows' median: 'age'.", "rows' median: 'age'."),
    ],
)
def test_notes_lose_their_cells_and_keep_their_names(note, kept):
    redacted = without_cells(note, ["town", "age", "net"])
    assert "zqx" not in redacted.lower() and kept in redacted
