"""The column that a student reads: the step's text, its answers, and the way on."""

from typing import Any

import panel as pn
import panel_material_ui as pmui

from explorer.pages.widgets.controls import COMPACT, ON_A_PHONE, listen, small_button, wrapping_row
from explorer.pages.widgets.prose import Prose
from explorer.teaching.lessons import wording
from explorer.teaching.lessons.answer_form import LiveAnswerForm
from explorer.teaching.lessons.course import Course
from explorer.teaching.lessons.library import menu_of

_CLEAR = "For a computer that others use too: the next student starts afresh."


class Guide:
    def __init__(self, page: Course) -> None:
        self._page = page
        self._menu = menu_of(page.lessons)
        courses: dict[str, dict[str, str]] = {}
        for name, entry in self._menu.items():
            courses.setdefault(entry.course, {})[entry.label] = name
        self._lessons = _select("Lesson", "lesson", groups=courses, sizing_mode="stretch_width")
        self._steps = _select("Step", "lesson_step", width=96, margin=(10, 0, 4, 6))
        self._text = Prose(css=wording.CSS, css_classes=["lesson-text"])
        self._task = Prose(css=wording.CSS, css_classes=["lesson-task"])
        form = LiveAnswerForm(page)
        self._back = small_button("Back", page.back)
        self._forward = small_button(
            "Next", page.forward, sx={**COMPACT, "px": 2}, css_classes=["lesson-forward"]
        )
        clear = small_button("Clear my answers", variant="text", align="center", description=_CLEAR)
        form.obey(self._forward, "keep")
        form.obey(clear, "clear")
        self.view = pn.Column(
            pn.Row(self._lessons, self._steps, sizing_mode="stretch_width"),
            self._text,
            form,
            self._task,
            sizing_mode="stretch_width",
        )
        self.navigation = wrapping_row(self._back, self._forward, clear, margin=(4, 0, 0, 0))
        self._show_lesson = listen(self._lessons, page.go)
        self._show_step = listen(self._steps, lambda step: page.go(page.lesson, step))
        page.bind(self._sync, ("place", "lesson_answer", "kept"))

    def _sync(self) -> None:
        page = self._page
        lesson, number, stage = page.place
        n_steps = len(page.lessons[lesson].steps)
        self._show_lesson(value=lesson, label=f"Lesson · {self._menu[lesson].course}")
        steps = {f"{at} of {n_steps}": at for at in range(1, n_steps + 1)}
        self._show_step(options=steps, value=number)

        step = page.step
        text = wording.opening(page.step)
        if stage == "explain":
            text = wording.recap(step) + wording.verdict(step, page.lesson_answer) + page.stage.html
        self._text.object = f'<div aria-live="polite">{wording.heading(step)}{text}</div>'
        task = wording.task(step) if stage == "try" else ""
        self._task.param.update(object=task, visible=bool(task))
        self._back.disabled = stage == "predict" and page.neighbour(-1) is None
        label = self._forward_label()
        self._forward.param.update(
            label=label,
            variant="outlined" if label.startswith("Skip") else "contained",
            disabled=stage == "explain" and page.neighbour(1) is None,
        )

    def _forward_label(self) -> str:
        page = self._page
        if page.lesson_stage == "predict" and page.question.key in page.kept:
            return wording.KEEP
        if page.lesson_stage != "explain":
            return wording.forward_label(page.step, page.lesson_stage)
        following = page.neighbour(1)
        if following is None:
            return "The end"
        if following[0] == page.lesson:
            return "Next step"
        is_same_course = self._menu[following[0]].course == self._menu[page.place[0]].course
        return "Next lesson" if is_same_course else "Next course"


def _select(label: str, setting: str, **options: Any) -> pmui.Select:
    options = {"margin": (10, 0, 4, 0), "styles": {"min-width": "0"}, **options}
    options["sx"] = {ON_A_PHONE: {"& .MuiSelect-select": {"py": "12.5px"}}}
    return pmui.Select(label=label, size="small", css_classes=[f"setting-{setting}"], **options)
