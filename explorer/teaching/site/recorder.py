"""Plays a step on the real Lessons page, with every combination of its controls, and records it."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import Any

import param

from explorer.pages.framework.live_page import LivePage
from explorer.plotting.parts.board import Board, SliderBoard
from explorer.plotting.parts.signal import Signal
from explorer.teaching.lessons.lesson import STAGES, Lesson, located
from explorer.teaching.lessons.library import Library
from explorer.teaching.lessons.page import LessonsExplorer
from explorer.teaching.site.captions import captions_for_the_site, for_the_site
from explorer.teaching.site.grid import Axis, axes_of
from explorer.teaching.site.scene import Scene, to_json

_NO_REFITS = "These plots are recorded, so swapping features or drawing points has no effect here."


def walk(name: str, lesson: Lesson, number: int) -> Iterator[LessonsExplorer]:
    """The page at each stage of a step, as a student finds it who touches no control."""
    page = LessonsExplorer(library=Library({name: lesson}), lesson=name, lesson_step=number)
    page.screen()
    for stage in STAGES:
        page.lesson_stage = stage
        wait_for(page.live)
        yield page
    page.close()


def wait_for(live: LivePage) -> None:
    """Where an event loop runs, a page computes in the background, and shows its last result."""
    if live.runner.busy:
        # The page keeps its failure, as `error`.
        with warnings.catch_warnings(action="ignore"), suppress(Exception):
            live.current()


def check_lesson(name: str, lesson: Lesson, for_site: bool) -> list[str]:
    """The mistakes that show only once a step's results are computed."""
    mistakes = []
    for number, step in enumerate(lesson.steps, 1):
        failure = ""
        for page in walk(name, lesson, number):
            # A stage keeps the settings of the one before, and would repeat its failure.
            if not page.live.error or page.live.error != failure:
                mistakes += page.stage_mistakes()
            failure = page.live.error
            try:
                if for_site:
                    axes_of(page.live, step, page.stage)
            except ValueError as error:
                mistakes.append(located(lesson.file, page.stage.lines["controls"], str(error)))
    return list(dict.fromkeys(mistakes))


def record_step(name: str, lesson: Lesson, number: int) -> tuple[str, str]:
    """Two JSON texts: all that the step needs to open, and the values that its controls need."""
    scene = Scene(reword=captions_for_the_site)
    stages = {}
    for page in walk(name, lesson, number):
        stages[page.lesson_stage] = _record_stage(page, scene)
    openings = [stage["states"][stage["opening"]] for stage in stages.values()]
    needed = scene.pooled_in([scene.models, *openings])

    def pool(at_once: bool) -> str:
        entries = (f'"{at}":{text}' for text, at in scene.pool.items() if (at in needed) == at_once)
        return "{" + ",".join(entries) + "}"

    rest = to_json({"root": scene.root.id, "models": scene.models, "stages": stages})
    # The pool is JSON already, so it is spliced in after the opening brace.
    first = '{"pool":' + pool(at_once=True) + "," + rest.removeprefix("{")
    return first, pool(at_once=False)


def _record_stage(page: LessonsExplorer, scene: Scene) -> dict[str, Any]:
    live = page.live
    try:
        axes = axes_of(live, page.step, page.stage)
    except ValueError:
        axes = []  # `check_lesson` tells the teacher; the class still gets the plots
    start = live.values()
    opening = tuple(live.to_text(axis.name) for axis in axes)
    states = {opening: _state(page, axes, scene)}
    for texts in product(*(axis.labels for axis in axes)):
        if texts != opening:
            with param.parameterized.batch_call_watchers(live):
                live.param.update(start)
                for axis, text in zip(axes, texts, strict=True):
                    live.set_from_text(axis.name, text)
            wait_for(live)
            states[texts] = _state(page, axes, scene)
    live.param.update(start)
    wait_for(live)

    def places(texts: tuple[str, ...]) -> str:
        """A state's name: each value's position on its axis, as in "0,3"."""
        pairs = zip(axes, texts, strict=True)
        return ",".join(str(list(axis.labels).index(text)) for axis, text in pairs)

    controls = [
        {name: getattr(axis, name) for name in ("name", "label", "kind", "snaps")}
        | {"doc": for_the_site(axis.doc)}
        | {"values": list(axis.labels), "labels": list(axis.labels.values())}
        for axis in axes
    ]
    return {
        "controls": controls,
        "changes": page.stage.changes,
        "opening": places(opening),
        "states": {places(texts): state for texts, state in states.items()},
    }


def _state(page: LessonsExplorer, axes: list[Axis], scene: Scene) -> dict[str, Any]:
    live = page.live
    state = {
        "error": for_the_site(live.error),
        "offered": [live.offers(axis.name) for axis in axes],
    }
    if live.error or not live.boards:
        return state
    (board,) = live.boards
    slider = board.frames and scene.pooled(_slider(board))
    cards = (card.root for card in board.arranged if card.root.visible)
    takes_edits = any(model.name == Signal.TAG for card in cards for model in card.references())
    notices = [text for text in map(for_the_site, live.notices) if text]
    if takes_edits:
        notices.append(_NO_REFITS)
    return state | {"notices": notices, "slider": slider, "scene": scene.snapshot(board.root)}


def _slider(board: Board) -> dict[str, Any]:
    """What each frame stands for, so that the slider keeps its value when a control changes."""
    assert isinstance(board, SliderBoard)
    frames = board.frames
    setting = next(iter(board.stops[0])) if board.stops else None
    values = [stop[setting] for stop in board.stops if setting]
    return {"model": frames.slider.id, "index": frames.index, "setting": setting, "values": values}
