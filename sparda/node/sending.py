"""The columns that go out when a row is sent, or a relation that came with it."""

from collections.abc import Iterator
from typing import NamedTuple

from sparda.logic import TRUE, Formula
from sparda.node import builtins
from sparda.node.stores import columns
from sparda.node.stores.columns import Path
from sparda.resolver import conditions, objects, rows, terms
from sparda.resolver.machine import NOTED, Machine
from sparda.resolver.program import Model
from sparda.resolver.terms import EMPTY, NONE, Term, logic

BELOW = "."  # after a hidden name, it hides only the rows that were included there
PLAIN = "(plain)"  # among the hidden names, it marks a copy of a row that no serializer shapes


def as_plain(m: Machine, row: Term) -> Term:
    is_veiled = columns.veiled(row.parts[0]) or any(map(columns.is_veiled, terms.items(m.field(row, rows.SELECTED))))
    return builtins.without(row, [PLAIN]) if is_veiled else row


def is_plain(term: Term) -> bool:
    return term.kind == "op" and term.parts[0] == builtins.WITHOUT and terms.const(PLAIN) in term.parts[2].parts


class _Column(NamedTuple):
    model: Model
    name: str
    is_veiled: bool
    held: Formula = TRUE  # under which it is selected


class Sending:
    def __init__(self, m: Machine, is_transformed: bool) -> None:
        """`is_transformed` says whether class-transformer gets to apply its `@Exclude`."""
        self._m, self._is_transformed = m, is_transformed
        self._indexes: dict[Term, dict[Path, list[_Column]]] = {}

    def _selected(self, root: Term) -> dict[Path, list[_Column]]:
        listed = root.parts[3] if root.kind == "query" else self._m.field(root, rows.SELECTED) or EMPTY
        if listed not in self._indexes:
            found = self._indexes[listed] = {}
            for held, given in (
                arm
                for one in terms.present(listed)
                if one.kind == "list"
                for item in one.parts
                for arm in terms.arms(item)
            ):
                each = given.parts[1] if columns.is_veiled(given) else given
                if each.kind == "attr" and (model := rows.model_of(each.parts[0])):
                    found.setdefault(columns.path_of(each), []).append(
                        _Column(model, each.parts[1], each is not given, held)
                    )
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

    def _skips_serializer(self, model: Model, hidden: set[str], is_copy: bool) -> bool:
        """A copy of one of TypeORM's entities has lost the class whose decorators hide its fields."""
        if PLAIN in hidden or model.library != "typeorm":
            return PLAIN in hidden
        has_own = model.cls and objects.member(self._m, model.cls.parts[0], "toJSON")
        return is_copy or not (self._is_transformed or has_own)

    def fields(
        self, term: Term, hidden: set[str], formula: Formula, is_whole: bool, is_copy: bool
    ) -> Iterator[tuple[str, Formula]]:
        """Unless it is sent whole, only a column itself shows."""
        root, start = self._place(term)
        if not (model := rows.model_of(root)):
            return
        selected = self._selected(root)
        if not selected and is_whole:
            selected = {(): [_Column(model, name, False) for name in columns.chosen(model)]}
            selected[()] += (_Column(model, name, True) for name in sorted(columns.veiled(model)))
        if start[1:]:
            yield from (
                (f"{of.table}.{name}", held) for of, name, _, held in selected.get(start[:-1], ()) if name == start[-1]
            )
        for path, listed in selected.items() if is_whole else ():
            if path[: len(start)] == start:
                owner, left = term, hidden | self._removed(term, formula)
                for name in path[len(start) :]:
                    if name in left or name + BELOW in left:
                        break
                    owner = conditions.attribute(owner, name)
                    left = self._removed(owner, formula)
                else:
                    # Of columns that aren't known, the secret one is taken to be the one that the app took out.
                    left |= {"*"} if any(map(conditions.is_secret_name, left - {PLAIN})) else set()
                    for of, name, is_veiled, held in listed:
                        # An included row that is sent by itself passes through its own serializer.
                        is_alone = start and path == start and name in getattr(of, "unserialised", ())
                        is_hidden = is_veiled or is_alone
                        is_hidden = is_hidden and not self._skips_serializer(of, hidden, is_copy and path == start)
                        yield from [(f"{of.table}.{name}", held)] * (name not in left and not is_hidden)
