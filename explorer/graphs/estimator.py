"""The feature graph as a scikit-learn regressor."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from explorer.base.fitting import FitReport, fit_whole
from explorer.base.rows import row_labels
from explorer.base.tables import gate_of
from explorer.datasets.doubts import table_already_checked
from explorer.graphs.folds import RoutesGroups, as_cv, plan_folds
from explorer.graphs.graph import Affine, Graph, collapse
from explorer.graphs.linear import LinearTrainer
from explorer.graphs.nodes import describe_nodes
from explorer.graphs.permutations import SEARCHES, first_order, ordered_columns, search
from explorer.graphs.shallow import (
    TunedLinearSVR,
    TunedRidge,
    check_epsilon,
    new_data,
    training_data,
)
from explorer.graphs.task import TrainingTask
from explorer.graphs.trainings import TRAININGS
from explorer.graphs.tree import build_tree
from explorer.utils.checks import RandomSeed
from explorer.utils.keeping import ListsWhatToKeep
from explorer.utils.progress import Progress, stage

NODES = ("svr", "neural")


class FeatureGraphRegressor(ListsWhatToKeep, RoutesGroups, RegressorMixin, BaseEstimator):
    """A tree of small regressors, each reading a few features or a few nodes below it.

    Parameters
    ----------
    training : {"rescaled", "layered", "loss_optimised", "residual"}
        "layered" fits every node to the target (the paper's Algorithm 1). The others start as a
        tuned linear SVR and keep only the changes that help: a node's fit scaled as in Algorithm 2
        ("loss_optimised") or by least squares ("rescaled"), or non-linear corrections judged out
        of fold ("residual").
    group_size : int
        Inputs per node, 2 or more.
    permutation : {"identity", "random", "correlated", "decorrelated", "swaps"} or sequence
        How to order the features, or the order itself, as positions or column names.
        "correlated" and "decorrelated" fill the groups greedily by mean absolute correlation.
        "random" searches random orders, and "swaps" swaps pairs of features from "correlated" on.
        A search compares training errors, or for "residual" out-of-fold errors after one sweep.
    n_permutations : int
        How many orders "random" and "swaps" try after their first.
    node : {"svr", "neural"} or scikit-learn regressor
        The model in each node. The residual training has its own kernel nodes. A regressor is
        cloned for each node, and gets its inputs unscaled.
    C : "auto", float or sequence of floats
        The SVR's cost, or a grid for it; "auto" is 2⁻² to 2⁵. It is chosen once, for all nodes,
        on at most 10,000 rows. With about as many features as rows, give a grid that reaches lower.
    epsilon : float
        Half the width of the SVR's tube, in standard deviations of the target.
    cv : int, splitter or list of (fit, held_out) positions
        The folds that choose C. The residual training judges on them too, on 5 if given a number.
    max_sweeps : int or None
        At most this many passes over the nodes. None is 20, or 2 for the residual training.
    random_state : int, RandomState or None
        Seeds the folds, the searches and the nodes.

    Attributes
    ----------
    coef_, intercept_ : ndarray of shape (n_features,), float
        The one linear model that the graph amounts to. Only for linear graphs.
    nodes_ : list of Node
        Bottom-up, each with `index`, `layer`, `features`, `children`, `parent`, `weights`,
        `intercept`, `retrained` and `gain`.
    history_ : list of NodeVisit
        Every visit to a node, with `node`, `sweep`, `accepted`, `candidate_error`, `error` and
        `held_out_error`. That last is optimistic, because the same folds choose the candidates.
        The last step of the residual training has `sweep` 0.
    search_ : list of Trial
        Every order that a search tried, with `order`, `error` and `kept`; empty without a search.
    order_ : ndarray of shape (n_features,)
    start_ : estimator
        The shallow model that the graph started from: the tuned SVR, or ridge for neural nodes.
    C_ : float or None
        None for neural nodes.
    feature_names_ : list of str
        After a fit on a frame, the features that the graph reads, once X is encoded.
    notes_ : list of str
        How X was read, how the folds were made, and the warnings of `fit`.

    Examples
    --------
    >>> from explorer import FeatureGraphRegressor, load_dataset
    >>> data = load_dataset("housing")
    >>> graph = FeatureGraphRegressor(group_size=4).fit(data.X, data.y)
    >>> len(graph.nodes_), round(graph.score(data.X, data.y), 1)
    (5, 0.7)
    """

    _kept = ("_training", "_linear", "start_", "C_", "order_", "search_", "history_", "nodes_")

    def __init__(
        self,
        training: str = "rescaled",
        group_size: int = 4,
        permutation: Any = "identity",
        *,
        n_permutations: int = 50,
        node: str | BaseEstimator = "svr",
        C: str | ArrayLike = "auto",
        epsilon: float = 0.1,
        cv: Any = 10,
        max_sweeps: int | None = None,
        random_state: RandomSeed = 0,
    ) -> None:
        self.training = training
        self.group_size = group_size
        self.permutation = permutation
        self.n_permutations = n_permutations
        self.node = node
        self.C = C
        self.epsilon = epsilon
        self.cv = cv
        self.max_sweeps = max_sweeps
        self.random_state = random_state

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        *,
        groups: ArrayLike | None = None,
        progress: Progress | None = None,
    ) -> Self:
        """Train on X (rows x features) and y. `progress(fraction, text)` cancels by raising.

        `groups` goes to the splitter in `cv`; a number of folds then keeps each group whole.
        Without them, such folds allow for the copies, repeating identifiers and time that X shows.
        """
        self._check_parameters()
        return fit_whole(self, X, y, groups, progress)

    def _fit(
        self, given: Any, y: Any, groups: ArrayLike | None, progress: Progress | None
    ) -> FitReport:
        index = row_labels(y, given)
        X, y, typed = training_data(self, given, y, ordered_columns(self.permutation, given))
        rows, folds = plan_folds(self, given, typed, X, y, groups, index)
        gate = gate_of(self)
        order = first_order(self.permutation, X, self.group_size, gate.encoder if gate else None)
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        searches = isinstance(self.permutation, str) and self.permutation in SEARCHES

        start: Any
        if self.node == "neural":
            start = TunedRidge().fit(X, y)
        else:
            start = TunedLinearSVR(self.C, self.epsilon, as_cv(folds), seed)
            with table_already_checked():
                start.fit(X, y, progress=stage(progress, 0.0, 0.25))
        method = TRAININGS[self.training]
        C = getattr(start, "C_", None)
        sweeps = method.max_sweeps if self.max_sweeps is None else self.max_sweeps
        model = Affine(start.coef_, start.intercept_)
        epsilon = check_epsilon(self.epsilon)
        task = TrainingTask(X, y, model, self.node, C, epsilon, folds, sweeps, seed)
        trainer = method.trainer(task, stage(progress, 0.25, 0.3))
        trials = []
        if searches:
            rng = check_random_state(seed)
            searching = stage(progress, 0.3, 0.9)
            size, n_trials = self.group_size, self.n_permutations
            trials = search(self.permutation, order, size, n_trials, trainer.score, rng, searching)
            order = next(trial.order for trial in reversed(trials) if trial.kept)
        tree = build_tree(order, self.group_size)

        self._training = trainer.train(tree, stage(progress, 0.9 if searches else 0.3, 1.0))
        self._linear = None
        if isinstance(trainer, LinearTrainer):
            self._linear = collapse(tree, cast(list[Affine], self._training.final_functions()))
        self.start_ = start
        self.C_ = C
        self.order_ = order
        self.search_ = trials
        self.history_ = self._training.steps
        self.nodes_ = describe_nodes(self._training)
        return FitReport(rows)

    def predict(self, X: ArrayLike) -> np.ndarray:
        X = new_data(self, X)
        if self._linear:
            return self._linear(X)
        return self._training.predict(X)

    def node_outputs(self, X: ArrayLike) -> np.ndarray:
        """Every node's output (rows x nodes). The last column is the prediction."""
        X = new_data(self, X)
        return self._training.run(X).outputs.T.copy()

    def staged_predict(self, X: ArrayLike) -> Iterator[np.ndarray]:
        """Yield the predictions at the start, then after each step of `history_`."""
        for graph in self._replay(X):
            yield graph.prediction.copy()

    def contributions(self, X: ArrayLike) -> np.ndarray:
        """What retraining each node added to each prediction (rows x nodes).

        A row's contributions add up to its prediction minus the starting graph's.
        """
        stages = self.staged_predict(X)
        before = next(stages)
        added = np.zeros((len(before), len(self.nodes_)))
        for step, after in zip(self.history_, stages, strict=True):
            added[:, step.node] += after - before
            before = after
        return added

    @property
    def coef_(self) -> np.ndarray:
        return self._collapsed().weights

    @property
    def intercept_(self) -> float:
        return self._collapsed().intercept

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "nodes_")

    def _collapsed(self) -> Affine:
        check_is_fitted(self)
        if self._linear is None:
            raise AttributeError(
                "coef_ and intercept_ exist only for linear graphs: node='svr', with any "
                "training but 'residual'. Use contributions(X) instead."
            )
        return self._linear

    def _replay(self, X: ArrayLike) -> Iterator[Graph]:
        """Yield one graph on the rows of X, at the start and again after each step."""
        X = new_data(self, X)
        graph = Graph(self._training.tree, self._training.start, X)
        yield graph
        for step in self.history_:
            if step.update:
                step.update.apply(graph, step.node)
            yield graph

    def _check_parameters(self) -> None:
        if not isinstance(self.training, str) or self.training not in TRAININGS:
            raise ValueError(
                f"training must be one of {', '.join(TRAININGS)}; got {self.training!r}."
            )
        is_built_in = isinstance(self.node, str) and self.node in NODES
        if not (is_built_in or hasattr(self.node, "predict")):
            raise ValueError(
                f"node must be 'svr', 'neural' or a scikit-learn regressor; got {self.node!r}."
            )
        if TRAININGS[self.training].own_nodes and self.node != "svr":
            raise ValueError(
                f"The {self.training} training adds its own kernel nodes to an SVR. Leave node as "
                f"'svr', or choose another training; got node={self.node!r}."
            )
        sweeps = 0 if self.max_sweeps is None else self.max_sweeps
        for name, value, least in (
            ("group_size", self.group_size, 2),
            ("n_permutations", self.n_permutations, 0),
            ("max_sweeps", sweeps, 0),
        ):
            if not isinstance(value, Integral) or int(value) < least:
                raise ValueError(f"{name} must be a whole number, {least} or more; got {value!r}.")
