"""The Prior page's experiment: where half of a prior's mass lies, as the sample grows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import param

from explorer.pages.computing.parameters import Text, use
from explorer.pages.computing.settings import Settings
from explorer.solver.priors import harmonic_median, make_prior, median_estimate, prior_median
from explorer.utils.progress import Progress, silent

MAX_SIZE = 1_000_000
SHAPES = {"1/k (harmonic)": "harmonic", "Uniform": "uniform", "1/k^α": "power", "Custom": "custom"}
_PLOTTED_VOTERS = 120


class PriorShape(Settings):
    """The prior, for every page that has one."""

    prior = param.Selector(
        objects=SHAPES,
        label="Prior P",
        doc="Your belief in each voter before seeing data: it caps the voter's weight at ±P.",
        metadata=use(place=3),
    )
    alpha = param.Number(
        0.5,
        bounds=(-2, 4),
        softbounds=(-1, 3),
        step=0.05,
        label="Exponent α",
        doc="0 is uniform and 1 is harmonic; larger values trust the first voters more.",
        metadata=use(place=3, when=lambda s: s.prior == "power"),
    )
    custom_prior = Text(
        max_length=20_000,
        label="One value for each voter",
        doc="Type or paste numbers, apart by spaces, commas or lines; they are scaled to sum to 1.",
        metadata=use(place=3, when=lambda s: s.prior == "custom", lapses_with="prior"),
    )

    def prior_argument(self) -> Any:
        """The prior as the library takes it."""
        if self.prior == "power":
            return f"1/k^{self.alpha:g}"
        return read_numbers(self.custom_prior) if self.prior == "custom" else self.prior


class PriorSettings(PriorShape):
    """A prior over the k-NN voters of a sample of m rows."""

    m = param.Integer(
        1000,
        bounds=(2, MAX_SIZE),
        label="Training rows m",
        doc="The size of the sample, and so the number of k-NN voters that the prior covers.",
        metadata=use(place=4, when=lambda s: s.prior != "custom"),
    )


@dataclass(frozen=True)
class PriorResult:
    """Arrays run over the slider's ``sizes``; the 2-D ones then over the plotted voters."""

    sizes: np.ndarray
    index: int
    medians: np.ndarray
    harmonic_medians: np.ndarray
    estimates: np.ndarray
    rule_of_thumb: np.ndarray
    voters: np.ndarray
    masses: np.ndarray
    cumulative: np.ndarray


def number_words(text: str) -> list[str]:
    """The entries of a list of numbers, as people type or paste one."""
    # Commas mark decimals only where something else parts the numbers: "0,5; 0,25", or a column.
    decimal_comma = re.fullmatch(r"\s*(?:-?\d+(?:,\d+)?(?:[;\s]+|$)){2,}", text)
    text = text.replace(",", ".") if decimal_comma else text
    return re.findall(r"[^\s,;\[\]()]+", text.replace("−", "-"))


def read_numbers(text: str) -> list[float]:
    """Their values, fractions such as 1/3 included."""
    numbers = []
    for word in number_words(text):
        top, _, bottom = word.partition("/")
        try:
            numbers.append(float(top) / float(bottom or 1))
        except (ValueError, ZeroDivisionError):
            raise ValueError(f"The prior holds {word[:20]!r}, which is not a number.") from None
    return numbers


def run_prior(settings: PriorSettings, progress: Progress = silent) -> PriorResult:
    shape = settings.prior_argument()
    if settings.prior == "custom":
        if len(shape) < 2:
            raise ValueError("Type at least two values for the prior, such as 4 3 2 1.")
        m = len(shape)
        sizes = np.array([len(shape)])
    else:
        m = settings.m
        sizes = np.union1d(_round_sizes(), [settings.m])
    values = make_prior(shape, int(sizes[-1]))
    running = np.cumsum(values)
    totals = running[sizes - 1]
    voters = np.rint(np.geomspace(1, sizes, _PLOTTED_VOTERS, axis=1)).astype(int)
    return PriorResult(
        sizes=sizes,
        index=int(np.searchsorted(sizes, m)),
        medians=prior_median(values, sizes),
        harmonic_medians=harmonic_median(sizes),
        estimates=median_estimate(sizes),
        rule_of_thumb=np.sqrt(sizes / 2),
        voters=voters,
        masses=values[voters - 1] / totals[:, None],
        cumulative=running[voters - 1] / totals[:, None],
    )


def _round_sizes() -> np.ndarray:
    steps = np.outer(10 ** np.arange(6), [1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 10])
    return np.unique(np.rint(steps).astype(int))[1:]
