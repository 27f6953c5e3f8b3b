"""The Stability page."""

from collections.abc import Collection
from typing import Any

from explorer.pages.computing.data_settings import SOURCE
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.live_page import LivePage
from explorer.pages.stability import export as exports
from explorer.pages.stability.board.graph import DepthBoard, GraphStabilityBoard
from explorer.pages.stability.board.vote import VoteStabilityBoard
from explorer.pages.stability.compute.graph import StabilitySettings, run_depth, run_graph_stability
from explorer.pages.stability.compute.vote import run_vote_stability
from explorer.pages.widgets.views import Shown, View

_VIEW_FOR_TASK = {"regression": "graph", "classification": "vote"}
_TASK_FOR_VIEW = {view: task for task, view in _VIEW_FOR_TASK.items()}
_USUAL_TABLES = {"regression": "power_sum", "classification": "wdbc"}
_WITH_THE_TABLE = (*SOURCE, "n_train", *StabilitySettings.chosen_for)


class StabilityExplorer(LivePage, StabilitySettings):
    """What leaving out one training row does to a graph, its SVR, or a vote.

    >>> from explorer import StabilityExplorer
    >>> explorer = StabilityExplorer(n_features=8, n_train=20, n_refits=5)
    >>> len(explorer.tables()["changes"])
    5
    """

    settings_type = StabilitySettings
    views = {
        "graph": View(
            run_graph_stability, GraphStabilityBoard, exports.graph_program, exports.graph_tables
        ),
        "depth": View(run_depth, DepthBoard, exports.depth_program, exports.depth_tables),
        "vote": View(
            run_vote_stability, VoteStabilityBoard, exports.vote_program, exports.vote_tables
        ),
    }

    def __init__(self, **params: Any) -> None:
        super().__init__(**params)
        self._by_task: dict[str | None, Settings] = self.visitor.state.setdefault("stability", {})
        self.param.watch(self._remember, "shown")
        if not self._suits_view(self.asked):
            self._match(self.asked, params, keep_view="dataset" not in params)

    def revise(self, settings: Settings, named: Collection[str]) -> None:
        if self._suits_view(settings):
            super().revise(settings, named)
        else:
            self._match(settings, named, "dataset" not in settings.differences(self.asked))

    def usual_tables(self) -> Collection[str]:
        return _USUAL_TABLES.values()

    def in_force(self, shown: Shown) -> dict[str, Any]:
        most = _most_rows(shown)
        return {"n_train": most} if shown.settings.n_train > most else {}

    def slider_end(self, name: str) -> float:
        end = super().slider_end(name)
        if name == "n_train" and self.shown:
            return min(end, max(_most_rows(self.shown), self.n_train))
        return end

    def _remember(self, _: object) -> None:
        self._by_task[self.task_of(self.dataset)] = self.shown.settings

    def _suits_view(self, settings: Settings) -> bool:
        """Graphs take regression tables, and votes classification ones."""
        task = settings.task_of(settings.dataset)
        return task is None or settings.view in ("depth", _VIEW_FOR_TASK[task])

    def _match(self, settings: Settings, named: Collection[str], keep_view: bool) -> None:
        """A new table brings its view, and a new view the table that it had or is due."""
        if not keep_view:
            view = _VIEW_FOR_TASK[settings.task_of(settings.dataset)]
            super().revise(settings.snapshot(view=view), named)
            return
        self.note_choices()
        task = _TASK_FOR_VIEW[settings.view]
        earlier = self._by_task.get(task)
        if earlier is None or settings.task_of(earlier.dataset) != task:
            earlier = self.settings_type(dataset=_USUAL_TABLES[task])
        values = {name: getattr(earlier, name) for name in _WITH_THE_TABLE}
        if chosen := self.visitor.choices.table(task, settings):
            values |= chosen.values
        kept = set(named) - {"dataset"}
        settings = settings.snapshot(**{name: values[name] for name in values.keys() - kept})
        self.ask(settings, settings.dependents(settings.differences(earlier)) - kept)


def _most_rows(shown: Shown) -> int:
    least, most = StabilitySettings.param.n_train.bounds
    return max(least, getattr(shown.result, "n_available", most))
