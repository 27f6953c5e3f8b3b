"""From a study's rows to its means, ranks and tests."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from explorer.studies.catalogue import REFERENCE
from explorer.studies.results import Results
from explorer.studies.significance import (
    PairedTest,
    average_ranks,
    critical_difference,
    paired_test,
)

Case = tuple[str, str]
"""A row of the table: a dataset and a variant."""
Pair = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Summary:
    """Frames have a row for each case and a column for each method.

    Whatever compares methods uses only the splits on which all of them have a result.
    """

    results: Results

    @cached_property
    def methods(self) -> list[str]:
        return list(self.results.rows["method"].unique())

    @cached_property
    def cases(self) -> list[Case]:
        rows = self.results.rows
        return list(dict.fromkeys(zip(rows["dataset"], rows["variant"], strict=True)))

    @property
    def relative(self) -> bool:
        """Whether errors have each dataset's own unit, so that only their ratios can be pooled."""
        return self.results.protocol.task == "regression"

    @cached_property
    def guarantees(self) -> "Summary | None":
        """The same statistics of the certified votes' guarantees, if there are any."""
        results = self.results.of_column("guarantee")
        return None if results is None else Summary(results)

    def label(self, case: Case) -> str:
        dataset, variant = case
        return f"{dataset}, {self.results.protocol.variants[variant]}" if variant else dataset

    def by_case(self, statistic: str, column: str | None = None) -> pd.DataFrame:
        """A statistic over the repeats, such as "mean" or "std", of the study's measure."""
        groups = self._by_split(column).groupby(level=["dataset", "variant"])
        return groups.agg(statistic).reindex(self.cases)

    @cached_property
    def paired(self) -> pd.DataFrame:
        """A row for each complete split. A method without any result is left out."""
        return self._by_split().dropna(axis=1, how="all").dropna().dropna(how="all")

    @cached_property
    def reference(self) -> str:
        """The method that relative errors are divided by."""
        ranked = list(self.paired.columns) or self.methods
        usual = self.results.protocol.methods.get(REFERENCE, "")
        return usual if usual in ranked else ranked[0]

    @cached_property
    def over_datasets(self) -> bool:
        """Whether ranks and tests count datasets. With one dataset, they count its splits."""
        return self.paired.index.get_level_values("dataset").nunique() != 1

    @cached_property
    def units(self) -> pd.DataFrame:
        """The mean for each dataset, or for each split of the only one."""
        means = self.paired.groupby(level="dataset" if self.over_datasets else "seed", sort=False)
        return means.mean()

    @cached_property
    def overall(self) -> pd.Series:
        """The mean error; for regression, the geometric mean of its ratio to the reference's."""
        if not self.relative or self.paired.empty:
            return self.units.mean().reindex(self.methods)
        logs = _logarithm(self.paired.groupby(level="dataset").mean()).mean()
        return np.exp(logs - logs[self.reference]).reindex(self.methods)

    @cached_property
    def ranks(self) -> pd.Series:
        """Each variant is ranked apart, as it has its own row of the table."""
        if self.units.empty:
            return pd.Series(np.nan, index=self.methods)
        means = self.paired.groupby(level=[self.units.index.name, "variant"]).mean()
        scores = _logarithm(means) if self.relative else means
        ranks = pd.Series(average_ranks(scores.to_numpy()), index=self.units.columns)
        return ranks.reindex(self.methods)

    @property
    def ranked_on(self) -> str:
        """In words, what `ranks` averages over."""
        if self.over_datasets:
            return "each row" if self.has_variants else "each dataset"
        return "each split of each row" if self.has_variants else "each split"

    @property
    def has_variants(self) -> bool:
        return len(self.results.protocol.variants) > 1

    @property
    def critical_difference(self) -> float:
        """NaN for the splits of one dataset, which are not independent."""
        n_datasets, n_methods = self.units.shape
        return critical_difference(n_methods, n_datasets) if self.over_datasets else np.nan

    @cached_property
    def pairs(self) -> list[Pair]:
        """The protocol's comparisons, and one more for each method that is in none of them."""
        protocol = self.results.protocol
        ranked = list(self.units.columns)
        if self.units.empty or not protocol.pairs:
            return []
        labelled = [(protocol.methods[a], protocol.methods[b]) for a, b in protocol.pairs]
        pairs = [(a, b) for a, b in labelled if a in ranked and b in ranked]
        # Whoever brings a method wants to see it against each of the others.
        own = [method for method in self.results.estimators if method in ranked]
        built_in = [method for method in reversed(ranked) if method not in own]
        pairs = [(a, b) for a in own for b in built_in] + [p for p in pairs if not set(p) & {*own}]
        covered = {self.reference, *(method for pair in pairs for method in pair)}
        pairs += [(method, self.reference) for method in ranked if method not in covered]
        if pairs and not any(self.reference in pair for pair in pairs):
            pairs.append((pairs[0][0], self.reference))
        return pairs

    def test(self, method: str, rival: str) -> PairedTest:
        """For regression, on the logarithms of the errors."""
        rows = self.results.rows
        used = rows[rows["dataset"] == self.paired.index[0][0]]
        overlap = (
            0.0 if self.over_datasets else used["n_test"].max() / max(1, used["n_train"].max())
        )
        return paired_test(self._scores[method].to_numpy(), self._scores[rival].to_numpy(), overlap)

    def all_tests(self) -> pd.DataFrame:
        """Every pair of methods, in both directions. Guarantees are tested in further columns."""
        tests = self._tests_of_pairs()
        if self.guarantees is None:
            return tests
        names = {name: f"guarantee_{name}" for name in PairedTest.__annotations__}
        of_guarantees = self.guarantees._tests_of_pairs().rename(columns=names)
        return tests.merge(of_guarantees, how="left", on=["method", "rival"])

    def _tests_of_pairs(self) -> pd.DataFrame:
        ranked = [] if self.units.empty else list(self.units.columns)
        pairs = [pair for a, b in combinations(ranked, 2) for pair in ((a, b), (b, a))]
        rows = [{"method": a, "rival": b, **vars(self.test(a, b))} for a, b in pairs]
        return pd.DataFrame(rows, columns=["method", "rival", *PairedTest.__annotations__])

    @cached_property
    def _scores(self) -> pd.DataFrame:
        return _logarithm(self.units) if self.relative else self.units

    def _by_split(self, column: str | None = None) -> pd.DataFrame:
        values = self.results.rows.pivot(
            index=["dataset", "variant", "seed"],
            columns="method",
            values=column or self.results.protocol.measure,
        )
        return values[self.methods]


def _logarithm(errors: pd.DataFrame) -> pd.DataFrame:
    """Exact fits count as a trillionth of the row's worst error, not as minus infinity."""
    floor = (errors.max(axis=1) * 1e-12).clip(lower=np.finfo(float).tiny)
    return np.log(errors.clip(lower=floor, axis=0))
