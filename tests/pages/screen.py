"""Reads what a page shows, without a browser."""

import contextlib
import html
import io
import re
from dataclasses import replace

from explorer.pages.blend.board.main import score_numbers
from explorer.pages.blend.compute.scores import BlendScores
from explorer.plotting.parts.markup import significant
from tests.public import private_imports

# What a tile says when it has no number to print.
NO_NUMBER = {"sealed", "no test rows", "too few rows", "linear only", "not comparable"}
NO_NUMBER |= {"undefined", "neither moves", "No guarantee", "no folds"}


def headline(page):
    """The headline numbers of the page's newest display, by label."""
    if not page.boards:
        page.__panel__()
    return numbers_in(page.boards[-1].headline.text if page.boards else "")


def precise_headline(page):
    """With a blend's scores to four digits, which is more than the page shows."""
    shown = headline(page)
    if isinstance(scores := getattr(getattr(page, "result", None), "scores", None), BlendScores):
        for number in score_numbers(replace(scores, decimals=12), scores.index)[1:]:
            if number.value not in NO_NUMBER:
                shown[number.label] = significant(float(number.value.replace(",", "")), 4)
    return shown


def numbers_in(text):
    pairs = re.findall(r'class="label">(.*?)</span><span class="value">(.*?)</span>', text)
    return {html.unescape(label): html.unescape(value) for label, value in pairs}


def assert_code_prints_the_screen(page, **names):
    shown = headline(page)
    assert private_imports(page.code()) == []
    with contextlib.redirect_stdout(io.StringIO()) as output:
        exec(page.code(), names)
    printed = dict(line.rsplit(": ", 1) for line in output.getvalue().splitlines())
    numbers = {label: value for label, value in shown.items() if value not in NO_NUMBER}
    assert shown and {label: printed.get(label) for label in numbers} == numbers
    assert [label for label in printed if shown.get(label) == "sealed"] == []
