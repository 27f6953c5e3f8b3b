"""The form that takes a student's answers. It runs in the browser, live and on the site alike."""

import os
import secrets
from pathlib import Path
from typing import Any, Literal

import param
from panel.custom import JSComponent
from panel_material_ui import Button

from explorer.pages.widgets.runner import served_document
from explorer.teaching.lessons import wording
from explorer.teaching.lessons.course import Course

ROOM_VARIABLE = "ENSEMBLE_EXPLORER_ROOM"


def _assets(*names: str) -> str:
    return "\n".join((Path(__file__).parent / "assets" / name).read_text("utf-8") for name in names)


SCRIPT = _assets("student.js", "room_link.js", "answer_form.js")
CSS = _assets("answer_form.css")


class LiveAnswerForm(JSComponent):
    """Shows a course's question, and tells the course what the browser holds as its answer."""

    shown = param.Dict(doc="The question, whether it is explained, and the link's choice.")
    lessons = param.List(doc="The names of the lessons whose answers clearing removes.")
    is_served = param.Boolean(doc="Whether a server shows the lesson, and not a notebook.")
    in_room = param.Boolean(doc="Whether there is a room to send the answers to.")
    channel = param.String(doc="The name of the browser's event that `obey` sends.")

    _esm = SCRIPT + _assets("live.js")
    _stylesheets = [wording.CSS, CSS]

    def __init__(self, course: Course) -> None:
        super().__init__(
            lessons=list(course.lessons),
            is_served=served_document() is not None,
            in_room=bool(os.environ.get(ROOM_VARIABLE)),
            channel=f"explorer-{secrets.token_hex(8)}",
            sizing_mode="stretch_width",
            margin=0,
        )
        self._course = course
        course.bind(self._show, ("place", "lesson_answer"))

    def obey(self, button: Button, order: Literal["keep", "clear"]) -> None:
        """Have a button act on the form within the browser, and so also with the server down."""
        code = "dispatchEvent(new CustomEvent(channel, {detail: order}))"
        button.js_on_click(args={"channel": self.channel, "order": order}, code=code)

    def _show(self) -> None:
        course = self._course
        self.shown = {
            "question": {**vars(course.question), "options_html": course.step.options_html},
            "explained": course.place[2] == "explain",
            "linked": course.lesson_answer,
        }

    def _handle_msg(self, data: Any) -> None:
        course = self._course
        match data:
            case {"event": "cleared"}:
                course.start_again()
            case {"event": event, "key": key, "answered": bool(answered), "choice": int(choice)}:
                if key != course.question.key or not 0 <= choice <= len(course.step.options):
                    return  # the student has moved on meanwhile
                course.take_kept(choice if answered else None)
                if event == "answered" and (choice or course.lesson_stage == "predict"):
                    course.predict(choice)
