"""The walk through SQL statements and their rows."""

import datetime as dt
import operator
import re
import uuid
from contextlib import suppress
from decimal import Decimal
from typing import Any

from timeless.flights.values import Instance
from timeless.redaction import documents, names, sql
from timeless.redaction.names import Kind
from timeless.redaction.walk.values import ValueWalk

_SCALARS = frozenset({str, int, float, bool, type(None), Decimal, uuid.UUID, dt.date, dt.datetime})
_WIDE_ESCAPE = re.compile("%[c-f][0-9a-f]%[89ab][0-9a-f]", re.I)


class QueryWalk(ValueWalk):
    def _column(self, column: sql.Column, statement: sql.Statement) -> Kind | None:
        of_people = column.name.lower() == "name" and len(statement.tables) == 1
        return self.rules.kind(column.name, column.tables, of_people and names.describes_a_person(statement.names))

    def _literal(self, text: str, name: str, kind: Kind | None) -> str:
        # A LIKE pattern's first sign would make an escape of the two characters after it.
        if text[:1] != "%" or _WIDE_ESCAPE.match(text):
            return self.text(text, name, kind)
        new = "%" + self.text(text[1:], name, kind)
        return self.text(text, name) if new == text and kind is None else new

    def _parameters(self, given: Any, statement: sql.Statement) -> Any:
        def parameter(key: str | int, value: Any) -> Any:
            column = statement.parameters.get(key) or sql.Column("", statement.tables)
            kind = self._column(column, statement)
            if kind is None and isinstance(key, str):
                kind = self._column(column._replace(name=key), statement)
            name = column.name or str(key)
            return self._literal(value, name, kind) if type(value) is str else self.value(value, name, kind)

        if type(given) is dict:
            return {key: parameter(key, value) for key, value in given.items()}
        return [parameter(*item) for item in enumerate(given)] if type(given) is list else self.value(given)

    def statement(self, ask: dict[str, Any], many: bool) -> dict[str, Any]:
        text, statement = ask["sql"], sql.read(ask["sql"])
        self.structure(statement.names)
        edits = []
        for start, end, is_number, column in statement.literals:
            old, kind = text[start:end], self._column(column, statement)
            if is_number:
                new = self.exact(old, column.name, kind)
            elif "''" in old:
                new = self._literal(old.replace("''", "'"), column.name, kind).replace("'", "''")
            else:
                new = self._literal(old, column.name, kind)
            edits.append((start, end, new))
        given = ask["parameters"]
        if many and type(given) is list:
            given = [self._parameters(each, statement) for each in given]
        else:
            given = self._parameters(given, statement)
        return ask | {"sql": documents.spliced(text, edits), "parameters": given}

    def _kinds(self, text: str, labels: tuple[str, ...]) -> list[Kind | None]:
        statement = sql.read(text)
        statement = statement._replace(names=statement.names.union(labels))
        sources = statement.results if len(statement.results) == len(labels) else [[] for _ in labels]
        kinds: list[Kind | None] = []
        for label, columns in zip(labels, sources, strict=True):
            if not any(label.rstrip("_0123456789") == column.name for column in columns):
                columns = [*columns, sql.Column(label, statement.tables)]
            found = [self._column(column, statement) for column in columns]
            kinds.append(next((kind for kind in found if kind not in (None, Kind.PLAIN)), None))
        return kinds

    def _cells(self, cells: tuple[Any, ...], label: str, kind: Kind | None) -> Any:
        """One column. Most hold nothing of interest, which shows in all their cells at once."""
        if kind is None and _SCALARS.issuperset(map(type, cells)):
            with suppress(ValueError):  # an integer with too many digits for text
                if self.passes([str(cell) for cell in cells if cell is not None], label):
                    return cells
        return [self.value(cell, label, kind) for cell in cells]

    def rows(self, answer: dict[str, Any], text: str) -> dict[str, Any]:
        labels, rows = tuple(column[0] for column in answer["columns"] or ()), answer["rows"]
        self.structure(labels)
        if not rows:
            return answer
        kinds = self.rules.remembered((text, labels), len(text), lambda: self._kinds(text, labels))
        if labels and {*map(type, rows)} == {list} and {*map(len, rows)} == {len(labels)}:
            columns = list(zip(*rows, strict=True))
            new = list(map(self._cells, columns, labels, kinds))
            return (
                answer
                if all(map(operator.is_, new, columns))
                else answer | {"rows": [*map(list, zip(*new, strict=True))]}
            )

        def row(cells: Any) -> Any:
            if type(cells) in (list, tuple) and len(cells) == len(labels):
                return type(cells)(map(self.value, cells, labels, kinds))
            if len(labels) == 1 and type(cells) not in (dict, Instance):
                return self.value(cells, labels[0], kinds[0])
            return self.value(cells, next(filter(names.about_people, sql.read(text).tables), ""))

        return answer | {"rows": [row(cells) for cells in rows]}
