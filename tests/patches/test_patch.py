import inspect
import re

import pytest

from explorer.patches import arrival, server, speed, tabs
from explorer.patches.patch import place_of

PATCHES = [*arrival.PATCHES, *server.PATCHES, *speed.PATCHES, *tabs.PATCHES]


@pytest.mark.parametrize("patch", PATCHES, ids=lambda patch: patch.repair.__name__)
def test_a_patch_steps_aside_if_anything_that_it_touches_is_gone(patch, caplog):
    for name in (*patch.replaces, *patch.uses):
        owner, attribute = place_of(name)
        assigned = []
        with pytest.MonkeyPatch.context() as library:
            for holder in getattr(owner, "__mro__", [owner]):
                if attribute in vars(holder):
                    library.delattr(holder, attribute)
            assert not patch.apply(lambda *change, assigned=assigned: assigned.append(change))
        assert assigned == []
        assert attribute in caplog.records[-1].getMessage()


@pytest.mark.parametrize("module", [arrival, server, speed])
def test_a_patch_reaches_the_libraries_only_through_the_names_that_it_checks(module):
    source = inspect.getsource(module)
    at_run_time = re.sub(r"if TYPE_CHECKING:\n(    .*\n)+", "", source)
    assert re.findall(r"^ *(?:from|import) (?:panel|bokeh).*", at_run_time, re.M) == []
    assert len(module.PATCHES) == source.count("@patch(")
