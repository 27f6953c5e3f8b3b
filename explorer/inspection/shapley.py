"""Shapley values of a game between two rows: a player takes its value from one or the other.

A game lists the coalitions whose worth it needs, so that a model can predict many games at once.
"""

from dataclasses import dataclass
from functools import cache
from math import comb

import numpy as np

MOST_EXACT_PLAYERS = 8
_PAIRS_OF_ORDERS = 2


@dataclass(frozen=True, eq=False)
class ExactGame:
    """Every coalition: one row of true and false for each."""

    coalitions: np.ndarray
    weights: np.ndarray  # players x coalitions

    def shares(self, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each player's value, and the variance of that estimate."""
        return self.weights @ worth, np.zeros(len(self.weights))


@dataclass(frozen=True, eq=False)
class SampledGame:
    """Players join in a few random orders, and in their reverses.

    An order with its reverse is exact unless three or more players act together.
    """

    coalitions: np.ndarray
    turns: np.ndarray  # orders x players: when each joins

    def shares(self, worth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_orders, n_players = self.turns.shape
        nobody = np.tile(worth[0], (n_orders, 1))
        everybody = np.tile(worth[-1], (n_orders, 1))
        paths = np.hstack([nobody, worth[1:-1].reshape(n_orders, n_players - 1), everybody])
        gains = np.take_along_axis(np.diff(paths), self.turns, axis=1)
        pairs = gains.reshape(2, _PAIRS_OF_ORDERS, n_players).mean(axis=0)
        return pairs.mean(axis=0), pairs.var(axis=0, ddof=1) / _PAIRS_OF_ORDERS


Game = ExactGame | SampledGame
"""In both, the first coalition is empty and the last is full."""


def new_game(n_players: int, is_exact: bool, seed: int) -> Game:
    """It is exact anyway where sampling would save nothing."""
    if is_exact or 2**n_players <= 2 * _PAIRS_OF_ORDERS * n_players + 1:
        return _exact_game(n_players)
    rng = np.random.default_rng(seed)
    forwards = np.array([rng.permutation(n_players) for _ in range(_PAIRS_OF_ORDERS)])
    turns = np.vstack([forwards, n_players - 1 - forwards])
    joined = (turns[:, None, :] < np.arange(1, n_players)[:, None]).reshape(-1, n_players)
    everybody = np.ones((1, n_players), bool)
    return SampledGame(np.vstack([~everybody, joined, everybody]), turns)


@cache
def _exact_game(n_players: int) -> ExactGame:
    coalitions = (np.arange(2**n_players)[:, None] >> np.arange(n_players) & 1).astype(bool)
    # The chance that a player finds just one given coalition of this size before it.
    chances = np.array([1 / (n_players * comb(n_players - 1, size)) for size in range(n_players)])
    others = coalitions.sum(axis=1) - coalitions.T
    return ExactGame(coalitions, np.where(coalitions.T, 1, -1) * chances[others])
