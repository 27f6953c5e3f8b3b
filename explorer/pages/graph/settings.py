"""The settings of a feature graph, for every page that fits one."""

from collections.abc import Sequence
from typing import Any

import param

from explorer.graphs.permutations import SEARCHES
from explorer.graphs.trainings import TRAININGS
from explorer.pages.computing.data_settings import DataSettings, dataset_setting
from explorer.pages.computing.parameters import FOLDED, NumberOrWord, Text, use

MAX_FEATURES = 1024
BY_HAND = "explicit"
STRATEGIES = {
    "Columns as given": "identity",
    "Best of random orders": "random",
    "Correlated together": "correlated",
    "Correlated apart": "decorrelated",
    "Correlated, then swaps": "swaps",
}


class Cost(NumberOrWord):
    """A number within the paper's widest range, or "auto"."""

    def _validate(self, value: Any) -> None:
        if value != "auto" and not (isinstance(value, int | float) and 1e-10 <= value <= 1e10):
            raise ValueError("C must be auto, or a number from 1e-10 to 1e10")


class GraphSettings(DataSettings):
    """A dataset, the shape of the tree and its training."""

    task: str | None = "regression"
    places = dict.fromkeys(("n_samples", "noise"), FOLDED)
    chosen_for = dict.fromkeys(("order", "cost"), ("dataset", "n_features"))

    dataset = dataset_setting("housing")
    training = param.Selector(
        default="rescaled",
        objects={method.label: name for name, method in TRAININGS.items()},
        label="Training",
        doc="The paper's two algorithms; Algorithm 2 with the best scale for each node; or "
        "non-linear corrections that must prove themselves out of fold.",
        metadata=use(place=2, keyword="training"),
    )
    node = param.Selector(
        objects={"Linear SVR": "svr", "Neural network (FGA-NN)": "neural"},
        label="Nodes",
        doc="The small model in each node of the tree.",
        metadata=use(place=2, when=lambda s: not TRAININGS[s.training].own_nodes, keyword="node"),
    )
    group_size = param.Integer(
        4,
        bounds=(2, 64),
        softbounds=(2, 32),
        label="Group size",
        doc="How many inputs a node reads; smaller groups make a deeper tree.",
        metadata=use(place=2, keyword="group_size"),
    )
    permutation = param.Selector(
        objects={**STRATEGIES, "By hand": BY_HAND},
        label="Order of features",
        doc="Neighbours in this order share a node; the two searches keep the best order found.",
        metadata=use(place=2, keyword="permutation"),
    )
    order = Text(
        max_length=5 * MAX_FEATURES,
        label="Your order",
        doc="Feature names, or positions from 0, apart by commas; those left out follow in turn.",
        metadata=use(place=2, when=lambda s: s.permutation == BY_HAND, lapses_with="permutation"),
    )
    n_permutations = param.Integer(
        50,
        bounds=(1, 200),
        label="Orders to try",
        doc="The length of a search; the paper's is 50.",
        metadata=use(when=lambda s: s.permutation in SEARCHES, keyword="n_permutations"),
    )
    cost = Cost(
        "auto",
        label="SVR cost C",
        doc="A number, or auto to choose from 2⁻² … 2⁵ by cross-validation; every node shares it.",
        metadata=use(
            when=lambda s: TRAININGS[s.training].own_nodes or s.node == "svr", keyword="C"
        ),
    )

    def relevant(self, name: str) -> bool:
        # Every model here standardises for itself.
        return name != "standardise" and super().relevant(name)

    def graph_arguments(self, feature_names: Sequence[str]) -> dict[str, Any]:
        """The keywords of `FeatureGraphRegressor`, but for ``cv``."""
        if len(feature_names) > MAX_FEATURES:
            raise ValueError(
                f"The table has {len(feature_names):,} features, and a page draws {MAX_FEATURES:,} "
                "at most. Set some aside on the Data page, or use FeatureGraphRegressor itself."
            )
        if self.permutation == BY_HAND:
            return self.keywords() | {"permutation": read_order(self.order, feature_names)}
        return self.keywords()


def read_order(text: str, names: Sequence[str]) -> list[int]:
    positions = {name: at for at, name in enumerate(names)}
    positions.update({str(at): at for at in range(len(names))})
    listed: list[int] = []
    for entry in filter(None, map(str.strip, text.split(","))):
        if entry not in positions:
            raise ValueError(
                f"There is no feature {entry[:30]!r}. Write names, or positions from 0 to "
                f"{len(names) - 1}, apart by commas."
            )
        if positions[entry] in listed:
            raise ValueError(f"The order lists {entry[:30]!r} twice; each feature has one place.")
        listed.append(positions[entry])
    return listed + sorted(set(range(len(names))) - set(listed))
