"""The Prior page as a program and as a table."""

import pandas as pd

from explorer.pages.computing.code import code, program
from explorer.pages.prior.compute import PriorResult, PriorSettings

_MEDIANS = """
m = $m
prior = make_prior($prior, m)
print(f"Training rows m: {m:,}")
print(f"Median of this prior: {prior_median(prior):,}")
print(f"Median of 1/k: {harmonic_median(m):,}")
print(f"Eq. 12: {median_estimate(m):.2f}")
print(f"√(m/2): {np.sqrt(m / 2):.2f}")
"""


def prior_program(settings: PriorSettings, result: PriorResult) -> str:
    numbers = code(_MEDIANS, m=result.sizes[result.index], prior=settings.prior_argument())
    return program(numbers, plots=["prior(m=m)"])


def prior_tables(result: PriorResult) -> dict[str, pd.DataFrame]:
    columns = {
        "m": result.sizes,
        "median": result.medians,
        "harmonic_median": result.harmonic_medians,
        "equation_12": result.estimates,
        "sqrt_half_m": result.rule_of_thumb,
    }
    return {"medians": pd.DataFrame(columns)}
