import random
import traceback

import pytest
from bokeh.document import Document
from bokeh.models import GlyphRenderer, Plot

from explorer import Dashboard
from explorer.pages.computing.settings import Upload
from explorer.pages.registry import page_class
from tests.pages import walk
from tests.pages.screen import headline


def blank_plots(board):
    def has_marks(plot):
        renderers = plot.select({"type": GlyphRenderer})
        return any(len(values) for r in renderers for values in r.data_source.data.values())

    cards = [card for card in board.root.select({"name": "card"}) if card.visible]
    plots = [plot for card in cards for plot in card.select({"type": Plot}) if plot.visible]
    return [plot for plot in plots if not has_marks(plot)]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("own_table", [False, True], ids=["built in", "own table"])
@pytest.mark.parametrize("name", walk.PAGES)
@pytest.mark.slow
def test_any_setting_gives_a_fresh_result_or_a_refusal_of_our_own(name, own_table):
    rng = random.Random(f"{walk.SEED} {name} {own_table}")
    # The Grow page's hundreds of voters would only take time.
    dashboard = Dashboard(f"?page={name}&{walk.STARTS[name] if name == 'grow' else ''}")
    for step in range(walk.steps(4)):
        if own_table and name != "prior" and step % 6 == 0:
            task = dashboard.current.task or rng.choice(["classification", "regression"])
            dashboard.go_to(name, dataset="upload", upload=Upload(walk.awkward_table(task, rng)))
        page, change = dashboard.current, walk.random_change(dashboard.current, rng)
        assert page.apply(dict([change])) == []
        where = f"step {step}: {change} in {page.link_values()}"

        if page.failure is not None:
            origin = traceback.extract_tb(page.failure.__traceback__)[-1]
            trace = "".join(traceback.format_exception(page.failure))
            assert isinstance(page.failure, ValueError), f"{where}\n{trace}"
            assert origin.line.startswith("raise"), f"{where}\n{trace}"
            assert "explorer" in origin.filename, f"{where}\n{trace}"
            if rng.random() < 0.7:
                page.on_cancel()
            continue
        assert blank_plots(page.boards[-1]) == [], where
        assert not any("nan" in value for value in headline(page).values()), where
        reopened = page_class(name)(upload=page.upload)
        assert reopened.open_link(page.link) == [], where
        assert headline(reopened) == headline(page), where
        document = Document()
        document.add_root(reopened.boards[-1].root)
        assert document.to_json()
