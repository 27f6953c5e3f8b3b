"""The HTML of a step's parts, and its style, for the live page and the published site alike."""

from html import escape

from explorer.teaching.lessons.lesson import Step

KEEP = "Keep my answer"
"""The way on from a question that the student has answered before."""
CSS = """
:host { font-size: 15px; line-height: 1.35; overflow-wrap: anywhere; }
h2 { font-size: 18px; line-height: 1.2; margin: 4px 0 6px; }
p, ul, ol, pre, table { margin: 0 0 7px; }
ul, ol { padding-left: 22px; }
pre { overflow-x: auto; }
th, td { padding: 1px 8px 1px 0; text-align: left; }
a { color: color-mix(in srgb, #1E88D2 55%, var(--mdc-theme-on-background, CanvasText)); }
img { max-width: 100%; border-radius: 4px; background: #fff; }
math { font-family: "Cambria Math", "STIX Two Math", "Latin Modern Math", "Noto Sans Math",
  "DejaVu Math TeX Gyre", math; }
math[display=block] { margin: 0 0 7px; padding: 3px 0; overflow-x: auto; }
mtd[columnalign=left] { text-align: left; text-align: -webkit-left; }
mtd[columnalign=right] { text-align: right; text-align: -webkit-right; padding-right: 0; }
menclose[notation=box] { border: 1px solid; padding: 2px; }
.part { margin: 6px 0; padding: 5px 10px 1px; border-left: 4px solid #1E88D2; border-radius: 4px;
  background: #1E88D21a; }
.part > b { float: left; margin-right: 6px; }
.try { border-color: #E69F00; background: #E69F001f; }
.answer { border-color: #009E73; background: #009E731f; }
.aside { font-size: 13.5px; opacity: 0.85; }
"""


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
