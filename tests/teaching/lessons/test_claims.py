"""Set LESSON_SEEDS to try the claims on more splits than the usual three."""

import html
import os
import re

import pytest

from explorer.teaching.lessons.lesson import lesson_page_class
from explorer.teaching.lessons.library import load_library
from tests.teaching.lessons import ensemble_claims  # noqa: F401 (it adds to CLAIMS)
from tests.teaching.lessons.claims import CLAIMS

LESSONS = load_library().lessons
SEEDS = range(int(os.environ.get("LESSON_SEEDS", "3")))


def result_of(page_name, texts, seed):
    page = lesson_page_class(page_name)()
    assert page.apply({**texts, **({"seed": str(seed)} if "seed" in page.names() else {})}) == []
    return page.result


def test_every_step_of_the_built_in_lessons_has_a_claim():
    assert len(LESSONS) == 14 and load_library().mistakes == []
    steps = {(name, at + 1) for name, each in LESSONS.items() for at in range(len(each.steps))}
    assert steps == CLAIMS.keys()


@pytest.mark.parametrize(("lesson", "number"), CLAIMS)
def test_the_claims_are_the_step_s_own_words(lesson, number):
    step = LESSONS[lesson].steps[number - 1]
    parts = [*(stage.html for stage in step.stages.values()), step.question_html]
    text = html.unescape(re.sub("<.*?>", "", " ".join(parts)))
    words = " ".join([*text.split(), step.options[step.answer - 1]])
    assert [quote for quote in CLAIMS[lesson, number][0] if quote not in words] == []


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("lesson", "number"), CLAIMS)
@pytest.mark.slow
def test_what_a_step_claims_is_true(lesson, number, seed):
    step = LESSONS[lesson].steps[number - 1]
    before, after = (
        result_of(step.page, step.stages[stage].settings, seed) for stage in ("predict", "explain")
    )
    CLAIMS[lesson, number][1](before, after)


@pytest.mark.parametrize("seed", SEEDS)
def test_the_residual_graph_is_the_more_accurate_on_the_stability_lesson_s_table(seed):
    texts = {"dataset": "concrete", "training": "residual", "test_fraction": "0.9"}
    errors = result_of("graph", texts, seed).scores.test
    assert errors["Graph"] < 0.75 * errors["Linear SVR"]
