"""The Prior page."""

from explorer.pages.framework.live_page import LivePage
from explorer.pages.prior.board import PriorBoard
from explorer.pages.prior.compute import PriorSettings, run_prior
from explorer.pages.prior.export import prior_program, prior_tables
from explorer.pages.widgets.views import View

_EXAMPLE = "10 9 8 7 6 5 4 3 2 1"


class PriorExplorer(LivePage, PriorSettings):
    """The median of a prior against √(m/2) and the paper's Eq. 12.

    >>> from explorer import PriorExplorer
    >>> medians = PriorExplorer(m=100).tables()["medians"].set_index("m")
    >>> int(medians.loc[100, "median"])
    8
    """

    settings_type = PriorSettings
    views = {"prior": View(run_prior, PriorBoard, prior_program, prior_tables)}

    def set_from_text(self, name: str, text: str) -> None:
        if (name, text) == ("prior", "custom") and not self.custom_prior:
            self.param.update(prior=text, custom_prior=_EXAMPLE)
        else:
            super().set_from_text(name, text)
