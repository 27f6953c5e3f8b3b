"""Has a board show only what a stage names, and finds the names that it does not have."""

from explorer.plotting.parts.board import NO_NUMBERS, Board
from explorer.teaching.lessons.lesson import Step


def focus_board(board: Board, step: Step, stage_name: str) -> None:
    stage = step.stages[stage_name]
    board.focus(stage.plots, stage.numbers, stage.curves, stage.marked)
    board.withhold(step.withheld if stage_name == "predict" else ())
    for card in board.arranged:
        if card.hidden:  # its caption would speak of curves that are not there
            card.caption.visible = False


def unknown_names(board: Board, step: Step, stage_name: str) -> list[tuple[int, str]]:
    """For each unknown name, its line and the problem."""
    stage = step.stages[stage_name]
    plots = board.names("plot")
    numbers = board.names("number")
    # A curve that these settings leave out, as the seal does, may come with a control.
    parts = (part for card in board.arranged for p in card.plots for part in p.renderers + p.center)
    curves = {part.tags[0]: part.tags[0] for part in parts if part.tags} | board.names("curve")
    keys = {
        "plots": ("plot", stage.plots, [plots]),
        "numbers": ("number", stage.numbers, [numbers, {NO_NUMBERS: NO_NUMBERS}]),
        "curves": ("curve", stage.curves, [curves]),
        "mark": ("number, plot or curve", stage.marked, [numbers, plots, curves]),
        "withhold": ("number or plot", step.withheld * (stage_name == "predict"), [numbers, plots]),
    }
    unknown = []
    for key, (kind, names, tables) in keys.items():
        known = [pair for table in tables for pair in table.items()]
        for name in (name for name in names if not any(name in pair for pair in known)):
            listed = ", ".join(id if id == label else f"{label} ({id})" for id, label in known)
            unknown.append((stage.lines[key], f"there is no {kind} {name!r}, only {listed}."))
    return unknown
