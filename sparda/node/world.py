"""What setting a Node app up has left behind, beyond its modules' names."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from sparda.facts import Step
from sparda.logic import Formula
from sparda.node.modules import Modules
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import NO_KEYWORDS, NONE, Term

Reader = Callable[[Machine, Term, str], Term | None]


class Logged(NamedTuple):
    """A method that set-up called on a library's object."""

    call: Call
    condition: Formula
    at: Step


class Container(NamedTuple):
    app: Term
    providers: dict[Term, Term]
    verify_options: Term  # those of its `JwtModule`


class World:
    readers: ClassVar[dict[str, Reader]] = {}  # of the fields of the kinds of value that hooks make

    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.log: dict[Term, list[Logged]] = {}
        self.made: list[tuple[Term, Step]] = []  # apps and routers, in the order of their making
        self.strategies: dict[str, Term] = {}  # Passport's
        self.nest = Container(NONE, {}, NO_KEYWORDS)  # of the NestJS app that is being compiled


def of(m: Machine) -> World:
    assert isinstance(m.language, World)
    return m.language


def reader(kind: str) -> Callable[[Reader], Reader]:
    def register(function: Reader) -> Reader:
        World.readers[kind] = function
        return function

    return register
