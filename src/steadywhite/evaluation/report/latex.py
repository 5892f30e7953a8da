"""Tables for a paper. They need the booktabs package."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import accumulate, groupby
from textwrap import wrap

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
        # After a line break or a rule these would be read as its options.
        "[": "{[}",
        "*": "{*}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
    }
)
# Of all else, what pdfLaTeX can set with its default fonts: these, and letters with one of these accents.
_KNOWN = "\N{EN DASH}\N{EM DASH}\N{MULTIPLICATION SIGN}°±µßæÆœŒøØłŁ"
_ACCENTED = re.compile(
    "[A-Za-z][\u0300\u0301\u0302\u0303\u0308]|[AaUu]\u030a|[CcSs]\u0327|[CcDdEeNnRrSsTtZz]\u030c"
)
_HEAD = r"""% Needs \usepackage{booktabs}
% A character that pdfLaTeX cannot set shows as its number. With a font that has it, define this as {#2}.
\providecommand{\unicodechar}[2]{[U+#1]}
"""
# A float cannot run over the end of a page.
_MOST_LINES = 40
_WIDEST_CELL = 20


def latex_tables(tables: Iterable[tuple[str, Table]]) -> str:
    """Each table comes with the title of its section."""
    parts = [_HEAD]
    for title, table in tables:
        rows = table.shown()
        ends = accumulate(max(len(_lines(cell)) for cell in row) for row in rows)
        for page, some in groupby(zip(ends, rows, strict=True), lambda pair: pair[0] // _MOST_LINES):
            caption = f"{title}. {'Continued.' if page else table.caption}"
            parts.append(_table(caption, table.columns, [row for _, row in some]))
    return "\n".join(parts)


def _table(caption: str, columns: Sequence[str], rows: Sequence[Sequence[Shown]]) -> str:
    numeric = [any(row[place].number is not None for row in rows) for place in range(len(columns))]
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\caption{{{_text(caption)}}}",
        rf"\begin{{tabular}}{{{''.join('r' if is_number else 'l' for is_number in numeric)}}}",
        r"\toprule",
        _row(
            [
                _stacked([_text(line) for line in wrap(column, 12, break_long_words=False)], "b", is_number)
                for column, is_number in zip(columns, numeric, strict=True)
            ]
        ),
        r"\midrule",
        *(_row([_stacked(_lines(cell), "t", cell.number is not None) for cell in row]) for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"


def _lines(cell: Shown) -> list[str]:
    """A note goes below its cell, and long text is folded, which keeps a table within the width of a page."""
    texts = [_text(line) for line in wrap(cell.text, _WIDEST_CELL)] or [""]
    texts = texts if cell.number is None else [cell.text.replace("-", "$-$")]
    notes = [rf"{{\tiny {_text(line)}}}" for line in wrap(cell.note, _WIDEST_CELL + 8)]
    return [rf"\textbf{{{text}}}" if cell.is_best else text for text in texts] + notes


def _stacked(lines: Sequence[str], anchor: str, is_number: bool) -> str:
    if len(lines) < 2:
        return "".join(lines)
    body = r"\\".join(lines)
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{'r' if is_number else 'l'}@{{}}}}{body}\end{{tabular}}"


def _text(text: str) -> str:
    escaped = unicodedata.normalize("NFC", text).translate(_ESCAPES)
    # Two hyphens or apostrophes in a row would be set as one sign.
    escaped = re.sub(r"([-'])(?=\1)", r"\1{}", escaped)
    return re.sub(r"[^\x00-\x7f]", lambda found: _beyond_ascii(found[0]), escaped)


def _beyond_ascii(character: str) -> str:
    if character in _KNOWN or _ACCENTED.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    return rf"\unicodechar{{{ord(character):04X}}}{{{character * character.isprintable()}}}"
