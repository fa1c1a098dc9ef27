"""The columns that go out when a row is sent, or a relation that came with it."""

from collections.abc import Iterator

from sparda.logic import Formula
from sparda.node.stores import columns
from sparda.node.stores.columns import Path
from sparda.resolver import conditions, rows, terms
from sparda.resolver.machine import NOTED, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import EMPTY, NONE, Term, logic

BELOW = "."  # after a hidden name, it hides only the rows that were included there


class Sending:
    def __init__(self, m: Machine) -> None:
        self._m = m
        self._indexes: dict[Term, dict[Path, list[tuple[Model, str]]]] = {}

    def _selected(self, root: Term) -> dict[Path, list[tuple[Model, str]]]:
        """Each column with its model."""
        listed = root.parts[3] if root.kind == "query" else self._m.field(root, rows.SELECTED) or EMPTY
        if listed not in self._indexes:
            found = self._indexes[listed] = {}
            for each in terms.items(listed):
                if each.kind == "attr" and (model := rows.model_of(each.parts[0])):
                    found.setdefault(columns.path_of(each), []).append((model, each.parts[1]))
        return self._indexes[listed]

    def _place(self, term: Term) -> tuple[Term, Path]:
        """The row that a value was read from, and through which relations."""
        if term.kind == "attr":
            root, path = self._place(term.parts[0])
            return root, (*path, term.parts[1])
        if term.kind == "op" and term.parts[0] in ("each", "item"):
            return self._place(term.parts[1])
        key = terms.named(term.parts[1]).get("id", NONE) if term.kind == "row" else NONE
        # Sequelize's parent is a row of its own, which only a query of its own has marked.
        if key.kind == "attr" and (model := rows.model_of(key.parts[0])) and not self._m.field(term, rows.SELECTED):
            for name in (name for name, each in model.columns.items() if each.key == key.parts[1]):
                root, path = self._place(key.parts[0])
                if rows.model_of(root) and (*path, name) in self._selected(root):
                    return root, (*path, name)
        return term, ()

    def _removed(self, owner: Term, formula: Formula) -> set[str]:
        own, sent = self._m.fields_of(owner), logic.both(self._m.path, formula)
        return {
            name
            for name, value in own.items()
            if all(each is NONE or not logic.both(sent, held) for held, each in terms.arms(value))
        } | {name.lstrip(NOTED) + BELOW for name, value in own.items() if value.kind == "dict"}

    def fields(self, term: Term, hidden: set[str], formula: Formula, is_whole: bool) -> Iterator[str]:
        """Unless it is sent whole, only a column itself shows."""
        root, start = self._place(term)
        if not (model := rows.model_of(root)):
            return
        selected = self._selected(root) or {(): [(model, name) for name in columns.chosen(model)] * is_whole}
        if start[1:]:
            yield from (f"{of.table}.{name}" for of, name in selected.get(start[:-1], ()) if name == start[-1])
        for path, listed in selected.items() if is_whole else ():
            if path[: len(start)] == start:
                owner, left = term, hidden | self._removed(term, formula)
                for name in path[len(start) :]:
                    if name in left or name + BELOW in left:
                        break
                    owner = conditions.attribute(owner, name)
                    left = self._removed(owner, formula)
                else:
                    # An included row that is sent by itself passes through its own serializer.
                    left |= getattr(listed[0][0], "unserialised", set()) if start and path == start else set()
                    yield from (f"{of.table}.{name}" for of, name in listed if name not in left)
