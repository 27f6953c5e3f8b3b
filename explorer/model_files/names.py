"""What a model file calls each of the library's own types.

A stored name never changes. When a class moves or is renamed, change its home in `HOMES`. When its
attributes change, add to `UPGRADES`.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from explorer.blends import upgrades
from explorer.datasets.fitted_preprocessor import preprocessor_state
from explorer.utils.keeping import NotSaved
from explorer.votes.bounds.fingerprint import with_fingerprint
from explorer.votes.upgrades import vote_state

#: The key that marks a dict as a record, and whose value says of what kind.
TAG = "__explorer__"
Packed = dict[str, Any]

#: From each stored name to where it is defined, under `explorer`. A file may name nothing else of
#: ours, since a model calls the functions that it holds.
HOMES = {
    "arrays.ArrayClassifier": "base.arrays.models.ArrayClassifier",
    "arrays.ArrayRegressor": "base.arrays.models.ArrayRegressor",
    "arrays.Landmarks": "base.arrays.functions.Landmarks",
    "arrays.Line": "base.arrays.functions.Line",
    "arrays.NearestRows": "base.arrays.models.NearestRows",
    "arrays.Splines": "base.arrays.functions.Splines",
    "arrays.SupportVectors": "base.arrays.models.SupportVectors",
    "arrays.TreeArrays": "base.arrays.trees.TreeArrays",
    "arrays.TreeSum": "base.arrays.functions.TreeSum",
    "base.Gate": "base.tables.Gate",
    "blends.BlendClassifier": "blends.classifier.BlendClassifier",
    "blends.BlendRegressor": "blends.regressor.BlendRegressor",
    "blends.Box": "blends.program.Box",
    "blends.Calibration": "blends.calibration.BlendCalibration",
    "blends.Decision": "blends.decision_rule.Decision",
    "blends.Encoder": "blends.encoder.Encoder",
    "blends.Errors": "blends.intervals.Errors",
    "blends.Evidence": "blends.evidence.BlendEvidence",
    "blends.FittedModels": "blends.fitted_models.FittedModels",
    "blends.HeldOut": "blends.classifier.HeldOut",
    "blends.LevelMeans": "blends.encoder.LevelMeans",
    "blends.Moments": "blends.moments.Moments",
    "blends.OnLogScale": "blends.pool_models.OnLogScale",
    "blends.Period": "blends.period.Period",
    "blends.PeriodEvidence": "blends.period_fitting.PeriodEvidence",
    "blends.PeriodWeights": "blends.period.PeriodWeights",
    "blends.PoolClassifier": "blends.pool_models.PoolClassifier",
    "blends.Precomputed": "blends.precomputed.Precomputed",
    "blends.TextScores": "blends.text.TextScores",
    "blends.WithinRange": "blends.pool_models.WithinRange",
    "blends.cost": "blends.positive.cost",
    "datasets.Background": "datasets.background.Background",
    "datasets.IndependentRows": "datasets.folding.IndependentRows",
    "datasets.TablePreprocessor": "datasets.preprocessing.TablePreprocessor",
    "graphs.Affine": "graphs.graph.Affine",
    "graphs.Basis": "graphs.kernels.Basis",
    "graphs.Correction": "graphs.updates.Correction",
    "graphs.FeatureGraphRegressor": "graphs.estimator.FeatureGraphRegressor",
    "graphs.KernelModel": "graphs.kernels.KernelModel",
    "graphs.LastStep": "graphs.updates.LastStep",
    "graphs.LeastSquares": "graphs.shallow.LeastSquares",
    "graphs.Network": "graphs.neural.Network",
    "graphs.Node": "graphs.nodes.Node",
    "graphs.Refit": "graphs.graph.Refit",
    "graphs.Regressor": "graphs.general.Regressor",
    "graphs.Scaled": "graphs.general.Scaled",
    "graphs.Step": "graphs.graph.NodeVisit",
    "graphs.Training": "graphs.graph.TrainedGraph",
    "graphs.Tree": "graphs.tree.Tree",
    "graphs.Trial": "graphs.permutations.Trial",
    "graphs.TunedLinearSVR": "graphs.shallow.TunedLinearSVR",
    "graphs.TunedRBFSVR": "graphs.shallow.TunedRBFSVR",
    "graphs.TunedRidge": "graphs.shallow.TunedRidge",
    "graphs.matern": "base.arrays.kernels.matern",
    "graphs.rbf": "base.arrays.kernels.rbf",
    "model_files.Omitted": "model_files.names.Omitted",
    "reading.Extent": "reading.extent.Extent",
    "votes.BinaryProblem": "votes.weighing.BinaryProblem",
    "votes.Calibration": "votes.calibration.VoteCalibration",
    "votes.Certificate": "votes.bounds.holdout.Certificate",
    "votes.ClassifierVoter": "votes.voters.classifiers.ClassifierVoter",
    "votes.Curves": "votes.tuning.Curves",
    "votes.CvxpyProgram": "solver.program.CvxpyProgram",
    "votes.EncodedVoters": "votes.voters.encoded.EncodedVoters",
    "votes.Evidence": "votes.evidence.VoteEvidence",
    "votes.FittedClassifier": "base.foreign.classifiers.FittedClassifier",
    "votes.FixedWeights": "votes.fixed.FixedWeights",
    "votes.Fold": "votes.evidence.FoldProgram",
    "votes.KernelVoters": "votes.voters.kernels.KernelVoters",
    "votes.Knots": "solver.knots.Knots",
    "votes.LMNN": "votes.neighbours.lmnn.LMNN",
    "votes.LMNNClassifier": "votes.neighbours.lmnn_classifiers.LMNNClassifier",
    "votes.LMNNPMinCqClassifier": "votes.neighbours.lmnn_classifiers.LMNNPMinCqClassifier",
    "votes.MarginPath": "solver.path.MarginPath",
    "votes.MinCqClassifier": "votes.classifier.MinCqClassifier",
    "votes.NeighbourRule": "votes.neighbours.baselines.NeighbourRule",
    "votes.NeighbourVoters": "votes.voters.knn.NeighbourVoters",
    "votes.OutsideVoters": "votes.voters.outside.OutsideVoters",
    "votes.PMinCqClassifier": "votes.classifier.PMinCqClassifier",
    "votes.Program": "solver.program.Program",
    "votes.ReadyVotes": "votes.voters.ready.ReadyVotes",
    "votes.Recipe": "votes.voters.base.Recipe",
    "votes.Record": "votes.bounds.record.FitRecord",
    "votes.Reference": "votes.neighbours.distances.Reference",
    "votes.RefittedVoters": "votes.voters.refitted.RefittedVoters",
    "votes.Stumps": "votes.voters.stumps.Stumps",
    "votes.SymmetricNeighborsClassifier": "votes.neighbours.baselines.SymmetricNeighborsClassifier",
    "votes.SymmetricRule": "votes.neighbours.baselines.SymmetricRule",
    "votes.Training": "votes.voters.base.VoterRows",
    "votes.Trees": "votes.voters.trees.Trees",
    "votes.TunedKNeighborsClassifier": "votes.neighbours.baselines.TunedKNeighborsClassifier",
    "votes.TunedRule": "votes.neighbours.baselines.TunedRule",
    "votes.Union": "votes.voters.base.Union",
    "votes.Validation": "votes.tuning.Validation",
    "votes.View": "votes.voters.views.ViewVoters",
    "votes.Weighing": "votes.weighing.VoteWeighing",
    "votes._LearnedRule": "votes.neighbours.lmnn_classifiers._LearnedRule",
    "votes.first_order_weights": "votes.solvers.first_order_weights",
    "votes.prior_weights": "votes.solvers.prior_weights",
    "votes.tandem_weights": "votes.solvers.tandem_weights",
}
#: By stored name: the base class that predicts without scikit-learn. See `halves`.
PREDICTING_HALVES = {
    "blends.BlendClassifier": "blends.predictors.ClassPredictor",
    "blends.BlendRegressor": "blends.predictors.NumberPredictor",
    "datasets.TablePreprocessor": "datasets.fitted_preprocessor.FittedPreprocessor",
}
#: By stored name: a function from the attributes that any older file holds to today's.
UPGRADES: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {
    "blends.BlendClassifier": lambda state: with_fingerprint(upgrades.classifier_state(state)),
    "blends.BlendRegressor": upgrades.regressor_state,
    "datasets.TablePreprocessor": preprocessor_state,
    "votes.MinCqClassifier": vote_state,
    "votes.PMinCqClassifier": vote_state,
}

_NAMES = {f"explorer.{home}": name for name, home in HOMES.items()}


class Omitted:
    """Stands for an argument that only fitting needs, and that the file does not hold."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise NotSaved(
            f"{self.__name__} was not saved with the model. Pass it again, with reweigh or "
            "set_params."
        )

    # In the place of folds, or of a distribution that a search draws from.
    split = get_n_splits = rvs = __call__

    def __repr__(self) -> str:
        return f"<{self.__name__}, not saved>"


def is_ours(kind: Any) -> bool:
    return str(getattr(kind, "__module__", "")).startswith("explorer.")


def name_of(kind: Any) -> str:
    home = f"{kind.__module__}.{kind.__qualname__}"
    if home not in _NAMES:
        raise TypeError(f"A model file cannot hold {home}, which has no stored name.")
    return _NAMES[home]


def type_of(name: str) -> Any:
    if name not in HOMES:
        raise ValueError(
            f"it holds a {name!r}, which this release lacks. Upgrade ensemble-explorer"
        )
    return defined_at(HOMES[name])


def defined_at(home: str) -> Any:
    module, _, attribute = home.rpartition(".")
    return getattr(import_module(f"explorer.{module}"), attribute)
