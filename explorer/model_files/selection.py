"""What of a fitted model goes into its file, and what whoever saves it must be told."""

from typing import Any, NamedTuple

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from explorer.model_files.anonymising import anonymised_model, anonymised_rules, held_texts
from explorer.model_files.check import Check
from explorer.model_files.examples import made_up_check, reading_rules, real_check
from explorer.model_files.kept_rows import kept_rows_note
from explorer.model_files.reducing import reduced


class Selection(NamedTuple):
    model: BaseEstimator
    rules: dict[str, Any] | None
    check: Check | None
    #: On real rows, which stay out of the file. It shows that all that predicting needs is kept.
    private_check: Check | None
    notes: list[str]


def select(model: BaseEstimator, like: Any, full: bool) -> Selection:
    check_is_fitted(model)
    if not isinstance(full, bool):
        raise TypeError(f"full must be True or False; got {full!r}.")
    rules = reading_rules(model, like)
    real = real_check(model, like)
    if full:
        return Selection(model, rules, real, None, _unchecked_notes(real, real))
    kept = anonymised_model(reduced(model))
    held = held_texts(kept)
    check = made_up_check(kept, held, model, like)
    notes = [*filter(None, [kept_rows_note(kept)]), *_unchecked_notes(check, real)]
    return Selection(kept, anonymised_rules(rules, held), check, real, notes)


def _unchecked_notes(check: Check | None, real: Check | None) -> list[str]:
    if check is not None:
        return []
    unchecked = "No rows that this model can read were found, so it will not check itself"
    advice = "Pass its training table as like." if real is None else "With full=True it would."
    return [f"{unchecked} on loading. {advice}"]
