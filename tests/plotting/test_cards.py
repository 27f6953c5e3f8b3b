"""The cards draw arrays, whichever model they came from."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from explorer.inspection.margins import PROBABILITY_BINS, class_margins
from explorer.inspection.planes import column_plane, principal_plane
from explorer.inspection.surfaces import Points, surface_of
from explorer.plotting.cards.margins import MarginsCard
from explorer.plotting.cards.surface import SurfaceCard
from explorer.plotting.conversion import Naming, to_overlay
from explorer.plotting.parts.frames import Frames

PLACES = np.array([[0.0, 0.0], [1.0, 2.0], [2.0, 1.0]])


def test_margins_of_any_probabilities_and_a_tie_is_wrong():
    probabilities = np.array([[[0.75, 0.25, 0], [0.5, 0.5, 0], [0, 0, 1], [1, 0, 0]]])
    margins = class_margins(probabilities, np.array([0, 0, 0, 0]))
    assert_array_equal(margins, [[0.5, 0, -1, 1]])
    card = MarginsCard()
    frames = Frames("voters")
    card.show(PROBABILITY_BINS, PROBABILITY_BINS.shares(margins), None, frames)
    names = {card.bars: Naming(group="Margins", columns={"share": "share"})}
    shares = to_overlay(card, frames.select(0), names).Margins.I["share"]
    assert (shares[:16].sum(), shares[16:].sum()) == (0.5, 0.5)


def test_one_surface_card_shows_numbers_and_then_classes():
    plane, cells = column_plane(PLACES, ["a", "b"], (4, 5))
    card = SurfaceCard()
    frames = Frames("voters")
    is_test = np.zeros(3, bool)
    targets = PLACES.sum(axis=1)
    predictions = np.stack([cells[:, 0], cells.sum(axis=1)])
    card.show(surface_of(plane, predictions, ()), Points(PLACES, targets, is_test, None), frames)
    drawn = to_overlay(card, frames.select(1)).Image.I.dframe()
    assert_allclose(drawn["value"], drawn["a"] + drawn["b"])

    scores = np.column_stack([cells, np.ones(len(cells))])[None]
    points = Points(PLACES, np.arange(3), is_test, np.array([[False, True, False]]))
    card.show(surface_of(plane, scores, "uvw"), points, frames)
    drawn = to_overlay(card, frames.select(0)).Image.I.dframe()
    assert_array_equal(drawn["value"], drawn.assign(one=1)[["a", "b", "one"]].to_numpy().argmax(1))
    assert [mark.label for mark in card.key] == ["u", "v", "w", "error"]
    assert_array_equal(card.misses.data["y"], [2])


def test_a_plane_is_fitted_to_the_training_rows_alone():
    rows = np.random.default_rng(0).normal(size=(30, 4))
    alone, cells = principal_plane(rows[:20], (4, 5), standardise=True)
    rows[20:] *= 100
    beside, same_cells = principal_plane(rows, (4, 5), n_train=20, standardise=True)
    assert_allclose(same_cells, cells)
    assert_allclose(beside.places[:20], alone.places)
