"""The majority simulator. It has no tab: lessons show it."""

from explorer.pages.framework.live_page import LivePage
from explorer.pages.majority.board import MajorityBoard
from explorer.pages.majority.compute import MajoritySettings, run_majority
from explorer.pages.majority.export import majority_program, majority_tables
from explorer.pages.widgets.views import View


class MajorityExplorer(LivePage, MajoritySettings):
    """The error of a plain majority, by its voters' number, accuracy and correlation."""

    settings_type = MajoritySettings
    views = {"majority": View(run_majority, MajorityBoard, majority_program, majority_tables)}
