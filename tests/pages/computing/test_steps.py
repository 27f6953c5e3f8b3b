"""Keys follow from what a step reads, and the seal from what `prepare` hands out."""

import ast
from functools import partial

import numpy as np
import param
import pytest

from explorer.pages.computing.code import data_code, program
from explorer.pages.computing.data_settings import DataSettings
from explorer.pages.computing.parameters import use
from explorer.pages.computing.preparation import prepare
from explorer.pages.computing.steps import step_key
from explorer.pages.graph.compute.fit import fit_graph
from explorer.pages.graph.settings import GraphSettings

SMALL = {"dataset": "power_sum", "n_samples": 40, "n_features": 4}


def noise_of(settings, progress):
    return settings.noise


def test_a_new_setting_reaches_the_fit_and_its_key_by_its_declaration_alone():
    class WithTube(GraphSettings):
        tube = param.Number(0.1, bounds=(0, 1), metadata=use(keyword="epsilon"))

    fits = [fit_graph(WithTube(**SMALL, tube=tube)).graph for tube in (0.1, 0.6, 0.1)]
    assert [fit.value.epsilon for fit in fits] == [0.1, 0.6, 0.1]
    assert fits[0].value is fits[2].value
    assert ast.literal_eval(repr(fits[1].key)) == fits[1].key


def test_a_step_cannot_read_what_its_key_leaves_out():
    settings = DataSettings(dataset="iris", noise=0.9)
    assert settings.cached(noise_of, settings) == DataSettings.noise
    for step in (lambda progress: settings.noise, partial(noise_of, settings), settings.values):
        with pytest.raises(TypeError, match="module-level"):
            settings.cached(step)
    with pytest.raises(TypeError, match="has no key"):
        step_key(noise_of, np.zeros(2))


def test_under_the_seal_an_experiment_gets_no_test_rows_and_the_same_fit():
    shown, sealed = GraphSettings(**SMALL), GraphSettings(**SMALL, sealed=True)
    whole, blind = prepare(shown), prepare(sealed)
    assert (len(blind.data.y), len(blind.X_test), len(blind.y_test)) == (20, 0, 0)
    np.testing.assert_array_equal(blind.data.X.iloc[blind.train], whole.data.X.iloc[whole.train])
    assert fit_graph(sealed).model is fit_graph(shown).model
    with pytest.raises(NameError, match="X_test"):
        program(data_code(sealed), "print(X_test)")
