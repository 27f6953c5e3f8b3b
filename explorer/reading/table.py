"""A parsed table, from which a Dataset follows for any choice of target and columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explorer.reading import limits, roles
from explorer.reading.cells import ZERO_PADDED, kind_of, level_key, matching
from explorer.reading.columns import ColumnReader
from explorer.reading.dataset import Dataset, mark_as_chosen, quoted
from explorer.reading.free_text import FREE_TEXT, holds_sentences, mark_as_text, text_columns
from explorer.reading.raw import Options, RawTable, counted
from explorer.reading.rules import remember_spelling
from explorer.reading.tasks import check_task
from explorer.utils.progress import Progress


@dataclass(frozen=True, eq=False)
class Table:
    """Typed columns with what the reader decided. Choosing another target parses nothing again."""

    frame: pd.DataFrame
    profiles: dict[str, roles.Profile]
    target: str
    why_target: str
    name: str = "table"
    notes: list[str] = field(default_factory=list)
    options: Options = field(default_factory=Options)
    spelling: dict[str, Any] = field(default_factory=dict)
    sheets: list[str] = field(default_factory=list)
    sheet: str | None = None
    given_labels: dict[str, pd.Series] = field(default_factory=dict)
    declared_kinds: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(
        cls, raw: RawTable, options: Options, name: str, progress: Progress, task: str | None = None
    ) -> "Table":
        n_rows = len(next(iter(raw.columns.values()), ()))
        if n_rows < 2:
            rows = "only one row" if n_rows else "no rows"
            raise ValueError(
                f"The table has {rows} of data. "
                "A model needs several rows to learn from and some to be tested on."
            )
        if len(raw.columns) < 2:
            raise ValueError(
                f"Found only one column, {quoted(list(raw.columns))}. A table needs a target and "
                "at least one feature. If the file has more, choose its separator."
            )
        reader = ColumnReader(raw, options)
        frame = pd.DataFrame(reader.read(lambda done, text: progress(0.8 * done, text)))
        notes = [*raw.notes, *reader.notes]
        if raw.format in ("text", "workbook") and _ends_in_sums(frame):
            frame = frame.iloc[:-1]
            notes.append("Left out the last row, which is the sum of the others.")
        if raw.format in ("text", "workbook"):
            raw.indexes = {label for label in raw.indexes if roles.is_saved_index(frame[label])}
        profiles = {}
        for position, (label, column) in enumerate(frame.items()):
            progress(0.8 + 0.2 * position / frame.shape[1], "Looking at the columns")
            is_first = position == 0 and frame.shape[1] > 2
            profiles[label] = roles.profile(label, column, raw, is_first)
        candidates = {key: value for key, value in profiles.items() if key not in raw.indexes}
        if raw.target:
            is_marked = raw.format in ("text", "workbook")
            target = raw.target
            why = "the file marks it" if is_marked else "the format puts it there"
        else:
            target, why = roles.guess_target(candidates or profiles, raw.has_header, task)
        given = {}
        for label, column in raw.columns.items():
            profile = profiles[label]
            texts = None if profile.kind == "category" else _label_texts(column, profile)
            if texts is None:
                continue
            if texts[: len(frame)][frame[label].notna()].nunique() == profile.distinct:
                given[label] = texts
        return cls(
            frame,
            profiles,
            target,
            why,
            name,
            notes,
            options,
            reader.spelling,
            raw.sheets,
            raw.sheet,
            given,
            raw.kinds,
        )

    def _is_text(self, name: str) -> bool:
        """Sentences that repeat a good deal are a category to other models, and text to a blend."""
        unfit = self.profiles[name].unfit
        return unfit == FREE_TEXT or (not unfit and holds_sentences(name, self.frame[name]))

    def find(self, column: str | int) -> str:
        """The name of a column given by name (in any case) or by position."""
        names = list(self.profiles)
        if not isinstance(column, Integral):
            if str(column) in self.profiles:
                return str(column)
            alike = [name for name in names if level_key(name) == level_key(str(column))]
            if len(alike) == 1:
                return alike[0]
        if str(column).removeprefix("-").isdecimal() and -len(names) <= int(column) < len(names):
            return names[int(column)]
        raise ValueError(f"There is no column {column!r}. The columns are {quoted(names, 20)}.")

    def dataset(
        self,
        target: str | int | None = None,
        task: str | None = None,
        use: Iterable[str | int] = (),
        ignore: Iterable[str | int] = (),
    ) -> Dataset:
        notes = []
        label = self.target if target is None else self.find(target)
        if target is None:
            notes.append(f"Took {quoted([label])} as the target, because {self.why_target}.")
        labelled = self.frame[label].notna().to_numpy()
        frame = self.frame if labelled.all() else self.frame[labelled].reset_index(drop=True)
        if unlabelled := int((~labelled).sum()):
            notes.append(f"Left out {counted(unlabelled, 'row')} without a target.")
        if task is None and self.declared_kinds.get(label) == "number":
            task = "regression"
            notes.append("Took the task as regression: the file declares the target as numbers.")
        y, task = _target(frame[label], task, notes)
        notes += self.notes
        if task == "classification" and label in self.given_labels:
            y = (
                self.given_labels[label][: len(labelled)][labelled]
                .reset_index(drop=True)
                .rename(label)
            )
            y = y.astype(object).infer_objects()

        used, ignored = (
            [self.find(name) for name in ([names] if isinstance(names, str) else names)]
            for names in (use, ignore)
        )
        unfit = {
            name: column.unfit for name, column in self.profiles.items() if column.is_set_aside
        }
        unfit = {name: why for name, why in unfit.items() if name not in used}
        unfit |= dict.fromkeys(ignored, "you asked")
        unfit.pop(label, None)
        features = [name for name in self.profiles if name != label and name not in unfit]
        notes += aside_notes(unfit)
        if not features:
            raise ValueError(
                f"No feature is left beside the target {quoted([label])}. "
                f"{' '.join(aside_notes(unfit))} Choose columns to use, or another target."
            )
        X = frame[features].copy()
        labels = [name for name in features if self.profiles[name].kind == "category"]
        texts = [name for name in labels if self._is_text(name)]
        mark_as_text(X, texts)
        notes += encoding_notes(X)
        remember_spelling(X, self.spelling)
        unread = [name for name in texts if self.profiles[name].unfit and name not in used]
        mark_as_chosen(X, but=unread)
        keywords = {"target": label, "task": task, "use": used, "ignore": ignored}
        keywords |= asdict(self.options)
        return Dataset(
            X,
            y,
            task,
            notes,
            self.name,
            aside=frame[[name for name in self.profiles if name in unfit]],
            read_with={key: value for key, value in keywords.items() if value not in (None, [])},
            habits=self.spelling["habits"],
        )


def _label_texts(column: object, profile: roles.Profile) -> pd.Series | None:
    """Cells that must come back as they were, if they are classes: 01 in a file, "1" in a frame."""
    if isinstance(column, pd.Series):
        return column if column.dtype.kind in "OU" else None
    if isinstance(column, pa.Array) and profile.distinct <= roles.MAX_CLASSES:
        return column.to_pandas() if matching(column.unique(), ZERO_PADDED).any() else None
    return None


def _ends_in_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row is a row of totals that has no label to give it away."""
    if len(frame) < 6:
        return False
    numbers = frame.iloc[:, :50].select_dtypes("number")
    if (numbers.iloc[-1] > numbers.iloc[:-1].iloc[:500].max()).sum() < 2:
        return False
    last = numbers.iloc[-1].to_numpy(float)
    sums = numbers.iloc[:-1].sum().to_numpy(float)
    is_sum = np.isclose(last, sums, rtol=1e-6, atol=0) & (last > numbers.iloc[:-1].max().to_numpy())
    return bool(is_sum.sum() >= max(2, np.isfinite(last).sum() / 2))


def _target(y: pd.Series, task: str | None, notes: list[str]) -> tuple[pd.Series, str]:
    name = quoted([y.name])
    kind = kind_of(y)
    if len(y) < 2:
        raise ValueError(
            f"The target {name} has a value in {counted(len(y), 'row')}. Choose another."
        )
    if kind == "date":
        raise ValueError(f"The target {name} holds dates. Choose a column of labels or numbers.")
    distinct = y.nunique()
    if task is None:
        task = roles.guess_task(y)
        notes.append(
            f"Took the task as {task}: the target has {counted(distinct, 'distinct value')}."
        )
    check_task(task)
    if kind == "category":
        # Labels are written out for every row, and NumPy pads them all to the longest.
        limits.check_text(len(y) * max(len(str(label)) for label in y.unique()))
    if task == "regression":
        try:
            return y.astype(float), task
        except (ValueError, TypeError):
            raise ValueError(
                f"Regression needs numbers, but the target {name} holds labels such as "
                f"{quoted(list(y.unique()[:3]))}. Choose classification or another target."
            ) from None

    if kind == "number":
        # scikit-learn takes fractional labels for a regression target.
        y = y.astype("int64") if ((y == y.round()) & (y.abs() < 2**63)).all() else y.astype(str)
    elif kind == "true/false":
        y = y.astype(bool)
    else:
        codes, labels = pd.factorize(y)
        y = pd.Series(labels.astype(object), name=y.name).infer_objects().take(codes)
        y = y.reset_index(drop=True)
    if distinct < 2:
        raise ValueError(
            f"The target {name} has only one class, {quoted([y.iloc[0]])}. "
            "Classification needs two: add rows of another class, or choose another target."
        )
    if distinct > roles.MAX_CLASSES or distinct == len(y) > 20:
        other = "regression or " if kind == "number" else ""
        raise ValueError(
            f"The target {name} has {distinct:,} different values in {len(y):,} rows, too many for "
            f"classes (the limit is {roles.MAX_CLASSES}). Choose {other}another target."
        )
    counts = y.value_counts()
    lone = counts.index[counts == 1]
    if len(y) > 20 and len(lone):
        notes.append(f"Classes with a single row, perhaps mistyped: {quoted(list(lone))}.")
    return y, task


def aside_notes(unfit: dict[str, str]) -> list[str]:
    by_reason = defaultdict(list)
    for name, why in unfit.items():
        by_reason[why].append(name)
    return [f"Set aside as {why}: {quoted(names)}." for why, names in by_reason.items()]


def encoding_notes(X: pd.DataFrame) -> list[str]:
    gaps = dict(zip(X.columns, X.isna().to_numpy().sum(axis=0).tolist(), strict=True))
    remarks = defaultdict(list)
    texts = text_columns(X)
    for (name, count), dtype in zip(gaps.items(), X.dtypes, strict=True):
        if name in texts:
            remarks["Free text is read word by word only by a blend's default models"].append(name)
            continue
        is_category = isinstance(dtype, pd.CategoricalDtype)
        if dtype.kind == "M":
            remark = "Dates are used as days, with any weekday, month and hour that vary"
            remarks[remark].append(name)
        if is_category:
            remarks["Categories become 0/1 columns, learned from the training rows"].append(name)
            if X[name].nunique() > limits.MAX_LEVELS:
                remark = f"At most the {limits.MAX_LEVELS} commonest levels are told apart"
                remarks[remark].append(name)
        if count and is_category:
            remarks["{} counted as one more category"].append(name)
        elif count:
            remarks["{} filled with the training rows' median"].append(name)
    return [
        f"{remark.format(counted(sum(gaps[name] for name in names), 'gap'))}: {quoted(names)}."
        for remark, names in remarks.items()
    ]
