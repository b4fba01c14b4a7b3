"""A table as LaTeX."""

import re
from typing import TYPE_CHECKING

from pylatexenc.latexencode import RULE_DICT, UnicodeToLatexConversionRule, UnicodeToLatexEncoder

if TYPE_CHECKING:
    from pysurvstat.tables.table import Table

# These would otherwise print as other signs, or be read as an option of the line break before them.
_LITERAL = {
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\textasciigrave{}",
    "[": "{[}",
    "*": "{*}",
}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(c): code for c, code in _LITERAL.items()}),
        "defaults",
    ],
    replacement_latex_protection="braces",
    unknown_char_warning=False,
)
_ONE_PAGE = 40


def _escape(text: str) -> str:
    return re.sub(r"([-',])(?=\1)", r"\1{}", _ENCODER.unicode_to_latex(text))


def _wrapping_columns(table: "Table") -> str:
    """A longtable cannot shrink, so a wide one shares out the line and wraps its cells."""
    sizes = [
        4 + max(0.7 * min(max(map(len, cells)), 30), *map(len, head.split()), 5)
        for head, *cells in zip(table.header, *table.rows)
    ]
    if sum(sizes) < 65:
        return ""
    sides = ["raggedright"] * table.stubs + ["raggedleft"] * len(sizes)
    return "".join(
        rf">{{\{side}\arraybackslash}}p{{\dimexpr {size / sum(sizes) - 1e-3:.3f}\linewidth-6pt}}"
        for side, size in zip(sides, sizes)
    )


def render(table: "Table") -> str:
    head, at = [r"\toprule"], 1
    if table.spanners:
        cells = (rf"\multicolumn{{{n}}}{{c}}{{{_escape(text)}}}" for text, n in table.spanners)
        head.append(" & ".join(cells) + r" \\")
        for text, n in table.spanners:
            head += [rf"\cmidrule(lr){{{at}-{at + n - 1}}}"] * bool(text)
            at += n
    head += [" & ".join(map(_escape, table.unbroken_header())) + r" \\", r"\midrule"]
    body = [
        r"\quad " * (k in table.indented) + " & ".join(map(_escape, row)) + r" \\"
        for k, row in enumerate(table.rows)
    ]
    sides = "l" * table.stubs + "r" * (len(table.header) - table.stubs)
    caption = rf"\caption{{{_escape(table.title)}}}" * bool(table.title)
    notes = "".join(rf"\noindent {_escape(note)}\par " for note in table.notes)
    notes = rf"{{\footnotesize\raggedright {notes}}}"
    if len(body) > _ONE_PAGE:
        sides = _wrapping_columns(table) or sides
        opening = [
            rf"{{\footnotesize\tabcolsep=3pt\begin{{longtable}}{{{sides}}}",
            caption and rf"{caption} \\",
        ]
        lines = [*opening, *head, r"\endfirsthead", *head, r"\endhead", *body]
        lines += [r"\bottomrule", r"\end{longtable}}", notes]
    else:
        # The table shrinks if it is wider than the text, and its notes are as wide as it is.
        lines = [r"\begin{table}[htbp]", r"\centering", caption, r"\smallskip"]
        lines += [r"\sbox0{\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [
            rf"\begin{{tabular}}{{{sides}}}",
            *head,
            *body,
            r"\bottomrule",
            r"\end{tabular}}}",
        ]
        lines += [r"\begin{minipage}{\wd0}", r"\usebox0\par\smallskip", notes]
        lines += [r"\end{minipage}", r"\end{table}"]
    return "\n".join(
        ["% Needs the packages array, booktabs, graphicx and longtable.", *filter(None, lines)]
    )
