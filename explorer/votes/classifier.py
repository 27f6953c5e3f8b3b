"""P-MinCq and MinCq as scikit-learn classifiers."""

from typing import Any

from sklearn.utils.validation import check_is_fitted

from explorer.utils.progress import Progress, stage
from explorer.votes.majority import MajorityVote
from explorer.votes.neighbours.distances import Metric
from explorer.votes.solvers import Solver


class _Reweighable(MajorityVote):
    def with_prior(
        self, prior: Any, mu: float | str | None = None, *, progress: Progress | None = None
    ) -> "PMinCqClassifier":
        """The same fitted voters under another prior, equal to a fresh fit.

        `mu=None` keeps this estimator's `mu` parameter, so a tuned μ is tuned again.
        """
        check_is_fitted(self)
        other = PMinCqClassifier()
        other.__dict__.update(vars(self), prior=prior, mu=self.mu if mu is None else mu)
        other._check_margin_parameters()
        other._apply_prior(stage(progress, 0, 1), known=self._weighing.evidence)
        other._apply_mu()
        return other


class PMinCqClassifier(_Reweighable):
    """A weighted majority vote that minimises the C-bound, with weights inside ± a prior.

    From Bellet, Habrard, Morvant and Sebban, "Learning a priori constrained weighted majority
    votes" (2014). More than two classes are handled one against the rest, all at the same μ.

    Parameters
    ----------
    voters : str, classifier, Voters or list, default="knn"
        "knn", "stumps", "rbf", "trees", "mixed" (a blend of strong classifiers), "views" (one SVM
        for each group of features) or "precomputed" (X holds votes, probabilities or predicted
        classes). A list may mix these names, classifiers, your own `Voters` and (name, classifier)
        pairs, whose parameters are `name__parameter`; `name="drop"` leaves one out. A dict names
        them too, and the name "SVM: C=1" puts a voter in the family "SVM". A classifier that was
        fitted on other rows goes in a `FrozenEstimator`.
    prior : str, dict, callable or array-like of shape (n_voters,), default="auto"
        "harmonic", "uniform", a power such as "1/k^0.5", a function of the positions k = 1 … n,
        "learned" (on a quarter of the rows), or relative masses by family. "auto" gives each family
        the same mass, spread as 1/k over k-NN voters and evenly over others. With groups of s
        rows, 1/k becomes 1/(k + s − 1). A fold that has fewer voters takes the first values of an
        array.
    mu : float, "auto" or "paper", default="auto"
        The mean training margin. "auto" tries 100 fractions of μ_max from 10⁻⁴ to 1, and "paper"
        14 values from 10⁻⁴ to 0.5, both spaced geometrically. A tie goes to the larger μ.
    solver : {"path", "cvxpy", "prior", "first_order", "tandem"} or callable, default="path"
        What computes `weights_`. The first two solve the P-MinCq program, and tuning always uses
        the path. The next three are its rivals: the prior itself, and the minimisers of two bounds.
        A function gets (H, y, prior) and returns signed weights. Only the program uses `mu` and
        `criterion`.
    random_state : int, RandomState or None, default=0
    criterion : {"auto", "error", "c_bound", "cautious", "bound"}, default="auto"
        What tuning minimises: the cross-validated error or C-bound, or the PAC-Bayes bound.
        "cautious" leaves 0.6 μ_max only as far as the cross-validated C-bound clearly demands.
        "auto" is "error" for `mu="paper"`, "bound" with `certified=True` or "out_of_bag",
        "cautious" when every voter is a whole classifier ("mixed", "views" or your own), and
        "c_bound" otherwise. It gives up "bound" if no bound beats a constant's error.
    cv : int, splitter, list of (fit, held_out) or None, default=10
        The folds that tune μ and calibrate probabilities. A class with fewer rows than folds lowers
        their number. None skips them, and the probabilities are then overconfident at small μ.
    n_voters : int, "all" or None, default=None
        The most voters in a family. By default, k stops at half the rows or at 256; there are 10
        stumps for each feature, up to 400; a kernel for each row, up to 256; and 100 trees. "all"
        lifts the limits, and gives the paper's k = 1 … m − 1.
    output : {"sign", "mean"}, default="sign"
        What a k-NN voter makes of its neighbours' labels.
    metric : str or callable, default="euclidean"
        For k-NN voters: "chi2", "intersection", "precomputed" or any scikit-learn metric.
        χ² is Σ (p − q)²/(p + q). The intersection distance is 1 − Σ min(p, q), for rows that are
        scaled to sum to 1.
    n_prototypes : int, optional
        With `voters="knn"`, look for neighbours among this many random rows only.
    gamma : float, optional
        The width of "rbf" voters; by default from the data's variance.
    views : str, list or dict, optional
        Groups of columns that each get their own voters: lists, named lists, or "identity",
        "random", "correlated" or "decorrelated". Each group is a family for the prior.
    group_size : int, optional
        Columns in each view found by a strategy; by default enough for about eight views.
    certified : bool, "holdout" or "out_of_bag", default=False
        How rows are spent on a guarantee: see `risk_bounds`. "holdout" fits everything on some rows
        and counts errors on the others. True builds the voters on some and weighs them on the
        others. "out_of_bag", for "trees", judges each tree on the rows outside its sample.
    build_fraction : float, default=0.5
        The share of rows that builds the voters, with `certified=True` or "holdout".
    preprocessor : transformer, optional
        Fitted on the building rows only, and applied to all input. Without one, built-in voters
        get a frame that holds text, dates or gaps through `make_preprocessor`.
    class_weight : dict or "balanced", optional

    Attributes
    ----------
    weights_, prior_ : ndarray of shape (n_voters,), or (n_classes, n_voters) for over two classes
        The signed weights 2Q − P, and P.
    c_bound_ : float, or ndarray of shape (n_classes,)
        The training C-bound, which is no guarantee: see `risk_bounds`.
    mu_, mu_max_ : float
        The margin used, and the largest that every binary problem can reach. With weights that are
        not the program's, both are the size of the mean training margin.
    mu_grid_ : ndarray of shape (100,), or (1,) with weights that are not the program's
    cv_curves_ : Curves or None
        The cross-validated error and C-bound along `mu_grid_`.
    cv_error_ : float
    voter_names_, voter_families_ : list of str
    problems_ : list of BinaryProblem
        One for two classes, else one for each class.
    building_rows_, training_rows_ : ndarray
        The positions of the rows that built the voters, and of those that weighed them.
    held_out_rows_ : ndarray
        With `certified="holdout"`, those of the rows that only count errors; otherwise empty.
    training_outputs_, training_signs_ : ndarray
        The matrix H that was weighed, with a row for each of `training_rows_`, and its labels ±1.
        With over two classes they gain a first axis.
    training_fresh_ : ndarray of bool, or None
        Where rows repeat beyond chance, which of `training_rows_` are no copies.
    training_weights_ : ndarray
        The share of each of `training_rows_`.
    preprocessor_ : transformer or None
    classes_ : ndarray of shape (n_classes,)
    notes_ : list of str
        What `fit` warned of in the voters, the folds or the reading of X.

    Notes
    -----
    Your own classifiers get X as it is: pandas, polars, sparse, or a list of texts. They get your
    labels, or 0, 1, … if they refuse those. Each votes 2p − 1 from its probabilities, or else the
    tanh of its score, or else its prediction. One with a threshold of its own votes the mean of
    2p − 1 and its prediction. They are weighed out of fold: on 5 folds, or on `cv` if that is a
    splitter or a list. With metadata routing, the vote asks for what `cv` and its voters ask for.

    `fit` warns of a ready-made voter that makes at most a quarter of the errors of anything fitted
    here, since it has probably seen these rows. That check cannot catch mild overfitting.

    Class and sample weights reach the program, tuning, calibration and every voter that takes them,
    also at the end of a pipeline or inside a search. A row of weight 0 is absent. A weight of 2
    differs from a repeated row, which is its own copy's neighbour. That is the one exemption from
    scikit-learn's `check_estimator`.

    k-NN voters take time that is quadratic in the rows, and memory that is linear. With few
    features and a Euclidean, Manhattan or Chebyshev metric, the time is about linear too.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from explorer import PMinCqClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> vote = PMinCqClassifier([("bayes", GaussianNB()), "knn"], n_voters=2).fit(X, y)
    >>> vote.voter_names_
    ['bayes', '1-NN', '2-NN']
    >>> vote.predict([[5.0, 3.4, 1.5, 0.2]])
    array([0])
    """

    def __init__(
        self,
        voters: Any = "knn",
        prior: Any = "auto",
        mu: float | str = "auto",
        solver: str | Solver = "path",
        random_state: Any = 0,
        *,
        criterion: str = "auto",
        cv: Any = 10,
        n_voters: int | str | None = None,
        output: str = "sign",
        metric: Metric = "euclidean",
        n_prototypes: int | None = None,
        gamma: float | None = None,
        views: Any = None,
        group_size: int | None = None,
        certified: bool | str = False,
        build_fraction: float = 0.5,
        preprocessor: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.voters = voters
        self.prior = prior
        self.mu = mu
        self.solver = solver
        self.random_state = random_state
        self.criterion = criterion
        self.cv = cv
        self.n_voters = n_voters
        self.output = output
        self.metric = metric
        self.n_prototypes = n_prototypes
        self.gamma = gamma
        self.views = views
        self.group_size = group_size
        self.certified = certified
        self.build_fraction = build_fraction
        self.preprocessor = preprocessor
        self.class_weight = class_weight


class MinCqClassifier(_Reweighable):
    """MinCq (Laviolette, Marchand and Roy, 2011): `PMinCqClassifier` with a uniform prior.

    It has the same parameters, apart from `prior`, and the same attributes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from explorer import MinCqClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> MinCqClassifier("stumps", n_voters=4).fit(X, y == 0).prior_
    array([0.25, 0.25, 0.25, 0.25])
    """

    def __init__(
        self,
        voters: Any = "knn",
        mu: float | str = "auto",
        solver: str | Solver = "path",
        random_state: Any = 0,
        *,
        criterion: str = "auto",
        cv: Any = 10,
        n_voters: int | str | None = None,
        output: str = "sign",
        metric: Metric = "euclidean",
        n_prototypes: int | None = None,
        gamma: float | None = None,
        views: Any = None,
        group_size: int | None = None,
        certified: bool | str = False,
        build_fraction: float = 0.5,
        preprocessor: Any = None,
        class_weight: Any = None,
    ) -> None:
        self.voters = voters
        self.mu = mu
        self.solver = solver
        self.random_state = random_state
        self.criterion = criterion
        self.cv = cv
        self.n_voters = n_voters
        self.output = output
        self.metric = metric
        self.n_prototypes = n_prototypes
        self.gamma = gamma
        self.views = views
        self.group_size = group_size
        self.certified = certified
        self.build_fraction = build_fraction
        self.preprocessor = preprocessor
        self.class_weight = class_weight
