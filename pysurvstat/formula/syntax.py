"""Formula text becomes a tree, by R's grammar. Nothing here or later hands the text to Python."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pysurvstat.core import limits
from pysurvstat.core.errors import FormulaError

_TOKEN = re.compile(
    r"""\s*(?:
      (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?L?)
    | (?:(?:survival|splines|stats|base)::)?
      (?P<name>(?:[A-Za-z_.]|[^\x00-\x7f\s])(?:[\w.]|[^\x00-\x7f\s])*)
    | `(?P<quoted>[^`]+)`
    | (?P<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    | (?P<symbol>%in%|%%|%/%|\*\*|&&|\|\||[<>=!]=|[-+*/^:~&|!<>=(),\[\]{}])
    | (?P<other>\S))""",
    re.VERBOSE,
)
_SYNONYMS = {"**": "^", "&&": "&", "||": "|"}
_LITERALS = {"TRUE": True, "FALSE": False, "True": True, "False": False, "NULL": None, "None": None}
_LEVELS = ["~", "|", "&", "!", "== != < <= > >=", "+ -", "* /", "%in% %% %/%", ":", "sign", "^"]
_POWER = {symbol: power for power, row in enumerate(_LEVELS, 1) for symbol in row.split()}


class Node:
    """One expression.

    `kind` is "name", "constant", "call", "operator" or "sum". `value` is the name, the constant,
    the function, the symbol, or a sum's signs. `keywords` names the last arguments of a call.
    The kind "columns" is never typed: it stands for a run of numeric columns, each a term.
    `text` is what the user typed, and `key` is the same for any spelling of it.
    """

    __slots__ = ("args", "depth", "key", "keywords", "kind", "text", "value")

    def __init__(
        self,
        kind: str,
        value: Any,
        text: str,
        args: Sequence["Node"] = (),
        keywords: Sequence[str] = (),
    ) -> None:
        self.kind, self.value, self.text = kind, value, text
        self.args, self.keywords = tuple(args), tuple(keywords)
        self.key: str = f"`{value}`" if kind == "name" else repr(value)
        self.depth: int = 0
        if kind not in ("name", "constant", "columns"):
            self.key = f"{value}({','.join(arg.key for arg in args)};{','.join(keywords)})"
            self.depth = 1 + max((arg.depth for arg in args), default=0)
            _check_nesting(self.depth)

    def is_call(self, *functions: str) -> bool:
        return self.kind == "call" and self.value in functions

    def names(self) -> Iterator[str]:
        """The variables that this expression reads."""
        if self.kind == "name" or (self.is_call("Q") and self.args):
            yield str(self.value if self.kind == "name" else self.args[0].value)
        if self.kind == "columns":
            yield from self.value
        for arg in self.args:
            yield from arg.names()


def name_node(name: str, text: str | None = None) -> Node:
    return Node("name", name, name if text is None else text)


def _check_nesting(depth: int) -> None:
    limits.enforce(depth, limits.FORMULA_NESTING, "levels of nesting", "Simplify the formula.")


class _Token(NamedTuple):
    kind: str
    text: str
    begin: int
    end: int


def parse(text: str) -> Node:
    """Read one expression."""
    remedy = "Use . or a block to name many columns."
    limits.enforce(len(text), limits.FORMULA_CHARACTERS, "characters of formula", remedy)
    parser = _Parser(text)
    node = parser.expression(0)
    if parser.next.kind != "end":
        raise parser.unexpected()
    return node


class _Parser:
    """Precedence climbing. A sum is one flat node, so that it can have thousands of terms."""

    def __init__(self, text: str) -> None:
        self.text, self.place, self.depth = text.rstrip(), 0, 0
        self.tokens = [
            _Token(kind := str(m.lastgroup), m[kind], m.end() - len(m[0].lstrip()), m.end())
            for m in _TOKEN.finditer(self.text)
        ]
        self.tokens += [_Token("end", "", len(self.text), len(self.text))] * 2

    @property
    def next(self) -> _Token:
        return self.tokens[self.place]

    @property
    def symbol(self) -> str:
        return _SYNONYMS.get(self.next.text, self.next.text) if self.next.kind == "symbol" else ""

    def advance(self) -> _Token:
        self.place += 1
        return self.tokens[self.place - 1]

    def accept(self, symbol: str) -> bool:
        found = self.symbol == symbol
        self.place += found
        return found

    def since(self, begin: int) -> str:
        return re.sub(r"\s*\n\s*", " ", self.text[begin : self.tokens[self.place - 1].end])

    def unexpected(self) -> FormulaError:
        token = self.next
        if token.kind == "end":
            return FormulaError(f"The formula ends too early: {self.text[-60:]!r}.")
        hints = {"$": " Name the column alone.", "=": " To compare, write ==."}
        hint = hints.get(token.text, " A name with spaces or symbols goes in `backticks`.")
        before = self.text[max(token.begin - 40, 0) : token.begin]
        return FormulaError(f"Unexpected {token.text!r} after {before!r} in the formula.{hint}")

    def expression(self, floor: int) -> Node:
        self.depth += 1
        _check_nesting(self.depth)
        begin = self.next.begin
        node = self.operand()
        while (symbol := self.symbol) != "!" and (power := _POWER.get(symbol, 0)) > floor:
            if symbol in ("+", "-"):
                signs, items = ["+"], [node]
                while self.symbol in ("+", "-"):
                    signs.append(self.advance().text)
                    items.append(self.expression(power))
                node = Node("sum", "".join(signs), self.since(begin), items)
            else:
                self.advance()
                right = self.expression(power - (symbol == "^"))
                node = Node("operator", symbol, self.since(begin), (node, right))
        self.depth -= 1
        return node

    def operand(self) -> Node:
        token, symbol = self.next, self.symbol
        if token.kind in ("end", "other") or symbol not in ("", "(", "[", "{", "+", "-", "!"):
            raise self.unexpected()
        self.advance()
        if token.kind == "number":
            return Node("constant", float(token.text.rstrip("L")), token.text)
        if token.kind == "string":
            return Node("constant", re.sub(r"\\(.)", r"\1", token.text[1:-1]), token.text)
        if token.kind == "name" and token.text in _LITERALS:
            return Node("constant", _LITERALS[token.text], token.text)
        if token.kind == "name" and self.accept("("):
            return self.call(token.text, token.begin, ")")
        if not symbol:
            return name_node(token.text)
        if symbol == "(":
            node = self.expression(0)
            if not self.accept(")"):
                raise self.unexpected()
            return node
        if symbol in "[{":
            function, closer = ("c", "]") if symbol == "[" else ("I", "}")
            return self.call(function, token.begin, closer)
        node = self.expression(_POWER["!" if symbol == "!" else "sign"])
        return Node("operator" if symbol == "!" else "sum", symbol, self.since(token.begin), [node])

    def call(self, function: str, begin: int, closer: str) -> Node:
        positional: list[Node] = []
        named: dict[str, Node] = {}
        while not self.accept(closer):
            if self.next.kind == "name" and self.tokens[self.place + 1][:2] == ("symbol", "="):
                keyword = self.advance().text
                if keyword in named:
                    raise FormulaError(f"{function}() is given {keyword}= twice.")
                self.advance()
                named[keyword] = self.expression(0)
            else:
                positional.append(self.expression(0))
            if not self.accept(",") and self.symbol != closer:
                raise self.unexpected()
        return Node("call", function, self.since(begin), [*positional, *named.values()], [*named])
