"""tests/browser/test_jupyterlab.py shows the result. These fail once the libraries need no help."""

import inspect
import io

import holoviews as hv
import panel as pn
import panel_material_ui as pmui
import pytest
from bokeh.document import Document
from pyviz_comms import Comm, JupyterComm

from explorer.patches import notebook
from explorer.patches.patch import place_of


def code_of_a_button(inline, comm=JupyterComm):
    with pn.config.set(inline=inline):
        return pmui.Button().get_root(Document(), comm()).esm


def test_left_alone_a_control_fetches_its_code_or_carries_a_copy():
    assert code_of_a_button(inline=False).startswith("https://")
    assert len(code_of_a_button(inline=True)) > 500_000


def test_repaired_it_uses_the_tabs_copy_but_only_in_a_notebook(monkeypatch):
    assert notebook.send_widget_code_once.apply(monkeypatch.setattr)
    assert "window.explorerWidgets" in code_of_a_button(inline=True)[:100]
    assert len(code_of_a_button(inline=True, comm=Comm)) > 500_000  # as a file is saved


@pytest.mark.parametrize("patch", notebook.PATCHES, ids=lambda patch: patch.repair.__name__)
def test_a_repair_steps_aside_if_what_it_uses_is_gone(patch, monkeypatch):
    monkeypatch.delattr(*place_of(patch.uses[-1]))
    assert not patch.apply(monkeypatch.setattr)


def test_panel_asks_a_viewer_for_its_view_as_it_enters_a_layout(monkeypatch):
    class Own(notebook.NotebookViewer):
        def __panel__(self):
            return "text"

    equipped = []
    monkeypatch.setattr(notebook, "asking_tab", lambda: "a tab")
    monkeypatch.setattr(notebook, "_set_up_tab", lambda: equipped.append(True))
    pn.Column(Own())
    assert equipped


def test_left_alone_holoviews_cannot_save_a_slider(monkeypatch):
    slider = hv.HoloMap({at: hv.Curve([0, at]) for at in (1, 2)}, "at")
    hv.save(slider, io.StringIO(), fmt="html", backend="bokeh")
    material = {**pn.pane.HoloViews.default_widgets, "discrete_numeric": pmui.DiscreteSlider}
    monkeypatch.setattr(pn.pane.HoloViews, "default_widgets", material)
    with pytest.raises(AttributeError, match="js_on_change"):
        hv.save(slider, io.StringIO(), fmt="html", backend="bokeh")


def test_left_alone_a_saved_plot_needs_the_controls_code(monkeypatch):
    def needs_it():
        hv.save(hv.Curve([0, 1]), saved := io.StringIO(), fmt="html", backend="bokeh")
        return "panel-material-ui.bundle.js" in saved.getvalue()

    assert not needs_it()
    design, name = place_of(notebook.leave_plain_plots_unwrapped.replaces[0])
    monkeypatch.setattr(design, name, inspect.getclosurevars(vars(design)[name]).nonlocals["wrap"])
    assert needs_it()
