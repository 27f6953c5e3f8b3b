import pytest


@pytest.fixture(params=[True, False], ids=["repaired", "the library still has the fault"])
def repaired(request, monkeypatch):
    """Runs a test with a patch and without. Once the second fails, delete the patch."""

    def apply(*patches):
        if request.param:
            assert all(patch.apply(monkeypatch.setattr) for patch in patches)
        return request.param

    return apply
