"""The parts of a program, as the resolver holds them."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from sparda.facts import Step
from sparda.resolver.terms import Term, make
from sparda.summary import Node, Summary


class Reading:
    """A result that is used again, with what was read to get it: keys, and other readings."""

    may_cycle = False  # whether what it read may have read it

    def __init__(self) -> None:
        self.reads: set[Hashable] = set()


class Scope:
    __slots__ = ("cell", "is_done", "module", "names", "parent")

    def __init__(self, module: "Module", parent: "Scope | None", names: dict[str, Term]) -> None:
        self.module, self.parent, self.names = module, parent, names
        self.is_done = False
        self.cell: Term | None = None  # holds, in the heap, the names that an inner function has changed

    def holding(self, name: str) -> "Scope":
        """The nearest function's scope that has the name, or else the module's."""
        scope = self
        while scope.parent and name not in scope.names:
            scope = scope.parent
        return scope


class Module:
    """A file of the app, or a sketch: our own short account of what a library does, in the app's language."""

    def __init__(self, path: str, summary: Summary | None, digest: str, is_sketch: bool = False) -> None:
        self.path, self.summary, self.digest, self.is_sketch = path, summary, digest, is_sketch
        self.scope = Scope(self, None, {})
        self.whole: Hashable = None  # what a read of any of its names counts as, unless each is compared by itself
        self.stars: list[Term] = []  # the modules all of whose names it imports


class Function:
    __slots__ = ("body", "line", "name", "owner", "parameters", "returns", "scope")

    def __init__(self, node: Node, scope: Scope, owner: "Class | None") -> None:
        _, self.name, self.parameters, self.returns, self.body, self.line = node
        self.scope, self.owner = scope, owner

    @property
    def step(self) -> Step:
        return Step(self.name, self.scope.module.path, self.line)


class Deferred:
    """An expression that is evaluated once, and only if something needs it."""

    __slots__ = ("is_running", "node", "scope")

    def __init__(self, scope: Scope, node: Node) -> None:
        self.scope, self.node, self.is_running = scope, node, False


class Class:
    def __init__(self, node: Node, scope: Scope, bases: list[Term], keywords: dict[str, Term]) -> None:
        self.name, self.body, self.line = node[1], node[4], node[5]
        self.scope, self.bases, self.keywords = scope, bases, keywords
        self.members: Scope | None = None  # its body runs when a member is first needed
        self.annotations: dict[str, Node] = {}
        self.reading, self.term = Reading(), make("class", self)
        inherited = [each for base in bases if base.kind == "class" for each in base.parts[0].lineage]
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.foreign: list[Term] = [base for each in self.lineage for base in each.bases if base.kind != "class"]

    @property
    def step(self) -> Step:
        return Step(self.name, self.scope.module.path, self.line)


class Column(NamedTuple):
    type: str  # a JSON schema's, or empty
    is_unique: bool = False
    related: Term | None = None  # the model that it leads to, or that model's name
    is_many: bool = False
    key: str = ""  # the column that joins the two, on whichever side holds it
    is_reverse: bool = False  # the other side holds it
    spelled: str = ""  # its name in the app's own letter case, where that differs
    is_hidden: bool = False  # left out where the row is sent


@dataclass(eq=False)
class Model:
    """A table, as queries see it."""

    table: str
    library: str
    cls: Term | None = None
    columns: dict[str, Column] = field(default_factory=dict)
