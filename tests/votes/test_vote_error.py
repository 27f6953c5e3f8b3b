import numpy as np
import pytest

from explorer import PMinCqClassifier, load_dataset
from explorer.votes import vote_error


def test_a_tie_is_an_error_whichever_class_is_predicted():
    votes = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1], [1, 1], [-1, -1]])
    vote = PMinCqClassifier("precomputed", mu=0.1, cv=None).fit(votes, [1, 1, 1, 0, 1, 0])
    assert vote_error(vote, [[0, 0], [0, 0], [1, 1], [-1, -1]], [0, 1, 1, 0]) == 0.5


def test_it_is_of_the_whole_vote_or_of_one_class_against_the_rest():
    data = load_dataset("iris")
    vote = PMinCqClassifier("stumps", mu=0.01, cv=None).fit(data.X[::5], data.y[::5])
    assert vote_error(vote, data.X, data.y) == pytest.approx(1 - vote.score(data.X, data.y))
    says_second = vote.decision_function(data.X)[:, 1] > 0
    wrong = says_second != (data.y == vote.classes_[1])
    assert vote_error(vote, data.X, data.y, problem=1) == pytest.approx(wrong.mean())
    with pytest.raises(ValueError, match="from 0 to 2"):
        vote_error(vote, data.X, data.y, problem=3)
