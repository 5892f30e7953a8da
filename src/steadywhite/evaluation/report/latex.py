"""Tables for a paper. They need the booktabs package."""

from collections.abc import Iterable, Sequence

from steadywhite.evaluation.report.blocks import Shown, Table

_ESCAPES = str.maketrans(
    {
        **{character: rf"\{character}" for character in "&%$#_{}"},
        **dict.fromkeys(map(chr, (*range(32), 127)), " "),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # After a line break these would be read as its options.
        "[": "{[}",
        "*": "{*}",
        "\N{EN DASH}": "--",
    }
)


def latex_tables(tables: Iterable[tuple[str, Table]]) -> str:
    """Each table comes with the title of its section."""
    return "\n".join([r"% Needs \usepackage{booktabs}", *(_table(title, table) for title, table in tables)])


def _table(title: str, table: Table) -> str:
    rows = table.shown()
    numeric = [any(row[place].number is not None for row in rows) for place in range(len(table.columns))]
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{f'{title}. {table.caption}'.translate(_ESCAPES)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if is_number else 'l' for is_number in numeric)}}}",
        r"\toprule",
        _row([column.translate(_ESCAPES) for column in table.columns]),
        r"\midrule",
        *(_row([_cell(cell) for cell in row]) for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _cell(cell: Shown) -> str:
    text = cell.text.translate(_ESCAPES)
    note = rf" {{\scriptsize {cell.note.translate(_ESCAPES)}}}" if cell.note else ""
    return (rf"\textbf{{{text}}}" if cell.is_best else text) + note
