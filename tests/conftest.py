import logging
import os

import pytest

# Test processes and the servers that they start already fill the cores.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")


@pytest.fixture
def caplog(caplog, monkeypatch):
    """Also hears Bokeh's logger, which a server or a Dask cluster of an earlier test redirects."""
    monkeypatch.setattr(logging.getLogger("bokeh"), "propagate", True)
    caplog.set_level(logging.WARNING, "bokeh")
    return caplog


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent.name in ("browser", "notebooks"):
            item.add_marker(pytest.mark.slow)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"In CI a skipped test is a failure: {report.longrepr[-1]}"
    return report
