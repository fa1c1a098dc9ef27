"""A table as a library declares it, for queries and for the graph."""

import re
from dataclasses import dataclass, field

from sparda import sql
from sparda.facts import Invariant, Table
from sparda.node.catalog import snake
from sparda.resolver import granting, libraries, terms
from sparda.resolver.machine import Machine
from sparda.resolver.program import Column, Model
from sparda.resolver.terms import Term

_KINDS = {
    "boolean": "(?i)bool",
    "string": "(?i)string|text|char|uuid|enum|id$",
    "number": "(?i)int|number|float|decimal|serial",
}


@dataclass(eq=False)
class Declared(Model):
    file: str = ""
    line: int = 1
    spelled: str = ""  # its name, as the app gave it
    invariants: list[Invariant] = field(default_factory=list)
    hidden: set[str] = field(default_factory=set)  # the columns that are read only if they are asked for
    unserialised: set[str] = field(default_factory=set)  # those of them that it is a serializer which hides
    unread: set[str] = field(default_factory=set)  # and those that `select: false` or Sequelize's scope leaves out
    keeps_instances: bool = False  # whether its `toJSON` leaves included rows to theirs
    shapes_objects: bool = False  # whether Mongoose's `toObject` has a transform too
    scopes: Term = terms.NONE  # Sequelize's,
    applied: Term = terms.EMPTY  # and the options of those that hold
    promotions: dict[str, Term] = field(default_factory=dict)  # the defaults that make a new row an admin
    drawn: list[str] = field(default_factory=list)  # the secret columns whose default is random
    links: dict[str, Term] = field(default_factory=dict)  # each relation's model, or its class or name
    eager: set[str] = field(default_factory=set)  # the relations that come with every row
    schema: Term | None = None  # Mongoose's, which holds the methods that the app added

    def add(self, name: str, kind: str = "", *rules: str, parent: str = "", cascades: bool = False) -> None:
        """`rules` are types of invariant."""
        kind = next((each for each, pattern in _KINDS.items() if re.search(pattern, kind)), "")
        column = Column(kind, "unique" in rules or "primary_key" in rules, spelled=name)
        self.columns[name := snake(name)] = column
        self.invariants += (Invariant(each, (name,)) for each in rules if each)
        self.invariants += [Invariant("foreign_key", (name,), snake(parent), cascades)] * bool(parent)

    def defaults(self, name: str, value: Term) -> None:
        if granting.is_a_promotion(snake(name), value):
            self.promotions[snake(name)] = value

    def hide(self, names: set[str]) -> None:
        self.hidden |= names
        self.unserialised |= names

    def relate(self, name: str, table: str, is_many: bool) -> None:
        self.columns[snake(name)] = Column("", related=terms.const(snake(table)), is_many=is_many)

    def constrain(self, rule: str, names: list[str]) -> None:
        self.invariants += [Invariant(rule, tuple(map(snake, names)))] * bool(names)

    def check(self, given: Term) -> None:
        """Of an expression as text, or as a template with columns in it."""
        pieces = given.parts[1:] if given.kind in ("list", "op") else [given]
        text = "".join(each.parts[1] if each.kind == "attr" else libraries.text_of(each) or "?" for each in pieces)
        self.invariants.append(Invariant("check", (), sql.normal_check(text)))

    def facts(self) -> Table:
        own = tuple(name for name, each in self.columns.items() if not each.related)
        return Table(self.table, "model", self.file, self.line, own, tuple(sorted({*self.invariants})))


def declared(m: Machine, name: str, library: str, cls: Term | None = None) -> Declared:
    at = cls.parts[0].step if cls else m.step
    return Declared(snake(name), library, cls, file=at.file if at else "", line=at.line if at else 1, spelled=name)


def by_name(m: Machine, name: str) -> Declared:
    """Of a table whose declaration isn't at hand."""
    return m.derived(("node table", snake(name)), lambda: Declared(snake(name), "sql"))


def handle(model: Model, library: str) -> Term:
    """What the app calls its queries on."""
    return terms.make("model", model, library)


def steps(term: Term) -> dict[str, list[Term]]:
    """A chain such as `text("a").notNull()`, by the name of each call, the first last."""
    found = {}
    while term.kind in ("call", "attr"):
        made = libraries.made_with(term)
        found[made.name], term = made.arguments, term.parts[0].parts[0] if term.parts[0].kind == "attr" else terms.NONE
    return found
