import doctest
from importlib import import_module

import pytest

from tests.public import PUBLIC

PACKAGES = {("explorer", "inspection"), ("explorer", "plotting")}


@pytest.mark.parametrize(("module", "name"), sorted(PUBLIC - PACKAGES))
@pytest.mark.slow
def test_a_public_name_has_an_example_that_runs(module, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    public = getattr(import_module(module), name)
    found = doctest.DocTestFinder(recurse=False).find(public, name)
    assert found and found[0].examples, f"{module}.{name} has no example in its docstring"
    assert not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(found[0]).failed
