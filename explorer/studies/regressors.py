"""The methods of the feature graph paper's section 8, and its leave-one-out experiment."""

from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from explorer.base.foreign import unwrap
from explorer.datasets import IndependentRows
from explorer.graphs import FeatureGraphRegressor, TunedLinearSVR, TunedRBFSVR, leave_one_out
from explorer.graphs.shallow import LeastSquares, TunedRidge
from explorer.graphs.stability import Stability
from explorer.studies.cells import Key, Outcome, SplitData, tuned_text

TABLE_1 = "power_sum"
GRAPHS: dict[str, dict[str, Any]] = {
    "fga-svm": {"training": "loss_optimised"},
    "fga-svm-orders": {"training": "loss_optimised", "permutation": "random"},
    "fga-nn": {"training": "loss_optimised", "node": "neural"},
    "layered": {"training": "layered"},
    "rescaled": {"training": "rescaled"},
    "residual": {"training": "residual"},
}


def group_size(dataset: str, variant: str) -> int:
    """The paper gives 5 for Table 1, and none for Figure 2."""
    if variant:
        return int(variant)
    return 5 if dataset == TABLE_1 else 4


SHUFFLED = IndependentRows()  # as in the paper, whatever the table holds


class Regressors:
    """Fits methods to one split."""

    def __init__(self, split: SplitData, keys: tuple[Key, ...]) -> None:
        self._split = split
        self._seed = keys[0].seed
        self._group_size = group_size(keys[0].dataset, keys[0].variant)
        self._costs = 10.0 ** np.arange(-10, 11) if keys[0].dataset == TABLE_1 else "auto"

    def measure(self, method: str) -> Outcome:
        return self._scored(self._fitted(method))

    def _fitted(self, method: str) -> Any:
        return self._unfitted(method).fit(self._split.X_train, self._split.y_train)

    def _scored(self, model: Any, change: float = np.nan) -> Outcome:
        split = self._split
        _, last = unwrap(model)
        tuned = {name: getattr(last, f"{name}_", None) for name in ("C", "gamma")}
        if hasattr(last, "nodes_"):
            tuned["layers"] = last.nodes_[-1].layer
            tuned["nodes"] = len(last.nodes_)
            tuned["retrained"] = sum(node.retrained for node in last.nodes_)
        return Outcome(
            error=float(np.mean((model.predict(split.X_test) - split.y_test) ** 2)),
            train_error=float(np.mean((model.predict(split.X_train) - split.y_train) ** 2)),
            change=change,
            tuned=tuned_text(**{name: value for name, value in tuned.items() if value is not None}),
        )

    def _unfitted(self, method: str) -> Any:
        seed = self._seed
        match method:
            case "linear":
                return LeastSquares()
            case "ridge":
                return TunedRidge()
            case "svm":
                return TunedLinearSVR(self._costs, cv=SHUFFLED, random_state=seed)
            case "rbf-svm":
                return TunedRBFSVR(cv=SHUFFLED, random_state=seed)
            case "pca-svm":
                return self._on_components()
            case "forest":
                # The defaults of R's randomForest, which the paper used.
                return RandomForestRegressor(
                    500, max_features=1 / 3, min_samples_split=6, random_state=seed
                )
            case "network":
                # The weight decay of FGA-NN's nodes: without any, the network is a straw man.
                network = MLPRegressor(
                    hidden_layer_sizes=(5,), activation="tanh", solver="lbfgs", alpha=0.1
                ).set_params(max_iter=500, random_state=seed)
                scaled = make_pipeline(StandardScaler(), network)
                return TransformedTargetRegressor(scaled, transformer=StandardScaler())
        return FeatureGraphRegressor(
            group_size=self._group_size,
            C=self._costs,
            cv=SHUFFLED,
            random_state=seed,
            **GRAPHS[method],
        )

    def _on_components(self) -> Pipeline:
        """The paper gives no number of components, so it is cross-validated, before C is."""
        model = make_pipeline(
            StandardScaler(), PCA(svd_solver="full"), TunedLinearSVR(C=1.0, cv=SHUFFLED)
        )
        search = GridSearchCV(
            model,
            {"pca__n_components": [0.8, 0.9, 0.95, 0.99, 0.9999]},
            scoring="neg_mean_squared_error",
            cv=KFold(5, shuffle=True, random_state=self._seed),
            refit=False,
            error_score="raise",
        ).fit(self._split.X_train, self._split.y_train)
        return model.set_params(**search.best_params_, tunedlinearsvr=self._unfitted("svm"))


class LeftOut(Regressors):
    """Refits methods without each training row. The SVM is the one that the graphs start from."""

    def __init__(self, split: SplitData, keys: tuple[Key, ...]) -> None:
        super().__init__(split, keys)
        self._measured: dict[str, tuple[Any, Stability]] = {}

    def measure(self, method: str) -> Outcome:
        name = "fga-svm" if method == "svm" else method
        split = self._split
        if name not in self._measured:
            graph = self._fitted(name)
            rows = split.X_train, split.y_train, split.X_test, split.y_test
            self._measured[name] = graph, leave_one_out(graph, *rows, random_state=self._seed)
        graph, refits = self._measured[name]
        if method == "svm":
            return self._scored(graph.start_, refits.svr.beta)
        return self._scored(graph, refits.graph.beta)
