"""Each view of the Vote page as a program and as tables."""

import numpy as np
import pandas as pd

from explorer.pages.computing.code import (
    CV,
    PREPROCESSOR,
    Code,
    call,
    code,
    data_code,
    opened_code,
    program,
)
from explorer.pages.vote.compute.details import (
    OWN_VOTE,
    CheckResult,
    RivalsResult,
    VotersResult,
    lmnn_rivals,
    other_solvers,
)
from explorer.pages.vote.compute.fit import VoteCall, changes_prior
from explorer.pages.vote.compute.path import (
    Sketch,
    Stops,
    VoteResult,
    knn_arguments,
    mincq_settings,
)
from explorer.pages.vote.settings import VoteSettings

_FIT = """
vote = $vote
pipeline = make_pipeline($steps).fit(X_train, y_train)
"""
_OPENED = """
vote = make_pipeline(front, $vote.set_params(mu="auto"))$fit[-1]
$reweighing
pipeline = make_pipeline(front, vote)
"""
_MARGIN = """
problem = vote.problems_[$problem]
print(f"Margin μ: {vote.mu_:.3g}")
"""
_MEAN_MARGIN = """
problem = vote.problems_[$problem]
weights = np.atleast_2d(vote.weights_)[$problem]
print(f"Mean margin: {np.mean(problem.signs * (problem.outputs @ weights)):.3g}")
"""
_VOTE = """\
print(f"Training C-bound: {problem.path.c_bound(vote.mu_):.1%}")
print(f"Cross-validated error: {vote.cv_error_:.1%}")"""
_VOTERS = """\
print(f"Voters: {len(vote.voter_names_)}")
print(f"Best own margin: {abs(problem.path.voter_margins).max():.3f}")"""
_VOTERS_TESTED = """
scores = pipeline.decision_function(X_test).reshape(len(X_test), -1)[:, $problem]
print(f"Balanced accuracy: {balanced_accuracy_score(y_test, pipeline.predict(X_test)):.1%}")
print(f"AUC: {roc_auc_score(y_test == problem.positive_class, scores):.3f}")
"""
_CHECK = """\
exact, general = problem.path, problem.path.with_cvxpy()
gap = abs(problem.outputs @ exact.weights(vote.mu_) - problem.outputs @ general.weights(vote.mu_))
print(f"C-bound by the path: {exact.c_bound(vote.mu_):.6f}")
print(f"C-bound by CVXPY: {general.c_bound(vote.mu_):.6f}")
print(f"Largest gap in margins: {gap.max() / vote.mu_:.0e} μ")"""
_RIVALS = """
rivals = {}
for name, rival in $votes.items():
    rivals[name] = make_pipeline(*list(pipeline)[:-1], rival)
for name, rival in $models.items():
    rivals[name] = make_pipeline(preprocessor, rival).fit(X_train, y_train)
for name, rival in rivals.items():
    print(f"{name}$suffix: {zero_one_loss(y_test, rival.predict(X_test)):.1%}")
"""


def vote_program(settings: VoteSettings, result: VoteResult) -> str:
    rivals = "" if result.stops.no_test_reason else _rivals(settings, " test error", {})
    return program(*_fit(settings, result.stops.call), _VOTE, rivals, plots=_plots(result.stops))


def drawing_program(settings: VoteSettings, result: Sketch) -> str:
    if result.vote is None:
        raise ValueError(" ".join(result.hints))
    return vote_program(settings, result.vote)


def voters_program(settings: VoteSettings, result: VotersResult) -> str:
    stops = result.stops
    tests = "" if stops.no_test_reason else code(_VOTERS_TESTED, problem=stops.problem)
    return program(*_fit(settings, stops.call), _VOTERS, tests)


def rivals_program(settings: VoteSettings, result: RivalsResult) -> str:
    others = {"SNN": call("SymmetricNeighborsClassifier", cv=CV, **knn_arguments(settings))}
    if "LMNN" in result.methods:
        others |= lmnn_rivals(result.lmnn_voters, settings.seed, CV)
    rivals = (
        "" if result.no_test_reason else _rivals(settings, "", other_solvers(settings), **others)
    )
    return program(*_fit(settings, result.call), rivals)


def check_program(settings: VoteSettings, result: CheckResult) -> str:
    return program(*_fit(settings, result.stops.call), _CHECK)


def _fit(settings: VoteSettings, fitted: VoteCall) -> tuple[Code, ...]:
    margin = code(_MARGIN if settings.has_mu else _MEAN_MARGIN, problem=fitted.problem)
    if settings.opened:
        changes = dict(fitted.arguments)
        # These three only weigh the voters again, so they need no new fit.
        prior = changes.pop("prior")
        mu = changes.pop("mu")
        criterion = changes.pop("criterion")
        vote, fit = opened_code(settings, changes)
        prior = call(".with_prior", prior) if changes_prior(settings) else Code("")
        at_mu = Code("")
        if settings.has_mu:
            at_mu = code(".set_params(criterion=$way).with_mu($mu)", way=criterion, mu=mu)
        reweighing = Code("# It has no μ to set.")
        if settings.has_mu or changes_prior(settings):
            reweighing = code("vote = vote$prior$margin", prior=prior, margin=at_mu)
        fitting = code(_OPENED, vote=vote, fit=fit, reweighing=reweighing)
        return data_code(settings), fitting, margin
    scaling = {"preprocessor": PREPROCESSOR} if fitted.takes_raw_rows else {}
    vote = call("PMinCqClassifier", cv=CV, **scaling, **fitted.arguments)
    steps = Code("vote" if scaling else "preprocessor, vote")
    return data_code(settings), code(_FIT, vote=vote, steps=steps), margin


def _plots(stops: Stops) -> tuple[str, ...]:
    chosen = ", positive_class=problem.positive_class" if len(stops.classes) > 2 else ""
    tested = "" if stops.no_test_reason else ", X_test, y_test"
    along_mu = [f"margin_path(pipeline{chosen})"] if stops.has_mu else []
    return (
        f"weights(pipeline{chosen})",
        *along_mu,
        f"margins(pipeline{tested}{chosen})",
        f"surface(pipeline{tested or ', X_train, y_train'})",
    )


def _rivals(settings: VoteSettings, suffix: str, solvers: dict[str, str], **others: object) -> Code:
    votes = {"P-MinCq" if settings.has_mu else OWN_VOTE: Code("vote")}
    votes |= {name: call("vote.with_solver", solver) for name, solver in solvers.items()}
    by_program = "vote" if settings.has_mu else 'vote.with_solver("path")'
    votes["MinCq"] = call(f"{by_program}.with_prior", "uniform", mu=mincq_settings(settings).mu)
    models = {"k-NN": call("TunedKNeighborsClassifier", cv=CV, **knn_arguments(settings)), **others}
    return code(_RIVALS, votes=votes, models=models, suffix=Code(suffix))


def vote_tables(result: VoteResult) -> dict[str, pd.DataFrame]:
    names = ("c_bound", "training_error", "cv_c_bound", "cv_error", "test_error")
    curves = {"mu": result.stops.mus, **{name: getattr(result, name) for name in names}}
    return {"weights": _weights(result.stops), "curves": pd.DataFrame(curves)}


def drawing_tables(result: Sketch) -> dict[str, pd.DataFrame]:
    points = pd.DataFrame(result.points, columns=["x1", "x2", "class"])
    return {**(vote_tables(result.vote) if result.vote else {}), "points": points}


def voters_tables(result: VotersResult) -> dict[str, pd.DataFrame]:
    stops = result.stops
    found = {
        "weights": _weights(stops).assign(own_margin=result.voter_margins),
        "agreement": _square(result.agreement, stops.voter_names, "voter"),
    }
    if result.confusion is not None:
        found["confusion"] = _square(result.confusion[stops.index], stops.classes, "true class")
    return found


def rivals_tables(result: RivalsResult) -> dict[str, pd.DataFrame]:
    errors = {"cv_error": result.cv_errors, "test_error": result.test_errors}
    return {"rivals": pd.DataFrame({"method": result.methods, "choice": result.tuned, **errors})}


def check_tables(result: CheckResult) -> dict[str, pd.DataFrame]:
    return {"weights": _weights(result.stops).assign(weight_by_cvxpy=result.cvxpy.weights)}


def _weights(stops: Stops) -> pd.DataFrame:
    columns = {
        "voter": stops.voter_names,
        "family": stops.voter_families,
        "prior": stops.prior,
        "weight": stops.weights[stops.index],
    }
    return pd.DataFrame(columns)


def _square(values: np.ndarray, names: tuple[str, ...], corner: str) -> pd.DataFrame:
    table = pd.DataFrame(values, columns=list(names))
    table.insert(0, corner, names, allow_duplicates=True)
    return table
