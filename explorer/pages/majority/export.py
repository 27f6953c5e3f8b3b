"""The majority simulator as a program and as a table."""

import pandas as pd

from explorer.pages.computing.code import code, program
from explorer.pages.majority.compute import MajorityResult, MajoritySettings

_ERRORS = """
voters, accuracy, correlation = $voters, $accuracy, $correlation
print(f"Voters: {voters}")
print(f"Error of one voter: {1 - accuracy:.1%}")
print(f"Error of the majority: {majority_error(voters, accuracy, correlation):.1%}")
print(f"With endless voters: {error_floor(accuracy, correlation):.1%}")
"""


def majority_program(settings: MajoritySettings, result: MajorityResult) -> str:
    return program(code(_ERRORS, voters=result.juries[result.index], **settings.values()))


def majority_tables(result: MajorityResult) -> dict[str, pd.DataFrame]:
    errors = {"majority_error": result.errors, "error_if_independent": result.independent_errors}
    return {"majority": pd.DataFrame({"voters": result.juries, **errors})}
