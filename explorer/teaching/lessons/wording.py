"""The HTML of a step's parts, and its style, for the live page and the published site alike."""

from html import escape

from explorer.teaching.lessons.lesson import Step
from explorer.utils.assets import asset

KEEP = "Keep my answer"
"""The way on from a question that the student has answered before."""
CSS = asset(__file__, "assets/wording.css")


def heading(step: Step) -> str:
    return f"<h2>{escape(step.title)}</h2>"


def opening(step: Step) -> str:
    label = "Write" if step.is_open else "Predict"
    return step.stages["predict"].html + _part("", label, step.question_html)


def task(step: Step) -> str:
    return _part("try", "Try", step.stages["try"].html)


def recap(step: Step) -> str:
    return f'<div class="aside">{step.question_html}</div>'


def verdict(step: Step, chosen: int) -> str:
    """The right answer beside the student's, which is 0 for none."""
    if not step.options:
        return ""
    html = f"<p>{step.options_html[step.answer - 1]}</p>"
    if chosen == step.answer:
        html += '<p class="aside">✓ As you predicted.</p>'
    elif 0 < chosen <= len(step.options):
        html += f'<p class="aside">You predicted: {step.options_html[chosen - 1]}</p>'
    return _part("answer", "Answer", html)


def forward_label(step: Step, stage: str) -> str:
    """For the two stages before the explanation."""
    if stage == "predict" and (step.options or step.is_open):
        return "Skip the question"
    return "Try it" if stage == "predict" and step.stages["try"].html else "Show and explain"


def _part(kind: str, label: str, html: str) -> str:
    return f'<div class="part {kind}"><b>{label}:</b>{html}</div>' if html else ""
