"""Tables as LaTeX that needs no package."""

import re
import string
import unicodedata
from dataclasses import replace

from hepsift.report.elements import Best, Table, printable
from hepsift.report.numbers import SUPERSCRIPTS, UNION

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_MATH = {
    unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.upper().replace('MB', 'M')}"
    ): f"\\{name}"
    for name in _GREEK.split()
} | {
    "−": "-",
    "±": r"\pm",
    "×": r"\times",
    "∞": r"\infty",
    UNION: r"\cup",
    "→": r"\to",
    "√": r"\surd",
    "≥": r"\geq",
    "≤": r"\leq",
    "·": r"\cdot",
    "′": "'",
    "⁺": "^{+}",
    "\N{MICRO SIGN}": r"\mu",
    "\N{SCRIPT SMALL L}": r"\ell",
    "<": "<",
    ">": ">",
    "|": "|",
}
_TEXT = (
    {c: f"\\{c}" for c in "&%$#_{}"}
    # A row that began with [ or * would continue the \\ before it, and the rest form ligatures.
    | {c: f"{{{c}}}" for c in "[]*-`'"}
    | {c: f"{{\\ttfamily\\char{ord(c)}}}" for c in '\\^~"'}
    | {letter: f"${command}$" for letter, command in _MATH.items()}
    | {"–": "--", "—": "---", "…": r"\ldots{}", "ß": r"\ss{}", "ø": r"\o{}", "ł": r"\l{}"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_LOWER = str.maketrans(SUPERSCRIPTS, "-0123456789")
# Characters that fit across a page, in the usual size and in the small one.
_ROOM, _SMALL_ROOM = 62, 76
_PAGE_ROWS = 40


def escaped(text: str) -> str:
    r"""
    >>> print(escaped("50% of σ_é [TeV⁻⁴]"))
    50\% of $\sigma$\_\'{e} {[}TeV$^{-4}${]}
    """
    pieces = re.findall(f"[{SUPERSCRIPTS}]+|.", printable(text))
    return "".join(map(_piece, pieces))


def _piece(piece: str) -> str:
    if piece[0] in SUPERSCRIPTS:
        return f"$^{{{piece.translate(_LOWER)}}}$"
    if piece in _TEXT or piece.isascii():
        return _TEXT.get(piece, piece)
    parts = unicodedata.normalize("NFD", piece)
    if parts[0] in string.ascii_letters and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    # XeLaTeX and LuaLaTeX take any letter; pdfLaTeX would stop at it.
    return f"{{\\ifdefined\\Umathcode {piece}\\else[U+{ord(piece):04X}]\\fi}}"


def _cell(text: str) -> str:
    return f"\\textbf{{{escaped(text)}}}" if isinstance(text, Best) else escaped(text)


def as_latex(table: Table) -> str:
    """A float, or one for each page if the table is long."""
    first = replace(table, rows=table.rows[:_PAGE_ROWS])
    further = (
        replace(
            table, title=f"{table.title}, continued", caption="", rows=table.rows[at:][:_PAGE_ROWS]
        )
        for at in range(_PAGE_ROWS, len(table.rows), _PAGE_ROWS)
    )
    return "\\clearpage\n".join(map(_float, [first, *further]))


def _float(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    total = sum(widths) + 3 * len(widths)
    size = "" if total <= _ROOM else r"\footnotesize" if total <= _SMALL_ROOM else r"\scriptsize"
    columns = ["l" if i < table.keys or table.holds == "words" else "r" for i in range(len(widths))]
    if table.holds == "words" and total > _SMALL_ROOM:
        columns[widths.index(max(widths))] = r"p{0.45\linewidth}"
    lines = [
        r"\begin{table}",
        r"\centering" + size + r"\setlength{\tabcolsep}{3pt}" * bool(size),
        f"\\caption{{{escaped(f'{table.title}. {table.caption}'.strip())}}}",
        r"\smallskip\renewcommand{\arraystretch}{1.2}",
        f"\\begin{{tabular}}{{{''.join(columns)}}}",
        r"\hline\hline",
        " & ".join(map(escaped, table.header)) + r" \\ \hline",
    ]
    for begins_group, row in table.grouped():
        lines.append(r"\hline " * begins_group + " & ".join(map(_cell, row)) + r" \\")
    return "\n".join([*lines, r"\hline\hline", r"\end{tabular}", r"\end{table}", ""])
