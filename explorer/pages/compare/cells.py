"""Where a cell of the Compare page's table leads: the page and settings that repeat it.

That page shows the same numbers, with two exceptions. It keeps at most 600 k-NN voters, which
matters above 601 training rows, and on "triazines" it tests on all 86 other rows.
"""

import re
from typing import Any

from explorer.datasets.catalogue import CATALOGUE
from explorer.pages.compare.compute.comparison import Comparison
from explorer.pages.compare.settings import is_local
from explorer.pages.computing.data_settings import UPLOAD
from explorer.pages.vote.compute.details import LMNN_ROWS
from explorer.pages.vote.settings import MAX_VOTERS
from explorer.studies.cells import STABILITY_ROWS
from explorer.studies.plan import built_in_options
from explorer.studies.regressors import GRAPHS, TABLE_1, group_size
from explorer.studies.tables import number

PAGE_OF = {"votes": "vote", "histograms": "vote", "graphs": "graph", "stability": "stability"}
_RIVALS = ("snn", "lmnn", "lmnn-p-mincq")
# The methods whose own figure each page shows. The cells of the others open nothing.
_SHOWN = {
    "vote": ("nn", "mincq", "p-mincq", "mixed", *_RIVALS),
    "graph": (*GRAPHS, "svm", "linear", "ridge", "rbf-svm"),
    "stability": (*GRAPHS, "svm"),
}


class ClickableCells:
    """The split of each cell that a click opens. ``own`` names the visitor's table in the study."""

    def __init__(self, comparison: Comparison, own: str | None) -> None:
        self.comparison = comparison
        self.own = own
        results = comparison.summary.results
        self._keys = results.keys
        opened = results.rows[results.rows["seed"] == comparison.opened_seed]
        self._rows = {(r.dataset, r.variant, r.method): r for r in opened.itertuples()}
        self.page = PAGE_OF[results.study]

    def row(self, case: int, column: int) -> Any:
        """The result behind a cell, or None if there is none that a page can repeat."""
        summary = self.comparison.summary
        if not (0 <= case < len(summary.cases) and 0 <= column < len(summary.methods)):
            return None
        row = self._rows.get((*summary.cases[case], summary.methods[column]))
        if row is None or row.failure or not row.n_train:
            return None
        method = self._keys.get(row.method, "")
        if method not in _SHOWN[self.page] or ("lmnn" in method and row.n_train > LMNN_ROWS):
            return None
        at_hand = (
            is_local(row.dataset) if built_in_options(row.dataset) else row.dataset == self.own
        )
        return row if at_hand else None

    def hint(self, case: int, column: int) -> str | None:
        if (row := self.row(case, column)) is None:
            return None
        summary = self.comparison.summary
        value = getattr(row, summary.results.protocol.measure)
        figure = number(value) if summary.relative else f"{value:.1%}"
        return (
            f"{row.method} gave {figure} on {row.dataset} with seed {row.seed}. "
            f"Open that split on the {self.page.title()} page."
        )

    def data_settings(self, row: Any) -> dict[str, Any]:
        dataset, options = built_in_options(row.dataset) or (UPLOAD, {})
        generator = CATALOGUE[dataset].defaults if dataset in CATALOGUE else {}
        split = {"split": "random", "seed": int(row.seed)}  # as in every study
        return {"dataset": dataset, **generator, **options, **split}

    def settings(self, row: Any) -> dict[str, Any]:
        """What to change from the page's defaults."""
        data = self.data_settings(row)
        method = self._keys[row.method]
        data.update(test_fraction=float(row.test_fraction), standardise=bool(row.standardise))
        if self.page == "stability":
            data.update(n_train=STABILITY_ROWS, n_refits=STABILITY_ROWS)
        return {**data, **(_vote if self.page == "vote" else _graph)(method, row)}


def _vote(method: str, row: Any) -> dict[str, Any]:
    if method == "mixed":
        return {"voters": "mixed"}
    return {
        "prior": "uniform" if method == "mincq" else "harmonic",
        "mu": "paper",
        "n_voters": min(int(row.n_train), MAX_VOTERS),
        "metric": row.variant or "euclidean",
        "view": "rivals" if method in _RIVALS else "vote",
    }


def _graph(method: str, row: Any) -> dict[str, Any]:
    settings = {**GRAPHS.get(method, {})}
    settings["group_size"] = group_size(row.dataset, row.variant)
    # Table 1 tunes C on a wider grid than the page does, so the page is given the outcome.
    cost = re.match(r"C=(\d+(\.\d+)?(e[+-]\d+)?)", row.tuned)
    if cost and row.dataset == TABLE_1 and method in (*GRAPHS, "svm"):
        settings["cost"] = float(cost[1])
    return settings
