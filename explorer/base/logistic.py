"""A logistic regression of a given strength, under each supported scikit-learn."""

from sklearn.linear_model import LogisticRegression


def logistic_regression(C: float, max_iter: int) -> LogisticRegression:
    """Scikit-learn 1.10 deprecates `C` for `alpha` = 1/C, which earlier series do not have."""
    model = LogisticRegression(max_iter=max_iter)
    return model.set_params(**({"alpha": 1 / C} if hasattr(model, "alpha") else {"C": C}))
