"""A study's results as a tidy table, and `results.csv`, the file that holds one."""

import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explorer.studies.catalogue import PROTOCOLS, Protocol
from explorer.studies.cells import Key, Outcome
from explorer.studies.plan import MAX_SEED, Plan, Study, software
from explorer.studies.readings import Reading
from explorer.utils.safe_csv import safe_csv

FORMAT = 2
MAX_FILE_BYTES = 10 * 2**20
MAX_DATASETS = 200
MAX_METHODS = 50
COLUMNS: dict[str, type] = {
    "dataset": str,
    "variant": str,
    "method": str,
    "repeat": int,
    "error": float,
    "train_error": float,
    "change": float,
    "tuned": str,
    "failure": str,
    "seed": int,
    "n_train": int,
    "n_test": int,
    "test_fraction": float,
    "standardise": bool,
    "fingerprint": str,
    "study": str,
    "software": str,
    "format": int,
}
READING = "reading"
"""The next column, since format 2. In the first row of a user's table it holds its `Reading`."""
CERTIFICATE = ("guarantee", "kl")
"""The next two, since format 2, and only in a study with certified votes."""
ESTIMATOR = "estimator"
"""A last column, only in a study with users' estimators: it describes them, and is else empty."""
_NOT_RESULTS = "This is not a study's results file: {}. Choose the results.csv that a study wrote."


@dataclass(frozen=True, eq=False)
class Results:
    """``rows`` has one row for each dataset, variant, method and repeat, in the table's order.

    A row with no number and no ``failure`` has not been computed yet.
    """

    study: str
    rows: pd.DataFrame
    stored: "Results | None" = None
    """What `as_shown` made these from."""

    @property
    def protocol(self) -> Protocol:
        protocol = PROTOCOLS[self.study]
        return protocol if self.stored is None else replace(protocol, methods=protocol.shown)

    @property
    def estimators(self) -> dict[str, str]:
        """The description of each of the user's own methods, by label."""
        pairs = zip(self.rows["method"], self.rows.get(ESTIMATOR, ()), strict=False)
        return {label: text for label, text in pairs if text}

    @property
    def readings(self) -> dict[str, Reading]:
        """How the user's tables were read, by name, as far as that is recorded."""
        pairs = zip(self.rows["dataset"], self.rows.get(READING, ()), strict=False)
        return {dataset: Reading.from_text(text) for dataset, text in pairs if text}

    @property
    def keys(self) -> dict[str, str]:
        """The key of each built-in method, by label."""
        own = self.estimators
        return {label: key for key, label in self.protocol.methods.items() if label not in own}

    def of_column(self, column: str) -> "Results | None":
        """The methods that have this figure, with it in the place of their error; None if none."""
        if column not in self.rows:
            return None
        methods = self.rows.loc[self.rows[column].notna(), "method"]
        rows = self.rows[self.rows["method"].isin(methods)]
        return replace(self, rows=rows.assign(error=rows[column])) if len(rows) else None

    def as_shown(self) -> "Results":
        """The same, with methods named as the pages name them. Files keep the papers' labels."""
        names = {label: self.protocol.shown[key] for label, key in self.keys.items()}
        method = self.rows["method"].map(lambda label: names.get(label, label))
        return Results(self.study, self.rows.assign(method=method), self.stored or self)

    @property
    def n_pending(self) -> int:
        return int((self.rows[self.protocol.measure].isna() & (self.rows["failure"] == "")).sum())

    def settings(self) -> Study:
        """The study that gives these rows. A user's own method is left as its label."""
        rows, keys = self.rows, self.keys
        usual = Study(
            self.study,
            datasets=tuple(rows["dataset"].unique()),
            methods=tuple(keys.get(label, label) for label in rows["method"].unique()),
            repeats=int(rows["seed"].max() - rows["seed"].min()) + 1,
            seed=int(rows["seed"].min()),
            standardise=bool(rows["standardise"].any()),
        )
        for row in rows[rows["n_train"] > 0].drop_duplicates("dataset").itertuples():
            fraction = row.test_fraction
            n_rows = round(row.n_train / (1 - fraction)) if fraction < 1 else 0
            if n_rows and abs(usual.split_size(row.dataset, n_rows)[0] - fraction) > 1e-9:
                return replace(usual, test_fraction=fraction)
        return usual

    def failures(self, skip: Collection[str] = ()) -> list[str]:
        """One sentence for each dataset and reason, but for the datasets to ``skip``."""
        rows = self.rows
        n_methods = self.rows["method"].nunique()
        failed = rows[(rows["failure"] != "") & ~rows["dataset"].isin(list(skip))]
        lines = []
        for (dataset, reason), group in failed.groupby(["dataset", "failure"], sort=False):
            methods = group["method"].unique()
            which = "" if len(methods) == n_methods else f" with {', '.join(methods)}"
            lines.append(f"{dataset} failed{which}: {reason}")
        return lines

    def to_csv(self) -> str:
        return safe_csv((self.stored or self).rows)


def collect(plan: Plan, cells: Mapping[Key, Outcome]) -> Results:
    """The plan's rows, with the outcomes that are known so far."""
    study = plan.study
    described = {own.token: own.text for own in study.estimators}
    rows = [{**vars(key), **vars(cells.get(key, Outcome()))} for key in plan.keys]
    rows += [
        {
            **vars(Outcome(failure=reason)),
            **{"dataset": dataset, "variant": variant, "method": method, "seed": seed},
            **{"standardise": study.scaled, "fingerprint": "", "test_fraction": np.nan},
        }
        for dataset, reason in plan.unusable.items()
        for variant in study.protocol.variants
        for method in study.columns
        for seed in range(study.seed, study.seed + study.repeats)
    ]
    table = pd.DataFrame(sorted(rows, key=lambda row: study.datasets.index(row["dataset"])))
    readings = {dataset: reading.to_text() for dataset, reading in plan.readings.items()}
    table = table.assign(
        # Once for each table, since it may list thousands of columns.
        reading=[readings.pop(dataset, "") for dataset in table["dataset"]],
        method=table["method"].map(study.columns),
        estimator=[described.get(method, "") for method in table["method"]],
        repeat=table["seed"] - study.seed,
        study=study.name,
        software=software(),
        format=FORMAT,
    )
    columns = [*COLUMNS, READING]
    if table[list(CERTIFICATE)].notna().any(axis=None):
        columns += CERTIFICATE
    if study.estimators:
        columns.append(ESTIMATOR)
    return Results(study.name, table[columns])


def read_results(content: bytes) -> Results:
    """The inverse of `Results.to_csv`. The content is only ever parsed as text, and is checked."""
    if len(content) > MAX_FILE_BYTES:
        raise ValueError(_NOT_RESULTS.format(f"it is over {MAX_FILE_BYTES // 2**20} MB"))
    try:
        text = pd.read_csv(io.BytesIO(content), dtype=str, na_filter=False, encoding="utf-8-sig")
    except ValueError:
        raise ValueError(_NOT_RESULTS.format("it is not CSV text")) from None
    known = {str(version) for version in range(1, FORMAT + 1)}
    if "format" in text and "study" in text:
        newer = set(text["format"]) - known
        if newer:
            raise ValueError(
                f"This results file has format {str(newer.pop())[:10]!r}, and this release reads "
                f"formats up to {FORMAT}. Upgrade ensemble-explorer to open it."
            )
    if absent := [name for name in COLUMNS if name not in text]:
        raise ValueError(_NOT_RESULTS.format(f"it has no column {absent[0]!r}"))
    optional: dict[str, type] = {READING: str, **dict.fromkeys(CERTIFICATE, float), ESTIMATOR: str}
    kinds = COLUMNS | {name: kind for name, kind in optional.items() if name in text}
    rows = pd.DataFrame({name: _typed(text[name], kind) for name, kind in kinds.items()})
    if problem := _inconsistency(rows):
        raise ValueError(_NOT_RESULTS.format(problem))
    return Results(rows["study"].iloc[0], rows)


def _typed(column: pd.Series, kind: type) -> pd.Series:
    if column.name == READING:
        return column.fillna("")
    if kind is str:
        # Undoes the quote with which `safe_csv` keeps a spreadsheet from running the text.
        return column.fillna("").str.replace(r"^'(?= *[=+\-@\t\r])", "", regex=True).str[:1000]
    if kind is bool:
        return column.str.lower() == "true"
    try:
        numbers = pd.Series([kind(text or "nan") for text in column], dtype=kind)
    except (ValueError, OverflowError):
        raise ValueError(_NOT_RESULTS.format(f"{column.name!r} must hold numbers")) from None
    if (numbers < 0).any() or (numbers > 1e150).any():
        raise ValueError(_NOT_RESULTS.format(f"{column.name!r} is out of range"))
    return numbers


def _inconsistency(rows: pd.DataFrame) -> str:
    studies = rows["study"].unique()
    if len(studies) != 1 or studies[0] not in PROTOCOLS:
        return f"it must have rows of exactly one of the studies {', '.join(PROTOCOLS)}"
    results = Results(studies[0], rows)
    methods = [*results.keys, *results.estimators]
    for name, known in (("method", methods), ("variant", results.protocol.variants)):
        if unknown := set(rows[name]) - set(known):
            return f"the {name} {unknown.pop()[:40]!r} is unknown"
    if results.as_shown().rows.duplicated(["dataset", "variant", "method", "seed"]).any():
        return "a dataset, method and seed occurs twice"
    if rows["standardise"].nunique() > 1:
        return "it mixes raw and standardised features"
    for name, limit in (("dataset", MAX_DATASETS), ("method", MAX_METHODS)):
        if rows[name].nunique() > limit:
            return f"it has over {limit} {name}s"
    fractions = rows["test_fraction"].dropna()
    if (rows["seed"] > MAX_SEED).any() or not fractions.between(0, 1, "neither").all():
        return "a seed or test fraction is out of range"
    try:
        _ = results.readings
    except ValueError as error:
        return f"a cell of {READING!r} is damaged: {error}"
    return ""
