"""What travels between one visitor's pages: the table with its split, and a prior."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

from explorer.experiments.preparation import TABLE, UPLOAD, DataSettings
from explorer.experiments.prior.medians import PriorShape
from explorer.experiments.settings import Settings

_OWN_SPLIT = ("split", "split_column")


@dataclass(frozen=True)
class Choice:
    """Values of settings, the page on which they were chosen, and a number that counts up."""

    values: dict[str, Any]
    page: str
    number: int
    fingerprint: str | None


class Choices:
    """The latest choice of a table for each task, and of a prior for each family of voters."""

    def __init__(self) -> None:
        self.page = ""
        """The name of the page that the visitor is on."""
        self.count = 0
        self._latest: dict[Hashable, Choice] = {}

    def note(self, before: Settings, after: Settings, usual_tables: Collection[str] = ()) -> None:
        """Keep what the visitor has changed. A page's ``usual_tables`` are no choice at first."""
        old = _travelling(before)
        for topic, values in _travelling(after).items():
            if (values, after.fingerprint) == (old.get(topic), before.fingerprint):
                continue
            latest = self._latest.get(topic)
            if values.get("dataset") in usual_tables and not _names_a_table(latest):
                values = {name: values[name] for name in values.keys() & {"seed", "test_fraction"}}
            fingerprint = after.fingerprint if "dataset" in values else None
            if latest is None or (latest.values, latest.fingerprint) != (values, fingerprint):
                self.count += 1
                self._latest[topic] = Choice(values, self.page, self.count, fingerprint)

    def forget(self, settings: Settings) -> None:
        """Drop the choices that a page with these settings takes."""
        taken = self.suiting(settings)
        self._latest = {topic: c for topic, c in self._latest.items() if c not in taken}

    def suiting(self, settings: Settings, since: int = 0) -> list[Choice]:
        """What a page with these settings takes, of the choices after the first ``since``."""
        found = []
        if isinstance(settings, DataSettings):
            tasks = [settings.task] if settings.task else ["classification", "regression"]
            tables = [self.table(task, settings) for task in tasks]
            own_task = settings.task_of(settings.dataset)
            named = [table for table in tables if table and _names_a_table(table)]
            found += [self._latest.get("own split"), self._latest.get(None)]
            found += [self.table(own_task, settings), *sorted(named, key=lambda c: c.number)[-1:]]
        if isinstance(settings, PriorShape):
            prior = self._latest.get(("prior", _voters(settings)))
            if prior and prior.values["prior"] in settings.param.prior.objects:
                found += [prior] * (prior.values != _prior(settings))
        new = {choice.number: choice for choice in found if choice and choice.number > since}
        return [new[number] for number in sorted(new)]

    def table(self, task: str | None, settings: DataSettings) -> Choice | None:
        """The latest table for a task, unless it was an upload that another has replaced."""
        choice = self._latest.get(task)
        upload = settings.upload and settings.upload.data.fingerprint
        return choice if choice and choice.fingerprint in (None, upload) else None


def _travelling(settings: Settings) -> dict[Hashable, dict[str, Any]]:
    """The values that travel, by what they are a choice of."""
    topics: dict[Hashable, dict[str, Any]] = {}
    if isinstance(settings, DataSettings):
        table = {name: getattr(settings, name) for name in TABLE if settings.applies(name)}
        # An upload keeps its groups or its order in time, whichever table was chosen last.
        topics["own split"] = {name: getattr(settings, name) for name in _OWN_SPLIT}
        if settings.dataset == UPLOAD and settings.upload is None:
            del table["dataset"]  # the split waits for the file, whose task is not yet known
        topics[settings.task_of(settings.dataset)] = table
    if isinstance(settings, PriorShape):
        topics["prior", _voters(settings)] = _prior(settings)
    return topics


def _names_a_table(choice: Choice | None) -> bool:
    return choice is not None and "dataset" in choice.values


def _voters(settings: PriorShape) -> str:
    return getattr(settings, "voters", "knn")  # the Prior page is about k-NN voters


def _prior(settings: PriorShape) -> dict[str, Any]:
    if (settings.prior, _voters(settings)) == ("auto", "knn"):
        return {"prior": "harmonic"}
    names = ("prior", "alpha", "custom_prior", "family_prior")
    return {name: value for name, value in settings.key if name in names}
