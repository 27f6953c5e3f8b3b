"""The kinds of target."""

TASKS = ("classification", "regression")


def check_task(task: str) -> None:
    if task not in TASKS:
        raise ValueError(f"task must be 'classification' or 'regression'; got {task!r}.")
