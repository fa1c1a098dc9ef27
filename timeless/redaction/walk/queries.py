"""The walk through SQL statements and their rows."""

import re
from typing import Any

from timeless.flights.values import Instance
from timeless.redaction import documents, names, sql
from timeless.redaction.names import Kind
from timeless.redaction.walk.values import ValueWalk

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

    def rows(self, answer: dict[str, Any], text: str) -> dict[str, Any]:
        statement, labels = sql.read(text), [column[0] for column in answer["columns"] or ()]
        self.structure(labels)
        statement = statement._replace(names=statement.names.union(labels))
        sources = statement.results if len(statement.results) == len(labels) else [[] for _ in labels]
        kinds = []
        for label, columns in zip(labels, sources, strict=True):
            if not any(label.rstrip("_0123456789") == column.name for column in columns):
                columns = [*columns, sql.Column(label, statement.tables)]
            found = [self._column(column, statement) for column in columns]
            kinds.append(next((kind for kind in found if kind not in (None, Kind.PLAIN)), None))

        def row(cells: Any) -> Any:
            if type(cells) in (list, tuple) and len(cells) == len(labels):
                return type(cells)(map(self.value, cells, labels, kinds))
            if len(labels) == 1 and type(cells) not in (dict, Instance):
                return self.value(cells, labels[0], kinds[0])
            return self.value(cells, next(filter(names.about_people, statement.tables), ""))

        return answer | {"rows": [row(cells) for cells in answer["rows"]]}
