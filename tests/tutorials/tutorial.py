"""Reads a tutorial, so that a test does what its text says and checks what its text claims."""

import code
import io
import re
import shlex
from contextlib import chdir, redirect_stdout
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from explorer.cli import main

FOLDER = Path(__file__).parents[2] / "docs" / "tutorials"
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)


class _Prompt(code.InteractiveConsole):
    """Python's own prompt, which is stricter about blank lines than a script is."""

    def showtraceback(self):
        raise

    def showsyntaxerror(self, *args, **kwargs):
        raise


class Tutorial:
    def __init__(self, name):
        self.text = (FOLDER / f"{name}.md").read_text(encoding="utf-8")
        self.prose = " ".join(_BLOCK.sub("", self.text).split())

    def blocks(self, language):
        return [block for kind, block in _BLOCK.findall(self.text) if kind == language]

    def commands(self):
        """The arguments of each `ensemble-explorer` command."""
        lines = [shlex.split(line) for block in self.blocks("sh") for line in block.splitlines()]
        assert {program for program, *_ in lines} <= {"ensemble-explorer"}
        return [arguments for _, *arguments in lines]

    def says(self, words):
        """Returns the words, and fails if the text no longer has them."""
        assert words in self.prose
        return words

    def quotes(self, label):
        self.says(f'"{label}"')
        return label

    def figure(self, sentence, within=0):
        """The number that the text has where the sentence has #, to compare with a result."""
        found = re.search(re.escape(sentence).replace(r"\#", r"(\d+(?:[.,]\d+)?)"), self.prose)
        assert found, sentence
        number = float(found[1].replace(",", ""))
        return pytest.approx(number, abs=within) if within else number

    def follow(self, folder):
        """Paste the Python, then run the commands. Returns the variables and what was printed."""
        prompt = _Prompt()
        plt.close("all")  # a new session has no figure for pandas to draw into
        with chdir(folder), redirect_stdout(io.StringIO()) as printed:
            for block in self.blocks("python"):
                for line in [*block.splitlines(), ""]:
                    prompt.push(line)
            for arguments in self.commands():
                assert main(arguments) == 0
        return prompt.locals, printed.getvalue()


def assert_printed(shown, printed, within):
    """Each line that the text shows was printed, with its decimal numbers this close."""
    decimal = re.compile(r"\d+\.\d+")

    def by_words(text):
        return {
            " ".join(decimal.sub("#", line).split()): list(map(float, decimal.findall(line)))
            for line in text.splitlines()
        }

    found = by_words(printed)
    for words, numbers in by_words(shown).items():
        assert found.get(words) == pytest.approx(numbers, abs=within), (words, printed)
