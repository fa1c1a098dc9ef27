"""What setting a Python app up has left behind, beyond its modules' names."""

from typing import NamedTuple

from sparda.facts import Step
from sparda.logic import Formula
from sparda.python.modules import Modules
from sparda.resolver.machine import Call, Machine
from sparda.resolver.terms import Term


class Logged(NamedTuple):
    """A method that set-up called on a library's object. A decorator's target is its last argument."""

    call: Call
    target: Term | None
    condition: Formula
    at: Step


class World:
    def __init__(self, modules: Modules) -> None:
        self.modules = modules
        self.log: dict[Term, list[Logged]] = {}
        self.objects: list[tuple[Term, Step]] = []  # those of the frameworks, in the order of their making
        self.settings: Term | None = None  # Django's module
        self.dataclasses: set[Term] = set()
        self.computed_fields: set[Term] = set()
        self.after_dump: set[Term] = set()
        self.declared_attributes: set[Term] = set()
        self.validators: dict[Term, tuple[str, ...]] = {}  # pydantic's, each with its fields
        self.is_surveying = False  # whether functions are being run for their keys: see `cached_tokens`
        self._index: dict[str, list[Term]] = {}
        self._indexed = 0
        self._is_set_up = False

    def classes_named(self, m: Machine, name: str) -> list[Term]:
        """By their name in lower case, or by their file. What a request imports comes too late to count."""
        m.frame.reads.add(("classes", "", name))
        for cls in () if self._is_set_up else m.classes[self._indexed :]:
            if not (module := cls.parts[0].scope.module).is_sketch:
                self._index.setdefault(cls.parts[0].name.lower(), []).append(cls)
                self._index.setdefault(module.path, []).append(cls)
        self._indexed = len(m.classes)
        return self._index.get(name, [])

    def finish_set_up(self, m: Machine) -> None:
        self.classes_named(m, "")
        self._is_set_up = True


def of(m: Machine) -> World:
    assert isinstance(m.language, World)
    return m.language
