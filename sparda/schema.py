"""Tables, as a run of declarations and migrations leaves them."""

from dataclasses import dataclass, field

from sparda.facts import Invariant, Table


@dataclass
class _Draft:
    file: str
    line: int
    columns: dict[str, None] = field(default_factory=dict)
    invariants: dict[Invariant, str] = field(default_factory=dict)  # with their names
    dropped: list[str] = field(default_factory=list)


class Schema:
    def __init__(self, source: str) -> None:
        self.source, self.file, self.line = source, "", 0
        self._tables: dict[str, _Draft] = {}

    def _table(self, name: str) -> _Draft:
        """Its place is that of its latest change, which is where a finding should point."""
        draft = self._tables.setdefault(name, _Draft(self.file, self.line))
        draft.file, draft.line = self.file, self.line
        return draft

    def add_column(self, table: str, column: str) -> None:
        self._table(table).columns[column] = None

    def add(self, table: str, invariant: Invariant, name: str = "") -> None:
        self._table(table).invariants[invariant] = name.lower()

    def set(self, table: str, invariant: Invariant, holds: bool) -> None:
        draft = self._table(table)
        if holds:
            draft.invariants.setdefault(invariant, "")
        elif draft.invariants.pop(invariant, None) is None and invariant.fields[0] not in draft.columns:
            draft.dropped.append(f"{invariant.type} on {', '.join(invariant.fields)}")

    def drop_where(self, table: str, kinds: tuple[str, ...], fields: tuple[str, ...] | None = None) -> None:
        """Without fields, it drops those that span several."""
        draft = self._table(table)
        draft.invariants = {
            each: name
            for each, name in draft.invariants.items()
            if each.type not in kinds or name or (each.fields != fields if fields else len(each.fields) == 1)
        }

    def drop_named(self, table: str, name: str) -> None:
        draft = self._table(table)
        # A constraint that got no name has the one that PostgreSQL gives it.
        suffixes = {"unique": "key", "foreign_key": "fkey"}
        meant = [
            each
            for each, known in draft.invariants.items()
            if name.lower() == (known or f"{table}_{'_'.join(each.fields)}_{suffixes.get(each.type)}")
        ]
        for each in meant:
            del draft.invariants[each]
        draft.dropped += [] if meant else [name]

    def drop_index(self, name: str) -> None:
        """Only a unique one is known, and only that is a constraint."""
        for table, draft in self._tables.items():
            if name and name.lower() in draft.invariants.values():
                self.drop_named(table, name)

    def drop_column(self, table: str, column: str) -> None:
        draft = self._table(table)
        draft.columns.pop(column, None)
        draft.invariants = {each: name for each, name in draft.invariants.items() if column not in each.fields}

    def rename_column(self, table: str, old: str, new: str) -> None:
        draft = self._table(table)
        draft.columns = {new if name == old else name: None for name in draft.columns}
        draft.invariants = {
            each._replace(fields=tuple(new if column == old else column for column in each.fields)): name
            for each, name in draft.invariants.items()
        }

    def drop_table(self, table: str) -> None:
        self._tables.pop(table, None)

    def rename_table(self, old: str, new: str) -> None:
        self._tables[new] = self._table(old)
        self._tables.pop(old if old != new else "", None)

    def tables(self) -> list[Table]:
        return [
            Table(
                name,
                self.source,
                each.file,
                each.line,
                tuple(each.columns),
                tuple(sorted(each.invariants)),
                tuple(each.dropped),
            )
            for name, each in sorted(self._tables.items())
        ]
