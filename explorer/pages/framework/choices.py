"""What travels between one visitor's pages: the table, its split, and a prior."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

from explorer.pages.computing.data_settings import SOURCE, SPLIT, DataSettings
from explorer.pages.computing.settings import Settings
from explorer.pages.prior.compute import PriorShape

_TASKS = ("classification", "regression")


@dataclass(frozen=True)
class Choice:
    """Values of settings, the page on which they were chosen, and a number that counts up."""

    values: dict[str, Any]
    page: str
    number: int


class Choices:
    """The latest split, table for each task, and prior for each family of voters."""

    def __init__(self) -> None:
        self.page = ""  # the one that the visitor is on
        self.count = 0
        self._latest: dict[Hashable, Choice] = {}

    def note(self, before: Settings, after: Settings, usual_tables: Collection[str] = ()) -> None:
        """Keep what the visitor has changed. A page's ``usual_tables`` are no choice at first."""
        old = _travelling(before)
        for topic, values in _travelling(after).items():
            latest = self._latest.get(topic)
            if latest is None:
                is_known = values.get("dataset") in usual_tables
            else:
                is_known = values == latest.values
            if not is_known and values != old.get(topic):
                self.count += 1
                self._latest[topic] = Choice(values, self.page, self.count)

    def forget_tables(self) -> None:
        self._latest = {topic: c for topic, c in self._latest.items() if topic not in _TASKS}

    def table(self, task: str, settings: Settings) -> Choice | None:
        """The latest table for a task, unless it was an upload that another has replaced."""
        choice = self._latest.get(task)
        if choice and choice.values.get("upload") in (None, settings.upload):
            return choice
        return None

    def suiting(self, settings: Settings, since: int) -> list[Choice]:
        """What a page with these settings takes, of the choices after the first ``since``."""
        found = []
        if isinstance(settings, DataSettings):
            tables = [
                self.table(task, settings) for task in _TASKS if settings.task in (None, task)
            ]
            latest = max(filter(None, tables), key=lambda table: table.number, default=None)
            found += [latest, *map(self._latest.get, SPLIT)]
        if isinstance(settings, PriorShape):
            prior = self._latest.get(_voters(settings))
            is_new = prior is not None and prior.values != _prior(settings)
            if prior and is_new and prior.values["prior"] in settings.param.prior.objects:
                found.append(prior)
        return [choice for choice in found if choice and choice.number > since]


def _travelling(settings: Settings) -> dict[Hashable, dict[str, Any]]:
    """The values that travel, by what they are a choice of."""
    topics: dict[Hashable, dict[str, Any]] = {}
    if isinstance(settings, DataSettings):
        table = {name: getattr(settings, name) for name in SOURCE if settings.applies(name)}
        own = {"upload": settings.upload} if settings.private else {}
        topics[settings.task_of(settings.dataset)] = table | own
        topics |= {name: {name: getattr(settings, name)} for name in SPLIT}
    if isinstance(settings, PriorShape):
        topics[_voters(settings)] = _prior(settings)
    return topics


def _voters(settings: PriorShape) -> str:
    return getattr(settings, "voters", "knn")  # the Prior page is about k-NN voters


def _prior(settings: PriorShape) -> dict[str, Any]:
    if settings.prior == "auto" and _voters(settings) == "knn":
        return {"prior": "harmonic"}
    names = ("prior", "alpha", "custom_prior", "family_prior")
    return {name: value for name, value in settings.key if name in names}
