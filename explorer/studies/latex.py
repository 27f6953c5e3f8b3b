"""Tables as LaTeX, for a document that loads the booktabs package."""

from collections.abc import Iterable

from explorer.studies.tables import ReportTable, TableCell

FIRST_LINE = r"% Needs \usepackage{booktabs}."
_PAGE_CHARACTERS = 80
_SPECIAL = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break, TeX would take a bracket or a star for the break's own argument.
        "[": "{[}",
        "*": "{*}",
        "±": r"$\pm$",
        "χ": r"$\chi$",
        "²": r"\textsuperscript{2}",
        "–": "--",
        "…": r"\dots{}",
        "\n": " ",
        "\r": " ",
    }
)


def to_latex(tables: Iterable[ReportTable], description: str) -> str:
    blocks = [FIRST_LINE, f"% {escape(description)}"]
    for table in tables:
        blocks += map(_environment, table.in_parts(_PAGE_CHARACTERS))
    return "\n".join(blocks) + "\n"


def escape(text: str) -> str:
    return text.translate(_SPECIAL)


def _environment(table: ReportTable) -> str:
    body = [" & ".join(map(_entry, row)) + r" \\" for row in table.rows]
    if table.n_totals:
        body.insert(len(body) - table.n_totals, r"\midrule")
    lines = [
        "",
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{escape(table.title)}. {escape(table.caption)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        r"\toprule",
        " & ".join(map(escape, table.header)) + r" \\",
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _entry(entry: TableCell) -> str:
    text = rf"\textbf{{{escape(entry.text)}}}" if entry.best else escape(entry.text)
    return rf"{text} $\pm$ {entry.spread}" if entry.spread else text
