"""A new group is no surprise to a model whose folds held out whole groups."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GroupKFold, KFold

from explorer import BlendRegressor

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "x": rng.normal(size=120),
        "site": np.repeat(list("abcdefgh"), 15),
        "colour": rng.choice(["red", "blue"], 120),
    }
)
y = X["x"] + rng.normal(size=120)


@pytest.mark.parametrize(
    ("cv", "is_finite"),
    [(3, True), (GroupKFold(3), True), (KFold(3, shuffle=True, random_state=0), False)],
)
def test_a_new_group_gets_an_interval_if_the_folds_held_out_whole_groups(cv, is_finite):
    blend = BlendRegressor([Ridge()], cv=cv).fit(X, y, groups=X["site"])
    assert np.isfinite(blend.predict_interval(X.assign(site="new"))).all() == is_finite
    assert np.isinf(blend.predict_interval(X.assign(colour="green"))).all()
