"""The Guarantees page."""

from explorer.pages.framework.class_choice import ClassChoice
from explorer.pages.guarantees import export as exports
from explorer.pages.guarantees.board.main import GuaranteesBoard
from explorer.pages.guarantees.board.samples import SamplesBoard
from explorer.pages.guarantees.compute.curves import Guarantees, run_guarantees
from explorer.pages.guarantees.compute.samples import run_samples
from explorer.pages.guarantees.settings import GuaranteeSettings
from explorer.pages.widgets.views import Shown, View


class GuaranteesExplorer(ClassChoice, GuaranteeSettings):
    """What can be guaranteed of a vote's error, what that costs, and how often each bound fails.

    Examples
    --------
    >>> page = GuaranteesExplorer(dataset="iris", voters="knn", certified="holdout")
    >>> list(page.tables()["cost"])
    ['held_out', 'm', 'guarantee', 'test_error']
    """

    settings_type = GuaranteeSettings
    views = {
        "guarantees": View(
            run_guarantees, GuaranteesBoard, exports.guarantees_program, exports.guarantees_tables
        ),
        "samples": View(run_samples, SamplesBoard, exports.samples_program, exports.samples_tables),
    }

    def notes(self, shown: Shown) -> list[str]:
        seen = (
            "You have seen a test error on this table, so the test-set bound is void for any "
            "choice made since."
        )
        is_resealed = shown.settings.sealed and self.test_rows_seen
        is_shown = is_resealed and shown.settings.view == "guarantees"
        return [*super().notes(shown), *([seen] if is_shown else [])]

    def vote_on_screen(self) -> Guarantees | None:
        result = self.shown and self.shown.result
        return result if isinstance(result, Guarantees) else None
