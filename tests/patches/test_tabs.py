import holoviews as hv
import panel as pn
from bokeh.models import ImportedStyleSheet

from explorer.patches.tabs import inline_style_sheets


def fetched_style_sheets():
    with pn.config.set(inline=True):
        model = pn.panel(hv.Curve([0, 1])).layout._render_model()
    return [sheet.url for sheet in model.select({"type": ImportedStyleSheet})]


def test_a_plot_fetches_no_style_sheets(repaired):
    hv.renderer("bokeh")
    patched = repaired(inline_style_sheets)
    assert (fetched_style_sheets() == []) == patched
