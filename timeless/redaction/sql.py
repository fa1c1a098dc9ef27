"""Reads just enough of a statement to name its parameters, literals and result columns.

A parser that knew each dialect would be a heavy import in production, and would refuse some statements.
"""

import functools
import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<string>(?<![\w])[eE]'(?:[^'\\]++|\\.|'')*+'|'(?:[^']++|'')*+')
    |(?P<dollars>\$(?P<tag>[A-Za-z_]{0,30})\$.*?(?:\$(?P=tag)\$|\Z))
    |(?P<comment>--[^\n]*|/\*.*?(?:\*/|\Z))
    |(?P<cast>::\w+)
    |(?P<parameter>%\([^)]{1,200}\)s|%s|\?\d*|\$\d+|:[^\W\d]\w*)
    |(?P<number>-?\d+(?:\.\d+)?)
    |(?P<name>(?:"[^"]*"|`[^`]*`|[^\W\d]\w*)(?:\.(?:"[^"]*"|`[^`]*`|\w+|\*))*)(?P<call>\()?
    |(?P<sign>[(),*])""",
    re.X | re.S,
)
_BEFORE_TABLE = {"from", "join", "into", "update", "table"}
_ENDS_A_TERM = {"where", "and", "or", "limit", "offset", "set", "on", "having", "select", "returning", "by"}
_ENDS_THE_LIST = {"from", "where", "union", "limit", "order", "group"}
_KEYWORDS = frozenset(
    """like ilike in is not null between escape as distinct case when then else end any all true false collate
    interval with without time zone varchar text integer date timestamp values similar to""".split()
)


class Column(NamedTuple):
    name: str
    tables: tuple[str, ...]  # those that it may belong to


class Literal(NamedTuple):
    start: int
    end: int
    is_number: bool
    column: Column


class Statement(NamedTuple):
    parameters: dict[str | int, Column]  # by name, or by position
    literals: list[Literal]
    results: list[list[Column]]  # the columns that each result is made of; empty if a `*` hides the order
    tables: tuple[str, ...]
    names: frozenset[str]


def _parts(name: str) -> list[str]:
    return [part.strip('"`') for part in name.split(".")]


def _tables(tokens: list[re.Match[str]]) -> dict[str, str]:
    """Each table, by its own name and by its alias."""
    words = [_parts(token["name"] or "")[-1] for token in tokens] + ["", "", ""]
    found: dict[str, str] = {}
    for index, word in enumerate(words[:-3]):
        if word.lower() in _BEFORE_TABLE and (table := words[index + 1]):
            alias = words[index + 3] if words[index + 2].lower() == "as" else words[index + 2]
            found |= {alias: table, table: table}
    return found


class _Reader:
    def __init__(self, sql: str) -> None:
        self.tokens = list(_TOKEN.finditer(sql))
        self.aliases = _tables(self.tokens)
        tables = tuple(dict.fromkeys(self.aliases.values()))
        names = frozenset(part for token in self.tokens if token["name"] for part in _parts(token["name"]))
        self.statement = Statement({}, [], [], tables, names)
        self.nameless = self.column = Column("", tables)
        self.depth = self.position = self.slot = 0
        self.clause = self.previous = ""
        self.inserted: list[Column] = []
        self.starred = False

    def read(self) -> Statement:
        for token in self.tokens:
            if token["name"]:
                self._name(token["name"], bool(token["call"]))
            elif token["sign"]:
                self._sign(token["sign"])
            elif not token["cast"]:
                self._value(token)
        return self.statement._replace(results=[]) if self.starred else self.statement

    def _name(self, text: str, opens: bool) -> None:
        word, parts = text.lower(), _parts(text)
        if word in ("select", "returning") and self.depth == 0 and (word != "select" or not self.statement.results):
            self.clause, self.statement.results[:] = "results", [[]]
        elif word == "values" and self.inserted:
            self.clause, self.slot = "values", 0
        elif word == "into":
            self.clause = "columns"
        elif self.depth == 0 and (word in _ENDS_THE_LIST or word == "on"):
            self.clause = ""
        if word in _ENDS_A_TERM:
            self.column = self.column if (word, self.previous) == ("and", "between") else self.nameless
        elif not opens and word not in _KEYWORDS and word not in _ENDS_THE_LIST:
            table = self.aliases.get(parts[-2]) if len(parts) > 1 else None
            self.column = Column(parts[-1], (table,) if table else self.statement.tables)
            if self.clause == "columns" and self.depth == 1:
                self.inserted.append(self.column)
            elif self.clause == "results":
                self.starred |= parts[-1] == "*"
                self.statement.results[-1].append(self.column)
        self.previous = word
        self.depth += opens

    def _sign(self, sign: str) -> None:
        self.depth += (sign == "(") - (sign == ")")
        if self.clause == "results" and self.depth == 0:
            self.starred |= sign == "*" and not self.statement.results[-1]
            if sign == ",":
                self.statement.results.append([])
        elif self.clause == "values":
            self.slot = 0 if self.depth == 0 else self.slot + (sign == "," and self.depth == 1)

    def _value(self, token: re.Match[str]) -> None:
        in_row = self.clause == "values" and self.depth > 0 and self.slot < len(self.inserted)
        column = self.inserted[self.slot] if in_row else self.column
        text, (start, end) = token[0], token.span()
        if token["parameter"]:
            label = text.strip("?$:") if text[0] != "%" else text[2:-2]
            is_position = label.isdecimal() and len(label) < 10
            key: str | int = int(label) - 1 if is_position else label or self.position
            self.statement.parameters.setdefault(key, column)
            self.position += 1
        elif token["comment"]:
            self.statement.literals.append(Literal(start, end, False, self.nameless))
        elif token["number"]:
            self.statement.literals.append(Literal(start, end, True, column))
        else:
            quote = text.index("'") + 1 if token["string"] else len(token["tag"]) + 2
            closing = 1 if token["string"] else quote
            self.statement.literals.append(Literal(start + quote, max(start + quote, end - closing), False, column))


@functools.lru_cache(maxsize=1024)
def _remembered(sql: str) -> Statement:
    return _Reader(sql).read()


def read(sql: str) -> Statement:
    return _remembered(sql) if len(sql) < 8192 else _Reader(sql).read()
