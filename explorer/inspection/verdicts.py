"""A leaderboard in words, with no more digits than its ranges support."""

import numpy as np
import pandas as pd

from explorer.inspection.measures import Measure
from explorer.utils.shortening import shorten

_DIGITS_WITHOUT_A_RANGE = 3


def supported_decimals(row: pd.Series) -> int:
    """The decimal place of the first digit of a leaderboard row's standard error.

    >>> supported_decimals(pd.Series({"score": 0.8712, "low": 0.82, "high": 0.92}))
    2
    """
    error = (row["high"] - row["low"]) / 4
    if error > 0 and np.isfinite(error):
        return max(-int(np.floor(np.log10(error))), _coarsest(row["score"]))
    size = abs(row["score"]) if np.isfinite(row["score"]) and row["score"] else 1
    return _DIGITS_WITHOUT_A_RANGE - 1 - int(np.floor(np.log10(size)))


def _coarsest(score: float) -> int:
    """However wide its range, an error of 400 must not be rounded to 0."""
    return -int(np.log10(abs(score))) if np.isfinite(score) and abs(score) >= 1 else 0


def blend_decimals(board: pd.DataFrame) -> int:
    return supported_decimals(board[board["kind"] == "blend"].iloc[0])


def to_decimals(value: float, decimals: int, missing: str = "undefined") -> str:
    """Negative decimals round to tens, hundreds and so on.

    >>> to_decimals(24_817.3, -2), to_decimals(0.8, 2)
    ('24,800', '0.80')
    """
    if not np.isfinite(value):
        return missing
    return f"{round(float(value), decimals):z,.{max(decimals, 0)}f}"


def written_scores(board: pd.DataFrame, sign: int = 1) -> pd.DataFrame:
    """The texts `score`, `range` and, if it is there, `test`. A `sign` of -1 gives losses."""
    finest = blend_decimals(board)
    written = []
    for _, row in board.iterrows():
        decimals = max(min(finest, supported_decimals(row)), _coarsest(row["score"]))
        low, high = (to_decimals(end, decimals) for end in sorted(sign * row[["low", "high"]]))
        texts = {
            "score": to_decimals(sign * row["score"], decimals),
            "range": f"{low} to {high}" if np.isfinite(row["low"]) else "unknown",
        }
        if "test" in row:
            texts["test"] = to_decimals(sign * row["test"], decimals)
        written.append(texts)
    return pd.DataFrame(written, index=board.index)


def verdict(
    board: pd.DataFrame, measure: Measure, opening: str = "On rows that it did not learn from"
) -> str:
    """One sentence: how good the blend is, against a constant and against its best model."""
    written = written_scores(board, measure.sign)
    kinds = board["kind"].tolist()
    blend, constant, model = (kinds.index(kind) for kind in ("blend", "constant", "model"))

    def comparison(other: int, name: str) -> str:
        gap = board["score"].iloc[blend] - board["score"].iloc[other]
        if np.isnan(gap):
            relation = "cannot be compared with"
        elif board["tied_with_blend"].iloc[other]:
            relation = "cannot be told from"
        else:
            relation = "is clearly better than" if gap > 0 else "is clearly worse than"
        return f"{relation} {name} ({written['score'].iloc[other]})"

    own = written.iloc[blend]
    against_constant = comparison(constant, "giving every row the same answer")
    against_model = comparison(model, f"its best single model, “{shorten(board.index[model], 60)}”")
    return (
        f"{opening}, the blend's {measure.label} is {own['score']} "
        f"(95% range {own['range']}; {measure.better} is better), which {against_constant} and "
        f"{against_model}."
    )
