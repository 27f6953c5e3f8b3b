"""The base of most pages: a result that follows the settings, and the ways to take it away."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
from panel.viewable import Viewable

from explorer.pages.framework.running_page import RunningPage
from explorer.pages.widgets.export import export_menu
from explorer.pages.widgets.views import Draft, Shown


class LivePage(RunningPage):
    """Subclasses name their ``views``. Several need a setting called ``view``."""

    @property
    def result(self) -> Any:
        """The result of the current settings, waited for if need be."""
        return self.current().result

    def current(self) -> Shown:
        """Bring the page up to date with its settings, and return what it shows.

        If they are impossible, this warns and gives the last good result, as the plots do.
        """
        if self._is_behind():
            self.runner.run_now(partial(self._compute, self.asked), self._show, self.fail)
        if self.failure is not None:
            if self.shown is None or self._would_break_seal():
                raise self.failure
            warnings.warn(self.error, stacklevel=3)
        return self.shown

    def when_current(self, action: Callable[[], None], refuse: Callable[[], None]) -> None:
        """Like `current`, but off the event loop. ``refuse`` runs if the plots are out of date."""

        def act(shown: Shown | None = None) -> None:
            if shown is not None:
                self._show(shown)
            try:
                action()
            except ValueError as error:
                self.error = str(error)

        if not self.is_settled():
            refuse()
        elif self._is_behind():
            self.runner.start(partial(self._compute, self.asked), act, self.fail)
        else:
            act()

    def _is_behind(self) -> bool:
        """Whether exports need another result than the one that is drawn."""
        shown = self.shown
        if shown is None or self.failure is not None or isinstance(shown, Draft):
            return True
        return shown.frame is not None or not shown.settings.same_result(self.asked)

    def code(self) -> str:
        """A Python program that prints the numbers on screen."""
        shown = self.current()
        return shown.view.program(shown.settings, shown.result)

    def tables(self) -> dict[str, pd.DataFrame]:
        """The numbers on screen, by the name of their CSV file."""
        shown = self.current()
        return shown.view.tables(shown.result)

    def plots(self) -> dict[str, Any]:
        """The plots on screen, as HoloViews objects by id."""
        from explorer.plotting.conversion import board_plots

        shown = self.current()
        if self.boards:
            return board_plots(self.boards[-1])
        board = shown.view.board()
        board.show(shown.result)
        return board_plots(board)

    def subtitle(self) -> list[str]:
        """The lines above an offline page. Its slider still moves, and speaks for itself."""
        sliders = [board.frames.name for board in self.boards if board.frames]
        moving = [name for name in self.essential if self.param[name].label in sliders]
        return [self.describe(moving) if moving else self.describe(), *self.notices]

    def actions(self) -> list[Viewable]:
        export = export_menu(self, self.side_runner())
        return [self._pinning.button(), *export, *super().actions()]
