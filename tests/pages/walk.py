"""Random choices over a page's controls, and tables of every awkward kind to make them on."""

import os
from contextlib import suppress

import numpy as np
import pandas as pd
import param

from explorer import read_table
from explorer.pages.computing.parameters import Refused

SEED = int(os.environ.get("WALK_SEED", "0"))
PAGES = ("vote", "grow", "prior", "guarantees", "graph", "stability")
STARTS = {
    "vote": "dataset=moons&n_samples=60",
    "grow": "dataset=moons&n_samples=60&n_voters=5&most_voters=8&refit_voters=3&n_refits=2",
    "prior": "m=50",
    "guarantees": "dataset=moons&n_samples=80&voters=stumps&draws=3&draw_size=40",
    "graph": "dataset=power_sum&n_samples=40&n_features=6",
    "stability": "view=vote&dataset=iris&n_train=20&n_refits=5",
    "blend": "dataset=iris&voters=simple",
    "compare": "datasets=iris&methods=nn,mincq&repeats=1",
    "data": "dataset=iris",
    "lessons": "lesson=margins",
}
"""For every page, a link to a result that is quick to compute."""
TASKS = ("classification", "regression")
SLOW_VIEWS = ("depth", "strategies", "order", "rivals")
_SMALL_TABLES = ("moons", "iris", "wine", "haberman", "drawing", "power_sum", "diabetes", "upload")
_TYPED = {
    "mu": ["auto", "paper", "0.001", "0.05", "0.9"],
    "custom_prior": ["3 2 1", "1 0 2 0", "x"],
    "family_prior": ["SVM: 2", "view 1: 0", ""],
    "listed_views": ["size\nage", ""],
    "order": ["1,0", "2,0,1", ""],
    "cost": ["auto", "1", "100"],
    "threshold": ["auto", "0.2"],
    "seed": ["0", "1", "2"],
    "n_voters": ["0", "1", "7", "600"],
    "most_voters": ["1", "7", "35"],
    "refit_voters": ["1", "4"],
    "n_prototypes": ["0", "1", "12"],
    "n_features": ["2", "9", "40"],
    "m": ["2", "50", "1000000"],
}


def steps(default):
    """How long to walk: briefly in CI, or WALK_STEPS."""
    return int(os.environ.get("WALK_STEPS", default))


def random_change(page, rng):
    """A setting whose control is on screen, and a text for it."""
    views = ["view"] * 2 if "view" in page.names() else []
    offered = [name for name in (*page.essential, *page.advanced, *views) if page.offers(name)]
    name = rng.choice(offered + ["dataset"] * 2 * ("dataset" in offered))
    parameter = page.param[name]
    if choices := page.choices(name):
        return name, str(rng.choice(list(choices.values())))
    if name in _TYPED:
        return name, rng.choice(_TYPED[name])
    if isinstance(parameter, param.Boolean):
        return name, str(not getattr(page, name))
    if isinstance(parameter, param.Number):
        low, high = parameter.softbounds or parameter.bounds
        value = rng.choice([low, low + (high - low) * rng.random() ** 3, parameter.default])
        return name, str(round(value) if isinstance(parameter, param.Integer) else value)
    return name, ""


def quick_change(page, rng):
    """A setting and a new value for it that takes little time; None if none turns up."""
    for _ in range(50):
        name, text = random_change(page, rng)
        settings = page.snapshot()
        with suppress(Refused):
            settings.set_from_text(name, text)
        value = getattr(settings, name)
        slow = {
            "dataset": value not in _SMALL_TABLES,
            "view": value in SLOW_VIEWS,
            "voters": value in ("auto", "mixed", "trees"),
            "study": True,
        }
        is_large = name in ("n_samples", "n_train", "n_refits", "draws") and value > 160
        if value != getattr(page, name) and not (slow.get(name) or is_large):
            return name, value
    return None


def awkward_table(task, rng):
    return read_table(awkward_frame(task, rng), "y", task=task)


def awkward_frame(task, rng):
    """Gaps, categories, dates and subjects; sometimes tiny, one column, or a rare class."""
    n = rng.choice([12, 40, 150])
    numbers = np.random.default_rng(rng.randrange(1000))
    size = numbers.normal(size=n)
    table = pd.DataFrame(
        {
            "size": np.where(numbers.random(n) < 0.1, np.nan, 1e7 * size),
            "age": numbers.integers(0, 4, n),
            "<b>kind": numbers.choice(["a", "b", "$$c$$"], n),
            "day": pd.date_range("2020-01-01", periods=n),
            "subject": np.arange(n) // 3,
        }
    ).iloc[:, : rng.choice([1, 2, 5, 5])]
    noisy = size + 0.5 * numbers.normal(size=n)
    if task == "classification":
        cuts = rng.choice([[0], [-0.5, 0.5], [0, np.sort(noisy)[-2]]])
        noisy = np.array(["low", "mid", "high"])[np.digitize(noisy, np.sort(cuts), right=True)]
    return table.assign(y=noisy)
