"""A study's tables as text, ready for the terminal, LaTeX or HTML."""

import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from explorer.reading.raw import counted
from explorer.studies.catalogue import DELTA, REFERENCE
from explorer.studies.plan import built_in_options
from explorer.studies.results import Results
from explorer.studies.summary import Summary

PENDING = "…"
FAILED = "failed"
UNDEFINED = "–"
HEADLINE_METHODS = 6
_GUTTER = 2


@dataclass(frozen=True)
class TableCell:
    text: str
    spread: str = ""
    best: bool = False

    def __str__(self) -> str:
        return f"{self.text} ± {self.spread}" if self.spread else self.text


@dataclass(frozen=True)
class ReportTable:
    """Each row starts with its label. The last ``n_totals`` rows sum up the others."""

    title: str
    header: list[str]
    rows: list[list[TableCell]]
    caption: str
    n_totals: int = 0

    def __str__(self) -> str:
        frame = pd.DataFrame([list(map(str, row)) for row in self.rows], columns=self.header)
        return f"{self.title}\n{frame.to_string(index=False)}"

    def in_parts(self, width: int) -> list["ReportTable"]:
        """The same table as the fewest that are each at most ``width`` characters wide."""
        texts = [self.header, *([str(entry) for entry in row] for row in self.rows)]
        widths = np.array([[len(text) + _GUTTER for text in row] for row in texts]).max(axis=0)
        for n_parts in range(1, len(widths)):
            parts = [[0, *part] for part in np.array_split(np.arange(1, len(widths)), n_parts)]
            if all(widths[part].sum() <= width for part in parts):
                break
        return [
            replace(
                self,
                header=[self.header[i] for i in part],
                rows=[[row[i] for i in part] for row in self.rows],
            )
            for part in parts
        ]


def all_tables(summary: Summary) -> list[ReportTable]:
    tables = [main_table(summary)]
    if summary.relative and not summary.paired.empty:
        tables.append(ratio_table(summary))
    if summary.results.study == "graphs":
        tables.append(_means_table(summary, "Mean squared training error", "train_error"))
    if summary.pairs:
        tables.append(tests_table(summary))
    return tables + certificate_tables(summary)


def certificate_tables(summary: Summary) -> list[ReportTable]:
    """The guarantees of the certified votes, their paired tests, and the votes' divergences."""
    tables = []
    if guarantees := summary.guarantees:
        table = _means_table(guarantees, "Guaranteed risk (%)", missing=UNDEFINED)
        totals = [
            _total("Mean", 100 * guarantees.overall, ".2f"),
            _total("Average rank", guarantees.ranks, ".2f"),
        ]
        caption = (
            f"{table.caption} Each split has its tightest bound at {1 - DELTA:.0%} confidence. "
            "Splits on which no bound holds are left out."
        )
        tables.append(replace(table, rows=table.rows + totals, n_totals=2, caption=caption))
        if guarantees.pairs:
            tables.append(replace(tests_table(guarantees), title="Paired tests of the guarantees"))
    if divergences := summary.results.of_column("kl"):
        title = "KL divergence from the prior"
        tables.append(_means_table(Summary(divergences), title, None, UNDEFINED, "{:.2f}".format))
    return tables


def main_table(summary: Summary) -> ReportTable:
    """The measure for each case and method, over the mean and the average rank."""
    measure = summary.results.protocol.measure_label
    table = _means_table(summary, measure.capitalize() + ("" if summary.relative else " (%)"))
    if summary.relative:
        totals = [_total(f"Relative to {summary.reference}", summary.overall, ".2f")]
    else:
        totals = [_total("Mean", 100 * summary.overall, ".2f")]
    if summary.results.protocol.pairs:
        totals.append(_total("Average rank", summary.ranks, ".2f"))
    caption = table.caption
    if summary.results.protocol.pairs and not summary.over_datasets:
        caption += f" Methods are ranked on {summary.ranked_on}."
    if 0 < len(summary.paired) < len(summary.cases) * summary.results.rows["seed"].nunique():
        caption += " Totals count only the splits that every method has finished."
    return replace(table, rows=table.rows + totals, n_totals=len(totals), caption=caption)


def ratio_table(summary: Summary) -> ReportTable:
    means = summary.by_case("mean")
    ratios = means.div(means[summary.reference], axis=0)
    rows = [_total(summary.label(case), ratios.loc[case], ".2f") for case in summary.cases]
    caption = f"Each mean above, divided by that of {summary.reference}."
    return ReportTable(
        f"Relative to {summary.reference}", ["Dataset", *summary.methods], rows, caption
    )


def tests_table(summary: Summary) -> ReportTable:
    rows = []
    for method, rival in summary.pairs:
        test = summary.test(method, rival)
        ratio = math.exp(min(test.difference, 700))
        points = 100 * test.difference
        rows.append(
            [
                TableCell(f"{method} against {rival}"),
                TableCell(f"{test.wins}/{test.losses}/{test.ties}"),
                TableCell(number(ratio) if summary.relative else f"{points:+z.2f}"),
                *(TableCell(p_text(p), best=p < 0.05) for p in (test.t_test, test.sign_test)),
            ]
        )
    n_units = len(summary.units)
    if summary.over_datasets:
        basis = f"Paired over {n_units} datasets."
    else:
        splits = "split" if n_units == 1 else "splits"
        basis = (
            f"Paired over {n_units} {splits} of one dataset: the t-test is "
            "corrected for their shared rows, and the sign test is too hopeful."
        )
    if summary.has_variants:
        basis += " A dataset's rows are averaged first."
    scale = ", on log errors" if summary.relative else ""
    return ReportTable(
        "Paired tests",
        [
            "Methods",
            "Win/loss/tie",
            "Ratio" if summary.relative else "Gap (points)",
            "t-test",
            "Sign test",
        ],
        rows,
        f"{basis} The t-test is two-sided{scale}; the sign test "
        "asks only if the first method wins more often. p < 0.05 is in bold, with no allowance "
        "for making several tests.",
    )


def headline(summary: Summary) -> dict[str, str]:
    """The overall figure of the few best methods, best first, by label."""
    overall = summary.overall.dropna().sort_values(kind="stable").head(HEADLINE_METHODS)
    write = "×{:.2f}".format if summary.relative else "{:.2%}".format
    measure = summary.results.protocol.measure
    return {f"{method} {measure}": write(value) for method, value in overall.items()}


def why_ties(results: Results) -> str:
    """Why Algorithm 2 ties with the SVR, if it does so in most fits; else empty."""
    label = next((label for label, key in results.keys.items() if key == "fga-svm"), None)
    rows = results.rows
    tuned = rows["tuned"][(rows["method"] == label) & (rows["tuned"] != "")]
    untouched = int(tuned.str.endswith("retrained=0").sum())
    if 2 * untouched <= len(tuned):
        return ""
    return (
        f"{label} retrained no node in {untouched} of {len(tuned)} fits, and there it ties with "
        f"{results.protocol.methods[REFERENCE]}, which it starts as. That model's weights were "
        "fitted together, so a node refitted on its few inputs alone seldom lowers the training "
        "error, and is not kept."
    )


def other_names(results: Results) -> str:
    """A sentence that ties the pages' names for methods to the papers'; empty if they agree."""
    stored = results.stored or results
    pairs = zip(stored.as_shown().rows["method"], stored.rows["method"], strict=True)
    differing = [f"{shown} is {label}" for shown, label in dict(pairs).items() if shown != label]
    return f"In results.csv, {'; '.join(differing)}." if differing else ""


def describe(results: Results) -> str:
    """The settings in one line."""
    study = results.settings()
    last = study.seed + study.repeats - 1
    parts = [
        counted(len(study.datasets), "dataset"),
        f"seeds {study.seed} to {last}" if study.repeats > 1 else f"seed {study.seed}",
        "the paper's split sizes"
        if study.test_fraction is None
        else f"{study.test_fraction:.0%} test rows",
    ]
    if study.name == "votes":
        parts.append("standardised features" if study.standardise else "raw features")
    return f"{results.protocol.title}: {', '.join(parts)}."


def command(results: Results) -> str:
    """The command line that gives these results, or "" if there is none.

    The command runs no estimator of the user's, and reads all its files in one way.
    """
    study = results.settings()
    readings = results.readings
    own = [name for name in study.datasets if not built_in_options(name)]
    flags = [readings[name].flags() if name in readings else None for name in own] or [[]]
    if results.estimators or flags[0] is None or any(each != flags[0] for each in flags):
        return ""
    files = {name: readings[name].file for name in own}
    if any("," in file for file in files.values()):
        return ""
    files = {name: f"./{file}" if built_in_options(file) else file for name, file in files.items()}
    words = ["ensemble-explorer", "study", study.name]
    if study.datasets != study.protocol.datasets:
        words += ["--datasets", ",".join(files.get(name, name) for name in study.datasets)]
    words += flags[0]
    words += ["--methods", ",".join(study.methods)]
    words += ["--repeats", str(study.repeats), "--seed", str(study.seed)]
    if study.test_fraction is not None:
        words += ["--test-fraction", str(study.test_fraction)]
    if study.name == "votes" and not study.standardise:
        words.append("--raw")
    line = shlex.join(words)
    return line if line.isprintable() else ""  # a line break would end the comment that holds it


def number(value: float) -> str:
    """Three significant digits, without an exponent where that is short enough."""
    if value == 0 or not 1e-4 <= abs(value) < 1e7:
        return f"{value:.3g}"
    return f"{value:,.{max(0, 2 - math.floor(math.log10(abs(value))))}f}"


def p_text(p: float) -> str:
    if math.isnan(p):
        return UNDEFINED
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def _means_table(
    summary: Summary,
    title: str,
    column: str | None = None,
    missing: str = PENDING,
    write: Callable[[float], str] | None = None,
) -> ReportTable:
    means = summary.by_case("mean", column)
    spreads = summary.by_case("std", column)
    failures = summary.results.rows.query("failure != ''")
    failed = set(zip(*(failures[name] for name in ("dataset", "variant", "method")), strict=True))
    write = write or (number if summary.relative else _percent)
    rows = []
    for case, row, row_spreads in zip(summary.cases, means.values, spreads.values, strict=True):
        entries = [TableCell(summary.label(case))]
        for method, mean, spread, best in zip(
            summary.methods, row, row_spreads, _lowest(row, write), strict=True
        ):
            if np.isnan(mean):
                entries.append(TableCell(FAILED if (*case, method) in failed else missing))
            else:
                entries.append(
                    TableCell(write(mean), "" if np.isnan(spread) else write(spread), best)
                )
        rows.append(entries)
    repeats = summary.results.rows["seed"].nunique()
    basis = f"Mean ± standard deviation over {repeats} splits" if repeats > 1 else "One split"
    if repeats > 1 and missing == PENDING and summary.results.n_pending:
        basis = f"Mean ± standard deviation over the splits finished so far, of {repeats}"
    caption = f"{basis}; the lowest of each row is in bold."
    return ReportTable(title, ["Dataset", *summary.methods], rows, caption)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"


def _total(label: str, values: pd.Series, style: str) -> list[TableCell]:
    entries = (
        TableCell(format(value, style), best=best) if np.isfinite(value) else TableCell(UNDEFINED)
        for value, best in zip(
            values, _lowest(values.to_numpy(), lambda value: format(value, style)), strict=True
        )
    )
    return [TableCell(label), *entries]


def _lowest(values: np.ndarray, write: Callable[[float], str]) -> list[bool]:
    """Which values are written the same as the lowest. A lone value has nothing to beat."""
    known = values[np.isfinite(values)]
    lowest = write(known.min()) if len(known) > 1 else None
    return [bool(np.isfinite(value)) and write(value) == lowest for value in values]
