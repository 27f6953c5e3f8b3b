"""The Vote page."""

import warnings
from typing import Any

import pandas as pd
import panel as pn
import param
from sklearn.pipeline import Pipeline

from explorer.pages.computing.data_settings import DRAWING
from explorer.pages.computing.drawing import points_table, to_board
from explorer.pages.computing.parameters import view_setting
from explorer.pages.computing.preparation import prepare
from explorer.pages.computing.settings import Settings
from explorer.pages.framework.class_choice import ClassChoice
from explorer.pages.framework.model_page import ModelPage
from explorer.pages.vote import export as exports
from explorer.pages.vote.board.drawing import DrawingBoard
from explorer.pages.vote.board.main import VoteBoard
from explorer.pages.vote.board.own_weights import OwnWeightsBoard
from explorer.pages.vote.board.rivals import RivalsBoard
from explorer.pages.vote.board.solver_check import CheckBoard
from explorer.pages.vote.board.voters import VotersBoard
from explorer.pages.vote.compute.details import run_check, run_rivals, run_voters
from explorer.pages.vote.compute.fit import fit_vote
from explorer.pages.vote.compute.path import Sketch, Stops, run_drawing, run_vote
from explorer.pages.vote.settings import VoteSettings
from explorer.pages.widgets.controls import small_button
from explorer.pages.widgets.runner import served_document
from explorer.pages.widgets.sketchpad import Sketchpad
from explorer.pages.widgets.views import Shown, View
from explorer.plotting.parts.board import Board

_DRAWING_VIEW = View(run_drawing, DrawingBoard, exports.drawing_program, exports.drawing_tables)
_OWN_WEIGHTS_VIEW = View(run_vote, OwnWeightsBoard, exports.vote_program, exports.vote_tables)


class VotePageSettings(VoteSettings):
    view = view_setting(
        vote="Weights and margins",
        voters="Voters and mistakes",
        rivals="Rivals",
        check="Check with CVXPY",
    )


class VoteExplorer(ModelPage, ClassChoice, VotePageSettings):
    """P-MinCq, live: ``VoteExplorer(dataset="sonar")`` or ``VoteExplorer(df, target="outcome")``.

    Every setting is an attribute, and setting one moves the plots. `estimator` is the fitted
    pipeline on screen, and `drawing` holds the points drawn by hand. To open a vote of your own,
    fitted or not, give it first: ``VoteExplorer(vote, X, y)``.

    >>> from explorer import VoteExplorer
    >>> explorer = VoteExplorer("moons", n_samples=60, prior="uniform")
    >>> explorer.mu = 0.05
    >>> explorer.model.mu_
    0.05
    """

    settings_type = VotePageSettings
    views = {
        "vote": View(run_vote, VoteBoard, exports.vote_program, exports.vote_tables),
        "voters": View(run_voters, VotersBoard, exports.voters_program, exports.voters_tables),
        "rivals": View(run_rivals, RivalsBoard, exports.rivals_program, exports.rivals_tables),
        "check": View(run_check, CheckBoard, exports.check_program, exports.check_tables),
    }

    def __init__(self, *data: Any, **params: Any) -> None:
        super().__init__(*data, **params)
        self.sketchpad = Sketchpad(self)

    @property
    def drawing(self) -> pd.DataFrame:
        """The drawn points, with columns x1, x2 and class."""
        return points_table(self.points)

    def fitted_pipeline(self) -> Pipeline:
        fitted = fit_vote(self.current().settings)
        if fitted.clamped and served_document() is None:
            warnings.warn(fitted.notes[-1], stacklevel=3)
        return fitted.pipeline()

    def view_of(self, settings: Settings) -> View:
        if settings.view == "vote" and not settings.has_mu:
            return _OWN_WEIGHTS_VIEW
        drawn = settings.dataset == DRAWING and settings.view == "vote"
        return _DRAWING_VIEW if drawn else super().view_of(settings)

    def connect(self, board: Board) -> None:
        super().connect(board)
        if isinstance(board, DrawingBoard):
            board.edits.on(self.sketchpad.edit)

    def is_stale(self) -> bool:
        # A drawing takes the next point while the vote on the last ones is being fitted.
        is_drawing = self.shown and self.asked.differences(self.on_screen) == {"points"}
        return super().is_stale() and not is_drawing

    def refresh(self) -> None:
        stops = _stops(self.shown)
        is_beyond = stops and not isinstance(self.mu, str) and self.mu > stops.mu_max * (1 + 1e-9)
        if stops and is_beyond and self.asked.differences(self.on_screen) == {"mu"}:
            self._refuse_mu(stops.mu_max)
        else:
            super().refresh()

    def extra_controls(self) -> list[Any]:
        holder = pn.Column(sizing_mode="stretch_width")
        makers = {
            "tune": lambda: small_button("Tune μ again", lambda: self.param.update(mu="auto")),
            "edit": lambda: small_button("Edit these points", self._draw_on_toy),
            "pens": self.sketchpad.view,
        }
        made: dict[str, Any] = {}

        def update() -> None:
            wanted = {
                "tune": self.offers("mu") and not isinstance(self.mu, str),
                "edit": self.offers("dataset") and self.relevant("noise"),
                "pens": self.dataset == DRAWING,
            }
            names = [name for name in wanted if wanted[name]]
            made.update({name: makers[name]() for name in names if name not in made})
            objects = [made[name] for name in names]
            if holder.objects != objects:
                holder.objects = objects

        self.bind(update)
        return [holder, *super().extra_controls()]

    def _refuse_mu(self, mu_max: float) -> None:
        message = (
            f"μ = {self.mu:.4g} is out of reach: with these voters and this prior the largest "
            f"margin is μ_max = {mu_max:.4g}. The plots keep the last μ."
        )
        self.ask(self.shown.settings)
        self.error = message
        if served_document() is None:
            warnings.warn(message, stacklevel=2)

    def vote_on_screen(self) -> Stops | None:
        return _stops(self.shown)

    def _draw_on_toy(self) -> None:
        try:
            toy = prepare(self.snapshot(standardise=True))
        except ValueError as error:
            self.error = str(error)
            return
        with param.parameterized.batch_call_watchers(self):
            self.sketchpad.replace(to_board(toy.X_train, toy.y_train))
            self.param.update(dataset=DRAWING, view="vote")


def _stops(shown: Shown | None) -> Stops | None:
    result = shown and shown.result
    return getattr(result.vote if isinstance(result, Sketch) else result, "stops", None)
