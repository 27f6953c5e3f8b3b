"""The Graph page."""

from functools import partial

import param
from sklearn.pipeline import Pipeline

from explorer.pages.computing.parameters import NOWHERE, slider, use, view_setting
from explorer.pages.computing.seal import SEAL
from explorer.pages.framework.model_page import ModelPage
from explorer.pages.graph import export as exports
from explorer.pages.graph.board.main import GraphBoard, GraphImportanceBoard
from explorer.pages.graph.board.orders import OrderBoard, StrategiesBoard
from explorer.pages.graph.board.theory import BoundsBoard, FourFeaturesBoard
from explorer.pages.graph.compute.fit import fit_graph
from explorer.pages.graph.compute.importance import run_importance
from explorer.pages.graph.compute.orders import run_order, run_strategies
from explorer.pages.graph.compute.replay import draft_replay, run_replay
from explorer.pages.graph.compute.theory import run_bounds, run_four_features
from explorer.pages.graph.settings import BY_HAND, GraphSettings
from explorer.pages.widgets.views import View
from explorer.plotting.parts.board import Board


class GraphPageSettings(GraphSettings):
    chosen_for = {
        **GraphSettings.chosen_for,
        **dict.fromkeys(("step", "inspect"), frozenset(GraphSettings.names()) - {SEAL}),
    }

    view = view_setting(
        tree="Tree",
        importance="Importance",
        order="Order and search",
        strategies="Strategies compared",
        bounds="Bounds",
        theorem3="Theorem 3",
    )
    step = param.Integer(
        -1,
        bounds=(-1, 100_000),
        doc="The replay's step; -1 is the last.",
        metadata=use(place=NOWHERE, when=lambda s: s.view == "tree"),
    )
    inspect = param.Integer(
        -1,
        bounds=(-1, 100_000),
        doc="The node shown in detail; -1 is the one that gained most.",
        metadata=use(place=NOWHERE, when=lambda s: s.view == "tree"),
    )
    n_splits = param.Integer(
        5,
        **slider(2, 20),
        label="Splits",
        doc="How many splits into training and test rows every strategy is run on.",
        metadata=use(place=5, when=lambda s: s.view == "strategies"),
    )
    delta = param.Number(
        0.05,
        bounds=(1e-6, 0.5),
        step=0.01,
        label="Risk δ",
        doc="The chance that a bound is allowed to fail.",
        metadata=use(place=5, when=lambda s: s.view == "bounds"),
    )
    norm = param.Selector(
        objects={"Widest node (paper)": "paper", "The fitted weights' norm": "fitted"},
        label="Λ",
        doc="The limit on the norm of the weights.",
        metadata=use(place=5, when=lambda s: s.view == "bounds"),
    )
    correlation = param.Number(
        0.7,
        bounds=(0, 0.95),
        label="Correlation ρ",
        doc="The correlation within each of Theorem 3's two pairs.",
        metadata=use(place=NOWHERE, when=lambda s: s.view == "theorem3"),
    )

    def relevant(self, name: str) -> bool:
        if self.view == "theorem3":
            return name in ("view", "seed", "correlation")
        if self.view == "strategies" and name in ("permutation", "order", "n_permutations"):
            return name == "n_permutations"
        return super().relevant(name)


class GraphExplorer(ModelPage, GraphPageSettings):
    """A feature graph, live: ``GraphExplorer("housing")`` or ``GraphExplorer(df, target="y")``.

    Every setting is an attribute, and setting one moves the plots. `estimator` is the fitted
    pipeline, at the end of its training. To open a graph of your own, fitted or not, give it first:
    ``GraphExplorer(graph, X, y)``.

    >>> from explorer import GraphExplorer
    >>> explorer = GraphExplorer("power_sum", n_samples=40, n_features=8, group_size=2)
    >>> len(explorer.model.nodes_)
    7
    """

    settings_type = GraphPageSettings
    views = {
        "tree": View(
            run_replay, GraphBoard, exports.replay_program, exports.replay_tables, draft_replay
        ),
        "importance": View(
            run_importance,
            GraphImportanceBoard,
            exports.importance_program,
            exports.importance_tables,
        ),
        "order": View(run_order, OrderBoard, exports.order_program, exports.order_tables),
        "strategies": View(
            run_strategies, StrategiesBoard, exports.strategies_program, exports.strategies_tables
        ),
        "bounds": View(run_bounds, BoundsBoard, exports.bounds_program, exports.bounds_tables),
        "theorem3": View(
            run_four_features,
            FourFeaturesBoard,
            exports.four_features_program,
            exports.four_features_tables,
        ),
    }

    def fitted_pipeline(self) -> Pipeline:
        settings = self.current().settings if self.view == "tree" else self
        return fit_graph(settings.snapshot(view="tree")).pipeline()

    def connect(self, board: Board) -> None:
        super().connect(board)
        if isinstance(board, GraphBoard):
            board.node.chosen.on(partial(self._adopt_node, board))
            board.tree.swaps.on(self._swap)

    def _adopt_node(self, board: GraphBoard, node: object) -> None:
        if type(node) is int and 0 <= node < len(self.shown.result.nodes):
            self.adopt(board, inspect=node)

    def _swap(self, places: object) -> None:
        if not (isinstance(places, list) and len(places) == 2):
            return
        order = self.shown.result.order.tolist()
        if all(type(place) is int and 0 <= place < len(order) for place in places):
            first, second = places
            order[first], order[second] = order[second], order[first]
            self.param.update(permutation=BY_HAND, order=",".join(map(str, order)))
